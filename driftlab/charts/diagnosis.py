"""What changed, in words and as a table, for the window, the figure and the terminal alike."""

from typing import NamedTuple

from driftlab.charts.tables import Cell, Column, Row
from driftlab.diagnosis.change_points import ChangePoint
from driftlab.diagnosis.findings import SIGNIFICANCE_LEVEL, Findings, Shift
from driftlab.diagnosis.marginals import PERMUTATIONS
from driftlab.diagnosis.sample import Period
from driftlab.diagnosis.two_sample_tests import MIN_OVERLAP
from driftlab.session.model import Session
from driftlab.tables.time_axis import TimeAxis

FEATURE_COLUMNS = (
    Column("Feature", "Those that moved come first, each by the size of its shift.", numeric=False),
    Column("Shift", "The most that the share of examples changed in any range of values, or set of categories."),
    Column("p", "Estimated by permutation, and corrected for the number of features."),
    Column("Missing", "The share of examples with no value, before and after.", optional=True),
    Column("Evidence", f"Whether p is at most {SIGNIFICANCE_LEVEL:g}.", numeric=False),
)

_HEADLINES = {
    "nothing": "No evidence of a change",
    "inputs": "The inputs moved, with no evidence of a new rule",
    "rule": "The labelling rule moved",
    "both": "Both the inputs and the labelling rule moved",
    "balance": "The class balance moved",
}
_OBSTACLES = {
    "overlap": "The periods have too few like inputs whose labels could be compared.",
    "labels": "There are too few labelled examples to compare.",
    "width": "Features that the test had to leave out also moved, and bear on the class.",
}
_MOST_NAMED, _MOST_DATED, _MOST_PICTURED, _LONGEST_NAME = 4, 2, 11, 40


class Answer(NamedTuple):
    question: str
    outcome: str
    detail: str


def headline(found: Findings) -> str:
    if found.verdict == "nothing" and any(one.change_points for one in (*found.features, found.balance) if one):
        return "There are changes inside the periods, but no evidence that the periods differ"
    if found.verdict != "cannot-tell":
        return _HEADLINES[found.verdict]
    if found.inputs.moved:
        return "The inputs moved; cannot tell whether the rule did"
    return "Cannot tell whether the rule moved"


def answers(found: Findings) -> list[Answer]:
    return [_inputs(found), _rule(found), _balance(found)]


def caveat(found: Findings) -> str:
    units = "blocks" if found.block else "examples"
    used = "" if found.rows == tuple(one.length for one in found.periods) else "samples of "
    return (
        f"All figures are estimates, from {used}{found.rows[0]:,} and {found.rows[1]:,} examples. The p-values assume "
        f"independent {units}, are corrected for the number of features, and count as evidence up to {SIGNIFICANCE_LEVEL:g}."
    )


def feature_rows(found: Findings) -> list[Row]:
    def row(feature: Shift) -> Row:
        before, after = feature.histogram.missing
        missing = Cell(f"{before:.0%} → {after:.0%}" if before or after else "–", after - before)
        figures = Cell(f"{feature.size:.1%}", feature.size), Cell(_number(feature.p, 1 / PERMUTATIONS), feature.p)
        return Row((Cell(feature.name), *figures, missing, Cell("moved" if feature.moved else "")), None)

    return [row(feature) for feature in found.features]


def plotted_shifts(found: Findings) -> list[Shift]:
    """The features whose histograms the summary shows, and then the class."""
    return [*found.features[:_MOST_PICTURED], *filter(None, [found.balance])]


def format_shift(shift: Shift) -> str:
    return f"{shift.size:.0%}, {_p(shift.p, 1 / PERMUTATIONS)}"


def format_period_times(period: Period, clock: TimeAxis | None) -> str:
    return f"{clock.label(period.start + 1)} to {clock.label(period.end)}" if clock else ""


def format_period(name: str, period: Period, clock: TimeAxis | None) -> str:
    return f"{name.capitalize()}: {period}" + (f" ({format_period_times(period, clock)})" if clock else "")


def format_change_point(occasion: ChangePoint, session: Session, clock: TimeAxis | None) -> str:
    what = "Known change" if occasion.learner is None else f"Alarm of {session.names[occasion.learner]}"
    return f"{what} at {occasion.step:,}" + (f" ({clock.label(occasion.step)})" if clock else "")


def _inputs(found: Findings) -> Answer:
    inputs, moved = found.inputs, [feature.name for feature in found.features if feature.moved]
    p = _p(inputs.p, 2 / PERMUTATIONS)
    model = f"A model tells an input's period {inputs.accuracy:.0%} of the time, where guessing gets 50%."
    inside = [feature for feature in found.features if feature.change_points]
    model = " ".join([*(_change_points(_short(one.name), one, found) for one in inside[:_MOST_DATED]), model])
    if not inputs.moved:
        return Answer("Inputs", f"no evidence ({p})", model)
    where = f"In {_listed(moved)}." if moved else "Together, though no feature did alone."
    return Answer("Inputs", f"moved ({p})", f"{where} {model}")


def _rule(found: Findings) -> Answer:
    rule, overlap = found.rule, found.inputs.overlap
    if rule.p is None:
        apart = [feature.name for feature in found.features if feature.size > 1 - MIN_OVERLAP]
        cause = f" They hardly overlap in {_listed(apart)}." if apart and rule.obstacle == "overlap" else ""
        return Answer("Labelling rule", "cannot tell", _OBSTACLES[rule.obstacle or "labels"] + cause)
    scope = f" This covers only the {overlap:.0%} or so of the inputs that overlap." if found.inputs.moved else ""
    if not rule.moved:
        detail = f"As far as these examples show, like inputs got like labels.{scope}"
        return Answer("Labelling rule", f"no evidence ({_p(rule.p)})", detail)
    if found.verdict == "balance":
        detail = "A class that becomes commoner is likelier at every input, which is enough to explain this."
        return Answer("Labelling rule", f"follows the balance ({_p(rule.p)})", detail)
    names = [feature.name for feature in rule.features]
    where = f"The change depends on {_listed(names)}." if names else "No single feature locates the change."
    size = f"Of like inputs, about {rule.size:.0%} changed label. " if (rule.size or 0) >= 0.005 else ""
    return Answer("Labelling rule", f"moved ({_p(rule.p)})", f"{size}{where}{scope}")


def _balance(found: Findings) -> Answer:
    if (balance := found.balance) is None:
        return Answer("Class balance", "cannot tell", _OBSTACLES["labels"])
    bars = balance.histogram
    name, before, after = max(zip(bars.names, bars.before, bars.after, strict=True), key=lambda bar: bar[2] - bar[1])
    detail = f"Class {_short(name)} went from {before:.1%} to {after:.1%}."
    if found.verdict == "balance":
        held = "Within each class there is no evidence that the inputs moved."
        detail += f" {held if found.inputs.moved else 'Whether the inputs or the rule caused that is unclear.'}"
    if balance.change_points:
        detail += f" {_change_points('the balance', balance, found)}"
    outcome = f"{'moved' if balance.moved else 'no evidence'} ({_p(balance.p, 1 / PERMUTATIONS)})"
    return Answer("Class balance", outcome, detail)


def _change_points(subject: str, shift: Shift, found: Findings) -> str:
    places = (found.time_axis.label(step + 1) if found.time_axis else f"{step:,}" for step in shift.change_points)
    return f"There is a change in {subject} near {' and another near '.join(places)}."


def _listed(names: list[str]) -> str:
    shown = [_short(name) for name in names[:_MOST_NAMED]]
    shown += [f"{len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def _number(p: float, least: float) -> str:
    return f"≤ {least:g}" if p <= least else f"{p:.2g}"


def _p(p: float, least: float = 1e-4) -> str:
    """Below ``least``, the test cannot be trusted to tell one p-value from another."""
    return f"p {'' if p <= least else '= '}{_number(p, least)}"
