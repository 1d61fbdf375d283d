import json
from pathlib import Path

import pytest

from driftlab.cli import main

PUMPS = (
    "timestamp,a,c,y\n2024-01-01,1,u,up\n2024-01-02,?,v,up\n2024-01-03,2,u,down\n2024-01-04,3,u,\n2024-01-05,4,v,up\n"
)


@pytest.fixture
def inspect(command):
    def inspect(text, *options):
        Path("data.csv").write_text(text, encoding="utf-8")
        return command("inspect", "data.csv", *options)

    return inspect


def test_json_has_the_published_keys(inspect):
    assert json.loads(inspect(PUMPS, "--json").out) == {
        "rows": 5,
        "label": "y",
        "classes": {"up": 3, "down": 1},
        "unlabelled": 1,
        "ignored": ["timestamp"],
        "warnings": [],
        "features": [
            {"name": "a", "type": "numeric", "missing": 1, "mean": 2.5},
            {"name": "c", "type": "nominal", "missing": 0, "mean": None},
        ],
    }


def test_text_gives_the_dialect_columns_and_classes_and_warns_on_standard_error(inspect):
    status, out, err = inspect("Pumps\n" + PUMPS.replace(",u,", ",\x1b[2Ju,"))
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, err) == (0, "Warning: Skipped the text above line 2 as a title.\n")
    assert lines[:2] == [
        "5 rows, 2 features, 2 classes",
        "Delimited text; encoding utf-8; separator comma; skip 1; header true",
    ]
    assert {"a numeric 1 1 to 4, mean 2.5", "timestamp ignored it holds times", "up 3 75.0%"} <= set(lines)
    assert "\x1b" not in out


def test_options_correct_the_reading(inspect):
    Path("labels.txt").write_text("p\nq\np\n")
    options = "--no-header", "--separator", ";", "--decimal", "comma", "--nominal", "column 2", "--labels", "labels.txt"
    found = json.loads(inspect("1,250;7\n2,500;8\n-9;7\n", *options, "--missing", "-9", "--json").out)
    assert [(one["type"], one["mean"]) for one in found["features"]] == [("numeric", 1.875), ("nominal", None)]
    assert found["classes"] == {"p": 2, "q": 1}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--label", "z"], "there is no column 'z'"),
        (["--separator", "comme"], "did you mean 'comma'?"),
        (["--skip", "many"], "skip: must be a whole number"),
        (["--nominal", "a", "--ignore", "a"], "also listed under 'nominal'"),
        (["--labels", "absent.csv"], "absent.csv: cannot be read"),
    ],
)
def test_a_wrong_option_is_bad_input(inspect, options, cause):
    status, out, err = inspect(PUMPS, *options)
    assert (status, out) == (2, "") and cause in err


def test_the_sample_inputs_are_read_as_expected(public_data, capsys):
    folder = public_data.resolve().parent / "inputs"
    if not (folder / "expected.json").is_file():
        pytest.skip("there is no folder of sample inputs beside the one that DRIFTLAB_DATA names")
    for name, expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items():
        status, (out, err) = main(["inspect", str(folder / name), "--json"]), capsys.readouterr()
        if "refused" in expected:
            assert status == 2 and expected["refused"] in err, name
            continue
        found = json.loads(out)
        assert [one["mean"] for one in found["features"]] == pytest.approx(expected.pop("means")), name
        assert {key: found[key] for key in expected} == expected, name
