"""Fields for a formula's arguments, each with its error message below it, and a label for its value."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QLineEdit, QWidget

from driftlab.core.errors import InputError
from driftlab.gui.calculator.symbols import with_symbols
from driftlab.gui.common import theme
from driftlab.gui.common.widgets import as_sentence, configure, label, message_label, repolish, set_message, tooltip
from driftlab.theory.calculator.formula import Argument

_Result = TypeVar("_Result")


def value_label(size: int) -> QLabel:
    flags = Qt.TextInteractionFlag.TextSelectableByMouse
    return configure(label(), font=theme.font(size, bold=True), textInteractionFlags=flags)


class ArgumentFields(QWidget):
    edited = Signal()

    def __init__(self, arguments: Sequence[Argument], width: int) -> None:
        super().__init__()
        self._arguments = arguments
        self.boxes = {argument.name: QLineEdit(argument.example) for argument in arguments}
        self.messages = {argument.name: message_label() for argument in arguments}
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(2, 1)
        for index, argument in enumerate(arguments):
            box, message = self.boxes[argument.name], self.messages[argument.name]
            configure(box, accessibleName=argument.name, toolTip=tooltip(argument.description))
            box.setFixedWidth(width)
            box.textChanged.connect(self.edited)
            message.setContentsMargins(0, 0, 0, 4)
            grid.addWidget(label(argument.name, "heading"), 2 * index, 0, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(box, 2 * index, 1)
            grid.addWidget(label(with_symbols(argument.help), "muted", wrap=True), 2 * index, 2)
            grid.addWidget(message, 2 * index + 1, 1, 1, 2)
            grid.setRowMinimumHeight(2 * index, 30)

    def texts(self) -> dict[str, str]:
        return {name: box.text() for name, box in self.boxes.items()}

    def evaluate(self, compute: Callable[[dict[str, str]], _Result]) -> _Result | None:
        """Compute a result from the texts. If that fails, mark and explain every invalid field, and return None."""
        texts, errors, result = self.texts(), list[InputError](), None
        for argument in self._arguments:
            try:
                argument.parse(texts[argument.name])
            except InputError as error:
                errors.append(error)
        if not errors:
            try:
                result = compute(texts)
            except InputError as error:
                errors.append(error)
        reasons = {error.place[0]: as_sentence(error.reason) for error in errors}
        for name, box in self.boxes.items():
            set_message(self.messages[name], reasons.get(name, ""))
            box.setProperty("invalid", name in reasons)
            repolish(box)
        return result
