"""Small files that would unpack to far more. Where such a file would be slow to make, the limit is lowered."""

import gzip
import io

import polars as pl
import pytest
import xlsxwriter

from driftlab.tables import limits, split_rows
from tests.tables.writing import parquet, workbook


def repeated(line, megabytes):
    return gzip.compress(b"a,y\n1,0\n") + gzip.compress(line * (10**6 // len(line))) * megabytes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (repeated(b"1,0\n", 5000), "limit of 50,000,000 rows"),
        (repeated(b"\n", 5000), "limit of 50,000,000 rows"),
        (repeated(b"w" * 5000 + b",0\n", 5000), "500 MB for one that grows 200 times"),
        (repeated(b"1", 5000), "a line is over the limit of 16 MB"),
    ],
    ids=["rows", "blank lines", "long rows", "one line"],
)
def test_five_gigabytes_in_a_small_gzip_file_are_rejected_before_any_is_parsed(read_error, monkeypatch, content, cause):
    monkeypatch.delattr(split_rows, "_read_csv")
    assert cause in read_error(content)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"a,y\n" + b"1,0\n" * 5000),
        workbook([["a", "y"], *[[1, 0]] * 500]),
        parquet({"a": ["w" * 1000] * 50, "y": [0] * 50}),
    ],
    ids=["gzip", "xlsx", "Parquet"],
)
def test_the_unpacked_size_is_limited(read_error, monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 15_000)
    assert "unpacked, the file is over the limit" in read_error(content)


def test_parquet_with_too_many_values_is_rejected_by_its_footer(read_error, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    assert "limit of 1,000 values" in read_error(
        parquet({"a": pl.zeros(501, eager=True), "y": pl.zeros(501, eager=True)})
    )


def test_a_sheet_whose_two_cells_span_billions_cannot_exhaust_the_memory(read_error, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKING_MEMORY", 300_000_000)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("ALL100000", 1)
    assert "more memory than the limit" in read_error(content.getvalue())


def test_sparse_rows_are_counted_before_they_are_expanded(read_error):
    header = "".join(f"@attribute a{index} numeric\n" for index in range(5000))
    assert "sparse rows expand" in read_error(f"@relation r\n{header}@data\n" + "{0 1}\n" * 10_001)
