import numpy as np
import pytest

from driftlab.tables.table import AmbiguousLabel
from tests.tables.cells import count, dates, flag, number, one_of, probability, small, sparse, word

A_B = {"a": number, "b": number}


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"x": small, "y": small, "colour": word}, "colour"),
        ({"x1": number, "y1": number, "x2": number, "y2": number, "shape": word}, "shape"),
        ({"x1": number, "x2": number, "y": flag, "fold": small}, "y"),
        ({"x": number, "y": flag}, "y"),
        ({**A_B, "y_true": flag, "y_pred": flag}, "y_true"),
        ({**A_B, "actual": word, "predicted": word}, "actual"),
        ({**A_B, "groundTruth": word, "label": word}, "groundTruth"),
        ({"class": word, "cap": word, "habitat": word}, "class"),
        ({"id": lambda row, _: row, "class": word, "cap": word, "habitat": word}, "class"),
        ({"a": number, "class": word, "label": flag}, "label"),
        ({"a": number, "class": word, "b": number}, "class"),
        ({"a": number, "target": flag, "region": word}, "target"),
        ({"a": number, "Diagnosis": one_of("B", "M"), "b": number}, "Diagnosis"),
        ({"a": number, "isFraud": flag, "amount": number}, "isFraud"),
        ({"outcome": flag, "a": number, "region": word}, "outcome"),
        ({"status": word, **A_B}, "status"),
        ({"is_weekend": flag, "a": number, "state": word}, "state"),
        ({"a": number, "kind": word, "operator_notes": sparse(word, 0.6)}, "kind"),
        ({"a": number, "kind": word, "checked_by": sparse(word, 0.1)}, "kind"),
        ({"a": number, "kind": word, "plant": one_of("north")}, "kind"),
        ({"a": number, "kind": word, "spare": one_of("")}, "kind"),
        ({"a": number, "zone": word, "state": sparse(word, 0.1)}, "state"),
        ({**A_B, "grade": sparse(word, 0.1)}, "grade"),
        ({"a": number, "churned": flag, "churn_score": probability, "churned_prob": probability}, "churned"),
        ({"day": dates(), "a": number, "faulty": flag, "days_to_fix": count}, "faulty"),
        ({"region": word, "a": number, "sales": count}, "sales"),
        ({"a": number, "kind": word, "model": lambda row, _: f"m{row % 45}"}, "kind"),
        ({**A_B, "strength": number}, "strength"),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_the_label_is_chosen_where_the_file_makes_it_plain(read_columns, columns, label):
    assert read_columns(columns).schema.label == label


@pytest.mark.parametrize(
    ("columns", "candidates"),
    [
        ({"a": number, "label1": flag, "label2": flag}, ("label1", "label2")),
        ({"a": number, "Class1": flag, "Class2": flag}, ("Class1", "Class2")),
        ({"a": number, "label": flag, "target": flag}, ("label", "target")),
        ({"a": number, "Class": word, "rating": word}, ("Class", "rating")),
        ({"a": number, "Class": word, "price": number}, ("Class", "price")),
        ({"Survived": flag, "age": number, "port": word}, ("Survived", "port")),
        ({"letter": word, **A_B}, ("letter", "b")),
        ({"a": number, "kind": word, "weight": number}, ("kind", "weight")),
        ({"a": number, "kind": word, "grade": sparse(word, 0.4)}, ("kind", "grade")),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_columns_that_are_about_as_likely_are_listed_and_either_can_be_chosen(read_columns, columns, candidates):
    with pytest.raises(AmbiguousLabel) as caught:
        read_columns(columns)
    assert caught.value.candidates == candidates
    assert [read_columns(columns, label=name).schema.label for name in candidates] == list(candidates)


@pytest.mark.parametrize(
    ("name", "cell", "task"),
    [
        ("y", number, "regression"),
        ("class", count, "regression"),
        ("age", lambda row, _: row % 60, "regression"),
        ("y", one_of(0.5, 1.5, 2.5), "classification"),
        ("y", one_of(*range(15)), "classification"),
        ("y", lambda row, _: row % 40, "classification"),
        ("class", one_of(*range(3, 90, 2), *[3] * 20), "classification"),
    ],
)
def test_a_quantity_is_a_regression_task_and_codes_are_classes(read_columns, name, cell, task):
    table = read_columns({"a": number, name: cell}, rows=800)
    assert (table.schema.task, bool(table.schema.classes)) == (task, task == "classification")


def test_a_regression_task_keeps_its_values_and_the_task_can_be_overruled(read):
    text = "a,price\n1,$2.50\n2,\n3,$4.25\n4,$9.00\n"
    np.testing.assert_array_equal(read(text).y, [2.5, np.nan, 4.25, 9])
    assert read(text, task="classification").schema.classes == ("2.5", "4.25", "9")
    assert read("a,y\n1,0\n2,1\n", task="regression").y.tolist() == [0, 1]
    assert read(text, task="unlabelled").x.shape == (4, 2)


@pytest.mark.parametrize("cell", [lambda row, _: row % 3, lambda row, _: int(row == 20_001)], ids=["cycling", "rare"])
def test_a_label_that_a_sample_could_take_for_a_constant_is_still_the_label(read_columns, cell):
    assert read_columns({"zone": word, "kind": cell}, rows=25_000).schema.label == "kind"


def test_a_log_of_inputs_and_scores_has_no_label(read_columns):
    table = read_columns({**A_B, "model_score": probability})
    assert (table.roles.label, table.schema.task, table.x.shape) == (None, "unlabelled", (60, 2))


@pytest.mark.parametrize(
    ("name", "cell", "is_prediction"),
    [
        *(
            (name, probability, True)
            for name in ("score", "proba_1", "p_fraud", "fraudScore", "xgb_prob", "risk_score")
        ),
        *((name, flag, True) for name in ("pred", "yhat", "predicted_label", "model_prediction_v2")),
        ("model_score", number, True),
        ("score", count, False),
        ("credit_score", count, False),
        ("rain_probability", probability, False),
        ("forecast_wind", number, False),
        ("p", probability, False),
    ],
)
def test_a_models_output_is_no_feature(read_columns, name, cell, is_prediction):
    table = read_columns({"a": number, name: cell, "is_fraud": flag})
    assert (table.roles.predictions, table.x.shape[1]) == (((name,), 1) if is_prediction else ((), 2))


@pytest.mark.parametrize(
    ("name", "label", "is_prediction"),
    [
        ("churn_prob", "churned", True),
        ("escalation_prob", "Escalated", True),
        ("p_cancel", "is_cancelled", True),
        ("purchase_score", "purchased", True),
        ("fraud_score", "fraudulent", True),
        ("score", "scored", True),
        ("referral_score", "Referred", True),
        ("denial_prob", "denied", True),
        ("acceptance_prob", "accepted", True),
        ("enrollment_score", "enrolled", True),
        ("closure_prob", "closed", True),
        ("delay_prob", "delayed", True),
        ("recovery_prob", "recovered", True),
        ("conversion_prob", "converted", True),
        ("response_score", "responded", True),
        ("readmission_prob", "readmitted", True),
        ("subscription_prob", "subscribed", True),
        ("credit_score", "created", False),
        ("content_score", "contacted", False),
        ("click_prob", "closed", False),
        ("rain_probability", "ran", False),
    ],
)
def test_a_score_may_be_named_after_another_form_of_the_label_s_word(read_columns, name, label, is_prediction):
    for columns in ({name: probability, label: flag}, {label: flag, name: probability})[: 1 + is_prediction]:
        table = read_columns({"a": number, **columns})
        assert (table.roles.label, table.roles.predictions) == (label, (name,) * is_prediction)


def test_a_column_that_scores_are_named_after_counts_as_an_outcome(read_columns):
    scored = {"is_escalated": flag, "escalation_prob": probability, "a": number}
    assert read_columns(scored).roles.label == "is_escalated"
    for last in ({"channel": word}, {"sales": number}):
        with pytest.raises(AmbiguousLabel, match="is_escalated"):
            read_columns(scored | last)


def test_predictions_can_be_named_and_unnamed(read_columns):
    table = read_columns({"vegas": probability, "score": probability, "y": flag}, predictions="vegas", numeric="score")
    assert (table.roles.predictions, [feature.name for feature in table.schema.features]) == (("vegas",), ["score"])


def test_without_inference_the_basic_rules_choose(read_columns):
    table = read_columns({"x": small, "y": small, "pred": flag, "colour": word}, infer_roles=False)
    assert (table.schema.label, table.ignored) == ("y", ())
