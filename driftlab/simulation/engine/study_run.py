"""Running a study's trials in blocks, through the same interface as ``Simulation``."""

from driftlab.session.checksums import ChecksumRecord, references
from driftlab.session.model import Session
from driftlab.session.revisions import revisions_of
from driftlab.simulation.engine.block_size import BlockSizer
from driftlab.simulation.engine.limits import check_study_size
from driftlab.simulation.engine.thread_pool import SERIAL, ThreadPool
from driftlab.simulation.result import RunData
from driftlab.studies.base import Study


class StudyRun:
    def __init__(self, session: Session, study: Study, block_seconds: float) -> None:
        self._session, self._sizer = session, BlockSizer(block_seconds)
        check_study_size(study)
        self._checksums = ChecksumRecord(references(session), session.require_checksums)
        self._warnings = study.warnings()
        self._state = study.start(session.run.seed)
        self.length, self.position = study.trials, 0

    @property
    def finished(self) -> bool:
        return self.position == self.length

    def advance(self, limit: int | None = None, pool: ThreadPool = SERIAL) -> None:
        count = self._sizer.begin(self.position, self.length if limit is None else min(limit, self.length))
        if count > 0:
            self._state.advance(self.position, count)
            self.position += count
            self._sizer.end(count)

    def result(self) -> RunData:
        return RunData(
            self._session,
            self.position,
            self.length,
            warnings=self._warnings,
            tables=self._state.tables(),
            checksums=self._checksums.checksums(),
            revisions=revisions_of(self._session),
        )
