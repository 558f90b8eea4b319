"""Turn the worksheets of an `.xlsx` file into the CSV text that a spreadsheet would save."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import coordinate_to_tuple

from grader.errors import InputError
from grader.files.size_limits import TreeLimits
from grader.files.trees import read_zip

MAX_CELLS = 2_000_000
"""Of one worksheet, empty ones included."""
# In a number format: quoted text, an escaped character, and a locale such as `[$-de-CH]`.
_NOT_A_FORMAT_CODE = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[1-9]\d*):[A-Z]+(\d+)""")


def worksheets_as_csv(path: Path, data: bytes) -> dict[str, str]:
    """Return the text of each worksheet that is not hidden, by its title."""
    # It is a zip, and must keep to a zip's limits before openpyxl expands it.
    try:
        parts = read_zip(data, path.name, TreeLimits(nesting=0))
    except InputError as error:
        raise InputError(f"{path} is a damaged or huge workbook. Save it as CSV.") from error
    if "xl/workbook.xml" not in parts:
        raise InputError(f"{path} is not an .xlsx workbook. Save it as CSV, or as .xlsx.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about features that hold no values.
            values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
            texts = {}
            for sheet in values.worksheets:
                if sheet.sheet_state == "visible":
                    rows = list(_rows(path, sheet, formulas[sheet.title]))
                    _make_equally_wide(path, rows)
                    # In its read-only mode, openpyxl does not tell which cells are merged.
                    xml = parts[sheet._worksheet_path]  # type: ignore[attr-defined]
                    _fill_merged_cells(path, rows, xml)
                    texts[sheet.title] = _csv_text(rows)
            return texts
    except InputError:
        raise
    except Exception as error:  # openpyxl lets out whatever a damaged part happens to raise.
        raise InputError(f"{path} is a damaged workbook ({error}). Save it again.") from error


def _rows(path: Path, values: Any, formulas: Any) -> Iterator[list[str]]:
    """Yield each row's texts, without the empty cells that end it."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # Some programs state too small a size, which would drop rows.
    cells_read = 0
    for number, (row, as_typed) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        cells_read += max(1, len(row))
        _check_size(path, cells_read)
        for cell, typed in zip(row, as_typed, strict=True):
            if typed.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise InputError(
                    f"{path}, row {number}: the formula in {typed.coordinate} has no value yet. "
                    "Open the file in a spreadsheet, and save it."
                )
        texts = list(map(_text, row))
        while texts and not texts[-1]:
            texts.pop()
        yield texts


def _make_equally_wide(path: Path, rows: list[list[str]]) -> None:
    width = max(map(len, rows), default=0)
    _check_size(path, width * len(rows))
    for row in rows:
        row += [""] * (width - len(row))


def _fill_merged_cells(path: Path, rows: list[list[str]], xml: bytes) -> None:
    """Repeat a cell that spans several rows in each of them that has anything of its own."""
    is_used = list(map(any, rows))
    cells_filled = 0
    for corner, bottom in _MERGED_RANGE.findall(xml):
        top, column = coordinate_to_tuple(corner.decode())
        below = range(top, min(int(bottom), len(rows)))
        cells_filled += len(below)
        _check_size(path, cells_filled)
        for index in below:
            if is_used[index] and column <= len(rows[index]):
                rows[index][column - 1] = rows[top - 1][column - 1]


def _csv_text(rows: list[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{path} has over {MAX_CELLS:,} cells. Copy the table to a new workbook.")


def _text(cell: Any) -> str:
    """Return a cell's value, spelled so that it has only one reading."""
    value = cell.value
    if value is None:
        return ""
    codes = _NOT_A_FORMAT_CODE.sub("", cell.number_format).partition(";")[0]
    if isinstance(value, datetime):
        shows_time = "h" in codes.lower()
        if value.time() == time() and not shows_time:
            return value.date().isoformat()
        return value.isoformat(" ", "seconds")
    if type(value) in (int, float):
        if "%" in codes:  # 10% is stored as 0.1, and is not 0.1 points.
            return f"{100 * value:.15g}%"
        digits = len(codes) if re.fullmatch("0+", codes) else 0
        return f"{value:.15G}".zfill(digits)
    return str(value)
