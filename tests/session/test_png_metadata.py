import struct
import zlib
from pathlib import Path

import pytest

from driftlab import InputError, load
from driftlab.session.png_metadata import SIGNATURE
from driftlab.session.storage import embed_session
from tests.experiments import experiment

SESSION = experiment({"kind": "vfdt", "name": "Žliobaitė's 木"})
TEXT = SESSION.model_dump_json().encode()


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(*extra_chunks):
    """One grey pixel."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return b"".join([SIGNATURE, header, chunk(b"IDAT", zlib.compress(b"\0\x80")), *extra_chunks, chunk(b"IEND")])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "figure.png"


def test_a_picture_gives_back_its_session(path):
    path.write_bytes(embed_session(png(), SESSION, path))
    assert load(path) == SESSION


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (b"zTXt", b"\0" + zlib.compress(TEXT)),
        (b"iTXt", b"\0\0\0\0" + TEXT),
        (b"iTXt", b"\1\0en\0\0" + zlib.compress(TEXT)),
    ],
    ids=["compressed", "international", "both"],
)
def test_the_session_survives_an_editor_that_rewrites_its_chunk(path, kind, data):
    path.write_bytes(png(chunk(b"tEXt", b"Software\0editor"), chunk(kind, b"driftlab\0" + data)))
    assert load(path) == SESSION


def test_a_picture_holds_no_absolute_path(path):
    near, far = path.parent / "data" / "x.csv", Path(path.anchor) / "private" / "someone" / "y.csv"
    path.write_bytes(embed_session(png(), experiment(stream={"kind": "file", "path": near, "labels": far}), path))
    assert b'"path": "data/x.csv"' in path.read_bytes()
    assert b'"labels": "y.csv"' in path.read_bytes()
    assert load(path).stream.path == near


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda good: png(), "holds no session"),
        (lambda good: good[:20], "picture is truncated"),
        (lambda good: good[:100], "damaged or truncated"),
        (lambda good: good.replace(b"sea", b"SEA"), "damaged or truncated"),
        (lambda good: png(chunk(b"zTXt", b"driftlab\0\0junk")), "is damaged"),
        (lambda good: png(chunk(b"zTXt", b"driftlab\0\0" + zlib.compress(b" " * 10**7))), "too large"),
    ],
)
def test_a_picture_without_a_valid_session_says_why(path, corrupt, cause):
    path.write_bytes(corrupt(embed_session(png(), SESSION, path)))
    with pytest.raises(InputError, match=cause):
        load(path)
