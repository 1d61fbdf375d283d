"""Expert advice and boosting."""

from driftlab.theory import experts
from driftlab.theory.calculator.argument import Argument, integer_argument
from driftlab.theory.calculator.formula import Constraint, Formula, Validity

_N = integer_argument("N", "The number of experts, fixed in advance.", "10", at_least=2).replace(is_class_size=True)
_T = integer_argument("T", "The number of rounds.", "1000")
_ETA = Argument("eta", "The learning rate.", "0.1", above=0)
_ERRS = Argument("errs", "Each round's weighted error.", "0.3,0.25,0.4,0.1", above=0, below=0.5, is_list=True)
_REGRET = (
    "Hedge's total weight-averaged loss exceeds the best expert's by at most this, for losses from 0 to 1. It does "
    "not cover a rounded vote or one sampled run."
)
_TRAINING = "The training error of AdaBoost's vote is at most this. It says nothing of test error or drift."
_CESA_BIANCHI = "Cesa-Bianchi and Lugosi (2006), Prediction, Learning, and Games."
_FREUND = "Freund and Schapire (1997)."

ADVICE = (
    Formula(
        experts.weighted_majority,
        "Weighted majority",
        (r"M \leq \frac{\ln N + L \ln (1 / \beta)}{\ln (2 / (1 + \beta))}",),
        "The weighted vote makes at most this many mistakes in all.",
        Validity.EVERY_SEQUENCE,
        "Littlestone and Warmuth (1994).",
        (
            _N,
            integer_argument("L", "The best expert's number of mistakes.", "50", at_least=0),
            Argument("beta", "What a wrong expert's weight is multiplied by.", "0.5", above=0, below=1),
        ),
    ),
    Formula(
        experts.hedge,
        "Hedge",
        (r"\text{regret} \leq \frac{\ln N}{\eta} + \frac{\eta T}{8}",),
        _REGRET,
        Validity.EVERY_SEQUENCE,
        _CESA_BIANCHI,
        (_N, _T, _ETA),
    ),
    Formula(
        experts.hedge_tuned,
        "Hedge, tuned to the horizon",
        (r"\text{regret} \leq \sqrt{\frac{T \ln N}{2}}", r"\eta = \sqrt{8 \ln (N) / T}"),
        f"{_REGRET} The learning rate is the best for a horizon of T.",
        Validity.EVERY_SEQUENCE,
        _CESA_BIANCHI,
        (_N, _T),
    ),
    Formula(
        experts.fixed_share,
        "Fixed share",
        (
            r"\text{regret} \leq \frac{\ln N + s \ln ((N-1) / \alpha) - (T-1-s) \ln (1 - \alpha)}{\eta}"
            r" + \frac{\eta T}{8}",
        ),
        "The total weight-averaged loss exceeds that of any sequence of experts with exactly s switches by at most "
        "this; with at most s switches too, if alpha is at most (N - 1) / N. The best alpha is s / (T - 1).",
        Validity.EVERY_SEQUENCE,
        "Herbster and Warmuth (1998), Tracking the best expert.",
        (
            _N,
            _T,
            integer_argument("s", "The number of switches.", "3", at_least=0),
            _ETA,
            Argument("alpha", "The share of its weight that an expert passes on.", "0.003", at_least=0, below=1),
        ),
        (
            Constraint("s", "be at most T - 1", lambda args: args.s < args.T),
            Constraint("alpha", "be above 0 unless s is 0", lambda args: args.alpha > 0 or args.s == 0),
        ),
    ),
)

BOOSTING = (
    Formula(
        experts.adaboost_product,
        "AdaBoost, the product",
        (r"\hat{R} \leq \prod_r 2 \sqrt{\varepsilon_r (1 - \varepsilon_r)}",),
        _TRAINING,
        Validity.EVERY_SEQUENCE,
        _FREUND,
        (_ERRS,),
    ),
    Formula(
        experts.adaboost_exp,
        "AdaBoost, the exponential",
        (r"\hat{R} \leq \prod_r \, e^{-2 (1/2 - \varepsilon_r)^2}",),
        f"{_TRAINING} It is never below the product.",
        Validity.EVERY_SEQUENCE,
        _FREUND,
        (_ERRS,),
    ),
)
