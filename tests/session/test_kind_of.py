import pytest

from driftlab.session.png_metadata import SIGNATURE
from driftlab.session.storage import kind_of


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("figure.csv", SIGNATURE, "picture"),
        ("notes.txt", b'\xef\xbb\xbf \n{"format": 1}', "session"),
        ("empty.DRIFTLAB", b"", "session"),
        ("broken.png", b"a,b\n", "session"),
        ("rows.csv", b"a,b\n1,2\n", "data"),
        ("rows", b"@relation r\n", "data"),
    ],
)
def test_a_file_is_known_by_its_content_and_then_by_its_name(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    assert kind_of(tmp_path / name) == kind


def test_what_cannot_be_read_is_left_for_load_to_explain(tmp_path):
    assert kind_of(tmp_path / "absent.csv") == kind_of(tmp_path) == "session"
