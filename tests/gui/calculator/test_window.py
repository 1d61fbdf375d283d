from PySide6.QtCore import Qt

from driftlab.gui.calculator.window import Calculator


def test_the_shortcut_opens_one_calculator_that_keeps_its_values_and_closes_with_the_window(user, qtbot, retype):
    window = user.window
    qtbot.keyClick(window, Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier)
    (calculator,) = window.findChildren(Calculator)
    assert calculator.isVisible() and calculator.isWindow() and not calculator.isModal()
    retype(calculator.planner.fields.boxes["d"], "9")
    calculator.close()
    window.commands["calculator"].trigger()
    assert window.findChildren(Calculator) == [calculator]
    assert calculator.isVisible() and calculator.planner.chart.plan.d == 9
    window.close()
    assert not calculator.isVisible()
