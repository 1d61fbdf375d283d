"""Every learner in the catalog, as the contract suite takes it. A new learner is picked up with no change here."""

import numpy as np
import pytest

from driftlab.learners.adapters.base import Adapter
from driftlab.learners.core.base import Learner
from tests.experiments import vote
from tests.learners.lessons import LINE, drifting, learner, schema_for

# With these, a few hundred examples are enough for trees to split and members to come and go.
HASTY = {"grace_period": 20, "tie_threshold": 0.9, "period": 5, "max_members": 3, "size": 90, "half_life": 2}
IGNORE_WEIGHTS = {"no-change", "one-inclusion", "one-inclusion by graph", "consistent"}
HASTY_CHUNKS = {"chunk": 55, "size": 2, "folds": 2}
# By kind, where those names mean something else.
HASTY_KINDS = {
    "auto": {"experts": [{"kind": "naive-bayes"}, {"kind": "no-change"}]},
    **{kind: {"size": 3} for kind in ("leveraging-bagging", "arf", "srp")},
    "online-bagging": {"size": 10},
    "adaptive-window": {"recent": 20},
    "batch-selection": {"chunk": 40, "size": 4},
    "fading": {"half_life": 40},
    "frozen": {"after": 200},
    "pretrained": {"source": {"kind": "intervals"}, "examples": 2},
    "periodic-retrain": {"period": 50},
    **{kind: {"k": 3} for kind in ("knn", "local-forgetting")},
    "transductive": {"spread": 0.7},
    "sam-knn": {"min_window": 10},
    "cvfdt": {"size": 200, "trial": 20},
}


def hasty(kind, **options):
    values = HASTY_CHUNKS if learner(kind).facts().chunked else HASTY
    own = {key: values[key] for key in values.keys() & Learner.kinds[kind].model_fields}
    return {"kind": kind, **own, **HASTY_KINDS.get(kind, {}), **options}


def patient(description):
    """A chunk learner learns nothing finer than a chunk can show, so it is given longer ones."""
    if description["kind"] == "dwm" and learner(description).base.facts().chunked:
        # A member must live to see a chunk.
        return {**description, "period": 1000, "base": patient(description["base"])}
    return {**description, "chunk": 500} if learner(description).facts().chunked else description


LEARNERS = {
    # An adapter is as robust as its estimator, and far too slow for these. Its own tests take what applies.
    **{kind: hasty(kind) for kind, declared in Learner.kinds.items() if not issubclass(declared, Adapter)},
    "dwm over vfdt": hasty("dwm", base=hasty("vfdt")),
    "dwm over weighted-majority": hasty("dwm", base=vote("naive-bayes", "majority")),
    "dwm over window-erm": hasty("dwm", base=hasty("window-erm")),
    "window over vfdt": hasty("window", base=hasty("vfdt")),
    "one-inclusion by graph": hasty("one-inclusion", method="graph"),
    "wmv over vfdt": hasty("wmv", base=hasty("vfdt")),
    "awe over smv": hasty("awe", base={"kind": "smv"}),
    "dwm over wmv": hasty("dwm", period=60, base=hasty("wmv")),
}
ON_THE_LINE = {name for name, description in LEARNERS.items() if schema_for(learner(description)) == LINE}
IGNORE_FEATURES = {"no-change", "majority", *ON_THE_LINE}
# The lessons have three classes, and a stump has two leaves.
TOO_SIMPLE = {"stump", *IGNORE_FEATURES}
# The others share one loop for batches and late labels, which is compiled anew for each. Three stand for them all.
OWN_LOOP = {name for name, one in LEARNERS.items() if learner(one).facts().chunked or learner(one).facts().experts}
TIMED = {"naive-bayes", "dwm over vfdt", "window-erm", *OWN_LOOP}
WITH_BREAKPOINTS = {
    *("id5r", "cvfdt"),
    *("naive-bayes", "vfdt", "perceptron", "dwm", "weighted-majority", "hedge", "cart", "wmv", "kbs", "dwm over wmv"),
    *("hat", "logistic", "window"),
    *("no-change", "majority", *ON_THE_LINE),
}


def examples(description, count=240, seed=0):
    return drifting(count, seed, schema_for(learner(description)))


def over(only=LEARNERS, excluded=()):
    names = [name for name in LEARNERS if name in only and name not in excluded]
    return pytest.mark.parametrize("description", [LEARNERS[name] for name in names], ids=names)


def late_error(guesses, y):
    return np.mean(guesses[len(y) // 2 :] != y[len(y) // 2 :])
