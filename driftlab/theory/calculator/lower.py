"""The error that drift can force on any learner."""

import math

from driftlab.theory import drift
from driftlab.theory.calculator.argument import EPS, GAMMA, D, count
from driftlab.theory.calculator.formula import Formula, Validity
from driftlab.theory.drift import BARTLETT

_D = D.but(at_least=3)

FORMULAS = (
    Formula(
        drift.bartlett_lower,
        "Any learner, Theorem 18",
        (
            r"R_t \geq \frac{\min(d-1, t)}{2et}",
            r"R_t \geq \frac{\sqrt{g(d-2)}}{4e} \quad \text{if } g t^2 > d-2",
            r"g = \min \left( \gamma, \frac{1}{d-2} \right)",
        ),
        "For every learner, some fixed target and some stream of drift rate gamma make the chance of a mistake at "
        "step t at least the larger of these terms. Each term has its own stream.",
        Validity.AT_WORST,
        f"{BARTLETT}, Theorem 18, with both terms capped: as printed they can exceed 1.",
        (_D, GAMMA.but(example="0.001"), count("t", "The last step of the stream.", "1000")),
    ),
    Formula(
        drift.bartlett_lower_exact,
        "Any learner, on the stream of Theorem 18",
        (
            r"R_t \geq \frac{d-2}{2m} \prod_{l=1}^{m-1} \left( 1 - \frac{l}{m^2} \right)",
            r"m = \max \left( d-2, \lceil \sqrt{(d-2) / \gamma} \rceil \right)",
        ),
        "Every learner's chance of a mistake is at least this at the last step of the stream of Theorem 18, which "
        "has m steps or more and a target drawn at random.",
        Validity.AT_WORST,
        f"Derived from {BARTLETT}, Theorem 18.",
        (_D, GAMMA.but(example="0.001")),
    ),
    Formula(
        drift.bartlett_necessary_gamma,
        "A drift rate that no learner survives",
        (r"\gamma \geq \frac{16 e^2 \varepsilon^2}{d-2}",),
        "At or above this drift rate no learner can guarantee a chance of a mistake under eps, even with a fixed "
        "target and no noise.",
        Validity.AT_WORST,
        f"{BARTLETT}, Theorem 18.",
        (_D, EPS.but(below=None, at_most=1 / (4 * math.e), top="1/(4e)")),
    ),
)
