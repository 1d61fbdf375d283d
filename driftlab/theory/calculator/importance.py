"""Training on one distribution and being tested on another, with each example weighted by the ratio of the two."""

import math
from functools import partial

from driftlab.theory import importance
from driftlab.theory.calculator.formula import DELTA, GAP, HYPOTHESES, Argument, D, Formula, Validity, integer_argument

_CORTES = "Cortes, Mansour and Mohri (2010), Learning bounds for importance weighting"
_GROWTH_CITATION = f"{_CORTES}; the growth function here also counts the ways to threshold the weights."
_TRUE_WEIGHTS = (
    "The examples are independent, only the input distribution shifts, and the weights are the true ratio of "
    "densities: not estimated, clipped, normalised or flattened."
)
_VC_GAP = f"Risk exceeds the weighted error by at most this for every hypothesis of a VC class. {_TRUE_WEIGHTS}"
_GROWTH = r"\ln G = \ln (2n+1) + d \ln (2en / d)"

_N = integer_argument("n", "The number of training examples.", "50000")
_D2 = Argument("d2", "The second moment of the weights under the training distribution.", "1.5", at_least=1)
_VC_N = _N.must("be at least d / 2", lambda args: 2 * args.n >= args.d)
_LARGE_N = _VC_N.must(
    "be large enough that the deviation a is at most 1",
    lambda args: importance.iw_deviation(args.d, args.n, args.delta) <= 1,
)
_GAP = GAP.must("be at most sqrt(2 d2)", lambda args: args.eps <= math.sqrt(2 * args.d2))
_GAUSSIANS = (
    Argument("mu_p", "The mean of the test distribution P.", "1"),
    Argument("sigma_p", "The standard deviation of P.", "1", above=0),
    Argument("mu_q", "The mean of the training distribution Q.", "0"),
    Argument("sigma_q", "The standard deviation of Q.", "1.5", above=0),
)

_finite_class_bound = partial(Formula, validity=Validity.HIGH_PROBABILITY)
_vc_bound = partial(Formula, citation=_GROWTH_CITATION, validity=Validity.HIGH_PROBABILITY)
_gaussian_identity = partial(Formula, arguments=_GAUSSIANS, citation=f"{_CORTES}.", validity=Validity.EXACT)

FORMULAS = (
    _finite_class_bound(
        importance.iw_bounded,
        "Bounded weights",
        (r"| R(h) - \hat{R}_w(h) | \leq M \sqrt{\frac{\ln (2N / \delta)}{2n}}",),
        f"Risk and weighted error differ by at most this for all N hypotheses fixed in advance. {_TRUE_WEIGHTS}",
        (Argument("M", "The largest weight.", "3", at_least=1), HYPOTHESES, _N, DELTA),
        f"{_CORTES}.",
    ),
    _finite_class_bound(
        importance.iw_second_moment,
        "Weights with a second moment",
        (r"R(h) - \hat{R}_w(h) \leq \sqrt{\frac{2 d_2 \ln (N / \delta)}{n}}",),
        f"Risk exceeds the weighted error by at most this for all N hypotheses fixed in advance. {_TRUE_WEIGHTS}",
        (_D2, HYPOTHESES, _N, DELTA),
        "Derived by Chernoff's method.",
    ),
    _vc_bound(
        importance.iw_unbounded,
        "Unbounded weights",
        (
            r"R(h) - \hat{R}_w(h) \leq \sqrt{d_2} \, a \sqrt{2 - \ln a}",
            r"a = 2 \sqrt{\frac{\ln G + \ln (4 / \delta)}{n}}",
            _GROWTH,
        ),
        _VC_GAP,
        (_D2, D, _LARGE_N, DELTA),
    ),
    _vc_bound(
        importance.iw_unbounded_power,
        "Unbounded weights, as a power",
        (
            r"R(h) - \hat{R}_w(h) \leq 2^{5/4} \sqrt{d_2} \left( \frac{\ln G + \ln (4 / \delta)}{n} \right)^{3/8}",
            _GROWTH,
        ),
        f"{_VC_GAP} This is the looser, published form.",
        (_D2, D, _VC_N, DELTA),
    ),
    Formula(
        importance.iw_unbounded_tail,
        "Unbounded weights, the tail",
        (
            r"\Pr ( \exists h : R(h) - \hat{R}_w(h) > \varepsilon ) \leq 4 G e^{-n a^2 / 4}",
            r"\varepsilon = \sqrt{d_2} \, a \sqrt{2 - \ln a}",
            _GROWTH,
        ),
        "The probability that some hypothesis of a VC class has a risk more than eps above its weighted error is at "
        f"most this. {_TRUE_WEIGHTS}",
        (_D2, D, _VC_N, _GAP._replace(example="0.18")),
        _GROWTH_CITATION,
        Validity.ALWAYS,
    ),
    _gaussian_identity(
        importance.gaussian_d2,
        "The second moment, for Gaussians",
        (
            r"d_2 = \frac{\sigma_q^2}{\sigma_p \sqrt{S}} \exp \frac{(\mu_p - \mu_q)^2}{S}",
            r"S = 2 \sigma_q^2 - \sigma_p^2",
        ),
        "The second moment of the weights; n / d2 is the effective size of a sample. It is infinite unless S is "
        "above 0, though an estimate from a sample always looks finite.",
    ),
    _gaussian_identity(
        importance.gaussian_max_weight,
        "The largest weight, for Gaussians",
        (r"M = \frac{\sigma_q}{\sigma_p} \exp \frac{(\mu_p - \mu_q)^2}{2 (\sigma_q^2 - \sigma_p^2)}",),
        "The largest weight. It is 1 if the distributions are the same, and otherwise infinite unless the training "
        "distribution is the wider.",
    ),
)
