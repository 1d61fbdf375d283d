import pytest

from tests.experiments import experiment

SESSION = experiment().model_copy(update={"notes": "Look at this."})


@pytest.fixture
def presenter(user, monkeypatch):
    monkeypatch.setattr("driftlab.gui.app.presentation_mode._HEIGHT", user.window.screen().size().height() / 2)
    user.run(SESSION)
    user.press("F11")
    return user


def test_presentation_mode_magnifies_the_plots_and_hides_the_docks_until_it_ends(presenter):
    user, view = presenter, presenter.window.workspace.area.panels["error"].view
    assert user.window.isFullScreen() and "Look at this." not in user.texts()
    assert user.window.workspace.experiment.isHidden() and user.window.workspace.tables.isHidden()
    assert view.transform().m11() == 2 and view.plot.width() == pytest.approx(view.width() / 2)
    user.press("F11")
    assert not user.window.isFullScreen() and "Look at this." in user.texts()
    assert user.window.workspace.experiment.isVisible() and user.window.workspace.tables.isVisible()
    assert view.transform().m11() == 1 and view.plot.width() == view.width()


def test_a_magnified_legend_can_still_be_clicked(presenter):
    name = SESSION.names[0]
    presenter.click_legend("error", name)
    assert list(presenter.session.view.hidden) == [name]


def test_closing_ends_it_so_that_the_working_layout_is_remembered(presenter):
    presenter.window.close()
    assert not presenter.window.workspace.experiment.isHidden() and not presenter.window.isFullScreen()
