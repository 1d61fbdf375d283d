"""Every file that a run depends on, and that no output may therefore replace."""

import os
from pathlib import Path

from driftlab import plugins
from driftlab.session.checksums import references
from driftlab.session.data_files import data_files
from driftlab.session.model import Session
from driftlab.session.redaction import map_parameters
from driftlab.streams.dataset import local_files


def input_files(*sessions: Session) -> dict[Path, str]:
    """The files, each with a description. The caller adds those that the sessions themselves were read from."""
    files = dict.fromkeys(local_files(), "a public data set") | dict.fromkeys(plugins.source_files(), "a plug-in")

    def add_if_file(text: str) -> str:
        if os.path.isfile(path := os.path.expanduser(text)):  # noqa: PTH111, PTH113
            files[Path(path)] = "a file that a parameter names"
        return text

    for session in sessions:
        map_parameters(session.to_dict(), add_if_file)
        files |= dict.fromkeys(data_files(session), "a data file of the experiment")
        files |= {reference.path: "where the stream comes from" for reference in references(session.stream)}
    return files
