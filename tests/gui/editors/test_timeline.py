import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from driftlab.gui.editors.timeline import TimelineView
from tests.experiments import dated_file, experiment, labels_file
from tests.gui.user import LEFT, PLAIN


def start(user, kind="sea", /, **drift):
    """A run short enough for a pixel to be finer than an example."""
    user.start(experiment(stream={"kind": kind, "drift": drift}, length=100))
    return user.window.workspace.experiment.findChild(TimelineView)


def drag(view, handle, steps, release=True):
    here = handle.toPoint()
    there = here + QPoint(round(view.track.area.width() * steps / 100), 0)
    QTest.mousePress(view, LEFT, PLAIN, here)
    for point in ((here + there) / 2, there):
        QTest.mouseMove(view, point)
    if release:
        QTest.mouseRelease(view, LEFT, PLAIN, there)


def test_a_drag_moves_a_change_and_is_one_step_to_undo(user):
    view = start(user)
    drag(view, view.track.move_handle(1), 10)
    assert user.session.stream.drift.at == (25, 60, 75) and "Change 2: at 60" in user.texts()
    user.command("undo")
    assert user.session.stream.drift.at is None and view.starts == [25, 50, 75]
    assert not user.window.document.undo_stack


def test_a_change_stays_between_its_neighbours_and_those_past_the_end_are_kept(user):
    view = start(user, at=[20, 40, 500])
    drag(view, view.track.move_handle(0), 50)
    drag(view, view.track.move_handle(1), 90)
    assert user.session.stream.drift.at == (39, 99, 500)


def test_widening_an_abrupt_change_makes_it_gradual(user):
    view = start(user)
    drag(view, view.track.width_handle(0), 12)
    assert (user.session.stream.drift.kind, user.session.stream.drift.width) == ("gradual", 12)
    drag(view, view.track.width_handle(2), -40)
    assert (user.session.stream.drift.width, user.session.stream.drift.at) == (0, None)


def test_a_click_or_an_abandoned_drag_changes_nothing(user):
    view = start(user)
    QTest.mouseClick(view, LEFT, PLAIN, view.track.move_handle(0).toPoint())
    drag(view, view.track.move_handle(0), 10, release=False)
    assert view.starts[0] == 35
    view.setFocus()
    user.press("Esc")
    QTest.mouseRelease(view, LEFT)
    assert view.starts[0] == 25 and not user.window.document.modified


def test_changes_are_added_and_removed_by_mouse(user):
    view = start(user, at=[20])
    user.click("Add a change")
    user.double_click(view, QPoint(round(view.track.x(90)), 20))
    assert user.session.stream.drift.at == (20, 60, 90)
    QTest.mouseClick(view, LEFT, PLAIN, view.track.move_handle(0).toPoint())
    user.click("Remove the change")
    assert user.session.stream.drift.at == (60, 90)


def test_the_keyboard_does_all_that_the_mouse_does(user):
    start(user, at=[20, 40]).setFocus()
    for keys in ("Down", "Down", "Right", "Right", "Up", "Left", "Shift+Right", "Shift+Right", "Ins"):
        user.press(keys)
    drift = user.session.stream.drift
    assert (drift.at, drift.kind, drift.width) == ((19, 42, 71), "gradual", 2)
    for _ in range(4):
        user.press("Del")
    assert user.session.stream.drift.at == () and "0 changes" in user.texts()


@pytest.mark.parametrize(
    ("drift", "shown"),
    [
        ({"kind": "none"}, ""),
        ({}, "what at recurring"),
        ({"kind": "gradual", "what": "balance"}, "what at width rate recurring strength"),
    ],
)
def test_only_the_fields_that_apply_are_shown(user, drift, shown):
    view = start(user, **drift)
    names = "what", "at", "width", "rate", "recurring", "strength"
    assert [name for name in names if user.field(f"stream.drift.{name}").isVisible()] == shown.split()
    assert view.isVisible() == bool(shown)


@pytest.mark.parametrize(
    ("stream", "field", "text"),
    [
        ({"kind": "sea"}, "what", "rule"),
        ({"kind": "covariate-shift"}, "what", "inputs: source to target"),
        ({"kind": "covariate-shift", "mode": "selection"}, "what", "balance: source to target"),
        ({"kind": "rbf"}, "what", "rule and inputs"),
        ({"kind": "rbf", "distance": 0}, "what", "nothing: equal concepts"),
        ({"kind": "hyperplane"}, "kind", "only the steady turning"),
    ],
)
def test_the_form_says_what_really_changes(user, stream, field, text):
    user.start(experiment(stream=stream, length=100))
    assert user.field(f"stream.drift.{field}").currentText() == text


def test_a_streams_settings_are_shown_only_while_they_have_an_effect(user):
    def shown():
        return [name for name in ("prior", "target_sd", "drift.recurring") if user.field(f"stream.{name}").isVisible()]

    start(user, "covariate-shift")
    assert shown() == ["target_sd"]
    user.choose("stream.mode", "selection")
    assert shown() == ["prior"] and user.field("stream.drift.what").currentText().startswith("balance")


def test_an_error_shows_at_once_with_its_fix(user):
    start(user, "stagger")
    user.choose("stream.drift.kind", "incremental")
    assert "has none to move" in user.texts()
    user.click("Make the changes gradual")
    assert user.session.stream.drift.kind == "gradual" and "has none to move" not in user.texts()


def test_a_files_timeline_appears_once_its_length_is_known(user, tmp_path):
    user.start(experiment(stream=labels_file(tmp_path, "ab" * 20) | {"drift": {"kind": "abrupt"}}))
    assert "Run once to see the timeline" in user.texts()
    user.run()
    user.choose("stream.order", "by-class")
    assert "3 changes in 40 examples" in user.texts()


def test_a_change_that_the_stream_does_not_take_is_not_selected(user):
    user.start(experiment(stream={"kind": "sea", "drift": {"at": []}}))
    view = TimelineView(lambda schedule: None)
    view.show_stream(user.session.stream, 400)
    view.add()
    view.grab()
    assert view.starts == [] and view.selected is None
    view.deleteLater()


def test_dates_are_typed_shown_on_the_timeline_and_kept_unless_they_are_moved(user, tmp_path):
    user.run(experiment(stream=dated_file(tmp_path, drift={"kind": "abrupt"})))
    view = user.window.workspace.experiment.findChild(TimelineView)
    user.type("stream.drift.at", "2025-08-03 08:30 50 2025-08-08")
    assert user.field("stream.drift.at").text() == "2025-08-03 08:30, 50, 2025-08-08"
    assert view.starts == [14, 50, 112]
    view.setFocus()
    user.press("Down")
    assert "Change 1: at 14\n2025-08-03 08:30" in user.texts()
    user.press("Right")
    assert user.session.stream.drift.at == (*view.starts[:2], "2025-08-08") and view.starts[0] > 14
    user.type("stream.drift.at", "2024-08-08")
    assert "outside the data" in user.texts() and not view.isVisible()
    user.type("stream.drift.at", "2025-08-08")
    user.choose("stream.order", "shuffled")
    user.command("restart")
    user.wait_for("failed")
    assert "2025-08-08 needs a stream that has a time column" in user.texts()
