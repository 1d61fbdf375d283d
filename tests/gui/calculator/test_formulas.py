import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from driftlab.gui.editors.help import Formula
from driftlab.theory.calculator import FORMULAS
from driftlab.theory.concentration import hoeffding


@pytest.fixture
def formulas(calculator):
    calculator.tabs.setCurrentIndex(1)
    return calculator.formulas


def test_the_arrow_keys_reach_every_formula_and_each_is_typeset_with_a_value(formulas, qtbot):
    qtbot.keyClick(formulas.list, Qt.Key.Key_Home)
    for name in FORMULAS:
        page = formulas.page
        assert page.formula.id == name and page.value.text()[0].isdigit()
        assert all(10 < line.sizeHint().height() < 70 for line in page.findChildren(Formula)), name
        qtbot.keyClick(formulas.list, Qt.Key.Key_Down)


def test_the_value_is_live_and_is_copied_with_all_its_digits(formulas, retype):
    retype(formulas.search, "hoeffding")
    page = formulas.page
    retype(page.fields.boxes["m"], "100")
    assert page.value.text() == "0.13581" and page.warning.isHidden()
    page.copy.click()
    assert float(QApplication.clipboard().text()) == hoeffding(100, 0.05)
    retype(page.fields.boxes["m"], "1")
    assert page.warning.isVisible() and "Vacuous" in page.warning.text()


def test_every_wrong_field_is_explained_beside_it(formulas, retype):
    retype(formulas.search, "vc-gap")
    page, boxes = formulas.page, formulas.page.fields.boxes

    def messages():
        return {name: label.text() for name, label in page.fields.messages.items() if label.isVisible()}

    retype(boxes["m"], "<b>")
    retype(boxes["delta"], "2")
    assert list(messages()) == ["m", "delta"] and "'<b>'" in messages()["m"]
    retype(boxes["m"], "3")
    retype(boxes["delta"], "0.1")
    assert messages() == {"m": "Must be at least d, but is 3."}
    assert page.value.text() == "–" and not page.copy.isEnabled()


def test_what_was_typed_survives_a_look_at_another_formula(formulas, retype):
    retype(formulas.search, "gaussian-d2")
    retype(formulas.page.fields.boxes["sigma_q"], "0.5")
    retype(formulas.search, "herbster")
    assert formulas.page.formula.id == "fixed-share"
    retype(formulas.search, "zzz")
    assert formulas.list.item(0).text() == "No formula matches"
    retype(formulas.search, "gaussian-d2")
    assert formulas.page.value.text() == "∞"
