import pytest

from tests.experiments import experiment


@pytest.mark.parametrize(("order", "drifts"), [("as-is", (12_500,)), ("shuffled", ())])
def test_known_drifts_are_those_within_the_run_and_shuffling_removes_them(order, drifts):
    stream = experiment(stream={"kind": "dataset", "name": "sea-50k", "order": order}).stream
    assert stream.facts(25_000).drifts == drifts
