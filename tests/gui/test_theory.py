"""The inspector, hints, remedies and the panels that come and go."""

import pytest

from driftlab.bounds.base import Bound
from driftlab.gui.editors.help import Formula
from tests.experiments import experiment

INTERVALS = {"kind": "intervals", "gamma": 1e-4}


def formulas(user):
    shown = (one for one in user.window.workspace.inspector.findChildren(Formula) if one.isVisible())
    return "\n".join(one.accessibleDescription() for one in shown)


def test_the_inspector_gives_the_numbers_and_then_the_assumption_that_breaks(user):
    user.run(experiment("one-inclusion", stream=INTERVALS, bounds=["one-inclusion-sharp"], length=100, repeats=20))
    user.click("Inspect")
    inspector = user.window.workspace.inspector
    text = user.texts(inspector)
    assert "the probability of a mistake, on average over runs" in text and "Haussler" in text
    assert "5.52%" in text and "✗" not in text
    assert r"d = 1, \quad \gamma = 0.0001, \quad t = 100" in formulas(user) and "= 0.05524" in formulas(user)

    user.type("stream.noise", "0.1")
    text = user.texts(inspector)
    assert "Not applicable\n10% of the labels are noise." in text
    assert "✗\nNo label is noise" in text and "✓\nThe target never changes" in text
    assert "5.52%" not in text and "0.05524" not in formulas(user)


@pytest.mark.parametrize(
    "stream", [{"kind": "bartlett-adversary"}, {"kind": "intervals", "gamma": 1e-9}], ids=["adversary", "intervals"]
)
def test_every_bound_that_applies_is_typeset_with_its_numbers(user, stream):
    learners = "one-inclusion", {"kind": "window-erm", "size": 300}
    session = experiment(*learners, stream=stream, length=1001)
    bounds = [{"kind": kind, "learner": name} for kind in Bound.kinds for name in session.names]
    result = user.run(experiment(*learners, stream=stream, bounds=bounds, length=1001))
    inspector = user.window.workspace.inspector
    inspector.show()
    for index, (verdict, reading) in enumerate(result.bounds):
        user.choose(inspector.picker, str(index))
        assert (f"At step {reading.step or 0:,}" in user.texts(inspector)) == (verdict.status == "proved")
        assert all(0 < one.sizeHint().height() < 80 for one in inspector.findChildren(Formula))


def test_the_bounds_that_apply_are_offered_first(user):
    user.start(experiment("majority", "window-erm", stream=INTERVALS))
    chooser = user.chooser(user.cards("bounds").add_button)
    texts = [row if isinstance(row, str) else row.title for row in chooser.rows]
    chooser.close()
    assert texts.index("Window under drift") < texts.index("Do not apply here") < texts.index("Sharp one-inclusion")
    user.add("bounds", "window-drift")
    assert user.session.bounds[0].learner == "window-erm"


def test_the_size_that_minimises_the_bound_follows_the_stream_and_can_be_taken(user):
    stream = {"kind": "intervals", "gamma": 0, "noise": 0.1, "target_speed": 1e-3}
    user.start(experiment("window-erm", stream=stream, length=5000))
    user.field("learners.0.size")
    user.type("stream.target_speed", "0.0002")
    assert "The bound is least at 950" in user.texts()
    user.click("Use")
    assert user.session.learners[0].size == 950


def test_a_refusal_offers_its_remedy(user):
    user.start(experiment(stream={"kind": "bartlett-adversary"}, length=10))
    user.set_speed(None)
    user.command("run")
    user.wait_for("failed")
    user.click("Run 45 examples")
    user.wait_for("finished")
    assert user.result.length == 45


def test_a_panel_opens_when_it_has_something_to_show_unless_it_was_closed(user):
    drift = user.window.workspace.area.panels["drift"]
    assert drift.isHidden()
    user.choose("stream.kind", "intervals")
    assert drift.isVisible()
    user.choose("stream.kind", "sea")
    assert drift.isHidden()
    user.command("undo")
    user.click("Hide drift")
    user.command("undo")
    user.command("redo")
    assert drift.isHidden()
