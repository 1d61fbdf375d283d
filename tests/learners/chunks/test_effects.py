"""Each special algorithm has the effect that it was designed for."""

import numpy as np
import pytest

import driftlab
from driftlab.learners.chunks.bound_weighted import BoundWeighted
from driftlab.learners.chunks.kbs import Kbs
from driftlab.learners.chunks.learn_nse import LearnNse
from driftlab.learners.chunks.sera import Sera
from driftlab.learners.chunks.trees import Cart, Stump
from driftlab.learners.chunks.voting import Smv, Wmv
from driftlab.session.edits import assign
from tests.experiments import experiment, summary
from tests.learners.chunks.helpers import NearestMean, numeric_schema, rotating_classes, run_chunks
from tests.learners.helpers import NO_RECORDS, build_context


def test_sera_finds_more_of_a_rare_class_than_a_tree_or_a_vote():
    random = np.random.default_rng(0)
    y = (random.random(4000) < 0.03).astype(np.int16)
    x = random.normal(size=(len(y), 2)) + 1.5 * y[:, None]
    sera, *others = (run_chunks(learner, x, y, batch=200)[0][2000:] for learner in (Sera(size=3), Cart(), Smv()))
    rare = y[2000:] == 1
    assert sera[rare].mean() > max(predicted[rare].mean() for predicted in others) + 0.15
    assert sera[~rare].mean() < 0.15


def test_kbs_learns_the_new_concept_while_the_old_one_still_dominates():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 2))
    # The second feature decides none of the first 5 batches, 30% of the next 4, and all of the last.
    new = random.random(len(x)) < np.repeat([0] * 5 + [0.3] * 4 + [1], 400)
    y = (np.where(new, x[:, 1], x[:, 0]) > 0).astype(np.int16)
    seen = []
    model = Kbs(base=Stump()).model(build_context(1, numeric_schema(), batch=400))
    model.add_observer(lambda period: seen.append(period.snapshot.predictions(x) == (x[:, 1] > 0)))
    model.advance(x[None], y[None], NO_RECORDS)
    before, during = (seen[batch].mean(axis=1).max() for batch in (4, 8))
    assert before < 0.6
    assert during > 0.95


def test_kbs_is_ahead_of_a_weighted_vote_during_a_gradual_change():
    random = np.random.default_rng(0)
    x = random.normal(size=(6000, 2))
    new = random.random(len(x)) < np.clip(np.linspace(-1, 1, len(x)), 0, 1)
    y = (np.where(new, x[:, 1], x[:, 0]) > 0).astype(np.int16)
    kbs, wmv = (np.mean((run_chunks(rule(base=Stump()), x, y, batch=200)[0] != y)[4500:]) for rule in (Kbs, Wmv))
    assert kbs < wmv - 0.05


def test_a_higher_l1_penalty_leaves_fewer_experts_voting():
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 8))
    y = (x.sum(axis=1) + random.normal(size=len(x)) > 0).astype(np.int16)
    voting = []
    for l1 in (0, 0.5, 0.7, 1):
        members = run_chunks(BoundWeighted(base=NearestMean(), l1=l1, divergence=0), x, y, batch=100)[1][-5:]
        assert all(len(weights) == 25 for weights in members)
        voting.append(np.mean([np.count_nonzero(list(weights.values())) for weights in members]))
    assert 25 > voting[0] > voting[1] > voting[2] > voting[3] == 1


def test_bound_weighted_turns_to_the_experts_that_know_the_coming_inputs():
    random = np.random.default_rng(0)
    x = random.normal(size=(1200, 2))
    # The batches alternate between two regions, each with its own rule.
    far = np.arange(len(x)) // 100 % 2 == 1
    y = (np.where(far, x[:, 0], x[:, 1]) > 0).astype(np.int16)
    x[far, 1] += 10
    rules = (BoundWeighted(base=Stump(), divergence=penalty, folds=2) for penalty in (0, 1))
    without_divergence, with_divergence = (np.mean((run_chunks(rule, x, y, batch=100)[0] != y)[300:]) for rule in rules)
    assert without_divergence > 0.4
    assert with_divergence < 0.1


def test_learn_nse_restores_an_experts_weight_when_its_concept_returns():
    x, y = rotating_classes(24)
    first = [weights[1] for weights in run_chunks(LearnNse(base=NearestMean(), cutoff=0, slope=2), x, y)[1]]
    # The circle has turned half way round by chunk 8, and all the way by chunk 16.
    assert max(first[7:11]) < 0.1
    assert max(first[15:20]) > 0.5


@pytest.mark.parametrize("nested", [False, True])
def test_bound_weighted_is_refused_at_batch_1_with_an_edit_that_fixes_it(nested):
    description = {"kind": "bound-weighted", "folds": 2, "base": {"kind": "naive-bayes"}}
    session = experiment({"kind": "dwm", "base": description} if nested else description)
    with pytest.raises(driftlab.InputError, match="needs a batch above 1") as raised:
        driftlab.run(session)
    assert raised.value.place == ("learners", 0, "base")[: 2 + nested]
    text, place, value = raised.value.fix
    assert text == "Set the batch to 40"
    assert summary(assign(session, place, value))["learners"][0]["error"] < 0.4


def test_sera_refuses_a_rare_class_that_the_stream_lacks():
    with pytest.raises(driftlab.InputError, match=r"learners\[0\].rare: there is no class '11'; did you mean '1'"):
        driftlab.run(experiment({"kind": "sera", "rare": "11"}))
