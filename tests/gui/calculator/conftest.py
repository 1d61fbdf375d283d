import pytest

from driftlab.gui.calculator.window import Calculator
from driftlab.gui.common import theme


@pytest.fixture
def calculator(qtbot):
    theme.apply(theme.LIGHT)
    window = Calculator()
    qtbot.addWidget(window)
    window.resize(1120, 660)
    with qtbot.waitExposed(window):
        window.show()
    return window


@pytest.fixture
def retype(qtbot):
    def retype(box, text):
        box.clear()
        qtbot.keyClicks(box, text)

    return retype
