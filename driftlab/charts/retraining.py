"""A backtest of retraining policies as charts, a table and sentences, shared by the window, reports and terminal."""

import math
from dataclasses import replace

import numpy as np

from driftlab.charts.chart import Chart, Line, Style, format_step
from driftlab.charts.metric import chart_of_metric
from driftlab.charts.tables import Cell, Column, Row
from driftlab.charts.window import in_sentence
from driftlab.core.times import duration_in_words
from driftlab.metrics.base import Metric
from driftlab.metrics.registry import METRICS
from driftlab.retraining.alarms import TOP_SHARE
from driftlab.retraining.recommendation import better_within_periods, gains_without_drift, score_scale
from driftlab.retraining.result import Backtest, Policy, PolicyScore
from driftlab.session.retraining import ALARM, ALL, NEVER

_NOTABLE_LOSS = 0.25
"""If no policy is ruled out and this share of the score could be lost, the data are called too few."""
_FEW_EXAMPLES, _FEW_POSITIVES, _FEW_ALARMS = 200, 30, 5


def policy_name(policy: Policy) -> str:
    """As in "every 30 days, on the last 90 days"."""
    return NEVER if policy.every == NEVER else f"{_schedule_name(policy.every)}, on {_history_name(policy.history)}"


def headline(result: Backtest) -> str:
    """The recommendation in one line."""
    chosen = result.policies[result.recommended]
    if len(result.policies) == 1:
        return f"One policy was tried: {_subject(chosen).lower()}"
    if is_inconclusive(result):
        return "The data are too few to tell the policies apart"
    if chosen.policy.every != NEVER:
        return f"Retrain {policy_name(chosen.policy)}"
    return "No evidence that retraining " + ("is worth its cost" if result.settings.cost else "helps")


def is_inconclusive(result: Backtest) -> bool:
    """Whether no policy is ruled out, although much could be lost by choosing the wrong one."""
    chosen = result.policies[result.recommended]
    scale = score_scale(result.metric, chosen.score)
    is_open = chosen.shortfall_interval[1] > _NOTABLE_LOSS * scale or _has_few_positives(result)
    is_open = is_open or result.examples < _FEW_EXAMPLES
    return is_open and not any(entry.is_worse for entry in result.policies)


def conclusions(result: Backtest) -> list[str]:
    """Short paragraphs: what the recommended policy gains, how sure that is, and how the logged model compares."""
    metric = METRICS[result.metric]
    paragraphs = [_outcome(result, metric), _certainty(result, metric)]
    if (chosen := result.policies[result.recommended]).policy.every == ALARM and 0 < chosen.retrains < _FEW_ALARMS:
        paragraphs.append(_few_alarms(result, metric))
    if result.recommended == result.never and not result.is_steady and len(result.policies) > 1:
        paragraphs.append(
            "The initial model's score does change over the span. If it fell only lately, retraining has had little "
            "time to pay off, so repeat this with more data."
        )
    if gains_without_drift(result):
        paragraphs.append(
            "The initial model's score shows no change over time, and forgetting does not clearly help. So the gain "
            "may come from more training data rather than from drift, and one fit on all the data would then bring it."
        )
    if (other := better_within_periods(result)) is not None:
        paragraphs.append(
            f"Within each period, retraining {policy_name(result.policies[other].policy)} ranks better. It loses over "
            "the whole span, which compares its different models' scores, so it would need a threshold for each."
        )
    if result.logged:
        scores = " and ".join(f"{metric.format(entry.score)} for '{entry.name}'" for entry in result.logged)
        paragraphs.append(f"The logged predictions of the same examples score {scores}.")
    return list(filter(None, paragraphs))


def method(result: Backtest) -> str:
    """The model, the initial fit and the scored span, as a caption."""
    settings, (start, end) = result.settings, result.scored
    assert settings.model and settings.initial
    span = f"from {format_step(start + 1, result.time_axis)} to {format_step(end, result.time_axis)}"
    positives = "" if result.positives is None else f", {result.positives:,} of them positive"
    text = (
        f"All policies start with {settings.model.label} fitted on the labels of the first {_amount(settings.initial)} "
        f"that had then arrived. They are scored on the {result.examples:,} labelled examples {span}{positives}."
    )
    if settings.detector and any(entry.policy.every == ALARM for entry in result.policies):
        watched = {"errors": "mistakes", "inputs": "the inputs", "time": "the time"}[settings.detector.watches]
        watched = f"the positives outside the top {TOP_SHARE:.0%} of scores" if result.alarms_on_positives else watched
        text += f" Alarms come from {settings.detector.kind}, which watches {watched}."
    return text


def policy_table(result: Backtest) -> tuple[tuple[Column, ...], list[Row]]:
    """A row for each policy, in order, and then one for each logged model."""
    metric, has_cost = METRICS[result.metric], result.settings.cost > 0
    columns = (
        Column("Retrain", "When the model is fitted again.", numeric=False),
        Column("History", "The labelled examples that it is then fitted on.", numeric=False),
        Column("Retrainings", "How many there were in the scored span. The initial fit is not one."),
        Column(metric.title, metric.help, higher_is_better=metric.higher_is_better),
        Column("95% interval", "For the score of these fitted models, by a block bootstrap of the scored examples."),
        Column(
            "With cost", "The score, made worse by the cost of each retraining.", True, True, metric.higher_is_better
        ),
        Column("Could lose", "The most that it falls short of the best policy, with 95% confidence, costs included."),
        Column("Verdict", "A policy is worse if some other one beats it, allowing for how many were tried.", False),
    )
    rows = []
    for index, entry in enumerate(result.policies):
        every, history = entry.policy
        roles = ["recommended"] * (index == result.recommended) + ["best"] * (index == result.best)
        cells = (
            Cell(_schedule_name(every)),
            Cell("–" if every == NEVER else ALL if history == ALL else _amount(history)),
            Cell(f"{entry.retrains:,}", entry.retrains),
            Cell(metric.format(entry.score), entry.score),
            Cell(" to ".join(map(metric.format, entry.interval)), entry.interval[0]),
            Cell(metric.format(entry.net_score), entry.net_score) if has_cost else Cell(""),
            Cell(_difference(metric, entry.shortfall_interval[1]), entry.shortfall_interval[1]),
            Cell(", ".join(roles) or ("worse" if entry.is_worse else "may be the best")),
        )
        rows.append(Row(cells, _colour(result, entry.policy)))
    for index, logged in enumerate(result.logged):
        name, score = Cell(f"logged: {logged.name}"), Cell(metric.format(logged.score), logged.score)
        rows.append(Row((name, Cell(""), Cell(""), score, *[Cell("")] * 4), _logged_colour(result, index)))
    return columns, rows


def score_chart(result: Backtest) -> Chart:
    """Score against the number of retrainings: "bins" for each history, and "points" for the other policies."""
    metric, entries = METRICS[result.metric], result.policies
    groups: dict[str, list[PolicyScore]] = {}
    for entry in sorted(entries, key=lambda entry: _colour(result, entry.policy)):
        every, history = entry.policy
        name = _legend_name(entry.policy) if every in (NEVER, ALARM) else f"scheduled, {_legend_history(history)}"
        groups.setdefault(name, []).append(entry)
    most = max(*(entry.retrains for entry in entries), 1)
    x_range = -0.04 * most, 1.04 * most
    chosen = entries[result.recommended]
    lines = [_scores_line(result, name, group) for name, group in groups.items() if group != [chosen]]
    line = _scores_line(result, "recommended", [chosen])
    lines.append(replace(line, label=f"recommended: {_legend_name(chosen.policy)}", style="points", sizes=np.ones(1)))
    for index, logged in enumerate(result.logged):
        name, colour = f"logged: {logged.name}", _logged_colour(result, index)
        lines.append(
            Line(name, name, colour, np.array(x_range), np.full(2, logged.score), style="guide", variant=index)
        )
    chart = chart_of_metric(metric, f"{metric.title} against the number of retrainings", metric.title, lines)
    edges = [edge for entry in entries for edge in entry.interval] + [logged.score for logged in result.logged]
    low, high = np.nanmin(edges), np.nanmax(edges)
    margin = 0.08 * (high - low) or 0.05 * abs(high) or 0.05
    ticks = tuple(map(float, range(most + 1))) if most < 8 else ()
    chart = replace(
        chart, x_label="Retrainings", x_range=x_range, x_values=ticks, y_range=(low - margin, high + margin)
    )
    return replace(chart, remarks=("Bars are 95% intervals",))


def time_chart(result: Backtest) -> Chart:
    """The metric over time for the recommended policy, the best, never retraining and any logged model."""
    metric, (start, end) = METRICS[result.metric], result.scored
    edges = np.append(start, result.curve_steps)
    # Each period is level, since its score is of all its examples.
    steps = np.column_stack([edges[:-1] + 1, edges[1:]]).ravel()
    roles = {result.never: "", result.best: "best: ", result.recommended: "recommended: "}
    lines: list[Line] = []
    for index in dict.fromkeys(index for index in (result.recommended, result.best, result.never) if index is not None):
        entry = result.policies[index]
        colour = _colour(result, entry.policy)
        if any(line.colour == colour for line in lines):
            colour = _logged_colour(result, len(result.logged))
        name = roles[index] + _legend_name(entry.policy)
        lines.append(Line(name, name, colour, steps, entry.curve.repeat(2), short_label=roles[index][:-2]))
    for index, logged in enumerate(result.logged):
        name = f"logged: {logged.name}"
        lines.append(Line(name, name, _logged_colour(result, index), steps, logged.curve.repeat(2)))
    chart = chart_of_metric(metric, f"{metric.title} in each of {len(edges) - 1} periods", metric.title, lines)
    return replace(chart, length=result.length, zoom=(start, end), time_axis=result.time_axis, task=result.task)


RETRAINING_PANELS = {"scores": score_chart, "time": time_chart}


def _outcome(result: Backtest, metric: Metric) -> str:
    chosen, best = result.policies[result.recommended], result.policies[result.best]
    interval = " to ".join(map(metric.format, chosen.interval))
    score = f"{in_sentence(metric.title)} {metric.format(chosen.score)}"
    text = f"{_subject(chosen)} gives {score} (95% interval {interval})"
    text += "" if chosen.policy.every == NEVER else f" with {_retrainings(chosen)}"
    if result.never not in (None, result.recommended):
        text += f", against {metric.format(result.policies[result.never or 0].score)} for never retraining"
    if len(result.policies) == 1:
        return f"{text}."
    net = f" net of a cost of {result.settings.cost:g} for each retraining" if result.settings.cost else ""
    if best is chosen:
        return f"{text}. That is the best score{net}."
    return (
        f"{text}. It is the cheapest policy that cannot be told from the best{net}: {_subject(best).lower()}, with "
        f"{metric.format(best.score)} from {_retrainings(best)}."
    )


def _certainty(result: Backtest, metric: Metric) -> str:
    entries, chosen = result.policies, result.policies[result.recommended]
    if len(entries) == 1:
        return ""
    worse, others = sum(entry.is_worse for entry in entries), len(entries) - 1
    never_is_worse = result.never is not None and entries[result.never].is_worse
    if worse == others:
        return "Under the drift in these data, every other policy is clearly worse, allowing for how many were tried."
    if worse:
        text = f"{worse:,} of the {len(entries):,} policies {'is' if worse == 1 else 'are'} clearly worse than the best"
        text += (
            ", among them never retraining."
            if never_is_worse and worse > 1
            else ": never retraining."
            if never_is_worse
            else "."
        )
    else:
        text = "No policy is clearly worse than another, which does not show that they are equal."
    loss = _difference(metric, chosen.shortfall_interval[1])
    text += f" With 95% confidence, following this advice loses at most {loss} against the best"
    text += ", under the drift in these data."
    if _has_few_positives(result):
        text += f" Only {result.positives:,} scored examples are positive, so the intervals themselves are rough."
    return text + " More labelled data would narrow that." * is_inconclusive(result)


def _few_alarms(result: Backtest, metric: Metric) -> str:
    steps = result.policies[result.recommended].retrained_at
    alarms = "one alarm" if len(steps) == 1 else f"{len(steps)} alarms"
    times = ", ".join(format_step(step + 1, result.time_axis) for step in steps)
    text = f"This rests on {alarms}, at {times}, and the next change may be detected later or not at all."
    scheduled = [entry for entry in result.policies if entry.policy.every not in (ALARM, NEVER) and not entry.is_worse]
    if not scheduled:
        return text
    other = min(scheduled, key=lambda entry: (entry.retrains, entry.shortfall))
    score = metric.format(other.score)
    return f"{text} The cheapest schedule that may be the best is {policy_name(other.policy)}, with {score}."


def _has_few_positives(result: Backtest) -> bool:
    return result.positives is not None and result.positives < _FEW_POSITIVES


def _subject(entry: PolicyScore) -> str:
    if entry.policy.every == NEVER:
        return "Never retraining"
    return f"Retraining {_schedule_name(entry.policy.every)} on {_history_name(entry.policy.history)}"


def _retrainings(entry: PolicyScore) -> str:
    return f"{entry.retrains:,} retraining{'s' * (entry.retrains != 1)}"


def _difference(metric: Metric, value: float) -> str:
    return f"{100 * value:.2f} points" if metric.is_rate and math.isfinite(value) else metric.format(value)


def _amount(amount: int | str) -> str:
    return duration_in_words(amount) if isinstance(amount, str) else f"{amount:,} example{'s' * (amount != 1)}"


def _schedule_name(every: int | str) -> str:
    if every in (NEVER, ALARM):
        return NEVER if every == NEVER else "at each alarm"
    return f"every {_amount(every).removeprefix('1 ')}"


def _legend_name(policy: Policy) -> str:
    schedule = _schedule_name(policy.every).removeprefix("at each ")
    return schedule if policy.every == NEVER else f"{schedule}, {_legend_history(policy.history)}"


def _legend_history(history: int | str) -> str:
    return _history_name(history).removeprefix("the ")


def _history_name(history: int | str) -> str:
    return "all data" if history == ALL else f"the last {_amount(history).removeprefix('1 ')}"


def _colour(result: Backtest, policy: Policy) -> int:
    """Never retraining has one, and so has each history, on a schedule and at alarms."""
    histories = result.settings.history or ()
    if policy.every == NEVER:
        return len(histories)
    return histories.index(policy.history) + (len(histories) + 1 + len(result.logged)) * (policy.every == ALARM)


def _logged_colour(result: Backtest, index: int) -> int:
    return len(result.settings.history or ()) + 1 + index


def _scores_line(result: Backtest, name: str, group: list[PolicyScore]) -> Line:
    counts, scores, low, high = np.array(sorted((each.retrains, each.score, *each.interval) for each in group)).T
    style: Style = "points" if group[0].policy.every in (NEVER, ALARM) else "bins"
    return Line(name, name, _colour(result, group[0].policy), counts, scores, low, high, style)
