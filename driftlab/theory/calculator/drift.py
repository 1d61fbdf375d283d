"""Drift rates, and the upper bounds for a fixed target under drifting inputs."""

from driftlab.theory import drift
from driftlab.theory.calculator.argument import EPS, GAMMA, Argument, D, count
from driftlab.theory.calculator.formula import Formula, Rule, Validity
from driftlab.theory.drift import BARTLETT

_SETTING = "The target is fixed and in the class, there is no noise, and the inputs drift by at most gamma a step."
_ONE_INCLUSION = f"The one-inclusion learner's chance of a mistake at step t is at most this. {_SETTING}"
_CONSISTENT = f"The chance of a mistake at step t is at most this for any learner that fits its examples. {_SETTING}"

_T = count("t", "The step: the learner has seen t - 1 examples.", "1000")
_LATE_ENOUGH = Rule("t", "be at least d + 2", lambda given: given.t >= given.d + 2)

RATES = (
    Formula(
        drift.tv_pinsker,
        "Total variation from KL divergence",
        (r"\mathrm{TV}(P, Q) \leq \sqrt{\mathrm{KL} / 2}",),
        "The total variation between two laws, the most by which they differ on any event, is at most this.",
        Validity.ALWAYS,
        f"Pinsker's inequality; {BARTLETT}, Proposition 7.",
        (Argument("kl", "The Kullback-Leibler divergence, in nats.", "0.02", at_least=0),),
        trivial=1,
    ),
    Formula(
        drift.tv_gaussian,
        "Total variation of two Gaussians",
        (r"\mathrm{TV} = \mathrm{erf} \left( \frac{|\text{shift}|}{2 \sqrt{2} \, \sigma} \right)",),
        "The total variation between two Gaussians with the same spherical variance.",
        Validity.EXACTLY,
        "A standard result.",
        (
            Argument("shift", "The distance between the means.", "0.01"),
            Argument("sigma", "The standard deviation of both.", "1", above=0),
        ),
    ),
    Formula(
        drift.bartlett_product,
        "The cost of drift over k examples",
        (r"\gamma \, \frac{k(k-1)}{2}",),
        "The mean of a function of k consecutive examples, with values from 0 to 1, moves by at most this if all "
        "of them are drawn from the first law instead, or all from the last.",
        Validity.ALWAYS,
        f"{BARTLETT}, Lemma 12.",
        (GAMMA.but(above=None, at_least=0), count("k", "The number of consecutive examples.", "30")),
        trivial=1,
    ),
)

UPPER = (
    Formula(
        drift.bartlett_one_inclusion,
        "One-inclusion, Theorem 15",
        (
            r"R_t \leq \frac{2d}{t} + \left( \frac{d^2 \gamma}{2} \right)^{1/3} \quad \text{if } \gamma t^3 \leq 2d",
            r"R_t \leq 4 (d^2 \gamma)^{1/3} \quad \text{otherwise}",
        ),
        f"{_ONE_INCLUSION} The bound jumps up where its cases meet.",
        Validity.ON_AVERAGE,
        f"{BARTLETT}, Theorem 15.",
        (D, GAMMA, _T),
        trivial=1,
    ),
    Formula(
        drift.bartlett_ineq9,
        "One-inclusion, for one k",
        (r"R_t \leq \frac{2d}{k} + \gamma \, \frac{k(k-1)}{2}",),
        f"{_ONE_INCLUSION} It holds for every t from k on, if the learner keeps the last k - 1 examples.",
        Validity.ON_AVERAGE,
        f"{BARTLETT}, inequality 9.",
        (D, GAMMA, count("k", "The number of recent examples counted, the query included.", "50")),
        trivial=1,
    ),
    Formula(
        drift.bartlett_ineq9_min,
        "One-inclusion, for the best k",
        (r"R_t \leq \; \min_{1 \leq k \leq t} \left( \frac{2d}{k} + \gamma \, \frac{k(k-1)}{2} \right)",),
        _ONE_INCLUSION,
        Validity.ON_AVERAGE,
        f"{BARTLETT}, inequality 9.",
        (D, GAMMA, _T),
        trivial=1,
    ),
    Formula(
        drift.one_inclusion_sharp,
        "One-inclusion, sharpened",
        (r"R_t \leq \; \min_{1 \leq k \leq t} \left( \frac{d}{k} + \gamma \lfloor k^2 / 4 \rfloor \right)",),
        f"{_ONE_INCLUSION} It uses an out-degree of d rather than 2d, and measures drift from the middle law.",
        Validity.ON_AVERAGE,
        "Derived from Bartlett (1992), inequality 9, and Haussler, Littlestone and Warmuth (1990).",
        (D, GAMMA, _T),
        trivial=1,
    ),
    Formula(
        drift.bartlett_sufficient_gamma,
        "A drift rate that is sufficient",
        (r"\gamma < \frac{\varepsilon^3}{64 d^2}",),
        "Below this drift rate the one-inclusion learner's chance of a mistake is under eps at every step past "
        f"5d / (2 eps). {_SETTING}",
        Validity.ON_AVERAGE,
        f"{BARTLETT}, Theorem 15.",
        (D, EPS),
    ),
    Formula(
        drift.bartlett_sufficient_t,
        "Examples that are sufficient",
        (r"t > \frac{5d}{2 \varepsilon}",),
        "Past this step the one-inclusion learner's chance of a mistake is under eps, if the drift rate is below "
        f"the sufficient one. {_SETTING}",
        Validity.ON_AVERAGE,
        f"{BARTLETT}, Theorem 15.",
        (D, EPS),
    ),
    Formula(
        drift.consistent_iid,
        "A consistent learner, without drift",
        (r"R_k \leq \frac{2(d+1)}{k-1} \log_2 \frac{4e(k-1)}{d}",),
        "The chance of a mistake at step k is at most this for any learner that fits its examples. The target is "
        "fixed and in the class, and there is neither noise nor drift.",
        Validity.ON_AVERAGE,
        f"{BARTLETT}, Lemma 16.",
        (D, count("k", "The step: the learner has seen k - 1 examples.", "1000")),
        (Rule("k", "be at least d + 2", lambda given: given.k >= given.d + 2),),
        trivial=1,
    ),
    Formula(
        drift.bartlett_consistent,
        "A consistent learner, Theorem 17",
        (
            r"R_t \leq \frac{4(d+1)}{t} \log_2 \frac{8e}{u} + 2u \quad \text{if } \gamma t^3 < 8d",
            r"R_t \leq 19 u \log_2 \frac{16e}{u} \quad \text{otherwise}",
            r"u = (d^2 \gamma)^{1/3}",
        ),
        _CONSISTENT,
        Validity.ON_AVERAGE,
        f"{BARTLETT}, Theorem 17.",
        (D, GAMMA.but(example="1e-10"), _T),
        (Rule("gamma", "be below 4 / (d + 1)^2", lambda given: given.gamma < 4 / (given.d + 1) ** 2), _LATE_ENOUGH),
        trivial=1,
    ),
    Formula(
        drift.bartlett_consistent_min,
        "A consistent learner, for the best k",
        (
            r"R_t \leq \quad \min_{d+2 \leq k \leq t} \left( \frac{2(d+1)}{k-1} \log_2 \frac{4e(k-1)}{d}"
            r" + \gamma \, \frac{k(k-1)}{2} \right)",
        ),
        _CONSISTENT,
        Validity.ON_AVERAGE,
        f"{BARTLETT}, Lemmas 12 and 16.",
        (D, GAMMA.but(example="1e-7"), _T),
        (_LATE_ENOUGH,),
        trivial=1,
    ),
)
