from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from driftlab.core.component import FilePath, parameter
from driftlab.core.errors import InputError, SuggestedFix
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.core.schema import Task
from driftlab.streams.base import Request, Source
from driftlab.streams.table_cache import checksum, file_stamp, last_read_stamp, load_table, table_with_roles
from driftlab.streams.table_stream import TableStream
from driftlab.tables import Corrections, Table
from driftlab.tables.corrections import ROLES, Name
from driftlab.tables.table import Roles, UnknownColumn

if TYPE_CHECKING:
    from driftlab.tables.columns import RawTable

CHECKSUMS = {"path": "checksum", "labels": "labels_checksum"}
"""The key of each file's checksum, by the key of its path."""

INFERRED_ROLES: dict[str, Any] = {
    **dict.fromkeys(("label", "task", "time", "time_of_day", "label_time", "order")),
    **dict.fromkeys(ROLES, ()),
    "infer_roles": True,
}
"""The values that leave every role to the reader."""

_known_roles: dict[object, Roles] = {}
"""The roles that each file was given, so that saving a session need not read it again."""

_SHA256 = "^[0-9a-f]{64}$"


class File(Corrections, TableStream):
    """Your own data, replayed row by row: CSV, ARFF, JSON Lines, libsvm, Parquet or xlsx, or a folder of them.

    The labels are inside, or in a second file. A row with no label is predicted, but neither scored nor
    learned.
    """

    title = "Data file"
    revision = 2

    kind: str = "file"
    path: FilePath | None = parameter(
        None, "The data file, or a folder or a pattern such as logs/*.csv.", unset="choose a file"
    )
    label: Name | None = parameter(None, "The column to predict.", unset="automatic")
    labels: FilePath | None = parameter(None, "A second file with one label a row.", unset="none")
    checksum: str | None = parameter(
        None, "The data file's SHA-256, written on saving. A run warns if it differs.", unset="none", pattern=_SHA256
    )
    labels_checksum: str | None = parameter(None, "The same for the labels file.", unset="none", pattern=_SHA256)

    @property
    def caption(self) -> str:
        return self.path.name if self.path else self.title

    @property
    def has_label_times(self) -> bool:
        return bool((self._last_roles() or self).label_time) and self.order in (None, "as-is", "by-time")

    @property
    def known_task(self) -> Task | None:
        return (self._last_roles() or self).task

    def find_task(self) -> Task | None:
        with suppress(InputError):
            known = self.path and _known_roles.get(self._roles_key(file_stamp(self.path)))
            return self.task or (known or self.table(no_progress).roles).task
        return None

    def cached_table(self) -> Table | None:
        """Its table as it was last read, if that is still in memory."""
        return table_with_roles(self._last_roles())

    def _last_roles(self) -> Roles | None:
        return _known_roles.get(self._roles_key(self.path and last_read_stamp(self.path)))

    def table(self, report: ProgressCallback, raw: "RawTable | None" = None) -> Table:
        """``raw`` is the file already split into columns, if the caller has that."""
        if self.path is None:
            raise InputError("choose a data file", ("stream", "path"))
        try:
            table = load_table(self.path, self.label, self.labels, report, self, raw, self.by_time)
        except UnknownColumn as error:
            if not self.infer_roles:
                # The roles were saved for a file with other columns.
                inferred = self.model_copy(update=INFERRED_ROLES).model_dump(mode="json", exclude_defaults=True)
                error.fix = SuggestedFix("Infer the roles again", ("stream",), {"kind": self.kind, **inferred})
            raise
        _known_roles[self._roles_key(last_read_stamp(self.path))] = table.roles
        return table

    def with_roles(self, as_last_read: bool = False) -> Self:
        """The stream with every role spelled out, so that other rules could not change it.

        They are those of the file as it is now, or ``as_last_read``. If it cannot be read, the stream is unchanged.
        """
        if self.path is None or not self.infer_roles:
            return self
        stamp = (last_read_stamp(self.path) if as_last_read else None) or file_stamp(self.path)
        try:
            roles = _known_roles.get(self._roles_key(stamp)) or self.table(no_progress).roles
        except InputError:
            return self
        restored = {
            kind: [name for name, its in roles.restored.items() if its == kind] for kind in ("numeric", "nominal")
        }
        has_own_key = {*roles.predictions, roles.label_time}
        return self.model_copy(
            update={
                "infer_roles": False,
                "label": self.label if self.labels else roles.label,
                "order": self.order or roles.order,
                "ignore": tuple(name for name in roles.non_features if name not in has_own_key),
                **{key: getattr(roles, key) for key in ("task", "time", "time_of_day", "label_time", "predictions")},
                **{kind: (*getattr(self, kind), *names) for kind, names in restored.items()},
            }
        )

    def prediction_fix(self, name: str) -> SuggestedFix:
        text, predictions = f"Make {name!r} a prediction column", [*self.predictions, name]
        if name not in self.ignore:
            return SuggestedFix(text, ("stream", "predictions"), predictions)
        roles = {"predictions": predictions, "ignore": [other for other in self.ignore if other != name]}
        return SuggestedFix(
            text, ("stream",), self.model_dump(mode="json", exclude_defaults=True) | {"kind": self.kind} | roles
        )

    def _roles_key(self, stamp: object) -> object:
        return stamp, self.label, self.labels, self.by_time, *self.values_of(Corrections).values()

    def open(self, request: Request) -> Source:
        source = super().open(request)
        return replace(source, warnings=(*self.checksum_warnings(request.report), *source.warnings))

    def checksum_warnings(self, report: ProgressCallback) -> list[str]:
        """A warning for each file that is not the one that the session was saved with."""
        files = ((getattr(self, key), getattr(self, checksum_key)) for key, checksum_key in CHECKSUMS.items())
        return [
            checksum_warning(file)
            for file, saved in files
            if file and saved and checksum(file, report) not in (None, saved)
        ]


def checksum_warning(file: Path) -> str:
    return f"{file.name} has changed since the session was saved, or is another file: its checksum differs."
