"""Taking a study through its trials, as ``Simulation`` takes learners through a stream."""

from driftlab.session.data_files import ChecksumRecord, references
from driftlab.session.model import Session
from driftlab.session.revisions import revisions_of
from driftlab.simulation.engine.block_size import Blocks
from driftlab.simulation.engine.limits import require_room_for_study
from driftlab.simulation.engine.thread_pool import SERIAL, ThreadPool
from driftlab.simulation.result import RunData
from driftlab.studies.base import Study


class StudyRun:
    def __init__(self, session: Session, study: Study, block_seconds: float) -> None:
        self._session, self._blocks = session, Blocks(block_seconds)
        require_room_for_study(study)
        self._data = ChecksumRecord(references(session), session.require_checksums)
        self._cautions = study.warnings()
        self._inquiry = study.start(session.run.seed)
        self.length, self.position = study.length, 0

    @property
    def finished(self) -> bool:
        return self.position == self.length

    def advance(self, limit: int | None = None, crew: ThreadPool = SERIAL) -> None:
        count = self._blocks.begin(self.position, self.length if limit is None else min(limit, self.length))
        if count > 0:
            self._inquiry.advance(self.position, count)
            self.position += count
            self._blocks.end(count)

    def result(self) -> RunData:
        return RunData(
            self._session,
            self.position,
            self.length,
            warnings=self._cautions,
            tables=self._inquiry.tables(),
            checksums=self._data.checksums(),
            revisions=revisions_of(self._session),
        )
