"""``python scripts/thumbnails.py [--missing] [NAME ...]`` runs examples, and draws their pictures for the gallery.

A picture is one plot of the example's figure, without its axes and legend.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
import shiboken6
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from driftlab import InputError, Session, load, run
from driftlab.charts.chart import Chart, SpaceContents, ViewState
from driftlab.charts.panels import default_panels, figure_charts
from driftlab.charts.space import SPACE
from driftlab.charts.sweep.chart import SweepChart
from driftlab.charts.sweep.figures import sweep_figure
from driftlab.gui.app.application import start_without_display
from driftlab.gui.common import theme
from driftlab.gui.gallery.card import THUMBNAIL_SIZE, thumbnail_path
from driftlab.gui.plotting.plot import Plot
from driftlab.gui.space.layout import Picture
from driftlab.gui.sweep.plot import SweepPlot
from driftlab.session.examples import examples
from driftlab.simulation.space.observer import run_with_scene
from driftlab.sweeps.engine import sweep

# The plot that tells most of an example, where that is not the first of its figure.
_PANELS = {
    "automatic": "weights",
    "boosting": "margins",
    "expert-advice": "weights",
    "fixed-share": "weights",
    "hedge": "regret",
    "returning-concept": "weights",
    "voting-spam": "weights",
}
_SCALE, _COLOURS = 1.7, 40


def telling_chart(name: str, session: Session) -> Chart:
    result, scene = run_with_scene(session) if SPACE in default_panels(session) else (run(session), None)
    chart = next(iter(figure_charts(result, _PANELS.get(name, "all"), ViewState(scene)).values()))
    return replace(chart, lines=tuple(line for line in chart.lines if not line.hidden))


def picture(chart: Chart, colours: theme.Theme) -> QImage:
    image = QImage(*THUMBNAIL_SIZE, QImage.Format.Format_RGB32)
    image.fill(QColor(colours.surface))
    with QPainter(image) as painter:
        paint_space(painter, chart.space, colours) if chart.space else paint_plot(painter, chart, colours)
    return image


def paint_space(painter: QPainter, space: SpaceContents, colours: theme.Theme) -> None:
    """Its tiles, or on a line its examples."""
    whole = Picture(space, QRectF(0, 0, 400, 600 if len(space.scene.features) == 1 else 340), for_print=True)
    boxes = [field.box for field, _ in whole.body.fields]
    box = boxes[0] | boxes[-1] if len(space.scene.features) == 2 else boxes[1]
    scale = max(THUMBNAIL_SIZE[0] / box.width(), THUMBNAIL_SIZE[1] / box.height())
    painter.translate(THUMBNAIL_SIZE[0] / 2, THUMBNAIL_SIZE[1] / 2)
    painter.scale(scale, scale)
    painter.translate(-box.center())
    whole.paint(painter, colours)


def paint_plot(painter: QPainter, chart: Chart, colours: theme.Theme) -> None:
    view, plot = (
        pg.GraphicsView(background=None),
        (SweepPlot if isinstance(chart, SweepChart) else Plot)(for_print=True),
    )
    view.addItem(plot)
    plot.show_chart(chart, colours)
    plot.box.setFixedWidth(THUMBNAIL_SIZE[0] / _SCALE)
    plot.box.setFixedHeight(THUMBNAIL_SIZE[1] / _SCALE)
    plot.setGeometry(QRectF(0, 0, *THUMBNAIL_SIZE))
    plot.layout.activate()
    for part in (plot.legend, plot.left, plot.bottom):
        part.setOpacity(0)
    box = plot.box.mapRectToScene(plot.box.rect())
    plot.scene().render(painter, QRectF(0, 0, *THUMBNAIL_SIZE), box, Qt.AspectRatioMode.IgnoreAspectRatio)
    view.close()
    shiboken6.delete(view)


def with_few_colours(image: QImage) -> QImage:
    """A quarter of the size. The background is kept exactly, and then whichever colour is most missed."""
    colours, counts = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    channels = colours.view(np.uint8).reshape(-1, 4).astype(float)
    table, missed = [], np.full(len(colours), 1e9)
    for _ in range(min(_COLOURS, len(colours))):
        best = int(np.argmax(missed * counts))
        table.append(int(colours[best]))
        missed = np.minimum(missed, ((channels - channels[best]) ** 2).sum(axis=1))
    return image.convertToFormat(QImage.Format.Format_Indexed8, table)


def draw(name: str, chart: Chart) -> None:
    for dark in (False, True):
        path = thumbnail_path(name, dark)
        path.parent.mkdir(exist_ok=True)
        if not with_few_colours(picture(chart, theme.DARK if dark else theme.LIGHT)).save(str(path), quality=0):
            raise InputError(f"cannot write {path}")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="examples to draw (default: all)")
    parser.add_argument("--missing", action="store_true", help="skip those that have their pictures")
    options, bundled, failed = parser.parse_args(arguments), examples(), False
    if unknown := set(options.names) - set(bundled):
        parser.error(f"there is no example called {', '.join(sorted(unknown))}")
    start_without_display()
    for name in options.names or bundled:
        if options.missing and all(thumbnail_path(name, dark).exists() for dark in (False, True)):
            continue
        try:
            session = load(bundled[name])
            charts = sweep_figure(sweep(session)) if session.sweep else {name: telling_chart(name, session)}
            draw(name, next(iter(charts.values())))
            print(name, flush=True)
        except InputError as error:
            print(f"{name} was not drawn: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
