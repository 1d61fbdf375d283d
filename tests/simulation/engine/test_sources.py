import numpy as np
import pytest

from tests.experiments import experiment, in_blocks, summary, vote

LOOKS_AHEAD = {"kind": "bound-weighted", "divergence": 1, "folds": 2, "base": {"kind": "naive-bayes"}}


@pytest.fixture
def regions(tmp_path):
    """Batches of 100 that alternate between two regions, each with its own rule. The last is short."""
    x = np.random.default_rng(0).normal(size=(1250, 2))
    far = np.arange(len(x)) // 100 % 2 == 1
    y = np.where(far, x[:, 0], x[:, 1]) > 0
    x[far, 1] += 10
    np.savetxt(tmp_path / "regions.csv", np.column_stack([x, y]), "%g", ",", header="a,b,y", comments="")
    return {"kind": "file", "path": str(tmp_path / "regions.csv")}


@pytest.mark.parametrize("description", [LOOKS_AHEAD, vote(LOOKS_AHEAD, "majority")], ids=["alone", "expert"])
def test_a_learner_sees_the_whole_coming_batch_in_any_blocks(regions, description):
    session = experiment(description, stream=regions, batch=100)
    whole, parts = (in_blocks(session, size).learners[0] for size in (2000, 7))
    assert whole.prediction_hash == parts.prediction_hash
    assert whole.scores.error < 0.2


def test_reading_ahead_changes_nothing_for_the_other_learners():
    sessions = (
        experiment("perceptron", *others, stream={"kind": "hyperplane"}, batch=30) for others in ([], [LOOKS_AHEAD])
    )
    alone, with_another = (summary(session)["learners"][0]["digest"] for session in sessions)
    assert alone == with_another
