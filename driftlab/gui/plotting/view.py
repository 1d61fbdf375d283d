"""The view that a live plot is in."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QResizeEvent, QTransform

from driftlab.gui.common.widgets import magnification


class MagnifiedView(pg.GraphicsView):
    """While the window presents, its item is laid out smaller than the view, and scaled up to fill it."""

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if not self.closed:
            factor = magnification(self)
            self.setRange(QRectF(0, 0, self.width() / factor, self.height() / factor), 0, disableAutoPixel=False)
            self.setTransform(QTransform.fromScale(factor, factor))
