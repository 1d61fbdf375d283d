import math
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import driftlab
from driftlab.gui.sweep.cells import cell_boxes
from driftlab.sweeps.result import SweepCell


class Crew:
    """Stands in for the workers. It runs cells in the job's thread, and only as many as it is allowed."""

    def __init__(self):
        self.allowed, self.ran, self.sizes = math.inf, [], []

    def hire(self, workers):
        self.sizes.append(workers)
        return _Shift(self)


class _Shift:
    activity, warnings = "Running", ()

    def __init__(self, crew):
        self._crew, self._task = crew, None

    @property
    def has_room(self):
        return self._task is None

    def start(self, cell, order):
        self._task = cell, order

    def collect(self, seconds):
        if self._task is None or len(self._crew.ran) >= self._crew.allowed:
            time.sleep(seconds)
            return []
        (cell, order), self._task = self._task, None
        self._crew.ran.append(cell)
        try:
            return [(cell, SweepCell.of(driftlab.run(driftlab.Session.from_dict(order.session))))]
        except driftlab.InputError as error:
            return [(cell, SweepCell(reason=str(error), refused=True))]

    def close(self):
        pass


@pytest.fixture
def crew(monkeypatch):
    stand_in = Crew()
    monkeypatch.setattr("driftlab.sweeps.engine.LocalPool", stand_in.hire)
    return stand_in


class Sweeper:
    """The user, at a sweep."""

    def __init__(self, user):
        self._user, self.mode = user, user.window.workspace.sweep_mode
        self.page, self.runner = self.mode.page, self.mode.runner

    @property
    def chart(self):
        return self.page.canvas.plot.chart

    @property
    def states(self):
        return [spot.state for spot in self.chart.points]

    @property
    def values(self):
        return {axis.path: list(axis.values) for axis in self._user.session.sweep}

    def run(self, session=None):
        if session:
            self._user.start(session)
        self._user.command("run")
        self._user.wait(lambda: not self.runner.running)
        return self.runner.result

    def pick(self, opener, words):
        search = self._user.chooser(opener).search
        QTest.keyClicks(search, words)
        QTest.keyClick(search, Qt.Key.Key_Return)
        self._user.window.activateWindow()
        self._user.wait(self._user.window.isActiveWindow)

    def vary(self, words):
        editor = self._user.window.workspace.experiment.sweep
        self.pick(editor.add_button, words)
        return list(editor.cards.values())[-1]

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)

    def tab(self, bar, title):
        QApplication.processEvents()
        index = next(index for index in range(bar.count()) if bar.tabText(index) == title and bar.isTabVisible(index))
        QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())

    def click_cell(self, cell):
        QApplication.processEvents()
        canvas, spot = self.page.canvas, next(spot for spot in self.chart.points if spot.cell == cell)
        middle = canvas.plot.box.mapToScene(
            cell_boxes(canvas.plot.data_transform(), [spot], bool(self.chart.heat_map))[0].center()
        )
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=canvas.mapFromScene(middle))


@pytest.fixture
def sweeper(user):
    user.set_speed(None)
    return Sweeper(user)
