import json

import pytest

# An independent implementation over scikit-learn's CART, in percent.
REFERENCE = {
    "sea-50k": [19.82, 13.03, 12.67, 12.90],
    "elec2": [26.17, 24.21, 23.97, 22.44],
    "noaa": [34.96, 23.90, 25.37, 23.33],
}


def measured(command, *arguments):
    status, out, _ = command("reproduce", "--json", *arguments)
    assert status == 0
    [row] = json.loads(out)["rows"]
    return ([100 * rule[key] for rule in row["learners"]] for key in ("error", "paper"))


@pytest.mark.parametrize("name", REFERENCE)
def test_a_fixed_data_set_is_within_a_point_of_the_reference(command, public_data, name):
    ours, _ = measured(command, name)
    assert ours == pytest.approx(REFERENCE[name], abs=1)


@pytest.mark.parametrize(("name", "repeats"), [("sea", "2"), ("spam", "5")])
def test_a_random_stream_is_within_a_point_and_a_half_of_the_paper(command, request, name, repeats):
    if name == "spam":
        request.getfixturevalue("public_data")
    ours, paper = measured(command, name, "--repeats", repeats)
    assert ours == pytest.approx(paper, abs=1.5)


def test_an_absent_data_set_is_reported_and_the_other_rows_are_printed(command, public_data, monkeypatch, tmp_path):
    (tmp_path / "chessweka.csv").write_bytes((public_data / "chessweka.csv").read_bytes())
    monkeypatch.setenv("DRIFTLAB_DATA", str(tmp_path))
    status, out, err = command("reproduce", "noaa", "chess", "--repeats", "1")
    assert status == 0
    lines = [line.split() for line in out.splitlines()]
    assert ["noaa", "120", "1", "skipped", "–", "–", "–", "–"] in lines
    assert ["paper", "38.43", "33.74", "36.60", "37.48"] in lines
    assert any(line[:5] == ["chess", "*", "35", "1", "driftlab"] and float(line[5]) > 0 for line in lines)
    assert "* chess is not like for like" in out
    assert "noaa was skipped: noaa_data.dat could not be downloaded" in err
