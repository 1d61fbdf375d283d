"""Fields for a formula's arguments, each with its problem beside it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from driftlab.core.errors import InputError
from driftlab.gui.calculator.signs import with_signs
from driftlab.gui.common.widgets import as_sentence, configure, label, message_label, repolish, set_message, tooltip
from driftlab.theory.calculator.argument import Argument

_Answer = TypeVar("_Answer")


class Fields(QWidget):
    edited = Signal()

    def __init__(self, arguments: Sequence[Argument], describe: Callable[[Argument], str], width: int) -> None:
        super().__init__()
        self._arguments = arguments
        self.boxes = {argument.name: QLineEdit(argument.example) for argument in arguments}
        self.problems = {argument.name: message_label() for argument in arguments}
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(2, 1)
        for place, argument in enumerate(arguments):
            box, problem = self.boxes[argument.name], self.problems[argument.name]
            configure(box, accessibleName=argument.name, toolTip=tooltip(describe(argument)))
            box.setFixedWidth(width)
            box.textChanged.connect(self.edited)
            problem.setContentsMargins(0, 0, 0, 4)
            grid.addWidget(label(argument.name, "heading"), 2 * place, 0, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(box, 2 * place, 1)
            grid.addWidget(label(with_signs(argument.help), "muted", wrap=True), 2 * place, 2)
            grid.addWidget(problem, 2 * place + 1, 1, 1, 2)
            grid.setRowMinimumHeight(2 * place, 30)

    def texts(self) -> dict[str, str]:
        return {name: box.text() for name, box in self.boxes.items()}

    def answer(self, compute: Callable[[dict[str, str]], _Answer]) -> _Answer | None:
        """What the fields give; or None, with every field that is wrong marked and explained."""
        texts, errors, answer = self.texts(), list[InputError](), None
        for argument in self._arguments:
            try:
                argument.parse(texts[argument.name])
            except InputError as error:
                errors.append(error)
        if not errors:
            try:
                answer = compute(texts)
            except InputError as error:
                errors.append(error)
        reasons = {error.place[0]: as_sentence(error.reason) for error in errors}
        for name, box in self.boxes.items():
            set_message(self.problems[name], reasons.get(name, ""))
            box.setProperty("wrong", name in reasons)
            repolish(box)
        return answer
