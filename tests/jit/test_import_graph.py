import pytest

from driftlab.jit.import_graph import dependencies

FILES = {
    "__init__.py": "from pkg import unrelated",
    "unrelated.py": "",
    "helper.py": "from .leaf import value",
    "leaf.py": "from . import helper",
    "inner/__init__.py": "",
    "inner/sibling.py": "from .. import helper",
    "exports/__init__.py": "from ..helper import value",
}


def found(folder, text):
    for name, source in (FILES | {"inner/user.py": text}).items():
        path = folder / "pkg" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    return {source.module for source in dependencies({"pkg.inner.user"}, folder / "pkg")}


@pytest.mark.parametrize(
    "text",
    [
        "from pkg.helper import value",
        "from ..helper import value",
        "from ..helper import *",
        "from .. import helper",
        "from . import sibling",
        "from .sibling import helper",
        "import pkg.helper",
        "import os, pkg.helper as other",
        "from pkg import helper as other",
        "from pkg import (  # (a remark)\n    helper,\n)",
        "from  pkg \\\n    import helper",
        "from pkg.exports import value",
        "from pkg import exports",
        "class A:\n    def f(self):\n        from .. import helper",
        "try:\n    pass\nexcept OSError:\n    import pkg.helper",
        "try:\n    pass\nfinally:\n    import pkg.helper",
        "if 0:\n    pass\nelse:\n    import pkg.helper",
        "match 1:\n    case 1:\n        import pkg.helper",
    ],
)
def test_every_form_of_import_is_followed_to_its_end_and_no_further(tmp_path, text):
    modules = found(tmp_path, text)
    assert {"pkg", "pkg.inner", "pkg.inner.user", "pkg.helper", "pkg.leaf"} <= modules
    assert "pkg.unrelated" not in modules


@pytest.mark.parametrize("text", ["# from pkg import helper", "'from pkg import helper'", "import helper", "def ("])
def test_what_imports_nothing_of_the_package_brings_nothing(tmp_path, text):
    assert found(tmp_path, text) == {"pkg", "pkg.inner", "pkg.inner.user"}
