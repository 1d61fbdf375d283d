from typing import Any

import numpy as np

from driftlab.core.schema import Feature, Flags, Floats, Schema
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept, make_schema, numbered_names

_FEATURES = (
    *map(Feature, ("salary", "commission", "age")),
    Feature("elevel", numbered_names(5)),
    Feature("car", numbered_names(21)[1:]),
    Feature("zipcode", numbered_names(9)),
    *map(Feature, ("hvalue", "hyears", "loan")),
)
_LOWEST = np.array([20_000, 10_000, 20, 0, 0, 0, 50_000, 1, 0], float)
_RANGES = np.array([130_000, 65_000, 61, 5, 20, 9, 100_000, 30, 500_000], float)
_INTEGER_FEATURES = [2, 3, 4, 5, 7]

# Each row is for one age: under 40, under 60, and older. An amount is the lower end of a band.
_SALARIES = np.array([50_000, 75_000, 25_000])
_EDUCATION = np.array([[0, 1], [1, 3], [2, 4]])
# The columns are for those who fail the first test, and those who pass it.
_SALARIES_BY_EDUCATION = np.array([[50_000, 25_000], [75_000, 50_000], [25_000, 50_000]])
_LOANS_BY_SALARY = np.array([[200_000, 100_000], [300_000, 200_000], [100_000, 300_000]])
_SALARY_BAND, _LOAN_BAND = 50_000, 200_000


class Agrawal(RuleGenerator):
    """Applicants for a loan, with six numeric and three nominal features, and ten rules for putting one in group A.

    Group A is class 1. The first six rules test age (1) with salary (2), education (3), both (4), salary and loan
    (5), or salary plus commission (6). The others ask for a positive disposable income: two thirds of salary and
    commission, less terms for the loan (7), education (8), both (9), or education offset by home equity (10).
    """

    title = "Agrawal's loans"
    formula = (r"y_7 = 1 \text{ if } \frac{2}{3} \text{income} - \frac{1}{5} \text{loan} > 20\,000",)
    citation = (
        "Agrawal, Imielinski and Swami (1993), Database mining: a performance perspective, "
        "IEEE Transactions on Knowledge and Data Engineering 5."
    )
    concepts = 10

    kind: str = "agrawal"

    def base_schema(self) -> Schema:
        return make_schema(_FEATURES)

    def medians(self) -> dict[int, float]:
        return {2: 50, 0: 85_000, 8: 250_000}

    def inputs(self, draws: Floats) -> Floats:
        x = draws * _RANGES
        x[:, _INTEGER_FEATURES] = np.floor(x[:, _INTEGER_FEATURES])
        x += _LOWEST
        x[:, 1] *= x[:, 0] < 75_000
        x[:, 6] *= 9 - x[:, 5]
        return x

    def rule(self, x: Floats, concept: Concept) -> Flags:
        salary, commission, age, education, _, _, value, years, loan = x.T
        group, income = (age >= 40).astype(np.int64) + (age >= 60), salary + commission

        def in_salary_band(amount: Floats) -> Flags:
            return _within(amount, _SALARIES[group], _SALARY_BAND)

        def in_education_band() -> Flags:
            return (_EDUCATION[group, 0] <= education) & (education <= _EDUCATION[group, 1])

        def has_income_left(expenses: Floats) -> Flags:
            return 2 * income / 3 > expenses

        rules = (
            lambda: group != 1,
            lambda: in_salary_band(salary),
            in_education_band,
            lambda: _within(salary, _SALARIES_BY_EDUCATION[group, in_education_band().astype(int)], _SALARY_BAND),
            lambda: _within(loan, _LOANS_BY_SALARY[group, in_salary_band(salary).astype(int)], _LOAN_BAND),
            lambda: in_salary_band(income),
            lambda: has_income_left(loan / 5 + 20_000),
            lambda: has_income_left(5000 * education + 20_000),
            lambda: has_income_left(5000 * education + loan / 5 + 10_000),
            lambda: has_income_left(5000 * education - value * np.maximum(years - 20, 0) / 50 + 10_000),
        )
        return rules[concept.number]()


def _within(amount: Floats, lowest: Any, band: int) -> Flags:
    return (lowest <= amount) & (amount <= lowest + band)
