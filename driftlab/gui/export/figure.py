"""Drawing charts as one figure, at any size."""

import functools
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyqtgraph as pg
import shiboken6
from PySide6.QtCore import QBuffer, QEvent, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtWidgets import QApplication

from driftlab.charts.chart import NO_VIEW_STATE, Chart, ViewState
from driftlab.charts.csv_export import curves_csv
from driftlab.charts.page import MAX_PIXELS, Page
from driftlab.charts.panels import figure_charts, figure_columns
from driftlab.charts.space import SPACE, extra_figure_rows
from driftlab.charts.sweep.figures import sweep_caption, sweep_figure
from driftlab.charts.sweep.formats import as_csv
from driftlab.charts.sweep.slice import SweepSlice
from driftlab.charts.sweep.tables import cells_table
from driftlab.charts.tables import outdated_note
from driftlab.core.files import write_atomically
from driftlab.gui.common import exception_guard, theme
from driftlab.gui.plotting.image_output import as_svg
from driftlab.gui.plotting.plot import Plot
from driftlab.gui.space.layout import PrintedSpace
from driftlab.gui.sweep.plot import SweepPlot
from driftlab.session.inputs import input_files
from driftlab.session.storage import embed_session
from driftlab.simulation.result import RunData
from driftlab.sweeps.result import SweepResult

_INCHES_A_METRE = 39.3700787


class Figure:
    """One panel of a result, or all of them, on a page."""

    def __init__(self, result: RunData | SweepResult, panel: str, page: Page, state: ViewState = NO_VIEW_STATE) -> None:
        self._result, self._page = result, page
        self._title = (page.titled and result.session.title) or "driftlab figure"
        self._is_sweep = isinstance(result, SweepResult)
        self._charts: dict[str, Chart] = dict(
            sweep_figure(result, panel) if isinstance(result, SweepResult) else figure_charts(result, panel, state)
        )
        self._colours = theme.DARK if page.dark else theme.LIGHT
        self._columns = 1 if self._is_sweep else figure_columns(self._charts)
        rows = -(-len(self._charts) // self._columns)
        rows += extra_figure_rows(self._charts)
        self.pixels, self._scale = QSize(*page.pixels(rows)), page.scale(rows)
        self._lacking = 0.0
        """How much higher a sweep's plots would have to be, as last laid out, for all their names."""
        if self._is_sweep and page.height is None:
            with self._laid_out():
                height = self.pixels.height() + math.ceil(max(self._lacking, 0) * self._scale)
            self.pixels.setHeight(min(height, MAX_PIXELS))

    def image(self, size: QSize | None = None) -> QImage:
        """At full size, or the same layout at another, for a preview."""
        image = QImage(size or self.pixels, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            self._paint(painter, QRectF(image.rect()))
        # Only now: Qt would scale the axes' text by a resolution that it knew while painting.
        image.setDotsPerMeterX(round(self._page.dpi * _INCHES_A_METRE))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def save_png(self, path: Path) -> None:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self.image().save(buffer, "PNG")  # type: ignore[call-overload]
        png, result, page = bytes(buffer.data().data()), self._result, self._page
        self._write(
            path, embed_session(png, result.session, path, result.checksums, page.titled) if page.with_session else png
        )

    def save_svg(self, path: Path) -> None:
        size, resolution = self.pixels / self._scale, round(QApplication.primaryScreen().logicalDotsPerInch())
        paint = functools.partial(self._paint, target=QRectF(0, 0, size.width(), size.height()))
        picture = as_svg(paint, size, self._title, resolution)
        inches = (side / self._page.dpi for side in (self.pixels.width(), self.pixels.height()))
        sized = 'width="{:g}in" height="{:g}in"'.format(*inches).encode()
        self._write(path, re.sub(rb'width="[\d.]+mm" height="[\d.]+mm"', sized, picture, count=1))

    def save_pdf(self, path: Path) -> None:
        buffer, inches = QBuffer(), QSizeF(self.pixels) / self._page.dpi
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
        writer.setPageMargins(QMarginsF())
        # At any other resolution Qt would scale the axes' text.
        writer.setResolution(round(QApplication.primaryScreen().logicalDotsPerInch()))
        writer.setTitle(self._title)
        writer.setCreator("driftlab")
        with QPainter(writer) as painter:
            self._paint(painter, QRectF(0, 0, writer.width(), writer.height()))
        self._write(path, bytes(buffer.data().data()))

    def save_csv(self, path: Path) -> None:
        result = self._result
        text = as_csv(cells_table(SweepSlice(result))) if isinstance(result, SweepResult) else curves_csv(self._charts)
        self._write(path, text.encode())

    def _write(self, path: Path, content: bytes) -> None:
        write_atomically(path, content, input_files(self._result.session))

    def _paint(self, painter: QPainter, target: QRectF) -> None:
        painter.fillRect(target, QColor(self._colours.surface))
        painter.setRenderHint(QPainter.RenderHint.TextAntialiasing)
        with exception_guard.reraise_caught(), self._laid_out() as sheet:
            sheet.scene().render(painter, target, sheet.geometry(), Qt.AspectRatioMode.IgnoreAspectRatio)

    @contextmanager
    def _laid_out(self) -> Iterator[Any]:
        # pyqtgraph's items need a view, though it is never shown.
        view, sheet = pg.GraphicsView(background=None), pg.GraphicsLayout()
        try:
            view.addItem(sheet)
            width, height = self.pixels.width() / self._scale, self.pixels.height() / self._scale
            sheet.layout.setContentsMargins(4, 8, 0, 4)
            sheet.layout.setSpacing(4)
            if caption := self._caption(width - 30):
                sheet.addItem(caption, 0, 0, colspan=self._columns)
            plots, timed = [], [chart for chart in self._charts.values() if not chart.space]
            for index, chart in enumerate(self._charts.values()):
                if chart.space:
                    picture = PrintedSpace(chart, self._colours)
                    rows = extra_figure_rows(self._charts) + 1
                    picture.setMinimumHeight(height * rows / (rows + len(timed) + 0.6) if timed else 0)
                    sheet.addItem(picture, index + 1, 0)
                    continue
                plots.append((SweepPlot if self._is_sweep else Plot)(for_print=True))
                sheet.addItem(plots[-1], index // self._columns + 1, index % self._columns)
                last = list(self._charts)[index + 1 : index + 2] in ([], [SPACE]) or chart.x_range is not None
                lines = tuple(line for line in chart.lines if not line.hidden)
                printed = replace(chart, lines=lines, drifts_in_legend=chart is timed[0])
                plots[-1].show_chart(printed, self._colours, time_title=last)
            for plot in () if self._is_sweep else plots:
                plot.left.setWidth(max(other.axis_width for other in plots))
            sheet.setGeometry(QRectF(0, 0, width, height))
            self._settle(sheet, plots)
            yield sheet
        finally:
            view.close()
            shiboken6.delete(view)

    def _caption(self, width: float) -> "_Caption | None":
        result = self._result
        changed = () if isinstance(result, SweepResult) else result.outdated()
        outdated = [f"{outdated_note(changed)} after this run."] if changed else []
        if not self._page.titled:
            return _Caption("", outdated, self._colours, width) if outdated else None
        if isinstance(result, SweepResult):
            notes = [sweep_caption(result, self._charts.values())]
        else:
            notes = _notes(result, averaged=list(self._charts) != [SPACE])
        return _Caption(result.session.title, notes + outdated, self._colours, width)

    def _settle(self, sheet: Any, plots: list[Plot]) -> None:
        """Share the height out, a run's first plot getting most. Legends wrap, so that takes several passes."""
        size = sheet.geometry()
        for _ in range(3):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            sheet.setGeometry(size)
            for item in (sheet, *plots):
                item.layout.activate()
            rows = [plots[first : first + self._columns] for first in range(0, len(plots), self._columns)]
            frills = [max(plot.legend.height() + plot.bottom.height() + 2 for plot in row) for row in rows]
            pictures: list[Any] = [item for item in sheet.items if isinstance(item, PrintedSpace)]
            top = min(item.y() for item in (*plots, *pictures)) + sum(item.minimumHeight() + 4 for item in pictures)
            spare = size.height() - top - 4 * len(rows) - sum(frills)
            shares = [1.0 if row or self._result.session.study else 2.0 for row in range(len(rows))]
            if self._is_sweep:
                shares = [plot.needed_height() for plot in plots if isinstance(plot, SweepPlot)]
                self._lacking = sum(shares) - spare
            for row, frill, share in zip(rows, frills, shares, strict=True):
                for plot in row:
                    plot.setFixedHeight(frill + max(spare * share / sum(shares), 20))
        sheet.setGeometry(size)
        for item in (sheet, *plots):
            item.layout.activate()


def _notes(result: RunData, averaged: bool) -> list[str]:
    if result.session.study:
        return [f"{result.session.study.title}, over {result.examples:,} trials.", *result.warnings]
    repeats = result.session.run.repeats
    notes = [f"Stream: {result.session.stream.caption}."]
    notes += [f"Mean of {repeats:,} repeats, with 95% bands where they differ."] if repeats > 1 and averaged else []
    notes += [f"Stopped after {result.examples:,} examples."] if result.examples < result.length else []
    return notes


class _Caption(pg.GraphicsWidget):
    """The session's title, and what a reader must know to trust the figure."""

    def __init__(self, title: str, notes: list[str], colours: theme.Theme, width: float) -> None:
        super().__init__()
        self._parts: list[tuple[QRectF, str, Any, str]] = []
        top = 0.0
        for text, font, colour in (
            (title, theme.font(15, bold=True), colours.text),
            (" ".join(notes), theme.font(11), colours.muted),
        ):
            if text:
                box = QFontMetricsF(font).boundingRect(QRectF(0, 0, width, 0), Qt.TextFlag.TextWordWrap, text)
                self._parts.append((QRectF(8, top, width, box.height()), text, font, colour))
                top += box.height() + 2
        self.setFixedHeight(top + 2 if top else 0)

    def paint(self, painter: QPainter, *_: Any) -> None:
        for box, text, font, colour in self._parts:
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(box, Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextDontClip, text)
