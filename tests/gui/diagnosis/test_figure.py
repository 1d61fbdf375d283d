from xml.etree import ElementTree

from PySide6.QtGui import QImage

import driftlab
from driftlab.cli import main


def test_the_command_writes_the_figure_in_which_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{row * 37 % 101 if row % 9 else ''},town{row * 7 % 23},{'ab'[row % 2]}\n" for row in range(120))
    (tmp_path / "d.csv").write_text("<b>&\x1b,town,y\n" + "".join(rows))
    assert main(["changed", "d.csv", "--png", "f.png", "--svg", "f.svg", "--dark"]) == 0
    assert driftlab.load("f.png").stream.path.name == "d.csv" and QImage("f.png").pixelColor(0, 0).lightness() < 60
    words = "".join(ElementTree.parse("f.svg").getroot().itertext())
    assert all(word in words for word in ("<b>&", "missing", "Before: 0 to 60", "All figures are estimates"))
