import numpy as np
import pytest

import driftlab


def tables(**options):
    study = {"kind": "vote-variance", "trials": 500, **options}
    return driftlab.run(driftlab.Session.from_dict({"study": study})).to_dict()["tables"]


def test_a_vote_grows_steadier_with_more_experts_and_the_leader_has_the_lower_loss():
    summary = tables()["summary"]
    assert summary["experts"] == [2, 5, 15, 25]
    gains = np.divide(summary["ftl_variance"], summary["wmv_variance"])
    assert gains[0] > 1 and (np.diff(gains) > 0).all()
    assert (np.array(summary["ftl_loss"]) < summary["wmv_loss"]).all()


@pytest.mark.parametrize(("overlap", "gain"), [(0, 10), (1, 1), (0.5, 1 / (0.5 + 0.5 / 10))])
def test_equal_experts_have_the_variance_of_a_mean_of_correlated_binomials(overlap, gain):
    summary = tables(experts=[10], best=0.2, worst=0.2, batch=2000, overlap=overlap, trials=20)["summary"]
    assert summary["ftl_variance"] == pytest.approx([0.2 * 0.8 / 2000])
    assert summary["wmv_variance"] == pytest.approx([0.2 * 0.8 / 2000 / gain], rel=0.01)


def test_every_trial_is_in_its_histogram():
    results = tables(experts=[1, 25], batch=1, best=0.001, worst=0.5)
    for name in ("1-experts", "25-experts"):
        assert [sum(results[name][rule]) for rule in ("ftl", "wmv")] == pytest.approx([1, 1])


def test_a_worst_rate_below_the_best_is_refused():
    with pytest.raises(driftlab.InputError, match=r"study\.worst: cannot be below"):
        tables(worst=0.05)
