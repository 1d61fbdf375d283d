"""The terms panel."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from driftlab.bounds.monitor import PeriodTerms
from driftlab.bounds.multiple_expert import MultipleExpert
from driftlab.bounds.names import bound_names
from driftlab.charts.chart import Chart, Line, Style, format_value
from driftlab.core.schema import Floats
from driftlab.session.model import Session
from driftlab.simulation.result import RunData

_TERMS = "source error", "λ (real drift)", "½ divergence (virtual drift)", "sampling term"
_ROUNDING = 1e-9


def bounds_with_terms(session: Session) -> dict[str, int]:
    """The index of the first bound that has terms, for each learner that has one."""
    first_bounds: dict[str, int] = {}
    for index, bound in enumerate(session.bounds):
        if isinstance(bound, MultipleExpert):
            first_bounds.setdefault(str(bound.learner), index)
    return first_bounds


def terms_chart(result: RunData) -> Chart:
    session = result.session
    if not (bounds := bounds_with_terms(session)):
        return Chart("Terms", note="Add the multiple-expert bound to a chunk ensemble to see its terms.")
    name = session.view.terms_of if session.view.terms_of in bounds else next(iter(bounds))
    applicability, value = result.bounds[bounds[name]]
    if applicability.status == "not-applicable":
        return Chart("Terms", note=applicability.reason)
    periods, colour, proved = value.rounds, session.names.index(name), applicability.status == "proved"
    steps = np.array([period.stop for period in periods], np.int64)
    terms = np.array([period.terms for period in periods]).reshape(-1, len(_TERMS)).T
    total = terms.sum(axis=0)

    lines, base, unseen = [], np.zeros(len(steps)), []
    for index, (label, values) in enumerate(zip(_TERMS, terms, strict=True)):
        key = f"terms.{index}"
        if len(values) and (values < _ROUNDING).all():
            label += " = 0"
        elif len(values) and key in session.view.hidden:
            # An export leaves hidden lines out of its legend, and the stack must not pass for the whole bound.
            unseen.append(f"{label} {format_value(values[-1], True)}")
        elif len(values) and values[-1] > 1:
            label += f" ({values[-1]:.0%})"
        segment_at = partial(_expert_segment, periods, index) if index < len(_TERMS) - 1 else None
        lines.append(Line(key, label, index, steps, values, style="area", base=base, segment_at=segment_at))
        base = base if key in session.view.hidden else base + values

    def add_curve(key: str, label: str, values: object, style: Style = "measured", variant: int = 0) -> None:
        lines.append(Line(f"terms.{key}", label, colour, steps, np.array(values, float), style=style, variant=variant))

    word, bound_name = "bound" if proved else "estimate", bound_names(session.bounds)[bounds[name]]
    doubled = np.where([period.clipped for period in periods], np.nan, 2 * total)
    add_curve("loss", "loss, averaged by weight", [period.loss for period in periods])
    if proved:
        add_curve("risk", "its exact risk", [period.risk for period in periods], "risk")
    add_curve("bound", _mark_vacuous(bound_name + " (estimate)" * (not proved), total, result), total, "bound")
    add_curve("vote", "loss of the vote", [period.vote_loss for period in periods], "ink")
    add_curve("doubled", _mark_vacuous(f"twice the {word}", doubled, result), doubled, "ink", variant=1)
    title = f"Terms of the bound on {name}" if proved else f"Estimated terms for {name}: no guarantee"
    short_title = "Terms of the bound" if proved else "Estimated terms: no guarantee"
    remarks = (f"Hidden, but part of the {word}: {', '.join(unseen)}",) if unseen else ()
    return Chart(title, "Loss", lines=tuple(lines), is_rate=True, remarks=remarks, short_title=short_title)


def _mark_vacuous(label: str, values: Floats, result: RunData) -> str:
    known = values[~np.isnan(values)]
    return f"{label} (vacuous)" if len(known) and known[-1] >= result.guessing_error else label


def _expert_segment(periods: Sequence[PeriodTerms], term: int, point: int, height: float) -> tuple[float, float, str]:
    """The bottom, top and description of the expert's segment at some height within a term. The oldest is lowest."""
    period = periods[point]
    tops = period.shares[:, 1 + term].cumsum()
    expert = min(int(np.searchsorted(tops, height)), len(tops) - 1)
    (start, stop), weight, share = period.origins[expert], period.shares[expert, 0], period.shares[expert, 1 + term]
    description = f"Expert of examples {start + 1:,}–{stop:,}, weight {format_value(weight, True)}"
    text = f"{description}: adds {format_value(share, True)} to {_TERMS[term].partition(' (')[0]}"
    return float(tops[expert] - share), float(tops[expert]), text
