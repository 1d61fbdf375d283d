"""The editors of one path's values."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QToolButton, QWidget

from driftlab.catalog import FAMILIES
from driftlab.charts.sweep.axes import value_labels
from driftlab.core.parameters import Parameter
from driftlab.gui.common.fields import TextField
from driftlab.gui.common.widgets import ComboBox, ElidedLabel, column, configure, delete_widget, label, row
from driftlab.gui.editors.chooser import Chooser, by_family
from driftlab.gui.editors.remove_buttons import REMOVE_COLUMN, RemoveButton
from driftlab.gui.sweep.parse_values import as_typed, listed, ranged, spacing_of
from driftlab.session.axes import Axis

Commit = Callable[[Callable[[], Sequence[Any]]], object]
"""Takes a function that makes the values, since that too may be refused."""

_SPACINGS = {"list": "List", "linear": "Linear", "log": "Log"}
_TEXT = Parameter("values", "string", "", "", "", "", (), "")
_MOST_SHOWN, _LONGEST_TEXT = 200, 10**7


def values_editor(axis: Axis, parameter: Parameter | None, commit: Commit, present: Callable[[], Any]) -> "Editor":
    if parameter and parameter.shape in FAMILIES and len(axis.values) <= _MOST_SHOWN:
        return Components(parameter.shape, commit, present)
    options = (False, True) if parameter and parameter.shape == "boolean" else parameter.choices if parameter else ()
    if options and all(value in options for value in axis.values):
        return Ticks(options, commit)
    return Typed(axis.path, parameter, commit)


class Typed(QWidget):
    """The session holds only the values. They are shown as a range if one gives them."""

    def __init__(self, path: str, parameter: Parameter | None, commit: Commit) -> None:
        super().__init__()
        self._path, self._commit = path, commit
        self._values: Sequence[Any] = ()
        self._made: Sequence[Any] = ()
        self.spacing = ComboBox("Spacing of the values", self._respace, min_characters=5)
        self.spacing.set_options(_SPACINGS, "list")
        self.spacing.setObjectName("flat")
        self.spacing.setFixedWidth(74)
        self.is_numeric = parameter is not None and parameter.shape in ("integer", "number")
        # The card moves it up beside its title.
        self.spacing.setParent(self)
        self.spacing.setVisible(self.is_numeric)
        self._whole = parameter is not None and parameter.shape == "integer"
        self.list, self.first, self.last, self.steps = map(self._field, ("Values", "From", "To", "Steps"))
        self.list.setToolTip("Values between commas, without thousands separators.")
        self.steps.setMaximumWidth(40)
        self._range, self._preview = QWidget(), ElidedLabel()
        self._preview.setObjectName("muted")
        to, within, steps = (label(word, "muted") for word in ("to", "in", "steps"))
        self._range.setLayout(row(self.first, to, self.last, within, self.steps, steps))
        self.setLayout(column(self.list, self._range, self._preview, spacing=2))

    def show_axis(self, axis: Axis) -> None:
        self._values = axis.values
        if list(axis.values) != list(self._made):
            spacing = spacing_of(axis.values, self._whole) if self.is_numeric else "list"
            self.spacing.set_options(_SPACINGS, spacing)
            self._show_ends(spacing)
        self.list.show_value(as_typed(axis.values))
        self._preview.setText(as_typed(axis.values[:_MOST_SHOWN]))
        self._arrange()

    def _field(self, name: str) -> TextField:
        def finish(text: str) -> None:
            # Escape hands back the text from before.
            field.show_value(text)
            self._commit(self._read)

        field = configure(TextField(_TEXT, finish), accessibleName=name, maxLength=_LONGEST_TEXT)
        return field

    def _arrange(self) -> None:
        is_list = self.spacing.currentData() == "list"
        self.list.setVisible(is_list)
        for part in (self._range, self._preview):
            part.setHidden(is_list)

    def _show_ends(self, spacing: str) -> None:
        numbers = [value for value in self._values if type(value) in (int, float) and (spacing != "log" or value > 0)]
        ends = min(numbers, default=1), max(numbers, default=10), max(len(self._values), 2)
        for field, value in zip((self.first, self.last, self.steps), ends, strict=True):
            field.show_value(as_typed([value]))

    def _respace(self, spacing: str) -> None:
        self._show_ends(spacing)
        self.list.show_value(as_typed(self._values))
        self._arrange()
        self._commit(self._read)

    def _read(self) -> Sequence[Any]:
        if (spacing := self.spacing.currentData()) == "list":
            self._made = listed(self.list.text(), self._path, self.is_numeric)
        else:
            self._made = ranged(self.first.text(), self.last.text(), self.steps.text(), spacing == "log", self._whole)
        return self._made


class Ticks(QWidget):
    def __init__(self, options: Sequence[Any], commit: Commit) -> None:
        super().__init__()
        self.boxes = {
            option: QCheckBox(str(option).lower() if isinstance(option, bool) else option) for option in options
        }
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, box in enumerate(self.boxes.values()):
            box.clicked.connect(lambda: commit(lambda: [key for key, one in self.boxes.items() if one.isChecked()]))
            grid.addWidget(box, *divmod(index, 2))

    def show_axis(self, axis: Axis) -> None:
        for option, box in self.boxes.items():
            box.setChecked(option in axis.values)


class Components(QWidget):
    """Whole streams, learners or detectors. One with settings of its own is set up in its form, and then taken."""

    def __init__(self, family: str, commit: Commit, present: Callable[[], Any]) -> None:
        super().__init__()
        self._commit = commit
        self._values: Sequence[Any] = ()
        self._lines: list[QWidget] = []
        self._list = column(spacing=0)
        add = configure(QToolButton(), text=f"Add a {family}…", objectName="link")
        add.clicked.connect(
            lambda: Chooser(add, by_family(FAMILIES[family]), lambda one: self._add({"kind": one.name}))
        )
        take = configure(QToolButton(), text="Add the form's", objectName="link")
        take.setToolTip(f"Add the {family} as its form has it now, with its settings or file.")
        take.clicked.connect(lambda: self._add(present()))
        self.setLayout(column(self._list, row(add, take, None, REMOVE_COLUMN - 8, spacing=0), spacing=0))

    def show_axis(self, axis: Axis) -> None:
        self._values = axis.values
        while self._lines:
            delete_widget(self._lines.pop())
        for at, name in enumerate(value_labels(axis)):
            self._lines.append(QWidget())
            remove = configure(RemoveButton(f"Remove {name}", partial(self._remove, at), self._lines[-1]), toolTip="")
            remove.setFixedHeight(20)
            self._lines[-1].setLayout(row(ElidedLabel(name, ""), remove, margins=(5, 0, 0, 0)))
            self._list.addWidget(self._lines[-1])

    def _add(self, value: Any) -> None:
        self._commit(lambda: [*self._values, value])

    def _remove(self, at: int) -> None:
        self._commit(lambda: [*self._values[:at], *self._values[at + 1 :]])


Editor = Typed | Ticks | Components
