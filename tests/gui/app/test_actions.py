import sys
from collections import Counter

import pytest

from driftlab.core import desktop_entry


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_menu_installs_and_removes_the_desktop_entry(user, tmp_path, monkeypatch):
    def toggle():
        action = user.menu("Tools")["Show in the applications menu"]
        action.trigger()
        user.wait(action.isEnabled)
        return desktop_entry.is_installed(), user.menu("Tools")["Show in the applications menu"].isChecked()

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert toggle() == (True, True) and "is in the applications menu" in user.texts()
    assert toggle() == (False, False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "file"))
    (tmp_path / "file").touch()
    assert toggle() == (False, False) and "Cannot write" in user.texts()


def test_no_two_commands_share_a_shortcut(user):
    keys = Counter(key.toString() for action in user.window.commands.values() for key in action.shortcuts())
    assert [key for key, count in keys.items() if key and count > 1] == []


def test_a_docks_shortcut_works_before_the_view_menu_has_been_opened(user):
    space = user.window.workspace.area.space
    assert space.isHidden()
    user.press("Ctrl+I")
    assert space.isVisible()
