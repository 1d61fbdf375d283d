from tests.experiments import python

SCRIPT = """
import sys
import driftlab
from driftlab.cli import main

session = driftlab.Session.from_dict({"stream": {"kind": "sea"}, "learners": [{"kind": "majority"}]})
driftlab.save(session, sys.argv[1])
assert "numba" not in sys.modules
assert driftlab.run(driftlab.load(sys.argv[1])).to_dict()["examples"] == 50_000
assert main(["run", sys.argv[1], "--csv", sys.argv[1] + ".csv"]) == 0
print(*sys.modules)
"""


def test_a_session_is_saved_loaded_and_run_without_qt(tmp_path):
    modules = set(python("-c", SCRIPT, str(tmp_path / "one.driftlab")).splitlines()[-1].split())
    assert "driftlab.simulation.engine.loop" in modules
    assert not modules & {"PySide6", "pyqtgraph", "shiboken6"}
