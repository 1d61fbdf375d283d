import csv

import numpy as np
import pytest

from driftlab import save
from driftlab.charts.stream_export import export_stream
from driftlab.cli import main
from tests.experiments import experiment
from tests.streams.reading import examples, opened

ODD = '=SUM(A1),"it\'s, odd",y\n1e-7,"say ""hi""",-1\n,@cmd,1\n3e20,{z},\n4,,1\n5,"say ""hi""",-1\n'


@pytest.fixture
def export(tmp_path):
    def export(stream, name, *options, **run):
        save(experiment(stream=stream, **run), tmp_path / "session.driftlab")
        out = name if name == "-" else str(tmp_path / name)
        return main(["export", str(tmp_path / "session.driftlab"), out, *options])

    return export


@pytest.fixture
def odd(tmp_path):
    (tmp_path / "odd.csv").write_text(ODD)
    return {"kind": "file", "path": str(tmp_path / "odd.csv")}


def assert_same(stream, length, path):
    copy = {"kind": "file", "path": str(path)}
    assert opened(copy).schema == opened(stream, length).schema
    for read, original in zip(examples(copy), examples(stream, length), strict=True):
        assert np.array_equal(read, original, equal_nan=True)


@pytest.mark.parametrize(("kind", "name"), [("agrawal", "a.arff"), ("led", "a.ARFF"), ("waveform", "a.csv")])
def test_an_export_reads_back_as_the_first_repeat(export, tmp_path, monkeypatch, kind, name):
    monkeypatch.setattr("driftlab.charts.stream_export._BLOCK_CELLS", 1000)
    assert export({"kind": kind}, name, "--set", "run.length=250", repeats=3) == 0
    assert_same({"kind": kind}, 250, tmp_path / name)


def test_arff_keeps_odd_names_and_missing_values(export, odd, tmp_path):
    assert export(odd, "out.txt", "--format", "arff") == 0
    assert_same(odd, None, (tmp_path / "out.txt").rename(tmp_path / "out.arff"))


def test_no_name_in_a_csv_is_a_formula_but_numbers_stay_numbers(export, odd, capfd):
    assert export(odd, "-") == 0
    assert list(csv.reader(capfd.readouterr().out.splitlines()))[:4] == [
        ["'=SUM(A1)", "it's, odd", "y"],
        ["1e-7", 'say "hi"', "-1"],
        ["", "'@cmd", "1"],
        ["3e+20", "{z}", ""],
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.txt", "give --format"), ("nowhere/out.csv", "cannot write"), ("odd.csv", "is where the stream comes from")],
)
def test_a_bad_destination_is_refused_and_nothing_is_lost(export, odd, tmp_path, capfd, name, message):
    assert export(odd, name) == 2
    assert message in capfd.readouterr().err
    assert (tmp_path / "odd.csv").read_text() == ODD and len(list(tmp_path.iterdir())) == 2


def test_an_interruption_leaves_the_old_file_whole(tmp_path):
    def report(activity, share):
        if share:
            raise KeyboardInterrupt

    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        export_stream(experiment(length=10**9), path, "csv", report)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
