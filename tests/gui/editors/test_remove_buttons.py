"""A second click, where the first was, deletes nothing."""

import pytest
from PySide6.QtCore import QEvent, QPoint, QRect
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QScrollArea

from driftlab.gui.common.widgets import finish_layout
from driftlab.session.edits import with_sweep
from tests.experiments import experiment, steered, vote
from tests.gui.user import LEFT

DESTRUCTIVE, ADDING = ("Remove", "Stop varying", "Clear"), ("Add", "Duplicate", "Vary")


def crowded():
    nested = vote(vote(vote("majority", "no-change", "majority"), "majority", "majority"), "no-change", "majority")
    bounds = [{"kind": "window-confidence", "learner": name} for name in ("majority", "majority", "no-change")]
    session = experiment("majority", nested, "no-change", "perceptron", bounds=bounds)
    session = steered(session, (50, "drift"), (150, "noise", 0.2), (250, "noise", 0.3))
    streams = [{"kind": kind} for kind in ("sea", "stagger", "hyperplane")]
    return with_sweep(session, {"stream": streams, "learners.0": [{"kind": "majority"}], "run.seed": [1, 2]})


def start(user, width=320):
    user.start(crowded())
    user.field("learners.1.experts.0.experts.0.experts.0.name")
    user.window.workspace.experiment.setFixedWidth(width)
    QApplication.processEvents()
    finish_layout()
    return user.window.workspace.experiment.findChild(QScrollArea)


def buttons(area, names):
    matches = [button for button in area.findChildren(QAbstractButton) if button.isVisible()]
    matches = [button for button in matches if (button.accessibleName() or button.text()).startswith(names)]
    return sorted(matches, key=lambda button: box(button).top())


def box(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


@pytest.mark.parametrize("width", [300, 360, 600])
def test_no_scrolling_can_bring_a_remove_button_to_where_one_that_adds_was(user, width):
    area = start(user, width)
    adding, removing = buttons(area, ADDING), buttons(area, DESTRUCTIVE)
    assert len(adding) > 20 and len(removing) > 20
    scroll_bar = area.verticalScrollBar().width()
    assert max(box(button).right() for button in adding) + scroll_bar < min(box(button).left() for button in removing)


def test_the_list_that_add_opens_covers_no_part_of_the_form(user):
    area = start(user)
    chooser = user.chooser(user.cards("learners").add_button)
    assert not chooser.geometry().intersects(box(area))
    chooser.close()


def test_whatever_is_removed_no_other_remove_button_takes_its_place(user):
    area, removed = start(user), 0
    for index in range(len(buttons(area, DESTRUCTIVE))):
        before, button = user.session, buttons(area, DESTRUCTIVE)[index]
        area.verticalScrollBar().setValue(10**6)
        area.ensureWidgetVisible(button, 0, 0)
        place = box(button)
        QTest.mouseClick(button, LEFT)
        QApplication.processEvents()
        if user.session != before:
            removed += 1
            assert not [
                button for button in buttons(area, DESTRUCTIVE) if button.isEnabled() and box(button).intersects(place)
            ]
            user.command("undo")
            user.field("learners.1.experts.0.experts.0.experts.0.name")
            finish_layout()
    assert removed > 20


def test_rows_close_up_when_the_pointer_leaves_the_form(user):
    user.start(experiment("majority", "no-change", "perceptron", "dwm"))
    first = box(user.card("learners.0"))
    for _ in range(2):
        place = box(user.card("learners.0").remove_button)
        user.click("Remove", user.card("learners.0"))
        assert box(user.card("learners.0")).top() > place.bottom()
    assert user.texts(user.cards("learners")).count("Removed") == 1
    QApplication.sendEvent(user.window.workspace.experiment.findChild(QScrollArea), QEvent(QEvent.Type.Leave))
    finish_layout()
    assert (user.session.names, box(user.card("learners.0"))) == (["perceptron", "dwm"], first)
