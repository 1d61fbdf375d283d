"""Messages above the plots, in place of dialogs."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QPushButton

from driftlab.gui.common.widgets import button, configure, label, repolish, row

_LONGEST = 900


class Banner(QFrame):
    said = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        configure(self, objectName="banner", visible=False)
        self.message = label(wrap=True)
        self._fading = QTimer(self, singleShot=True, interval=3000)
        self._fading.timeout.connect(self.hide)
        self._action: Callable[[], object] = self.hide
        self._offer = QPushButton()
        self._offer.clicked.connect(lambda: self._action())
        self.parts = row(self.message, self._offer, button("close", "Dismiss", self.hide), margins=(10, 3, 3, 3))
        self.parts.setStretch(0, 1)
        self.setLayout(self.parts)

    def show_message(self, text: str, level: str = "info", transient: bool = False) -> None:
        """Show a message, in the tone "info", "warning" or "error", or hide if there is none."""
        self.message.setText(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")
        self.setProperty("level", level)
        repolish(self)
        self.setVisible(bool(text))
        self._offer.hide()
        self._fading.stop()
        if transient:
            self._fading.start()
        self.said.emit(text, level)

    def set_action(self, text: str, action: Callable[[], object]) -> None:
        """Put a button beside the present message."""
        self._action = action
        self._offer.setText(text.replace("&", "&&"))
        self._offer.show()
