import pytest
from PySide6.QtWidgets import QMenu

from driftlab.catalog import FAMILIES
from driftlab.gui.editors.help import Formula
from driftlab.gui.editors.schedule import ScheduleEditor
from driftlab.session.examples import for_study
from tests.experiments import experiment


def test_the_size_that_minimises_the_bound_follows_the_stream_and_can_be_taken(user):
    stream = {"kind": "intervals", "gamma": 0, "noise": 0.1, "target_speed": 1e-3}
    user.start(experiment("window-erm", stream=stream, length=5000))
    user.field("learners.0.size")
    user.type("stream.target_speed", "0.0002")
    assert "The bound is least at 950" in user.texts()
    user.click("Use")
    assert user.session.learners[0].size == 950


def test_a_learner_s_source_is_edited_in_place_and_the_run_s_stream_is_left_alone(user):
    user.start(experiment({"kind": "pretrained", "examples": 120}))
    stream = user.session.stream
    user.choose("learners.0.source.kind", "sine")
    user.type("learners.0.source.concept", "2")
    user.choose("learners.0.source.drift.kind", "incremental")
    card = user.card("learners.0")
    user.click("Make the changes gradual", card)
    assert "in 120 examples" in user.texts(card)
    card.findChild(ScheduleEditor).view.add(10)
    source = user.session.learners[0].source
    assert (source.kind, source.concept, source.drift.kind, len(source.drift.at)) == ("sine", 2, "gradual", 4)
    assert user.session.stream == stream


def test_a_study_s_source_and_learners_are_edited_in_place(user):
    user.start(for_study("order-effects"))
    user.choose("study.source.kind", "stagger")
    user.type("study.learners.0.bins", "4")
    assert (user.session.study.source.kind, user.session.study.learners[0].bins) == ("stagger", 4)


@pytest.mark.parametrize(
    ("family", "place", "stream"),
    [
        ("stream", "stream", "sea"),
        pytest.param("learner", "learners.0", "sea", marks=pytest.mark.exhaustive),
        pytest.param("learner", "learners.0", "friedman", marks=pytest.mark.exhaustive),
        pytest.param("bound", "bounds.0", "sea", marks=pytest.mark.exhaustive),
    ],
)
def test_every_kind_has_a_form_with_its_help_formula_and_citation(user, family, place, stream):
    user.start(experiment("no-change", stream={"kind": stream}, bounds=["window-confidence"]))
    editor = user.field(f"{place}.kind").parentWidget()
    user.click("Help, formula and citation", editor)
    for name, kind in FAMILIES[family].kinds.items():
        if family == "learner" and user.session.stream.known_task not in kind.tasks:
            continue
        user.choose(f"{place}.kind", name)
        shown = user.texts(editor)
        assert kind.help()[0] in shown and kind.citation in shown
        heights = [formula.sizeHint().height() for formula in editor.findChildren(Formula)]
        assert len(heights) == len(kind.formula) + len(getattr(kind, "symbols", ()))
        assert all(8 < height < 120 for height in heights[: len(kind.formula)]), name


def test_no_menu_of_columns_opens_once_the_gallery_covers_its_field(user, write):
    user.start(experiment("logged", stream={"kind": "file", "path": str(write("a,y_pred,y\n0.25,1,1\n0.5,0,0\n"))}))
    field = user.field("learners.0.column")
    field.actions()[0].trigger()
    user.window.gallery.show()
    user.wait(lambda: not field._tasks.busy)
    assert field.findChild(QMenu) is None


def test_a_logged_learner_is_offered_the_file_s_columns_and_named_after_the_one_chosen(user, write):
    path = write("a&b,y_pred,y\n" + "0.25,1,1\n0.5,0,0\n")
    user.start(experiment("logged", stream={"kind": "file", "path": str(path)}))
    field = user.field("learners.0.column")
    field.actions()[0].trigger()
    user.wait(lambda: field.findChild(QMenu))
    choices = [action for action in field.findChild(QMenu).actions() if action.text()]
    assert [action.text() for action in choices] == ["y_pred", "a&&b"]
    choices[1].trigger()
    field.findChild(QMenu).close()
    assert (user.session.learners[0].column, user.session.names) == ("a&b", ["a&b"])
