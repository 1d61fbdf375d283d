import pytest

from tests.experiments import experiment

SESSION = experiment().model_copy(update={"notes": "Look at this."})


@pytest.fixture
def presenting(user, monkeypatch):
    monkeypatch.setattr("driftlab.gui.app.presentation_mode._HEIGHT", user.window.screen().size().height() / 2)
    user.run(SESSION)
    user.press("F11")
    return user


def test_presenting_magnifies_the_plots_and_puts_the_rest_away_until_it_ends(presenting):
    user, view = presenting, presenting.window.workspace.area.panels["error"].view
    assert user.window.isFullScreen() and "Look at this." not in user.texts()
    assert user.window.workspace.experiment.isHidden() and user.window.workspace.tables.isHidden()
    assert view.transform().m11() == 2 and view.plot.width() == pytest.approx(view.width() / 2)
    user.press("F11")
    assert not user.window.isFullScreen() and "Look at this." in user.texts()
    assert user.window.workspace.experiment.isVisible() and user.window.workspace.tables.isVisible()
    assert view.transform().m11() == 1 and view.plot.width() == view.width()


def test_a_magnified_legend_can_still_be_clicked(presenting):
    name = SESSION.names[0]
    presenting.click_legend("error", name)
    assert list(presenting.session.view.hidden) == [name]


def test_closing_ends_it_so_that_the_working_layout_is_remembered(presenting):
    presenting.window.close()
    assert not presenting.window.workspace.experiment.isHidden() and not presenting.window.isFullScreen()
