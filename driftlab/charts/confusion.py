"""The confusion panel."""

from functools import partial

from driftlab.charts.chart import Chart, ConfusionMatrix, as_note
from driftlab.charts.window import window_remarks
from driftlab.core.errors import InputError
from driftlab.session.model import Session
from driftlab.simulation.curves import confusion_matrix
from driftlab.simulation.metrics.statistics import MAX_CONFUSION_CLASSES
from driftlab.simulation.result import RunData

_TITLE = "Confusion matrix"
_NOT_RECORDED = (
    f"A run records this only with a metric such as macro-F1, and for up to {MAX_CONFUSION_CLASSES} classes."
)


def confusion_names(session: Session) -> list[str]:
    """The learners to choose from. The first is the default, so the baselines come last."""
    pairs = zip(session.names, session.learners, strict=True)
    return [name for name, _ in sorted(pairs, key=lambda pair: pair[1].group == "Baselines")]


def confusion_chart(result: RunData) -> Chart:
    """One learner's counts in the window that ends at the last label so far, as the mean over repeats."""
    session, names = result.session, confusion_names(result.session)
    name = session.view.confusion_of if session.view.confusion_of in names else names[0]
    index, chart = session.names.index(name), partial(Chart, f"{_TITLE} of {name}", short_title=_TITLE)
    if result.learners[index].failure:
        return chart(note=f"{name} failed.")
    try:
        confusion = confusion_matrix(result, index, session.run.window)
    except InputError as error:
        return chart(note=as_note(error))
    if not result.classes:
        return chart(note="These saved results do not hold it. Run the session again.")
    if confusion is None or not confusion.counts.any():
        return chart(note=_NOT_RECORDED if confusion is None else "No example has been scored yet.")
    matrix, sides = (
        ConfusionMatrix(name, result.classes, confusion.counts / session.run.repeats),
        (0, len(result.classes)),
    )
    return chart(
        "True class",
        x_label="Predicted class",
        x_range=sides,
        y_range=sides,
        confusion=matrix,
        window=(confusion.start, confusion.end),
        remarks=tuple(window_remarks(result, confusion.start, confusion.end)),
    )
