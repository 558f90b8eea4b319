"""Read a CSV or `.xlsx` file as any spreadsheet saves it, and find columns by their headings."""

import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grader.errors import InputError
from grader.files.decoding import decode

_UNICODE = (
    *("ascii", "utf_8"),
    *("utf_16", "utf_16_le", "utf_16_be"),
    *("utf_32", "utf_32_le", "utf_32_be"),
)
# Mac Roman keeps its small accented letters where Windows-1252 has punctuation.
_MAC_ACCENT_IN_A_WORD = re.compile(rb"[A-Za-z][\x80-\x90\x98\x99\x9b\x9d\x9f][a-z]")
_SEPARATORS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 50
_ZIP_START = b"PK\x03\x04"
_OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"  # Also of a workbook with a password.
_UNCLOSED_QUOTE = "a quote is opened and never closed."
_DELETE_INVISIBLE = str.maketrans("", "", "\ufeff\u200b\u200e\u200f\u2060\x1a")
_BLANKS = {"-", "--", "\u2013", "\u2014", "n/a", "#n/a", "null"}
_FORMULA_ERRORS = {"#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#SPILL!", "#ERROR!"}
# `="0042"` and `'0042` tell a spreadsheet that the cell is text.
_MARKED_AS_TEXT = re.compile(r"""^="(.*)"$|^'(?=[-+=@\d])(.*)$""")
_NUMBER = re.compile(r"[-+]?(\d{1,9}[.,]?\d{0,20}|[.,]\d{1,20})(e[-+]?\d\d?)?")
# As in `(1.5)` and `1.5-`.
_ACCOUNTANTS_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$")


@dataclass(frozen=True)
class Row:
    """One row below a sheet's header."""

    number: int
    """As the spreadsheet counts, for messages."""
    cells: list[str]
    """As saved, and as many as the header has."""


@dataclass(frozen=True)
class Sheet:
    """A table from a file, without its title, its empty rows or repeats of its header.

    Callers ask for a column by its meaning, such as `points`, however its heading was spelled.
    """

    name: str
    """What messages call the file."""
    header: list[str]
    columns: dict[str, int]
    """The position of each column that was recognised, by its meaning."""
    rows: list[Row]
    separator: str
    data: bytes
    """The file as it was read."""

    def get(self, row: Row, meaning: str) -> str:
        """A cell without what spreadsheets wrap around it. Empty if there is no such column."""
        if meaning not in self.columns:
            return ""
        cell = tidy(row.cells[self.columns[meaning]])
        if cell in _FORMULA_ERRORS:
            raise self.error_in(row, f'"{cell}" is the error of a formula. Mend that cell.')
        return cell

    def error_in(self, row: Row, problem: object) -> InputError:
        """An error to raise, which names this file and the row."""
        return InputError(f"{self.name}, row {row.number}: {problem}")

    def number(self, row: Row, meaning: str) -> Fraction:
        """A cell as a number, with a decimal point or a decimal comma, and perhaps its unit."""
        cell = self.get(row, meaning)
        text = re.sub("[\u2212\u2013\u2014]", "-", unicodedata.normalize("NFKC", cell))
        units = "points?|pts?|marks?" if meaning == "points" else f"{meaning}?"
        text = re.sub(f"({units})$", "", text.replace(" ", "").casefold())
        text = _ACCOUNTANTS_NEGATIVE.sub(r"-\1\2", text)
        if not _NUMBER.fullmatch(text):
            as_saved = row.cells[self.columns[meaning]]
            raise self.error_in(row, f'"{as_saved}" is not a number of {meaning}.')
        decimal = text.replace(",", ".")
        # Where commas separate the cells, a point is the decimal mark and groups no thousands.
        thousands_mark = "," if self.separator == "," else "[.,]"
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}{thousands_mark}\d{{3}}", text):
            whole = decimal.replace(".", "")
            raise self.error_in(
                row, f'"{cell}" may be {whole} or {decimal}. Write {whole} or {decimal}0.'
            )
        return Fraction(decimal)


class _Header(NamedTuple):
    """Which row of a file is its header, and what that row shows."""

    row_index: int
    separator: str
    columns: dict[str, int]


def tidy(cell: str) -> str:
    """The text of a cell, without padding or the marks that keep an ID's leading zeros."""
    text = unicodedata.normalize("NFC", cell).translate(_DELETE_INVISIBLE)
    text = _MARKED_AS_TEXT.sub(r"\1\2", " ".join(text.split()))
    return "" if text.casefold() in _BLANKS else text


def squash(text: str) -> str:
    """Only the letters and digits, without case or accents, for comparing names and headings."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def read_sheet(
    path: Path, headings: Mapping[str, str], needs: Mapping[str, Collection[str]]
) -> Sheet:
    """Read the table under the row that looks most like a header.

    `headings` gives each meaning its squashed spellings, best first and separated by spaces.
    `needs` has sets of meanings, each under its description for the error message. The header
    must have at least one meaning from every set.
    """
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if data.startswith(_OLD_WORKBOOK_START):
        raise InputError(f"{path} is an old or locked workbook. Save it as CSV, or as .xlsx.")
    is_workbook = data.startswith(_ZIP_START)
    if is_workbook:
        text = _worksheet_with_table(path, data, headings, needs)
    else:
        # Before Python 3.11, the csv module refuses a NUL character.
        text = decode(data, (*_UNICODE, _code_page(data))).replace("\0", "")
    header_index, separator, columns = _find_header(text, headings)
    for description, meanings in needs.items():
        if columns.keys().isdisjoint(meanings):
            raise InputError(f"{path} has no header with {description}.")
    header, *records = _all_rows(path, text, separator)[header_index:]
    sheet = Sheet(str(path), header, columns, [], separator, data)
    width = len(header)
    # A spreadsheet counts from 1, and the first record is one below the header.
    for number, cells in enumerate(records, header_index + 2):
        row = Row(number, (cells + [""] * width)[:width])
        if any(map(tidy, cells[width:])):
            raise sheet.error_in(
                row,
                f'it has more cells than the header. Put quotes around a cell with "{separator}".',
            )
        # In a workbook, merged headings may reach down into a second row of headings.
        compared = columns.values() if is_workbook else range(width)
        is_header = all(row.cells[position] == header[position] for position in compared)
        if any(map(squash, cells)) and not is_header:
            sheet.rows.append(row)
    return sheet


def _worksheet_with_table(
    path: Path, data: bytes, headings: Mapping[str, str], needs: Mapping[str, Collection[str]]
) -> str:
    """Return, as CSV, the one worksheet whose header has all that is needed. Empty if none has."""
    # Importing openpyxl takes longer than grading a submission.
    from grader.classroom.sheets.workbooks import worksheets_as_csv

    texts = worksheets_as_csv(path, data)
    fitting = []
    for title, text in texts.items():
        columns = _find_header(text, headings).columns
        if not any(columns.keys().isdisjoint(meanings) for meanings in needs.values()):
            fitting.append(title)
    if len(fitting) > 1:
        raise InputError(
            f"{path} has such a table on several worksheets: {', '.join(fitting)}. "
            "Hide all but one, or save each as a file of its own."
        )
    # Without a fitting one, the first serves to say which column is missing.
    return texts[fitting[0]] if fitting else next(iter(texts.values()), "")


def _code_page(data: bytes) -> str:
    """Return the code page to offer the decoder, which cannot tell Excel's two apart."""
    if b"\n" not in data or _MAC_ACCENT_IN_A_WORD.search(data):
        return "mac_roman"
    return "cp1252"


def _find_header(text: str, headings: Mapping[str, str]) -> _Header:
    """The first row and separator that give the most known headings.

    `csv.Sniffer` cannot do this: a title above the header misleads it.
    """
    best = _Header(0, ",", {})
    for separator in _SEPARATORS:
        for index, cells in enumerate(_first_rows(text, separator)):
            columns = _known_columns(cells, headings)
            if len(columns) > len(best.columns):
                best = _Header(index, separator, columns)
    return best


def _known_columns(cells: list[str], headings: Mapping[str, str]) -> dict[str, int]:
    """The position of each meaning that this row has a heading for."""
    positions: dict[str, int] = {}
    for position, cell in enumerate(cells):
        # "Deadline (local time)" is a deadline, but "Last modified (grade)" needs its brackets.
        positions.setdefault(squash(cell), position)
        positions.setdefault(squash(re.sub(r"[(\[].*", "", cell)), position)
    columns = {}
    for meaning, spellings in headings.items():
        for spelling in spellings.split():
            if spelling in positions:
                columns[meaning] = positions[spelling]
                break
    return columns


def _first_rows(text: str, separator: str) -> Iterator[list[str]]:
    """The rows that may be the header, as far as they can be read with this separator."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    with contextlib.suppress(csv.Error):
        yield from islice(reader, _ROWS_SEARCHED_FOR_HEADER)


def _all_rows(path: Path, text: str, separator: str) -> list[list[str]]:
    """Refuse a quote that is never closed. It would swallow the rows up to the next quote."""
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    start = 0
    try:
        for cells in reader:
            if any(re.search("[\r\n]", cell.strip()) for cell in cells):
                own_lines = lines[start : reader.line_num]
                list(csv.reader(own_lines, reader.dialect, strict=True))
            rows.append(cells)
            start = reader.line_num
    except csv.Error:  # In a large sheet, the swallowed rows pass the limit on a cell's size.
        raise InputError(f"{path}, row {len(rows) + 1}: {_UNCLOSED_QUOTE}") from None
    return rows
