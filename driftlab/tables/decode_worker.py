"""A script that decodes a Parquet file or a workbook, for ``packed``. It imports nothing of driftlab, to start fast.

It takes one JSON argument, writes an Arrow file, and prints a JSON answer.
"""

import json
import sys
import zipfile
from pathlib import Path
from typing import Any

import polars as pl

# Beyond this, a float cannot tell a whole number from the next.
_LARGEST_EXACT = 2**53


def parquet(order: dict[str, Any]) -> dict[str, Any]:
    with Path(order["path"]).open("rb") as file:
        scan = pl.scan_parquet(file)
        schema = scan.collect_schema()
        answer: dict[str, Any] = {"rows": scan.select(pl.len()).collect().item(), "columns": len(schema)}
        if answer["rows"] > min(order["rows"], order["cells"] / max(len(schema), 1)) or len(schema) > order["columns"]:
            return answer
        kinds = [column_kind(dtype) for dtype in schema.values()]
        # By position, since polars takes some names for patterns.
        frame = scan.select(
            (pl.repeat(None, pl.len(), dtype=pl.Float64) if kind == "opaque" else pl.nth(index)).alias(str(index))
            for index, kind in enumerate(kinds)
        ).collect()
    answer["size"] = sum(map(_text_bytes, frame))
    if answer["size"] <= order["size"]:
        _hand_over(pl.DataFrame([plain_cells(cells) for cells in frame]), order["out"], answer)
    return answer | {"names": list(schema), "kinds": kinds}


def _text_bytes(cells: pl.Series) -> int:
    """A long text that is stored once takes its room in every row that has it."""
    if cells.dtype in (pl.Categorical, pl.Enum):
        return int(cells.cat.len_bytes().cast(pl.Int64).sum())
    return int(cells.str.len_bytes().cast(pl.Int64).sum()) if cells.dtype == pl.String else 0


def column_kind(dtype: pl.DataType) -> str:
    if dtype.is_numeric() or dtype == pl.Duration:
        return "numeric"
    if dtype.is_temporal():
        return "date"
    if dtype in (pl.Categorical, pl.Enum, pl.Boolean):
        return "text"
    return "unknown" if dtype in (pl.String, pl.Null) else "opaque"


def plain_cells(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        return cells.dt.total_seconds(fractional=True)
    if cells.dtype == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if not cells.dtype.is_numeric():
        return cells.cast(pl.String)
    values = cells.cast(pl.Float64)
    return cells.cast(pl.String) if cells.dtype.is_integer() and (values.abs() > _LARGEST_EXACT).any() else values


def workbook(order: dict[str, Any]) -> dict[str, Any]:
    import fastexcel

    with zipfile.ZipFile(order["path"]) as archive:
        answer: dict[str, Any] = {"size": sum(member.file_size for member in archive.infolist())}
    if answer["size"] > order["size"]:
        return answer
    # Given a path, fastexcel would go by its extension.
    book = fastexcel.read_excel(Path(order["path"]).read_bytes())
    answer["sheets"] = book.sheet_names
    wanted = [name for name in book.sheet_names if order["sheet"] in (None, name)]
    for name in wanted:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if name == order["sheet"] or (sheet.visible == "visible" and sheet.width > order["narrowest"] and sheet.height):
            break
    else:
        if not wanted:
            return answer
        sheet = book.load_sheet(wanted[0], header_row=None, skip_rows=0, dtypes="string")
    answer |= {"sheet": sheet.name, "rows": sheet.height, "columns": sheet.width}
    if sheet.height * sheet.width <= order["cells"] and sheet.width <= order["columns"]:
        texts = sheet.to_polars()
        del sheet

        def load(kind: Any) -> pl.DataFrame:
            return book.load_sheet(answer["sheet"], header_row=None, skip_rows=0, dtypes=kind).to_polars()

        columns = [_exact(*pair) for pair in zip(texts, load("float"), strict=True)]
        answer["commas"] = order["commas"] or any(cells.str.contains(r"^-?[\d.]*,\d+$").any() for cells in texts)
        if answer["commas"]:
            # Only a cell that holds a number has a truth value.
            columns = [_unmistakable(*pair) for pair in zip(columns, load("boolean"), strict=True)]
        _hand_over(pl.DataFrame(columns), order["out"], answer)
    return answer


def _hand_over(cells: pl.DataFrame, out: str, answer: dict[str, Any]) -> None:
    """A full disk must not pass for a damaged file."""
    try:
        cells.write_ipc(out)
    except OSError as error:
        answer["unwritten"] = str(error.strerror or error)


def _unmistakable(texts: pl.Series, truths: pl.Series) -> pl.Series:
    """Beside text with decimal commas, the number 1.234 must not pass for the text 1.234, which is a thousand."""
    return texts.str.replace(r"^(-?\d+\.\d{3})$", "${1}0").zip_with(truths.is_not_null(), texts)


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds a number to nine decimals."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts) if rounded.any() else texts


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    print(json.dumps({"parquet": parquet, "workbook": workbook}[given["format"]](given)))
