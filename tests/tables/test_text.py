"""Encodings."""

import pytest

from driftlab.core.progress import no_progress
from driftlab.tables import Corrections, text
from driftlab.tables.formats import read_raw_table

GUESS = "The text is not UTF-8 and was read as windows-1252; if its letters are wrong, choose its encoding."
RUSSIAN = "давление;состояние\n1;норма\n2;авария насоса\n"
NAMES = {"utf-8": "utf-8", "utf-8-sig": "utf-8", "utf-16": "utf-16", "cp1252": "windows-1252"}


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("word", ["é", "crème", "niño", "Øl", "£", "€/kg", "°C", "½", "l’eau"])
def test_one_accent_in_a_short_file_is_read_right_and_the_encoding_is_named(tmp_path, word, encoding):
    (path := tmp_path / "data.csv").write_bytes(f"a,y\n1,{word}\n".encode(encoding))
    raw = read_raw_table(path, Corrections(), no_progress)
    assert (raw.columns[1].cells.to_list(), raw.dialect["encoding"]) == ([word], NAMES[encoding])
    assert raw.warnings == ((GUESS,) if encoding == "cp1252" else ())


@pytest.mark.parametrize("encoding", NAMES)
def test_a_late_accent_is_read_right_wherever_a_block_ends(read, monkeypatch, encoding):
    content = ("a,y\n" + "1,ok\n" * 20 + "2,usé€\n3,ok\n").encode(encoding)
    for size in range(len(content) // 2 * 2 - 24, len(content), 2):
        monkeypatch.setattr(text, "HEAD_BYTES", size)
        assert read(content).schema.classes == ("ok", "usé€")


def test_a_byte_that_does_not_fit_the_encoding_is_reported_with_its_line(read_error, monkeypatch):
    content = "a,y\n1,é\n".encode() + b"2,\xe9\n"
    assert "line 3 is binary or in an unknown encoding" in read_error(content, encoding="utf-8")
    monkeypatch.setattr(text, "HEAD_BYTES", 10)
    assert "line 3 is binary or in an unknown encoding" in read_error(content)


def test_utf_8_with_a_stray_byte_near_its_first_accent_is_taken_for_windows_1252_with_a_warning(read):
    assert GUESS in read("a,y\n1,é\n".encode() + b"2,\xe9\n").warnings


def test_another_code_page_gives_a_warning_until_it_is_chosen(read):
    guessed, chosen = (read(RUSSIAN.encode("cp1251"), encoding=encoding) for encoding in (None, "windows-1251"))
    assert guessed.warnings == (GUESS,)
    assert (chosen.schema.classes, chosen.warnings) == (("авария насоса", "норма"), ())
    assert (guessed.x.tolist(), guessed.y.tolist()) == (chosen.x.tolist(), chosen.y.tolist())


def test_text_that_no_automatic_encoding_fits_is_rejected_until_one_is_chosen(read, read_error):
    content = "a,y\n1,ア、イ\n".encode("cp932")
    assert "choose its encoding, or save it as UTF-8" in read_error(content)
    assert read(content, encoding="cp932").schema.classes == ("ア、イ",)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_byte_order_mark_is_rejected_until_its_order_is_chosen(read, read_error, encoding):
    content = "a,y\n1,süd\n".encode(encoding)
    assert "choose its encoding" in read_error(content)
    assert "choose utf-16-le or utf-16-be" in read_error(content, encoding="utf-16")
    assert read(content, encoding=encoding).schema.classes == ("süd",)


def test_a_column_that_is_not_found_in_a_guessed_code_page_names_the_encoding_as_a_cause(read, read_error):
    assert read_error(RUSSIAN.encode("cp1251"), label="состояние").endswith(GUESS)
    assert read(RUSSIAN.encode("cp1251"), label="состояние", encoding="windows-1251").schema.label == "состояние"
    assert "encoding" not in read_error(RUSSIAN.encode(), label="absent").rpartition(": ")[2]
