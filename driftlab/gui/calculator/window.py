"""The calculator's window, which stays open beside the main one."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from driftlab.gui.calculator.formulas import Formulas
from driftlab.gui.calculator.parts import surface
from driftlab.gui.calculator.planner import Planner
from driftlab.gui.common.widgets import column, configure, row


class Calculator(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window, windowTitle="Calculator – driftlab")
        self.planner, self.formulas = Planner(), Formulas()
        self.tabs, pages = configure(QTabBar(), accessibleName="Calculators"), QStackedWidget()
        for title, page in (("Planner", self.planner), ("Formulas", self.formulas)):
            self.tabs.addTab(title)
            pages.addWidget(page)
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        bar = surface(QWidget())
        bar.setLayout(row(self.tabs, None, margins=(8, 4, 8, 0)))
        self.setLayout(column(bar, pages, spacing=6))
        for keys in (QKeySequence.StandardKey.Close, QKeySequence.StandardKey.Cancel):
            QShortcut(keys, self).activated.connect(self.close)
        # Qt's own minimum leaves no room for text that wraps.
        self.setMinimumSize(900, 500)
        self.resize(QSize(1120, 660).boundedTo(self.screen().availableSize() - QSize(0, 40)))


def show_calculator(parent: QWidget) -> Calculator:
    """Bring up a window's one calculator, as it was left."""
    calculator = parent.findChild(Calculator) or Calculator(parent)
    calculator.setWindowState(calculator.windowState() & ~Qt.WindowState.WindowMinimized)
    calculator.show()
    calculator.raise_()
    calculator.activateWindow()
    return calculator
