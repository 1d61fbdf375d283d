"""The examples' cards under their topics, in as many columns as fit."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from driftlab.gui.common.widgets import configure, label
from driftlab.gui.gallery.card import Card
from driftlab.session.examples import ExampleInfo

MARGIN = 28
_NARROWEST_CARD, _WIDEST_CARD = 236, 300
_GAP, _HEADING, _BETWEEN_TOPICS = 16, 32, 26

_Key = Qt.Key


class CardGrid(QScrollArea):
    """One stop for Tab, within which the arrows move."""

    left_upwards = Signal()

    def __init__(self, synopses: list[ExampleInfo], chosen: Callable[[str], object]) -> None:
        super().__init__()
        configure(self, accessibleName="Examples", focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._sheet = QWidget()
        self.setWidget(self._sheet)
        self.cards = [Card(synopsis) for synopsis in synopses]
        self.shown = self.cards
        self._rows: list[list[Card]] = []
        self._headings = {topic: label(topic, "topic") for topic in dict.fromkeys(one.topic for one in synopses)}
        for part in (*self._headings.values(), *self.cards):
            part.setParent(self._sheet)
        for card in self.cards:
            card.clicked.connect(partial(lambda name, *_: chosen(name), card.synopsis.name))
            card.installEventFilter(self)

    def show_only(self, wanted: Callable[[ExampleInfo], bool]) -> None:
        self.shown = [card for card in self.cards if wanted(card.synopsis)]
        self._lay_out()
        self._make_current(next(iter(self.shown), None))
        self.verticalScrollBar().setValue(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, Card) and isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._press(watched, event.key())
        if isinstance(watched, Card) and event.type() == QEvent.Type.FocusIn:
            self._make_current(watched)
        return super().eventFilter(watched, event)

    def go_to(self, card: Card) -> None:
        card.setFocus(Qt.FocusReason.TabFocusReason)
        self.ensureWidgetVisible(card, 0, _HEADING + _GAP)

    def _make_current(self, current: Card | None) -> None:
        for card in self.cards:
            card.setFocusPolicy(Qt.FocusPolicy.StrongFocus if card is current else Qt.FocusPolicy.ClickFocus)

    def _press(self, card: Card, key: int) -> bool:
        row = next(index for index, cards in enumerate(self._rows) if card in cards)
        index, page = self.shown.index(card), max(self.viewport().height() // card.height(), 1)
        along: dict[int, int] = {_Key.Key_Left: index - 1, _Key.Key_Right: index + 1, _Key.Key_Home: 0}
        along[_Key.Key_End] = len(self.shown)
        down: dict[int, int] = {_Key.Key_Up: -1, _Key.Key_Down: 1, _Key.Key_PageUp: -page, _Key.Key_PageDown: page}
        if key in (_Key.Key_Return, _Key.Key_Enter):
            card.click()
        elif key == _Key.Key_Up and row == 0:
            self.left_upwards.emit()
        elif key in along:
            self.go_to(_nearest(self.shown, along[key]))
        elif key in down:
            cards = self._rows[min(max(row + down[key], 0), len(self._rows) - 1)]
            self.go_to(_nearest(cards, self._rows[row].index(card)))
        else:
            return False
        return True

    def _lay_out(self) -> None:
        room = max(self.viewport().width() - 2 * MARGIN + _GAP, _NARROWEST_CARD + _GAP)
        columns = max(min(room // (_NARROWEST_CARD + _GAP), 5), room // (_WIDEST_CARD + _GAP))
        width, top = room // columns - _GAP, 0
        self._rows = []
        for topic, group in groupby(self.shown, lambda card: card.synopsis.topic):
            cards = list(group)
            self._headings[topic].setGeometry(MARGIN, top, room - _GAP, _HEADING - 8)
            top += _HEADING
            for first in range(0, len(cards), columns):
                self._rows.append(cards[first : first + columns])
                height = cards[0].heightForWidth(width)
                for place, card in enumerate(self._rows[-1]):
                    card.setGeometry(MARGIN + place * (width + _GAP), top, width, height)
                top += height + _GAP
            top += _BETWEEN_TOPICS - _GAP
        for topic, heading in self._headings.items():
            heading.setVisible(any(card.synopsis.topic == topic for card in self.shown))
        for card in self.cards:
            card.setVisible(card in self.shown)
        self._sheet.resize(self.viewport().width(), top)


def _nearest(cards: list[Card], index: int) -> Card:
    return cards[min(max(index, 0), len(cards) - 1)]
