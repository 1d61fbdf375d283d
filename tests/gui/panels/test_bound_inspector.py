import pytest

from driftlab.bounds.base import Bound
from driftlab.gui.editors.help import Formula
from tests.experiments import experiment

INTERVALS = {"kind": "intervals", "gamma": 1e-4}


def formulas(user):
    shown = (formula for formula in user.window.workspace.inspector.findChildren(Formula) if formula.isVisible())
    return "\n".join(formula.accessibleDescription() for formula in shown)


def test_the_inspector_gives_the_numbers_and_then_the_assumption_that_breaks(user):
    user.run(experiment("one-inclusion", stream=INTERVALS, bounds=["one-inclusion-sharp"], length=100, repeats=20))
    user.click("Inspect")
    inspector = user.window.workspace.inspector
    text = user.texts(inspector)
    assert "the probability of a mistake, on average over runs" in text and "Haussler" in text
    assert "5.52%" in text and "✗" not in text
    assert "The VC dimension of the learner's class." in text and r"\gamma" in formulas(user).splitlines()
    assert r"d = 1, \quad \gamma = 0.0001, \quad t = 100" in formulas(user) and "= 0.05524" in formulas(user)

    user.type("stream.noise", "0.1")
    text = user.texts(inspector)
    assert "Not applicable\n10% of the labels are noise." in text
    assert "✗\nNo label is noise" in text and "✓\nThe target never changes" in text
    assert "5.52%" not in text and "0.05524" not in formulas(user)


def test_the_inspector_marks_the_numbers_of_a_void_curve_as_no_guarantee(user):
    bound, stream = {"kind": "one-inclusion-sharp", "draw_void": True}, INTERVALS | {"noise": 0.3}
    user.run(experiment("one-inclusion", stream=stream, bounds=[bound], length=100, repeats=50))
    user.click("Inspect")
    text = user.texts(user.window.workspace.inspector)
    assert "Not applicable" in text and "At step 100: no guarantee" in text
    assert "5.52%" in text and "yes, no violation" in text and "= 0.05524" in formulas(user)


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
        assert all(0 < formula.sizeHint().height() < 80 for formula in inspector.findChildren(Formula))


def test_a_click_on_the_text_may_commit_a_field_that_replaces_that_text(user):
    user.run(experiment("one-inclusion", stream=INTERVALS, bounds=["one-inclusion-sharp"], length=100))
    user.click("Inspect")
    inspector = user.window.workspace.inspector
    user.type("stream.noise", "0.1", then=None)
    user.click_text("Haussler", inspector)
    assert user.session.stream.noise == 0.1 and "Not applicable" in user.texts(inspector)
