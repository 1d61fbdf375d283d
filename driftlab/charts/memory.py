"""The memory panel."""

from driftlab.charts.chart import Chart, Line
from driftlab.simulation.result import RunData


def memory_chart(result: RunData) -> Chart:
    session = result.session
    units = {index: unit for index, learner in enumerate(session.learners) if (unit := learner.facts().stores)}
    if not units:
        return Chart("Memory", note="Add a learner that stores examples, nodes or members to see how many.")
    mixed, lines = len(set(units.values())) > 1, []
    for index, unit in units.items():
        name, trace = session.names[index], result.learners[index]
        lines.append(
            Line(name, f"{name}: {unit}" if mixed else name, index, trace.member_steps, trace.members.stored_counts)
        )
    axis = "Number" if mixed else next(iter(units.values())).capitalize()
    title = "Memory in use" + (", first repeat" if session.run.repeats > 1 else "")
    return Chart(title, axis, lines=tuple(lines))
