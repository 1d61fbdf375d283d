"""The calculator's list of formulas, and the page that explains and evaluates one."""

import math

from PySide6.QtCore import QModelIndex, QSize, Qt
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QListWidget, QListWidgetItem, QPushButton, QWidget

from driftlab.gui.calculator.fields import ArgumentFields, value_label
from driftlab.gui.calculator.symbols import with_symbols
from driftlab.gui.common import theme
from driftlab.gui.common.widgets import column, configure, frame, label, replace_page, row, scroll_area, set_message
from driftlab.gui.editors.help import Formula as Typeset
from driftlab.theory.calculator import FORMULAS, TOPICS
from driftlab.theory.calculator.formula import Formula, format_exact

_ID_ROLE = Qt.ItemDataRole.UserRole
_DEFAULT_FORMULA = "bartlett-one-inclusion"
_LIST_STYLE = "QListWidget { border: none; outline: none; } QListWidget::item { padding: 0 6px; }"


class FormulaPage(QFrame):
    def __init__(self, formula: Formula, texts: dict[str, str]) -> None:
        """``texts`` is what was last typed for this formula, and is kept up to date."""
        super().__init__()
        self.setObjectName("surface")
        self.formula, self._texts = formula, texts
        self._value: float | None = None
        wide = any(argument.is_list for argument in formula.arguments)
        self.fields = ArgumentFields(formula.arguments, 190 if wide else 110)
        for name, text in texts.items():
            self.fields.boxes[name].setText(text)
        self.value, self.warning = value_label(22), label(style="warning", wrap=True)
        self.copy = configure(QPushButton("Copy value"), toolTip="Copy the value, with all its digits")
        self.copy.clicked.connect(self._copy)
        result = frame(column(row(self.value, None, self.copy), self.warning, margins=(14, 9, 10, 9)), "card")
        statement = (
            row(label(formula.title, "title"), None, label(formula.id, "muted")),
            column(*map(Typeset, formula.latex), spacing=8, margins=(0, 4, 0, 4)),
            label(with_symbols(formula.meaning), wrap=True),
            label(with_symbols(formula.validity.value), "heading", wrap=True),
        )
        citation = label(formula.citation, "muted", wrap=True)
        self.setLayout(column(*statement, self.fields, result, citation, None, spacing=11, margins=(20, 14, 20, 14)))
        self.fields.edited.connect(self._compute)
        self._compute()

    def _compute(self) -> None:
        self._texts.update(self.fields.texts())
        value = self._value = self.fields.evaluate(self.formula.evaluate)
        self.value.setText("–" if value is None else _format_value(value))
        self.copy.setEnabled(value is not None)
        vacuous_from = self.formula.vacuous_from
        vacuous = value is not None and vacuous_from is not None and value >= vacuous_from
        set_message(self.warning, f"Vacuous: what it bounds cannot exceed {vacuous_from:g} anyway." if vacuous else "")

    def _copy(self) -> None:
        if self._value is not None:
            QApplication.clipboard().setText(format_exact(self._value))


def _format_value(value: float) -> str:
    if math.isinf(value):
        return "∞"
    return f"{value:,.0f}" if 1e5 <= value < 1e15 else with_symbols(f"{value:,.6g}")


class _FormulaList(QListWidget):
    def moveCursor(self, action: QListWidget.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Qt goes nowhere when a key such as Home lands on a heading."""
        index = super().moveCursor(action, modifiers)
        return index if index.data(_ID_ROLE) else index.siblingAtRow(index.row() + 1)


class Formulas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._typed: dict[str, dict[str, str]] = {name: {} for name in FORMULAS}
        self.search = configure(QLineEdit(), placeholderText="Search", accessibleName="Search the formulas")
        self.list = configure(_FormulaList(), accessibleName="Formulas", styleSheet=_LIST_STYLE)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._area = scroll_area(focusPolicy=Qt.FocusPolicy.NoFocus)
        side = frame(column(self.search, self.list, spacing=6, margins=(10, 10, 4, 6)), "surface")
        side.setFixedWidth(320)
        self.setLayout(row(side, self._area, spacing=6))
        self._show_formula(_DEFAULT_FORMULA)
        self._filter("")
        self.search.textChanged.connect(self._filter)
        self.list.currentItemChanged.connect(self._on_item_changed)

    def _filter(self, words: str) -> None:
        self.list.clear()
        items = {}
        for topic, formulas in TOPICS.items():
            matches = [formula for formula in formulas if _matches(topic, formula, words)]
            if matches:
                self._add_heading(topic)
            for formula in matches:
                item = items[formula.id] = QListWidgetItem(formula.title, self.list)
                item.setData(_ID_ROLE, formula.id)
                item.setToolTip(formula.id)
                item.setSizeHint(QSize(0, 23))
        if items:
            preferred = words.strip(), self.page.formula.id, *items
            self.list.setCurrentItem(next(items[name] for name in preferred if name in items))
        else:
            self._add_heading("No formula matches")

    def _add_heading(self, text: str) -> None:
        heading = QListWidgetItem(text, self.list)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        heading.setFont(theme.font(12, bold=True))
        heading.setSizeHint(QSize(0, 28))

    def _on_item_changed(self, item: QListWidgetItem | None) -> None:
        if item and item.data(_ID_ROLE) not in (None, self.page.formula.id):
            self._show_formula(item.data(_ID_ROLE))

    def _show_formula(self, name: str) -> None:
        self.page = FormulaPage(FORMULAS[name], self._typed[name])
        replace_page(self._area, self.page)


def _matches(topic: str, formula: Formula, words: str) -> bool:
    text = f"{topic} {formula.id} {formula.title} {formula.citation}".casefold()
    return all(word in text for word in words.casefold().split())
