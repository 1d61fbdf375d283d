import numpy as np
import pytest

from driftlab.core.schema import UNLABELLED, Feature

PUMPS = "id,zone,flow,state\n7,10,1.5,ok\n8,9,-999,worn\n9,10,off,none\n"


def test_columns_are_retyped_ignored_and_restored(read):
    table = read(PUMPS, numeric=["id"], nominal=["Zone"], ignore=["flow"])
    assert table.schema.features == (Feature("id"), Feature("zone", ("9", "10")))
    assert (table.x.tolist(), table.ignored, table.warnings) == ([[7, 1], [8, 0], [9, 1]], ("flow",), ())


def test_a_column_that_mixes_words_and_numbers_is_corrected_either_way(read, read_error):
    assert "list it as a missing value, or make the column nominal" in read_error(PUMPS)
    assert read(PUMPS, nominal="flow").schema.features[1].categories == ("-999", "1.5", "off")
    table = read(PUMPS, missing=["OFF", "-999.0", "none"])
    np.testing.assert_array_equal(table.x[:, 1], [1.5, np.nan, np.nan])
    assert table.y.tolist() == [0, 1, UNLABELLED]


def test_long_codes_stay_apart_as_categories(read):
    table = read("code,y\n90071992547409921,p\n90071992547409922,q\n", nominal="code")
    assert table.x.ravel().tolist() == [0, 1]


def test_an_ignored_last_column_is_not_the_label(read):
    assert read("a,b,note\n1,p,u\n2,q,v\n", ignore="note").schema.label == "b"


def test_a_declared_type_can_be_overruled(read):
    arff = "@relation r\n@attribute a {5,1}\n@attribute b numeric\n@attribute c {p}\n@data\n5,3,p\n1,4,p\n"
    table = read(arff, numeric="a", nominal="b")
    assert (table.x.tolist(), table.schema.features) == ([[5, 0], [1, 1]], (Feature("a"), Feature("b", ("3", "4"))))


@pytest.mark.parametrize(
    ("content", "correction", "x"),
    [
        ("a;y\n1,250;p\n2,500;q\n", {"decimal": "comma"}, [[1.25], [2.5]]),
        ("a;y\n1,250;p\n2,500;q\n", {"decimal": "."}, [[1250], [2500]]),
        ("a;y\n1.250;p\n2.500;q\n", {"decimal": "comma"}, [[1250], [2500]]),
        ("1:p\n2:q\n", {"separator": ":"}, [[1], [2]]),
        ("400,410\n1,0\n2,1\n", {"header": True}, [[1], [2]]),
        ("u,p\nv,q\n", {"header": False}, [[0], [1]]),
        ('9,9\n"open\n\n1,0\n2,1\n', {"skip": 3}, [[1], [2]]),
    ],
    ids=str,
)
def test_a_given_dialect_replaces_the_guess(read, content, correction, x):
    table = read(content, **correction)
    assert (table.x.tolist(), table.warnings) == (x, ())


def test_a_given_encoding_replaces_the_usual_one(read):
    assert read("a,y\n1,błąd\n".encode("cp1250"), encoding="windows-1250").schema.classes == ("błąd",)


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        (
            {"numeric": "state", "label": "zone", "ignore": "flow"},
            "line 2: 'ok' in column 'state' is not a plain number",
        ),
        ({"ignore": "flw"}, "there is no column 'flw'; the nearest name is 'flow'"),
        ({"ignore": "state", "label": "state"}, "cannot be both the label and ignored"),
        ({"decimal": "comma", "missing": "off"}, "line 2: '1.5' in column 'flow' is not a number with ','"),
        ({"skip": 9}, "no data rows"),
    ],
    ids=str,
)
def test_a_correction_that_cannot_hold_is_rejected(read_error, correction, expected):
    assert expected in read_error(PUMPS, **correction)
