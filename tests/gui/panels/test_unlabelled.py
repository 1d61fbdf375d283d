import numpy as np
from PySide6.QtGui import QColor

from driftlab.charts.page import Page
from driftlab.gui.common.theme import LIGHT
from driftlab.gui.export.figure import Figure
from tests.experiments import experiment, labels_file, vote

LABELS = [*np.random.default_rng(0).choice(["a", "b"], 1000)]
LABELS[300:500], LABELS[800:] = [" "] * 200, [" "] * 200


def test_stretches_without_labels_are_shaded_named_and_read_out(user, tmp_path):
    stream = labels_file(tmp_path, LABELS)
    user.run(
        experiment({"kind": "hedge", "experts": vote("majority", "no-change")["experts"]}, stream=stream, repeats=3)
    )
    view, found = user.window.workspace.area.panels["error"].view, {}
    assert view.plot.legend.boxes[-1][1].label == "no labels, or awaiting labels"
    for step in (200, 400, 900):
        widget, position = user.point("error", step)
        found[step] = [label for _, label, _ in view.crosshair.readings()[1]]
        if step > 200:
            view.crosshair.move_to(None)
            image = widget.grab().toImage()
            column = [image.pixelColor(position.x(), position.y() + y) for y in range(-40, 40)]
            assert all(colour.red() > colour.blue() + 15 for colour in column), "a band crosses the shade"
    assert found == {200: ["hedge"], 400: ["no labels"], 900: ["awaiting labels"]}


def test_a_figure_shades_what_awaits_labels(user, tmp_path):
    result = user.run(experiment(stream=labels_file(tmp_path, LABELS[500:])))
    figure = Figure(result, "error", Page(700, None, 100))
    figure.save("svg", tmp_path / "error.svg")
    assert ">awaiting labels<" in (tmp_path / "error.svg").read_text()
    image = figure.image()
    before, after = (image.pixelColor(x, 85) for x in (300, 620))
    assert before == QColor(LIGHT.surface) and after.red() > after.blue() + 15
