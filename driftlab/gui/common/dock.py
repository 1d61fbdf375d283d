"""A dock whose title bar also holds its controls."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QLabel, QSizePolicy, QWidget

from driftlab.gui.common.widgets import button, configure, row


class Dock(QDockWidget):
    def __init__(self, name: str, content: QWidget, *controls: QWidget, heading: QWidget | None = None) -> None:
        super().__init__(name.capitalize())
        configure(self, objectName=name)
        bar = configure(QFrame(), objectName="surface")
        self.heading = Heading(name.capitalize())
        self.heading.setParent(bar)
        self.heading.setHidden(heading is not None)
        lead = (heading, None) if heading else (self.heading,)
        close = button("close", f"Hide {name}", self.close)
        self._bar = row(*lead, *controls, close, spacing=1, margins=(0 if heading else 10, 2, 3, 0))
        bar.setLayout(self._bar)
        self.setTitleBarWidget(bar)
        self.setWidget(content)

    def offer(self, control: QWidget) -> None:
        """Put one more control right after the heading."""
        self._bar.insertWidget(1, control)


class Heading(QLabel):
    """Plain text that shortens to fit."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        configure(self, objectName="heading", textFormat=Qt.TextFormat.PlainText)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHorizontalStretch(1)
        self.setSizePolicy(policy)

    def minimumSizeHint(self) -> QSize:
        return QSize(30, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
            painter.drawText(self.contentsRect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
