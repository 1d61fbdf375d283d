import pytest

from driftlab import plugins
from driftlab.learners.base import Learner
from tests.sweeps.experiments import PLUGIN


@pytest.fixture
def puppet(tmp_path, monkeypatch):
    """The plug-in file of the learner ``puppet``, loaded for one test."""
    monkeypatch.setattr(plugins, "_files", {})
    monkeypatch.setattr(Learner, "kinds", dict(Learner.kinds))
    path = tmp_path / "puppet.py"
    path.write_text(PLUGIN)
    plugins.load_file(path)
    return path
