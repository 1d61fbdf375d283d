"""Bounds that allow noise or a moving target."""

import math

from driftlab.theory import drift
from driftlab.theory.calculator.argument import DELTA, EPS, Argument, D, count
from driftlab.theory.calculator.formula import Formula, Rule, Validity
from driftlab.theory.drift import BARTLETT

_THEOREM_20 = (
    D,
    EPS.but(example="0.2"),
    Argument("beta", "The share of eps by which the window's error must be lower.", "0.5", above=0, at_most=1),
    DELTA,
)
_WINDOW = (
    r"k = \left\lceil \frac{4 \ln (8 / \delta) + 6d \ln (4 / (\beta^{4/3} \varepsilon))}"
    r"{\beta^2 \varepsilon (1 - \sqrt{\varepsilon})} \right\rceil"
)
_FITS = (
    "every hypothesis whose error on the last k examples is at most (1 - beta) eps has a risk of at most eps on "
    "the next. If none fits that well, nothing is claimed."
)
_CORRECTED = f"{BARTLETT}, Theorem 20, with the power 4/3 that its tail bound needs in place of the printed 2/3."
_SCALING = (D, EPS.but(below=1 / math.e, top="1/e"))
_TRACKS = (
    "A chance of a mistake of eps is within reach if consecutive targets disagree on a mass v of at most an "
    "unknown constant c times this. The inputs' law is fixed and there is no noise."
)
_HELMBOLD_LONG = "Helmbold and Long (1994), Tracking drifting concepts by minimizing disagreements."

FORMULAS = (
    Formula(
        drift.window_drift,
        "A sliding window under drift",
        (
            r"R(h) - \hat{R}(h) \leq \sqrt{\frac{2d \ln (ek / d)}{k}} + \sqrt{\frac{\ln (1 / \delta)}{2k}}"
            r" + \gamma \, \frac{k+1}{2}",
        ),
        "For every hypothesis at once, the risk on the next example exceeds the error on the last k by at most "
        "this. Noise and a moving target are allowed; k is fixed in advance.",
        Validity.PROBABLY,
        "Derived from the VC bound and Bartlett (1992), Lemma 3.",
        (
            D,
            Argument("gamma", "The largest step of the joint law of input and label.", "1e-5", at_least=0, at_most=1),
            count("k", "The length of the window.", "5000"),
            DELTA,
        ),
        (Rule("k", "be at least d", lambda given: given.k >= given.d),),
        trivial=1,
    ),
    Formula(
        drift.bartlett_noisy_k,
        "The window of Theorem 20",
        (_WINDOW,),
        f"With this window, and a joint law that drifts by at most delta / (k + 1)^2 a step, {_FITS}",
        Validity.PROBABLY,
        _CORRECTED,
        _THEOREM_20,
    ),
    Formula(
        drift.bartlett_noisy_gamma,
        "The drift rate of Theorem 20",
        (r"\gamma \leq \frac{\delta}{(k+1)^2}", _WINDOW),
        f"If the joint law of input and label drifts by at most this a step, {_FITS}",
        Validity.PROBABLY,
        _CORRECTED,
        _THEOREM_20,
    ),
    Formula(
        drift.helmbold_long,
        "Tracking a moving target",
        (r"v \leq c \, \frac{\varepsilon^2}{d \ln (1 / \varepsilon)}",),
        f"{_TRACKS} The learner minimises disagreements on recent examples.",
        Validity.UP_TO_A_CONSTANT,
        _HELMBOLD_LONG,
        _SCALING,
    ),
    Formula(
        drift.helmbold_long_efficient,
        "Tracking in polynomial time",
        (r"v \leq c \, \frac{\varepsilon^2}{d^2 \ln (1 / \varepsilon)}",),
        f"{_TRACKS} The learner takes polynomial time if the class is properly PAC-learnable.",
        Validity.UP_TO_A_CONSTANT,
        _HELMBOLD_LONG,
        _SCALING,
    ),
)
