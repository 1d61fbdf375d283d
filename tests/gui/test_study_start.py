"""A study's figure before its means and bands have values."""

import pytest

from driftlab.charts.page import Page
from driftlab.gui.export.figure import Figure
from driftlab.session.examples import for_study
from driftlab.simulation.engine.loop import create_run
from driftlab.studies.base import Study


@pytest.mark.parametrize("kind", Study.kinds)
def test_a_study_is_painted_with_no_trial_and_with_one(qapp, tmp_path, kind):
    run, pictures = create_run(for_study(kind), print), set()
    for trials in (0, 1):
        run.advance(trials)
        Figure(run.result(), "all", Page(600, None, 100)).save("png", tmp_path / "study.png")
        pictures.add((tmp_path / "study.png").read_bytes())
    assert len(pictures) == 2
