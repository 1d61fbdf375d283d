"""Later rows of a file must not change earlier predictions."""

import numpy as np
import pytest

import driftlab
from driftlab.learners.adapters import river, sklearn
from driftlab.learners.core.protocol import BuildContext
from driftlab.tables import read_table
from tests.experiments import experiment, matrix
from tests.learners.catalog_cases import EVERYDAY, LEARNERS, UNIVARIATE, quick
from tests.learners.helpers import InterpretedLearner, advance, build_context, learner

EARLY, LATE = 400, 200
FILE_LEARNERS = {
    **{name: description for name, description in LEARNERS.items() if name not in {"pretrained", *UNIVARIATE}},
    "logistic with IDBD": {"kind": "logistic", "meta_rate": 0.1},
    "eager arf": quick("arf", subspace=0.5, size=5),
}
ADAPTERS = {
    **{f"sklearn {name}": {"kind": "sklearn", "estimator": name} for name in sklearn.CLASSIFIERS},
    **{f"river {name}": {"kind": "river", "estimator": name} for name in river.CLASSIFIERS},
}


def rows(count, seed, shops, classes):
    """The class follows the shop, and then a number. No number is negative, which some estimators refuse."""
    random = np.random.default_rng(seed)
    shop, size, noise = random.integers(len(shops), size=count), *random.random((2, count))
    y = np.where(random.random(count) < 0.15, random.integers(len(classes), size=count), shop + (size > 0.8))
    day = random.choice(["mon", "tue", "wed", "?"], count)
    columns = np.array(shops)[shop], size.round(3), day, noise.round(3), np.array(classes)[y % len(classes)]
    return [",".join(map(str, row)) for row in zip(*columns, strict=True)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The same early rows: alone, before new categories that sort among theirs, and before new classes too."""
    early = ["shop,size,day,noise,class", *rows(EARLY, 0, ["c", "h", "m", "r"], ["b", "d", "f"])]
    shops = [f"{letter}{number}" for letter in "adinz" for number in range(40)]
    endings = {
        "alone": [],
        "categories": rows(LATE, 1, shops, ["b", "d", "f"]),
        "classes": rows(LATE, 1, shops[:5], ["b", "c", "d", "e", "f", "g"]),
    }
    folder = tmp_path_factory.mktemp("later")
    for name, ending in endings.items():
        (folder / f"{name}.csv").write_text("\n".join([*early, *ending]) + "\n")
    return {name: folder / f"{name}.csv" for name in endings}


def early_predictions(description, path, count=EARLY):
    """By name, since a class's number depends on those that sort before it."""
    table = read_table(path)
    model = learner(description).model(BuildContext(table.schema, build_context().keys, length=len(table.y)))
    return np.array(table.schema.classes)[advance(model, table.x[:count], table.y[:count])].tolist()


@pytest.mark.parametrize("later", ["categories", "classes"])
@pytest.mark.parametrize("name", matrix(FILE_LEARNERS, EVERYDAY))
def test_what_first_occurs_later_changes_no_prediction(files, name, later):
    description = FILE_LEARNERS[name]
    assert early_predictions(description, files[later]) == early_predictions(description, files["alone"])


@pytest.mark.parametrize("name", matrix(ADAPTERS, {"sklearn CategoricalNB", "river LogisticRegression"}))
def test_later_categories_change_no_prediction_of_an_adapter(files, tmp_path, name):
    if name.startswith("river"):
        pytest.importorskip("river")
    paths = files["alone"], files["categories"]
    if name == "sklearn CategoricalNB":
        for path in paths:
            lines = (",".join(line.split(",")[::2]) for line in path.read_text().splitlines())
            (tmp_path / path.name).write_text("\n".join(lines))
        paths = [tmp_path / path.name for path in paths]
    alone, followed = (early_predictions(ADAPTERS[name], path, 100) for path in paths)
    assert alone == followed


def test_patches_over_a_linear_model_use_categories_that_were_not_in_the_first_row():
    pytest.importorskip("river")
    shop = np.random.default_rng(0).integers(5, size=400)
    parameters = {"model": "SoftmaxRegression", "n_models": 3, "subspace_size": 1.0}
    patches = {"kind": "river", "estimator": "SRPClassifier", "parameters": parameters}
    (result,) = driftlab.run({"shop": [f"s{one}" for one in shop]}, shop, learners=[patches]).to_dict()["learners"]
    assert result["error"] < 0.1


def test_a_run_of_the_first_rows_is_the_run_of_a_file_that_has_no_more(files):
    def digests(path):
        session = experiment("mlp", "naive-bayes", stream={"kind": "file", "path": str(path)}, length=EARLY)
        return [one["digest"] for one in driftlab.run(session).to_dict()["learners"]]

    assert digests(files["categories"]) == digests(files["alone"])


def test_declared_categories_count_from_the_start(tmp_path):
    def answer(declared):
        lines = ["@relation r", f"@attribute a {{{declared}}}", "@attribute class {x,y}", "@data"]
        (tmp_path / "a.arff").write_text("\n".join([*lines, *["p,x"] * 3, "q,y", "q,x"]))
        return early_predictions("naive-bayes", tmp_path / "a.arff")[-1]

    # With K categories, x has 3 × 1 / (3 + K) against 1 × 2 / (1 + K).
    assert [answer("p,q"), answer("p,q,r,s,t")] == ["y", "x"]


def test_naive_bayes_counts_just_the_categories_that_it_still_holds(files):
    table = read_table(files["categories"])
    runner = InterpretedLearner(learner({"kind": "window", "size": 30}), schema=table.schema)
    for end in range(1, len(table.y) + 1):
        runner.ready().learn(0, table.x[end - 1], int(table.y[end - 1]), 0.1 * (1 + end % 3))
        assert runner.state.base.distinct[0, 0] == len(set(table.x[max(end - 30, 0) : end, 0]))
    for _ in range(2):
        runner.state.base.decay(0, 1e-70)
    assert not runner.state.base.distinct.any()


@pytest.mark.parametrize("kind", ["vfdt", "arf"])
def test_a_tree_does_not_split_on_categories_that_hardly_recur(kind):
    random = np.random.default_rng(0)
    size = random.random(1500)
    data = {"customer": [f"c{number}" for number in random.integers(1000, size=len(size))], "size": size}
    noisy = (size > 0.5) ^ (random.random(len(size)) < 0.2)
    (result,) = driftlab.run(data, noisy, learners=[kind]).to_dict()["learners"]
    assert result["error"] < 0.3
