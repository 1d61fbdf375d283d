"""The buttons that give the selected columns another use."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from driftlab.gui.common.widgets import label, row, tooltip
from driftlab.streams.file import File
from driftlab.tables.corrections import ROLES

_BUTTONS = {
    "label": ("Label", "Predict this column."),
    "numeric": ("Numeric", "Use them as numbers."),
    "nominal": ("Nominal", "Use them as categories."),
    "ignore": ("Ignore", "Set them aside."),
    "automatic": ("Automatic", "Let the reader decide again."),
    "time": ("Time axis", "Show this column's values along the plots. Press again to count examples."),
}


class UseButtons(QWidget):
    def __init__(self, chosen: Callable[[str], None]) -> None:
        super().__init__()
        self._hint = label(style="muted")
        self.buttons = {use: QPushButton(text, autoDefault=False) for use, (text, _) in _BUTTONS.items()}
        for use, button in self.buttons.items():
            button.setToolTip(tooltip(_BUTTONS[use][1]))
            button.clicked.connect(partial(chosen, use))
        self.setLayout(row(label("Columns", "heading"), self._hint, None, *self.buttons.values(), spacing=6))

    def show_selection(self, count: int) -> None:
        self._hint.setText(f"{count:,} selected" if count else "Select some to correct them")
        for use, button in self.buttons.items():
            button.setEnabled(count == 1 if use in ("label", "time") else count > 0)


def changes(stream: File, names: list[str], use: str, present_label: str | None) -> dict[str, Any]:
    """The keys of a stream that give some columns a use."""
    if use == "time":
        return {"time": None if stream.time == names[0] else names[0]}
    chosen = set(names)
    made: dict[str, Any] = {key: [name for name in getattr(stream, key) if name not in chosen] for key in ROLES}
    if use == "label":
        return made | {"label": names[0], "labels": None, "labels_checksum": None}
    if use in ("numeric", "nominal"):
        # The label has no type. Selecting every column, it among them, is a quick way to retype the features.
        names = [name for name in names if name != present_label]
    elif stream.label in chosen and not stream.labels:
        made["label"] = None
    elif use == "automatic" and stream.time in chosen:
        made["time"] = None
    if use in ROLES:
        made[use] += names
    return made
