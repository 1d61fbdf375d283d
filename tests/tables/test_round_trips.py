"""A random table, written in any supported dialect or format, reads back equal."""

import gzip
from typing import NamedTuple
from unittest import mock

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from driftlab.tables import text
from tests.tables.writing import parquet, workbook

WORDS = st.sampled_from(["oak", "red fir", "a,b", "c;d", 'e"f', "it's", "érable", "5%x", "{g}", "h|i", "=j", "k\nl"])
ANY_NUMBER = st.floats(allow_infinity=False, allow_nan=False)
CENTS = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)
SHARED_TMP_PATH = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


class RandomTable(NamedTuple):
    names: list
    rows: list
    """None is a missing value. The label is last."""

    def columns(self):
        return dict(zip(self.names, map(list, zip(*self.rows, strict=True)), strict=True))


@st.composite
def tables(draw, numbers=ANY_NUMBER):
    kinds = [numbers, *draw(st.lists(st.sampled_from([numbers, WORDS]), max_size=3))]
    label = draw(st.sampled_from([WORDS, st.integers(-3, 12)]))
    full = [0.5, *map(draw, kinds[1:]), draw(label)]
    with_missing = st.tuples(*(kind | st.none() for kind in (*kinds, label))).filter(lambda row: set(row) != {None})
    rows = draw(st.permutations([full, *draw(st.lists(with_missing, max_size=12))]))
    return RandomTable([*(f"größe {index}" for index in range(len(kinds))), "class"], rows)


def assert_same(table, original):
    def decoded(codes, names):
        return [None if np.isnan(code) else names[int(code)] if names else code for code in codes]

    schema = table.schema
    actual = {
        feature.name: decoded(cells, feature.categories)
        for feature, cells in zip(schema.features, table.x.T, strict=True)
    }
    actual[schema.label] = [None if code < 0 else schema.classes[code] for code in table.y]
    written = original.columns()
    written["class"] = [None if cell is None else str(cell) for cell in written["class"]]
    spaced = {
        name: [cell.replace("\n", " ") if isinstance(cell, str) else cell for cell in cells]
        for name, cells in written.items()
    }
    assert actual == spaced


@st.composite
def encodings(draw):
    """A function from text to the arguments of ``read``. Only UTF-16 without a mark needs its encoding given."""
    end, encoding = (
        draw(st.sampled_from(["\n", "\r\n", "\r"])),
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])),
    )
    pack = draw(st.sampled_from([bytes, gzip.compress]))
    given = encoding if encoding == "utf-16-le" else None
    return lambda content: {"content": pack(content.replace("\n", end).encode(encoding)), "encoding": given}


def delimited(original, separator, number=repr, missing="?", quote_all=False, gap="\n"):
    def field(cell):
        spelled = missing if cell is None else number(cell) if isinstance(cell, float) else str(cell)
        quoted = quote_all or (not spelled and separator == " ") or any(mark in spelled for mark in f'{separator}"\n')
        return '"' + spelled.replace('"', '""') + '"' if quoted else spelled

    return gap.join(separator.join(map(field, row)) for row in (original.names, *original.rows))


@settings(SHARED_TMP_PATH, max_examples=80)
@given(
    tables(),
    encodings(),
    st.sampled_from(",;\t| "),
    st.sampled_from(["", "?", "NA", "null"]),
    st.booleans(),
    st.sampled_from(["", "Readings\n\n", "# by hand, in May\n"]),
    st.sampled_from(["\n", "\n\n"]),
)
def test_delimited_text(read, original, store, separator, missing, quote_all, title, gap):
    assert_same(read(**store(title + delimited(original, separator, repr, missing, quote_all, gap))), original)


@SHARED_TMP_PATH
@given(tables(CENTS), st.sampled_from(",;\t"), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]), st.booleans())
def test_decimal_and_thousands_marks(read, original, separator, marks, grouped):
    def number(value):
        return format(value, ",.2f" if grouped else ".2f").translate(str.maketrans(",.", marks))

    assert_same(read(delimited(original, separator, number)), original)


@SHARED_TMP_PATH
@given(tables(), encodings(), st.integers(1, 40))
def test_the_size_of_the_blocks_changes_nothing(read, original, store, size):
    # The layout is detected from the first block, so that one holds some rows.
    opening = next(row for row in original.rows if None not in row)
    start = RandomTable(original.names, [opening] * 3)
    whole = RandomTable(original.names, start.rows + original.rows)
    head = len((delimited(start, ";") + "\n").replace("\n", "\r\n").encode("utf-16"))
    with mock.patch.multiple(text, HEAD_BYTES=head, BLOCK_BYTES=size):
        assert_same(read(**store(delimited(whole, ";"))), whole)


@SHARED_TMP_PATH
@given(tables(), st.sampled_from(",;\t"), st.booleans())
def test_a_pair_of_files_with_or_without_a_header(read, original, separator, header):
    data = delimited(RandomTable(original.names[:-1], [(1.5, *row[1:-1]) for row in original.rows]), separator)
    labels = delimited(RandomTable(["class"], [row[-1:] for row in original.rows]), "\t", quote_all=True)
    names = original.names if header else [*(f"column {place}" for place in range(1, len(original.names))), "class"]
    table = read(data if header else data.partition("\n")[2], labels=labels, separator=separator)
    assert_same(table, RandomTable(names, [(1.5, *row[1:]) for row in original.rows]))


@SHARED_TMP_PATH
@given(tables(), encodings(), st.sampled_from("'\""), st.sampled_from(["dense", "closing comma", "sparse"]))
def test_arff(read, original, store, quote, form):
    def field(cell):
        if not isinstance(cell, str):
            return "?" if cell is None else repr(cell)
        return quote + cell.replace(quote, "\\" + quote).replace("\n", "\\n") + quote

    lines, zeros = ["@relation drawn"], []
    for name, cells in original.columns().items():
        values = list(dict.fromkeys(cell for cell in cells if cell is not None))
        numeric = isinstance(values[0], float)
        zeros.append(0.0 if numeric else values[0])
        lines.append(f"@attribute {field(name)} {'numeric' if numeric else '{' + ','.join(map(field, values)) + '}'}")
    lines.append("@data")
    for row in original.rows:
        sparse = ", ".join(f"{place} {field(cell)}" for place, cell in enumerate(row) if cell != zeros[place])
        lines.append(f"{{{sparse}}}" if form == "sparse" else ",".join(map(field, row)) + "," * (form != "dense"))
    assert_same(read(**store("\n".join(lines))), original)


@settings(SHARED_TMP_PATH, max_examples=8)
@given(tables())
def test_parquet(read, original):
    assert_same(read(parquet(original.columns())), original)


# The writer keeps 16 digits.
@settings(SHARED_TMP_PATH, max_examples=8)
@given(tables(st.floats(-1e300, 1e300).map(lambda value: float(f"{value:.16g}"))), st.tuples(*[st.integers(0, 3)] * 2))
def test_a_workbook(read, original, corner):
    assert_same(read(workbook([original.names, *original.rows], corner)), original)
