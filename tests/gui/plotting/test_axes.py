from datetime import date, timedelta
from xml.etree import ElementTree

import pytest

from driftlab.charts.page import Page
from driftlab.gui.export.figure import Figure
from tests.experiments import experiment


@pytest.fixture
def timed(tmp_path):
    def timed(name, time):
        rows = "".join(f"{time(row)},{row % 7},{row % 3}\n" for row in range(400))
        (tmp_path / "log.csv").write_text(f"{name},x,y\n{rows}")
        stream = {"kind": "file", "path": str(tmp_path / "log.csv"), "time": name, "ignore": [name]}
        return experiment("no-change", stream=stream, length=None)

    return timed


def labels(plot):
    return {round(float(plot.data_transform().x.invert(x))): text for x, text in plot.x_axis.axis.ticks.items()}


def test_round_dates_stand_at_their_examples_and_the_crosshair_gives_the_time(user, timed):
    user.run(timed("day", lambda row: date(2023, 12, 30) + timedelta(row)))
    assert labels(user.plot("error")).items() >= {3: "2024-01", 185: "2024-07"}.items()
    assert user.plot("error").chart.format_step(3) == "2024-01-01, after 3 examples"


def test_times_and_their_name_stay_text_in_exports(user, timed, tmp_path):
    figure = Figure(user.run(timed("<b>when</b>", lambda row: f"=A{row}<i>")), "error", Page())
    figure.save("svg", tmp_path / "f.svg")
    figure.save("csv", tmp_path / "f.csv")
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "f.svg").getroot().itertext()}
    assert {"<b>when</b>", "=A199<i>"} <= texts
    header, *_, last = (tmp_path / "f.csv").read_text().splitlines()
    assert header.startswith("step,time: <b>when</b>,") and last.startswith("400,'=A399<i>,")
