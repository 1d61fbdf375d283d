import json
import zipfile

import pytest

import driftlab
from driftlab.results.store import load_results, results_path, save_results


class Stored:
    """A session file with its results beside it."""

    def __init__(self, path, session):
        self.path, self.file, self.session = path, results_path(path), session
        self.result = driftlab.run(session)
        driftlab.save(session, path)
        self.save()

    def save(self):
        save_results(self.result, self.path)

    def load(self, session=None):
        return load_results(session or driftlab.load(self.path), self.path)

    def members(self):
        with zipfile.ZipFile(self.file) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def document(self):
        return json.loads(self.members()["results.json"])

    def rewrite(self, document=None, arrays=None, method=zipfile.ZIP_STORED):
        members = self.members()
        members["results.json"] = members["results.json"] if document is None else json.dumps(document)
        members["arrays.bin"] = members["arrays.bin"] if arrays is None else arrays
        with zipfile.ZipFile(self.file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else method)


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Run a session, and save it with its results."""
    return lambda session, folder=None: Stored((folder or tmp_path_factory.mktemp("saved")) / "a.driftlab", session)
