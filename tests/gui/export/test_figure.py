import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage

import driftlab
from driftlab.charts.page import Page
from driftlab.cli import main
from driftlab.gui.common import theme
from driftlab.gui.export.figure import Figure
from tests.experiments import experiment, labels_file, python


def svg_texts(session, path):
    Figure(driftlab.run(session), "error", Page()).save("svg", path)
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def ink(image, colour):
    """The share of the picture that is near a colour."""
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, 2::-1].astype(int)
    return (np.abs(pixels - colour.getRgb()[:3]).sum(axis=1) < 90).mean()


def test_the_command_line_exports_with_no_display(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    session, (source, png, svg) = experiment(), (str(tmp_path / name) for name in ("s.driftlab", "f.png", "f.svg"))
    driftlab.save(session, source)
    python("-m", "driftlab", "run", source, "--png", png, "--svg", svg, "--width", "800", "--dpi", "200")
    image = QImage(png)
    assert (image.width(), round(image.dotsPerMeterY() * 0.0254)) == (800, 200)
    assert ink(image, theme.LIGHT.learner(0)) > 0.001
    assert driftlab.load(png) == session
    assert ElementTree.parse(svg).getroot().get("width") == "4in"


def test_a_picture_finds_its_data_without_an_absolute_path(tmp_path):
    session = experiment(stream=labels_file(tmp_path, "abba"))
    driftlab.save(session, tmp_path / "s.driftlab")
    png, svg = tmp_path / "f.png", tmp_path / "f.svg"
    assert main(["run", str(tmp_path / "s.driftlab"), "--png", str(png), "--svg", str(svg), "--width", "400"]) == 0
    assert json.loads(QImage(png).text("driftlab"))["stream"]["path"] == "labels.csv"
    assert tmp_path.name.encode() not in png.read_bytes() + svg.read_bytes()
    assert driftlab.load(png) == driftlab.load(tmp_path / "s.driftlab")


def test_lines_and_text_keep_their_proportions_at_any_resolution():
    result = driftlab.run(experiment())
    coarse, fine = (Figure(result, "error", Page(4 * dpi, None, dpi)).image() for dpi in (250, 500))
    for colour in (theme.LIGHT.learner(0), QColor(theme.LIGHT.text)):
        assert ink(fine, colour) == pytest.approx(ink(coarse, colour), rel=0.3)
        assert ink(fine, colour) > 0.001


def test_names_stay_text_in_an_svg(tmp_path):
    name = '<a href="x">&amp;</a>'
    session = experiment({"kind": "majority", "name": name}).model_copy(update={"title": f"{name}\x01"})
    assert name in svg_texts(session, tmp_path / "f.svg")
    assert ElementTree.parse(tmp_path / "f.svg").find(".//{*}a") is None


def test_a_hidden_curve_is_left_out_of_the_legend(tmp_path):
    texts = svg_texts(experiment("majority", "no-change", view={"hidden": ["no-change"]}), tmp_path / "f.svg")
    assert "majority" in texts and "no-change" not in texts


def test_a_pdf_is_one_page_of_vectors_at_the_printed_size_with_its_font(tmp_path):
    source, pdf = tmp_path / "s.driftlab", tmp_path / "f.pdf"
    driftlab.save(experiment(), source)
    assert main(["run", str(source), "--pdf", str(pdf), "--panel", "error", "--width", "900", "--height", "600"]) == 0
    content = pdf.read_bytes()
    (box,) = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", content)
    assert [float(points) / 72 for points in box] == [3, 2]
    assert b"/FontFile" in content and b"/Subtype /Image" not in content


def test_a_one_column_legend_puts_three_short_names_in_a_row(tmp_path):
    names = "Naive Bayes", "DWM", "Weighted vote"
    result = driftlab.run(experiment(*({"kind": "majority", "name": name} for name in names)))
    Figure(result, "error", Page(2040, None, 600)).save("svg", tmp_path / "f.svg")
    texts = ElementTree.parse(tmp_path / "f.svg").iterfind(".//{*}text")
    heights = [element.get("y") for element in texts if element.text in names]
    assert len(heights) == 3 and len(set(heights)) == 1
