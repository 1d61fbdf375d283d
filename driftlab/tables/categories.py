"""Numbering the categories of a nominal column or the classes of a label, and doubts about them."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.schema import UNLABELLED, Labels
from driftlab.tables.columns import Column, is_number
from driftlab.tables.roles import ENOUGH_ROWS
from driftlab.tables.table import SORTED_BY_CLASS


def encode(column: Column, limit: int, advice: str) -> tuple[tuple[str, ...], pl.Series]:
    """The categories in a stable order, and the index of each cell's category."""
    distinct = column.cells.unique().drop_nulls().sort()
    if (count := len(column.categories) or len(distinct)) > limit:
        raise InputError(f"column {column.name!r} has {count:,} different values, over the limit of {advice}")
    values = distinct.to_list()
    spellings = [value if value in column.categories else format_category(value) for value in values]
    categories = column.categories or tuple(sorted(set(spellings)))
    if not column.categories and all(map(is_plain_number, categories)):
        categories = tuple(sorted(categories, key=float))
    indices = {format_category(category): index for index, category in enumerate(categories)}
    indices |= {category: index for index, category in enumerate(categories)}
    codes = pl.Series([indices.get(spelling) for spelling in spellings], dtype=pl.Float64)
    encoded = codes.gather(_positions(column.cells, distinct))
    if codes.has_nulls():
        column.refuse(encoded.is_null() & column.cells.is_not_null(), "is not among its declared values")
    return categories, encoded


def _positions(cells: pl.Series, distinct: pl.Series) -> pl.Series:
    """Where each cell is among the sorted distinct values. Either way is several times faster than ``replace``."""
    if cells.dtype == pl.String:
        return cells.cast(pl.Enum(distinct)).to_physical()
    positions = pl.Series(np.searchsorted(distinct.to_numpy(), cells.to_numpy()), dtype=pl.UInt32)
    return positions.set(cells.is_null(), None) if cells.has_nulls() else positions


def late_classes(y: Labels, classes: int) -> tuple[int, ...]:
    """All but the first two to occur, which any task has."""
    known = y[y != UNLABELLED]
    first_two = known[0], known[np.argmax(known != known[0])]
    return tuple(label for label in range(classes) if label not in first_two)


def is_plain_number(text: str) -> bool:
    return re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+][0-9]+)?", text) is not None


def format_category(value: str | float) -> str:
    """One spelling for each number, so that 1 and 1.0 are the same class."""
    if isinstance(value, str) and (len(value) > 15 or not is_plain_number(value)):
        return value
    return repr(float(value) + 0.0).removesuffix(".0")


def spelling_doubts(column: Column, categories: tuple[str, ...]) -> Iterator[str]:
    if column.categories:
        return
    seen: dict[str, str] = {}
    for category in categories:
        first = seen.setdefault(unicodedata.normalize("NFKC", category).casefold().rstrip("."), category)
        if first != category:
            yield f"Column {column.name!r} has both {first!r} and {category!r}, as different values."
            break
    if categories and all(re.fullmatch(r"[-+]?[\d.,]+ ?[^\d\s.,+-]{1,4}", category) for category in categories):
        yield f"Column {column.name!r} was read as categories: {categories[0]!r} is not a number."


def label_doubts(name: str, classes: tuple[str, ...], y: Labels) -> Iterator[str]:
    known = y[y != UNLABELLED]
    present = np.count_nonzero(np.bincount(known))
    words = [one for one in classes if not is_number(one)]
    crowded = 2 * present > len(known)
    fractional = any("." in one for one in classes)
    if not words and (present > 10 or crowded if fractional else present > ENOUGH_ROWS and crowded):
        yield f"The label {name!r} looks continuous: each of its {present} different numbers is a class."
    elif present == 1:
        yield f"Every labelled row has the class {classes[known[0]]!r}."
    elif len(known) >= ENOUGH_ROWS and np.count_nonzero(np.diff(known)) == present - 1:
        yield SORTED_BY_CLASS
    if 0 < 2 * len(words) < len(classes):
        yield f"The label {name!r} is mostly numbers, but {words[0]!r} is also a class."
