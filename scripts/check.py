"""``python3 scripts/check.py [PYTEST ARGS]`` sets up ``.venv`` if it must, then runs pytest at the project's root."""

import os
import subprocess
import sys

import environment

# pytest-qt imports Qt as pytest starts, where a missing library would end in an internal error.
_REQUIRE_QT = """
import sys
from driftlab.core.errors import InputError
from driftlab.gui.qt_check import require_qt
try:
    require_qt(display=False)
except InputError as error:
    sys.exit(f"The tests cannot start. {error}")
"""


def main() -> None:
    python = environment.prepare("test")
    os.chdir(environment.ROOT)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    if subprocess.call([python, "-c", _REQUIRE_QT]) != 0:
        sys.exit(1)
    environment.hand_over(python, "-m", "pytest", *sys.argv[1:])


if __name__ == "__main__":
    main()
