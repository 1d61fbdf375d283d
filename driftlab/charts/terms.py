"""The terms panel."""

from dataclasses import replace
from functools import partial

import numpy as np

from driftlab.bounds.monitor import PeriodTerms
from driftlab.bounds.multiple_expert import MultipleExpert
from driftlab.charts.chart import Chart, Line, format_value
from driftlab.core.schema import Floats
from driftlab.session.model import Session
from driftlab.simulation.result import RunData

_TERMS = "source error", "λ (real drift)", "½ divergence (virtual drift)", "sampling term"


def bounds_with_terms(session: Session) -> dict[str, int]:
    """The position of the first bound that has terms, for each learner that has one."""
    pairs = reversed(list(enumerate(session.bounds)))
    found = {str(bound.learner): index for index, bound in pairs if isinstance(bound, MultipleExpert)}
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def terms_chart(result: RunData) -> Chart:
    session = result.session
    if not (bounds := bounds_with_terms(session)):
        return Chart("Terms", note="Add the multiple-expert bound to a chunk ensemble to see its terms.")
    name = session.view.terms_of if session.view.terms_of in bounds else next(iter(bounds))
    verdict, reading = result.bounds[bounds[name]]
    if verdict.status == "not-applicable":
        return Chart("Terms", note=verdict.reason)
    rounds, colour, proved = reading.rounds, session.names.index(name), verdict.status == "proved"
    steps = np.array([one.stop for one in rounds], np.int64)
    terms = np.array([one.terms for one in rounds]).reshape(-1, len(_TERMS)).T
    total = terms.sum(axis=0)

    lines, floor = [], np.zeros(len(steps))
    for index, (label, values) in enumerate(zip(_TERMS, terms, strict=True)):
        if index == len(_TERMS) - 1 and len(values):
            label += f" ({values[-1]:.0%})" if values[-1] > 1 else "" if values.any() else " (none)"
        key = f"terms.{index}"
        parts = partial(_share, rounds, index) if index < len(_TERMS) - 1 else None
        lines.append(Line(key, label, index, steps, values, style="area", base=floor, segment_at=parts))
        floor = floor if key in session.view.hidden else floor + values

    def curve(key: str, label: str, values: object) -> Line:
        return Line(f"terms.{key}", label, colour, steps, np.array(values, float))

    word = "bound" if proved else "estimate"
    doubled = np.where([one.clipped for one in rounds], np.nan, 2 * total)
    lines += [
        curve("loss", "loss, averaged by weight", [one.loss for one in rounds]),
        replace(curve("bound", _judged(f"its {word}", total, result), total), style="bound"),
    ]
    if proved:
        lines.insert(-1, replace(curve("risk", "its exact risk", [one.risk for one in rounds]), style="risk"))
    lines += [
        replace(curve("vote", "loss of the vote", [one.vote_loss for one in rounds]), style="ink"),
        replace(curve("doubled", _judged(f"twice the {word}", doubled, result), doubled), style="ink", variant=1),
    ]
    title = f"Terms of the bound on {name}" if proved else f"Estimated terms for {name}: no guarantee"
    return Chart(title, "Loss", lines=tuple(lines), is_rate=True)


def _judged(label: str, values: Floats, result: RunData) -> str:
    known = values[~np.isnan(values)]
    return f"{label} (vacuous)" if len(known) and known[-1] >= result.guessing_error else label


def _share(rounds: tuple[PeriodTerms, ...], term: int, column: int, height: float) -> tuple[float, float, str]:
    """The expert at some height within a term, oldest at the bottom: where its slice starts and ends, and who it is."""
    one = rounds[column]
    tops = one.shares[:, 1 + term].cumsum()
    expert = min(int(np.searchsorted(tops, height)), len(tops) - 1)
    (start, stop), weight, share = one.origins[expert], one.shares[expert, 0], one.shares[expert, 1 + term]
    who = f"Expert of examples {start + 1:,}–{stop:,}, weight {format_value(weight, True)}"
    text = f"{who}: adds {format_value(share, True)} to {_TERMS[term].partition(' (')[0]}"
    return float(tops[expert] - share), float(tops[expert]), text
