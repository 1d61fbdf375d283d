"""The findings as one figure."""

from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from driftlab.charts.diagnosis import answers, caveat, format_period, headline, plotted_shifts
from driftlab.core.files import write_atomically
from driftlab.diagnosis.findings import Findings
from driftlab.gui.common import theme
from driftlab.gui.diagnosis.histograms import grid_height, paint_grid, period_colour
from driftlab.gui.plotting.image_output import WIDTH, as_png, as_svg
from driftlab.session.inputs import input_files
from driftlab.session.model import Session
from driftlab.session.storage import embed_session

_MARGIN, _SWATCH = 14, 16
_INNER = WIDTH - 2 * _MARGIN


class FindingsFigure:
    def __init__(self, found: Findings, session: Session, dark: bool = False) -> None:
        self._session, self._title, self._shifts = session, headline(found), plotted_shifts(found)
        self._checksums = found.checksums
        self._colours = colours = theme.DARK if dark else theme.LIGHT
        self._texts: list[tuple[QRectF, str, QFont, str]] = []
        self._bottom = float(_MARGIN)
        self._add(self._title, theme.font(15, bold=True), colours.text)
        self._add(f"Stream: {session.stream.caption}.", theme.font(11), colours.muted)
        self._keys = [
            self._add(format_period(name, period, found.time_axis), theme.font(11), colours.text, _SWATCH)
            for name, period in found.periods._asdict().items()
        ]
        for answer in answers(found):
            self._bottom += 5
            self._add(f"{answer.question}: {answer.outcome}", theme.font(12, bold=True), colours.text)
            self._add(answer.detail, theme.font(11), colours.text)
        self._grid = QRectF(_MARGIN, self._bottom + 10, _INNER, grid_height(len(self._shifts), _INNER))
        self._bottom = self._grid.bottom()
        for warning in found.warnings:
            self._add(warning, theme.font(11), colours.warning)
        self._add(caveat(found), theme.font(11), colours.muted)
        self._size = QSize(WIDTH, round(self._bottom) + _MARGIN)

    def save(self, kind: str, path: Path, embed: bool = True) -> None:
        """As "svg", or as "png", in which it may ``embed`` the session."""
        content = as_png(self._paint, self._size) if kind == "png" else as_svg(self._paint, self._size, self._title)
        if kind == "png" and embed:
            content = embed_session(content, self._session, path, self._checksums, titled=False)
        write_atomically(path, content, input_files(self._session))

    def _add(self, text: str, font: QFont, colour: str, indent: int = 0) -> QRectF:
        box = QRectF(_MARGIN + indent, self._bottom, _INNER - indent, 0)
        box.setHeight(QFontMetricsF(font).boundingRect(box, Qt.TextFlag.TextWordWrap, text).height())
        self._texts.append((box, text, font, colour))
        self._bottom = box.bottom() + 2
        return box

    def _paint(self, painter: QPainter) -> None:
        painter.fillRect(0, 0, self._size.width(), self._size.height(), QColor(self._colours.surface))
        paint_grid(painter, self._shifts, self._grid, self._colours)
        for side, box in enumerate(self._keys):
            painter.fillRect(
                QRectF(_MARGIN, box.top() + 2, 10, 10), period_colour(side, self._colours, 120 + 95 * side)
            )
        for box, text, font, colour in self._texts:
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(box, Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextDontClip, text)
