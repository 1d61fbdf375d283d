"""A lab for learning under drift. The names in ``__all__`` are the public interface; none of them loads Qt."""

from driftlab import collector

with collector.paused():
    from driftlab.api import run
    from driftlab.component import parameter, register
    from driftlab.errors import InputError
    from driftlab.learners.python import PythonLearner
    from driftlab.plugins import load_file as load_plugin
    from driftlab.session.model import Session
    from driftlab.session.storage import load, save
    from driftlab.simulation.result import Result
    from driftlab.streams.python import PythonStream
    from driftlab.sweeps.engine import sweep
    from driftlab.sweeps.result import SweepResult

__all__ = [
    "InputError",
    "PythonLearner",
    "PythonStream",
    "Result",
    "Session",
    "SweepResult",
    "load",
    "load_plugin",
    "parameter",
    "register",
    "run",
    "save",
    "sweep",
]
