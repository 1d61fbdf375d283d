"""A small project with the real scripts and a real virtual environment, whose pip only takes notes."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"

_PIP = """
import json, os, sys
print("pip is talking")
with open("installs", "a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
sys.exit(int(os.environ.get("PRETEND_PIP_STATUS", 0)))
"""
_ECHO = """
import json, os, sys
print(json.dumps({"program": __spec__.name, "arguments": sys.argv[1:], "folder": os.getcwd()}))
sys.exit(int(os.environ.get("PRETEND_STATUS", 0)))
"""
_LIBRARIES = """
import os
from driftlab.core.errors import InputError
def require_qt(display):
    if "PRETEND_QT_LACKS" in os.environ:
        raise InputError("sudo apt install " + os.environ["PRETEND_QT_LACKS"])
"""


class Clone:
    def __init__(self, root):
        self.root = root
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(root / ".venv")}))

    def run(self, script, *arguments, folder=None, **variables):
        command = [sys.executable, self.root / "scripts" / script, *arguments]
        # Should a real pip ever be reached, it has nowhere to install from.
        variables = os.environ | {"PIP_NO_INDEX": "1", "PYTHONPATH": ""} | variables
        return subprocess.run(command, cwd=folder or self.root, env=variables, capture_output=True, text=True)

    def installs(self):
        log = self.root / "installs"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def add(self, name, text=""):
        (self.packages / name).parent.mkdir(parents=True, exist_ok=True)
        (self.packages / name).write_text(text)
        return self.packages / name


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "a clone")
    shutil.copytree(SCRIPTS, clone.root / "scripts")
    for name in "pyproject.toml", "requirements.lock":
        (clone.root / name).write_text("")
    venv.create(clone.root / ".venv", symlinks=os.name != "nt")
    clone.add("pip.py", _PIP)
    clone.add("pip-1.0.dist-info/INSTALLER")
    clone.add("pytest.py", _ECHO)
    clone.add("driftlab/__main__.py", _ECHO)
    clone.add("driftlab/core/errors.py", "class InputError(ValueError): pass")
    clone.add("driftlab/gui/qt_check.py", _LIBRARIES)
    return clone
