import driftlab
from driftlab.charts.panels import build_chart, default_panels
from tests.experiments import experiment, vote


def test_each_learner_that_stores_something_has_a_curve_in_its_own_unit():
    learners = "majority", {"kind": "window-erm", "size": 150}, {"kind": "smv", "chunk": 90, "base": {"kind": "erm"}}
    result = driftlab.run(experiment(*learners, stream={"kind": "intervals"}))
    window, members = build_chart(result, "memory").lines
    assert (window.label, members.label) == ("window-erm: examples", "smv: members")
    assert window.values.tolist() == window.steps.clip(max=150).tolist()
    assert members.values.tolist() == (members.steps // 90).tolist()


def test_a_tree_grows_until_its_cap_and_then_says_so():
    tree = {"kind": "vfdt", "grace_period": 20, "tie_threshold": 0.9, "max_memory": 0.003}
    result = driftlab.run(experiment(tree, length=2000))
    [nodes] = build_chart(result, "memory").lines
    assert nodes.values[0] == 1 < nodes.values[1000 // 2] == nodes.values[-1]
    assert "stopped growing" in result.learners[0].note
    assert "stopped growing" in driftlab.run(experiment(vote("majority", tree), length=2000)).learners[0].note


def test_the_panel_opens_by_default_only_where_there_is_room():
    assert default_panels(experiment("vfdt", "majority")) == ["error", "regret", "memory"]
    assert default_panels(experiment("dwm", "majority")) == ["error", "weights", "regret"]
