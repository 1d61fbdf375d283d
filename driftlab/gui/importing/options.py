"""The corrections that concern a file as a whole."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QWidget

from driftlab.core.parameters import parameters
from driftlab.gui.common.fields import PathField, TextField
from driftlab.gui.common.widgets import ComboBox, label, tooltip, with_titles
from driftlab.gui.importing.reading import Findings
from driftlab.streams.file import File
from driftlab.tables.corrections import Dialect

_TITLES = {
    "sheet": "Sheet",
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "skip": "Lines to skip",
    "header": "Header",
    "missing": "Also missing",
    "labels": "Labels file",
}
_HEADERS = {"True": "First row", "False": "None"}


class Options(QWidget):
    def __init__(self, correct: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self._correct = correct
        self._declared = declared = {one.name: one for one in parameters(File)}
        listed = replace(declared["missing"], shape="string", unset="such as -999; n.d.")
        self.texts = {
            "skip": TextField(declared["skip"], lambda lines: correct({"skip": lines})),
            "missing": TextField(listed, self._name_missing),
            "labels": PathField(declared["labels"], self._name_labels),
        }
        self.pickers = {
            key: ComboBox(title, partial(self._choose, key)) for key, title in _TITLES.items() if key not in self.texts
        }
        self._fields: dict[str, QWidget] = {**self.pickers, **self.texts}
        self._form = QFormLayout(self, horizontalSpacing=8, verticalSpacing=4)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for key, title in _TITLES.items():
            self._fields[key].setAccessibleName(title)
            self._fields[key].setToolTip(tooltip(declared[key].help))
            self._form.addRow(label(title, "muted"), self._fields[key])

    def show_findings(self, findings: Findings) -> None:
        stream, found = findings.stream, findings.sheet.dialect if findings.sheet else {}
        for key, picker in self.pickers.items():
            choices = self._declared[key].choices
            own = {"sheet": {name: name for name in findings.sheets}, "header": _HEADERS}
            titles = own.get(key, {name: name for name in choices} if key == "encoding" else with_titles(choices))
            said = getattr(stream, key)
            seen = titles.get(str(found.get(key))) if said is None and key in found else None
            picker.set_options(
                {"": f"{seen} (automatic)" if seen else "Automatic", **titles}, "" if said is None else str(said)
            )
        self.texts["skip"].setPlaceholderText(f"{found['skip']} (automatic)" if "skip" in found else "Automatic")
        values = {
            "skip": stream.skip,
            "missing": "; ".join(stream.missing),
            "labels": stream.labels and str(stream.labels),
        }
        for key, field in self.texts.items():
            if not field.isModified():
                field.show_value(values[key])
        # Where nothing could be read, any correction of that kind of file may be the one that is needed.
        unread = {"sheet", "skip", "header"} if findings.sheets else set(Dialect.model_fields) - {"sheet"}
        useful = {"decimal", *(found if findings.sheet else unread)}
        for key in Dialect.model_fields:
            self._form.setRowVisible(self._fields[key], key in useful or getattr(stream, key) is not None)

    def _choose(self, key: str, choice: str) -> None:
        self._correct({key: (choice == "True" if key == "header" else choice) if choice else None})

    def _name_missing(self, text: str | None) -> None:
        self._correct({"missing": [value for value in re.split(r"\s*;\s*|,\s+", text or "") if value]})

    def _name_labels(self, path: str | None) -> None:
        self._correct({"labels": path, "label": None, "labels_checksum": None})
