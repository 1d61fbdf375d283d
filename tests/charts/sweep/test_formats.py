import csv
import io

import pytest
from markdown_it import MarkdownIt

from driftlab import InputError
from driftlab.charts.sweep.formats import as_csv, as_latex, as_markdown
from driftlab.charts.sweep.slice import SweepSlice
from driftlab.charts.sweep.tables import sweep_table
from tests.grids import STREAMS, swept

NAMES = '=SUM(A1), "x"', r"[a](b) | <i>*c*</i> &amp; \d", r"\input{x} 5% $_^~#"


@pytest.fixture(scope="module")
def sweep_slice():
    kinds = "naive-bayes", "majority", "no-change"
    learners = [{"kind": kind, "name": name} for kind, name in zip(kinds, NAMES, strict=True)]
    return SweepSlice(swept(learners=learners, sweep=STREAMS))


def test_csv_has_the_numbers_in_full(sweep_slice):
    rows = list(csv.DictReader(io.StringIO(as_csv(sweep_table(sweep_slice, "cells")))))
    learners = [learner for cell in sweep_slice.result.cells for learner in cell.result["learners"]]
    assert [float(row["Error"]) for row in rows] == [learner["error"] for learner in learners]
    assert [float(row["Kappa-M"]) for row in rows] == [learner["kappa_m"] for learner in learners]
    assert {row["Final risk"] for row in rows} == {""}


@pytest.mark.parametrize("name", ["cells", "differences", "streams", "ranks"])
def test_no_name_in_a_csv_passes_for_a_formula(sweep_slice, name):
    texts = [text for row in csv.reader(io.StringIO(as_csv(sweep_table(sweep_slice, name)))) for text in row]
    assert f"'{NAMES[0]}" in texts and not any(text.startswith("=") for text in texts)


def test_markdown_renders_names_as_they_were_written(sweep_slice):
    tokens = MarkdownIt("commonmark").enable("table").parse(as_markdown(sweep_table(sweep_slice, "streams")))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    assert ["".join(child.content for child in children) for children in inline][1:6] == ["Stream", *NAMES, "sea"]
    assert sum(token.type == "tr_open" for token in tokens) == 5


def test_latex_escapes_names_and_keeps_its_columns(sweep_slice):
    text = as_latex(sweep_table(sweep_slice, "ranks"))
    assert r"\textbackslash{}input\{x\} 5\% \$\_\textasciicircum{}\textasciitilde{}\#" in text
    assert r"{[}a{]}(b) $|$ $<$i$>${*}c{*}$<$/i$>$ \&amp;" in text
    assert text.isascii() and "Friedman" in text
    columns = len(text.partition(r"\begin{tabular}{")[2].partition("}")[0])
    assert [line.count(" & ") + 1 for line in text.splitlines() if line.endswith(r"\\")] == [columns] * 4


def test_an_unknown_table_is_refused_with_the_choices(sweep_slice):
    with pytest.raises(InputError, match="cells, differences, streams, ranks"):
        sweep_table(sweep_slice, "best")


def test_the_grid_is_the_heat_map_of_the_learner_that_is_varied():
    result = swept(
        learners=[{"kind": "majority"}, {"kind": "dwm"}], sweep={"learners.1.period": [50, 5], "run.delay": [0, 9]}
    )
    assert sweep_table(SweepSlice(result), "grid").title == "Error of dwm"
    heading, *rows = csv.reader(io.StringIO(as_csv(sweep_table(SweepSlice(result), "grid"))))
    errors = [cell.result["learners"][1]["error"] for cell in result.cells]
    assert heading[1:3] == ["period = 5", "period = 50"]
    assert [list(map(float, row[:3])) for row in rows] == [[0, errors[2], errors[0]], [9, errors[3], errors[1]]]
