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
_MIN_CARD_WIDTH, _MAX_CARD_WIDTH = 236, 300
_GAP, _HEADING_HEIGHT, _TOPIC_GAP = 16, 32, 26

_Key = Qt.Key


class CardGrid(QScrollArea):
    """The grid is one tab stop, and the arrow keys move between its cards."""

    exited_at_top = Signal()

    def __init__(self, examples: list[ExampleInfo], on_chosen: Callable[[str], object]) -> None:
        super().__init__()
        configure(self, accessibleName="Examples", focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._content = QWidget()
        self.setWidget(self._content)
        self.cards = [Card(example) for example in examples]
        self.shown = self.cards
        self._rows: list[list[Card]] = []
        topics = dict.fromkeys(example.topic for example in examples)
        self._headings = {topic: label(topic, "topic") for topic in topics}
        for widget in (*self._headings.values(), *self.cards):
            widget.setParent(self._content)
        for card in self.cards:
            card.clicked.connect(partial(lambda name, *_: on_chosen(name), card.example.name))
            card.installEventFilter(self)

    def show_only(self, predicate: Callable[[ExampleInfo], bool]) -> None:
        self.shown = [card for card in self.cards if predicate(card.example)]
        self._lay_out()
        self._make_current(next(iter(self.shown), None))
        self.verticalScrollBar().setValue(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, Card) and isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._on_key_press(watched, event.key())
        if isinstance(watched, Card) and event.type() == QEvent.Type.FocusIn:
            self._make_current(watched)
        return super().eventFilter(watched, event)

    def focus_card(self, card: Card) -> None:
        card.setFocus(Qt.FocusReason.TabFocusReason)
        self.ensureWidgetVisible(card, 0, _HEADING_HEIGHT + _GAP)

    def _make_current(self, current: Card | None) -> None:
        for card in self.cards:
            card.setFocusPolicy(Qt.FocusPolicy.StrongFocus if card is current else Qt.FocusPolicy.ClickFocus)

    def _on_key_press(self, card: Card, key: int) -> bool:
        row = next(index for index, cards in enumerate(self._rows) if card in cards)
        index, page = self.shown.index(card), max(self.viewport().height() // card.height(), 1)
        targets: dict[int, int] = {_Key.Key_Left: index - 1, _Key.Key_Right: index + 1, _Key.Key_Home: 0}
        targets[_Key.Key_End] = len(self.shown)
        row_steps: dict[int, int] = {_Key.Key_Up: -1, _Key.Key_Down: 1, _Key.Key_PageUp: -page, _Key.Key_PageDown: page}
        if key in (_Key.Key_Return, _Key.Key_Enter):
            card.click()
        elif key == _Key.Key_Up and row == 0:
            self.exited_at_top.emit()
        elif key in targets:
            self.focus_card(_clamped(self.shown, targets[key]))
        elif key in row_steps:
            cards = self._rows[min(max(row + row_steps[key], 0), len(self._rows) - 1)]
            self.focus_card(_clamped(cards, self._rows[row].index(card)))
        else:
            return False
        return True

    def _lay_out(self) -> None:
        available = max(self.viewport().width() - 2 * MARGIN + _GAP, _MIN_CARD_WIDTH + _GAP)
        columns = max(min(available // (_MIN_CARD_WIDTH + _GAP), 5), available // (_MAX_CARD_WIDTH + _GAP))
        width, top = available // columns - _GAP, 0
        self._rows = []
        for topic, group in groupby(self.shown, lambda card: card.example.topic):
            cards = list(group)
            self._headings[topic].setGeometry(MARGIN, top, available - _GAP, _HEADING_HEIGHT - 8)
            top += _HEADING_HEIGHT
            for first in range(0, len(cards), columns):
                self._rows.append(cards[first : first + columns])
                height = cards[0].heightForWidth(width)
                for position, card in enumerate(self._rows[-1]):
                    card.setGeometry(MARGIN + position * (width + _GAP), top, width, height)
                top += height + _GAP
            top += _TOPIC_GAP - _GAP
        for topic, heading in self._headings.items():
            heading.setVisible(any(card.example.topic == topic for card in self.shown))
        for card in self.cards:
            card.setVisible(card in self.shown)
        self._content.resize(self.viewport().width(), top)


def _clamped(cards: list[Card], index: int) -> Card:
    return cards[min(max(index, 0), len(cards) - 1)]
