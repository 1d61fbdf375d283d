"""Writing the stream's examples to a file, in the background."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer

from driftlab.charts.stream_export import Format, export_stream
from driftlab.core.errors import InputError
from driftlab.gui.common import dialogs
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.tasks import Job
from driftlab.gui.editors.session_field import sentence
from driftlab.session.model import Session


class StreamExport(Banner):
    """The export's progress and its Cancel button."""

    def __init__(self) -> None:
        super().__init__()
        self._job: Job[None] | None = None
        self._path = Path()
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def start(self, session: Session, stem: Path, format: Format) -> None:
        if self.busy:
            self.show()
            return
        try:
            path = dialogs.ask_save_path(self.window(), "Export the stream", stem, f".{format}")
        except InputError as error:
            self._refuse(str(error))
            return
        if path:
            self._path = path
            self._job = Job("export", partial(export_stream, session, path, format), "Exporting")
            self.say(f"Exporting {path.name}…")
            self.offer("Cancel", self._job.cancel)
            self._timer.start()

    def shut_down(self) -> None:
        if self._job:
            self._job.cancel()
            self._job.thread.join()

    def _refuse(self, problem: str) -> None:
        self.say(f"The stream was not exported. {sentence(problem)}", "bad")

    def _poll(self) -> None:
        job = self._job
        assert job is not None
        if job.thread.is_alive():
            self.message.setText(job.caption.replace("Exporting…", f"Exporting {self._path.name}…"))
            return
        self._timer.stop()
        if job.problem:
            self._refuse(job.problem)
        elif job.interrupted:
            self.say("The export was cancelled, and nothing was written.")
        else:
            self.say(f"Exported the stream to {self._path}")
