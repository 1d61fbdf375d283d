from pathlib import Path

import pytest

from driftlab import InputError
from driftlab.session.autosave import read_draft

SAMPLE = (Path(__file__).parents[1] / "samples" / "unsaved-1.json").read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b"\xff\0", "damaged"),
        (b"[]", "damaged"),
        (b'{"format": "one"}', "damaged"),
        (b'{"format": 1}', "not a session"),
        (b'{"format": 2}', "newer format 2"),
        pytest.param(SAMPLE.replace(b'"majority"', b'"unheard-of"'), "unknown learner", id="unknown kind"),
    ],
)
def test_a_draft_that_cannot_be_used_says_why(tmp_path, content, cause):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_draft(tmp_path / "a.json")


@pytest.mark.parametrize("path", [b"7", b'"relative.driftlab"', b'"/a\\u0000"'])
def test_a_draft_with_an_invalid_path_is_still_read(tmp_path, path):
    (tmp_path / "a.json").write_bytes(SAMPLE.replace(b'"path": null', b'"path": ' + path, 1))
    draft = read_draft(tmp_path / "a.json")
    assert (draft.session.title, draft.path) == ("Half done", None)
