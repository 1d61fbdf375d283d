"""Writing the stream's examples to a file, in the background."""

from functools import partial
from pathlib import Path

from driftlab.charts.stream_export import Format, export_stream
from driftlab.core.errors import InputError
from driftlab.core.progress import Cancelled
from driftlab.gui.common import dialogs
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.tasks import TaskRunner, error_reason
from driftlab.gui.common.widgets import as_sentence
from driftlab.session.model import Session


class StreamExport(Banner):
    """The export's progress and its Cancel button."""

    def __init__(self) -> None:
        super().__init__()
        self._path = Path()
        self._tasks = TaskRunner(self, "export")
        self._tasks.progress_changed.connect(self._show_progress)

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    def start(self, session: Session, stem: Path, format: Format) -> None:
        if self.busy:
            self.show()
            return
        try:
            path = dialogs.ask_save_path(self.window(), "Export the stream", stem, f".{format}")
        except InputError as error:
            self._show_failure(str(error))
            return
        if path:
            self._path = path
            export = partial(export_stream, session, path, format)
            done = f"Exported the stream to {path}"
            self._tasks.start(export, lambda _: self.show_message(done), self._on_error, "Exporting")
            self.show_message(f"Exporting {path.name}…")
            self.set_action("Cancel", self._tasks.cancel)

    def shut_down(self) -> None:
        self._tasks.shut_down()

    def _show_progress(self) -> None:
        self.message.setText(self._tasks.progress_text.replace("Exporting…", f"Exporting {self._path.name}…"))

    def _on_error(self, error: Exception) -> None:
        if isinstance(error, Cancelled):
            self.show_message("The export was cancelled, and nothing was written.")
        else:
            self._show_failure(error_reason(error))

    def _show_failure(self, reason: str) -> None:
        self.show_message(f"The stream was not exported. {as_sentence(reason)}", "error")
