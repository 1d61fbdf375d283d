import pytest

from driftlab.gui.calculator.window import Calculator
from driftlab.gui.common import theme


@pytest.fixture
def calculator(qtbot):
    theme.apply(theme.LIGHT)
    made = Calculator()
    qtbot.addWidget(made)
    made.resize(1120, 660)
    with qtbot.waitExposed(made):
        made.show()
    return made


@pytest.fixture
def retype(qtbot):
    def retype(box, text):
        box.clear()
        qtbot.keyClicks(box, text)

    return retype
