"""One example on the start page."""

from pathlib import Path

from PySide6.QtCore import QMarginsF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QIcon, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton

from driftlab.core.files import RESOURCES
from driftlab.gui.common import theme
from driftlab.gui.common.widgets import configure, tooltip
from driftlab.session.examples import ExampleInfo

THUMBNAIL_SIZE = 560, 238
_MARGIN, _RADIUS = 12, 9
_TITLE_LINE_HEIGHT, _NOTES_LINE_HEIGHT, _MAX_LINES = 19, 17, 4


def thumbnail_path(name: str, dark: bool) -> Path:
    return RESOURCES / "thumbnails" / f"{name}.{'dark' if dark else 'light'}.png"


class Card(QAbstractButton):
    def __init__(self, example: ExampleInfo) -> None:
        super().__init__()
        self.example = example
        configure(self, accessibleName=example.title, accessibleDescription=example.notes)
        self.setToolTip(tooltip(example.notes) + tooltip(f"{example.name}: {', '.join(example.kinds)}"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self._cached: tuple[object, QPixmap] = None, QPixmap()

    def heightForWidth(self, width: int) -> int:
        text_height = 2 * _TITLE_LINE_HEIGHT + 2 * _NOTES_LINE_HEIGHT
        return round(self._thumbnail_rect(width).bottom()) + 10 + text_height + _MARGIN

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, highlighted = theme.current(), self.hasFocus() or self.underMouse()
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            border = 2 if self.hasFocus() else 1
            painter.setPen(QPen(QColor(colours.accent if highlighted else colours.border), border))
            painter.setBrush(QColor(colours.surface))
            painter.drawRoundedRect(QRectF(self.rect()).marginsRemoved(QMarginsF() + border / 2), _RADIUS, _RADIUS)
            box = self._thumbnail_rect(self.width())
            if (picture := self._thumbnail(box, colours is theme.DARK)).isNull():
                _paint_placeholder(painter, box, colours)
            else:
                painter.drawPixmap(box.topLeft(), picture)
            self._paint_text(painter, box, colours)
            if self.example.badge:
                _paint_badge(painter, box, self.example.badge, colours)

    def _thumbnail_rect(self, width: int) -> QRectF:
        inner_width = width - 2 * _MARGIN
        return QRectF(_MARGIN, _MARGIN, inner_width, round(inner_width * THUMBNAIL_SIZE[1] / THUMBNAIL_SIZE[0]))

    def _thumbnail(self, box: QRectF, dark: bool) -> QPixmap:
        """Load the thumbnail at the first paint, so that cards out of sight cost nothing."""
        size = (box.size() * self.devicePixelRatioF()).toSize()
        if self._cached[0] != (size, dark):
            picture = QPixmap(str(thumbnail_path(self.example.name, dark)))
            if not picture.isNull():
                smoothly = Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
                picture = picture.scaled(size, *smoothly)
                picture.setDevicePixelRatio(self.devicePixelRatioF())
            self._cached = (size, dark), picture
        return self._cached[1]

    def _paint_text(self, painter: QPainter, box: QRectF, colours: theme.Theme) -> None:
        top, lines_left = box.bottom() + 10, _MAX_LINES
        for text, font, colour, height, max_lines in (
            (self.example.title, theme.font(14, bold=True), colours.text, _TITLE_LINE_HEIGHT, 2),
            (self.example.notes, theme.font(12), colours.muted, _NOTES_LINE_HEIGHT, _MAX_LINES),
        ):
            painter.setFont(font)
            painter.setPen(QColor(colour))
            for line in _wrap_text(text, font, int(box.width()), min(max_lines, lines_left)):
                painter.drawText(QRectF(box.left(), top, box.width() + 4, height), line)
                top, lines_left = top + height, lines_left - 1
            top += 3


def _wrap_text(text: str, font: QFont, width: int, max_lines: int) -> list[str]:
    """Wrap text into at most ``max_lines`` lines, and elide the last if need be."""
    metrics, words, lines = QFontMetricsF(font), text.split(), list[str]()
    while words and len(lines) < max_lines - 1:
        count = 1
        while count < len(words) and metrics.horizontalAdvance(" ".join(words[: count + 1])) < width - 1:
            count += 1
        lines.append(" ".join(words[:count]))
        words = words[count:]
    lines += [" ".join(words)] if words else []
    return [metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines]


def _paint_badge(painter: QPainter, box: QRectF, text: str, colours: theme.Theme) -> None:
    painter.setFont(theme.font(11))
    width = painter.fontMetrics().horizontalAdvance(text) + 14
    badge = QRectF(box.right() - width + 3, box.top() - 3, width, 18)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.selected))
    painter.drawRoundedRect(badge, 9, 9)
    painter.setPen(QColor(colours.accent))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)


def _paint_placeholder(painter: QPainter, box: QRectF, colours: theme.Theme) -> None:
    """Stand in for a missing thumbnail, with a small, faint logo that nobody takes for a result."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.hover))
    painter.drawRoundedRect(box, 6, 6)
    icon_box = QRect(0, 0, 36, 36)
    icon_box.moveCenter(box.center().toPoint())
    theme.icon("driftlab").paint(painter, icon_box, mode=QIcon.Mode.Disabled)
