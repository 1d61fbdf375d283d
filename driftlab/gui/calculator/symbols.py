"""Replacing the calculator's ASCII notation with the symbols that a window can show and a terminal may not."""

import re

from driftlab.charts.chart import power_of_ten

_SYMBOLS = {"gamma": "γ", "eps": "ε", "delta": "δ", ">=": "≥", " * ": " · ", " - ": " − ", "Helmbold-": "Helmbold–"}
_SYMBOLS |= {"H-delta-H": "HΔH", "beta": "β", "alpha": "α", "^2": "²"}
_WORDS = re.compile("|".join(rf"\b{word}\b" if word.isalpha() else re.escape(word) for word in _SYMBOLS))


def with_symbols(text: str) -> str:
    """``gamma < 1.5e-05`` becomes ``γ < 1.5 × 10⁻⁵``."""
    text = re.sub(r"(?<=\d)e([-+]\d+)", lambda match: f" × {power_of_ten(int(match[1]))}", text)
    return _WORDS.sub(lambda match: _SYMBOLS[match[0]], text)
