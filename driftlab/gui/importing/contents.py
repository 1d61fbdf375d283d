"""What the preview's tables say."""

import functools
from dataclasses import replace

from driftlab.gui.importing.grids import Cell, Contents, Heading
from driftlab.gui.importing.reading import Findings
from driftlab.tables.corrections import ROLES
from driftlab.tables.summary import ColumnSummary

FIRST_ROWS = 1000
_COLOURS = {"label": "accent", "ignore": "muted"}


def described(findings: Findings) -> list[ColumnSummary]:
    """The file's columns in its order. Where reading failed, they have only the use that the user gave them."""
    stream, summary = findings.stream, findings.summary
    if summary:
        known = {
            one.name: one for one in (*summary.features, *summary.ignored, *(() if stream.labels else [summary.label]))
        }
    else:
        known = {name: ColumnSummary(name, use) for use in ROLES for name in getattr(stream, use)}
        known |= {stream.label: ColumnSummary(stream.label, "label")} if stream.label and not stream.labels else {}
    columns = findings.sheet.columns if findings.sheet else []
    return [known.get(column.name) or ColumnSummary(column.name, None) for column in columns]


def columns(findings: Findings) -> Contents:
    stream, found = findings.stream, described(findings)
    chosen = {stream.label, *stream.numeric, *stream.nominal, *stream.ignore}

    def cell(row: int, column: int) -> Cell:
        one = found[row]
        use = [one.title, "(your choice)" * (one.name in chosen), "· time axis" * (one.name == stream.time)]
        texts = (
            one.name,
            " ".join(filter(None, use)),
            "" if one.missing is None else f"{one.missing:,}",
            one.description,
        )
        return Cell(texts[column], "warning" if column == 2 and one.missing else _COLOURS.get(one.role or "", "text"))

    return Contents(
        [Heading(text, text == "Missing") for text in ("Column", "Use", "Missing", "Values")], len(found), cell
    )


def first_rows(findings: Findings) -> Contents:
    if findings.sheet is None:
        return Contents()
    source, found = findings.sheet.columns, described(findings)

    @functools.cache
    def start(column: int) -> list[str | float | None]:
        from driftlab.tables.columns import mark_missing

        first = replace(source[column], cells=source[column].cells.head(FIRST_ROWS))
        return mark_missing(first, findings.stream.missing).cells.to_list()

    def cell(row: int, column: int) -> Cell:
        value = start(column)[row]
        if value is None:
            return Cell("missing", "warning")
        text = value if isinstance(value, str) else repr(value).removesuffix(".0")
        return Cell(text, _COLOURS.get(found[column].role or "", "text"))

    headings = [Heading(one.name, one.role == "numeric") for one in found]
    return Contents(headings, min(len(source[0].cells), FIRST_ROWS), cell, lambda row: str(source[0].lines[row]))


def classes(findings: Findings) -> Contents:
    lines: list[tuple[str, str, str]] = []
    if summary := findings.summary:
        lines = summary.class_rows() + [("no label", f"{summary.label.missing:,}", "")] * bool(summary.label.missing)
    headings = [Heading(text, text != "Class") for text in ("Class", "Rows", "Share")]
    return Contents(
        headings, len(lines), lambda row, column: Cell(lines[row][column], "text" if lines[row][2] else "warning")
    )
