"""Read a table as any spreadsheet saves it: the one place that knows separators and encodings."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from grader.errors import InputError

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_BLANKS = {"-", "--", "\u2013", "\u2014", "n/a", "#n/a", "null"}


@dataclass(frozen=True)
class Row:
    number: int
    """As the spreadsheet counts."""
    cells: list[str]
    """As saved, and as many as the header has."""


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    columns: dict[str, int]
    """The place of each column that was recognised, by its meaning."""
    rows: list[Row]
    separator: str
    encoding: str
    data: bytes

    def get(self, row: Row, meaning: str) -> str:
        """A cell without what spreadsheets wrap around it. Empty if there is no such column."""
        return tidy(row.cells[self.columns[meaning]]) if meaning in self.columns else ""

    def fault(self, row: Row, problem: object) -> InputError:
        return InputError(f"{self.name}, row {row.number}: {problem}")

    def number(self, row: Row, meaning: str) -> Fraction:
        """A cell as a number, with a decimal point or a decimal comma."""
        cell = self.get(row, meaning)
        text = re.sub("[\u2212\u2013\u2014]", "-", unicodedata.normalize("NFKC", cell))
        units = "points?|pts?|marks?" if meaning == "points" else f"{meaning}?"
        text = re.sub(f"({units})$", "", text.replace(" ", "").casefold())
        text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
        if not re.fullmatch(r"[-+]?(\d{1,9}[.,]?\d{0,20}|[.,]\d{1,20})(e[-+]?\d\d?)?", text):
            raise self.fault(
                row, f'"{row.cells[self.columns[meaning]]}" is not a number of {meaning}.'
            )
        grouping = "," if self.separator == "," else "[.,]"
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}{grouping}\d{{3}}", text):
            whole, decimal = re.sub("[.,]", "", text), text.replace(",", ".")
            raise self.fault(
                row, f'"{cell}" may be {whole} or {decimal}. Write {whole} or {decimal}0.'
            )
        return Fraction(text.replace(",", "."))


def tidy(cell: str) -> str:
    """The text of a cell, without padding or the marks that keep an ID's leading zeros."""
    text = " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())
    text = re.sub(r"""^="(.*)"$|^'(?=[-+=@\d])(.*)$""", r"\1\2", text)
    return "" if text.casefold() in _BLANKS else text


def squash(text: str) -> str:
    """Only the letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def read_sheet(
    path: Path, headings: Mapping[str, str], needs: Mapping[str, Collection[str]]
) -> Sheet:
    """Read the table under the row that looks most like a header.

    `headings` gives each meaning its squashed spellings, best first and separated by spaces.
    `needs` describes, in words, each set of meanings of which the header must have one.
    """
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook. Save it as CSV, and give that file.")
    encoding = _encoding(data)
    text = data.decode(encoding, "replace").replace("\0", "")
    guesses = [
        (_recognise(cells, headings), separator, index)
        for separator in _SEPARATORS
        for index, cells in zip(range(_TITLE_ROWS), _split(text, separator), strict=False)
    ]
    columns, separator, top = max(guesses, key=lambda each: len(each[0]), default=({}, ",", 0))
    for description, meanings in needs.items():
        if not any(meaning in columns for meaning in meanings):
            raise InputError(f"{path} has no header with {description}.")
    header, *records = _split(text, separator)[top:]
    sheet = Sheet(str(path), header, columns, [], separator, encoding, data)
    for number, cells in enumerate(records, top + 2):
        row = Row(number, (cells + [""] * len(header))[: len(header)])
        if any(map(tidy, cells[len(header) :])):
            raise sheet.fault(
                row,
                f'it has more cells than the header. Put quotes around a cell with "{separator}".',
            )
        if any(map(squash, cells)) and row.cells != header:
            sheet.rows.append(row)
    _check_quotes(sheet, text)
    return sheet


def _encoding(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    if data.count(0) > len(data) / 4:
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        # Mac Roman keeps its small accented letters where Windows has punctuation.
        on_mac = re.search(rb"[A-Za-z][\x80-\x90\x98\x99\x9b\x9d\x9f][a-z]", data)
        return "mac-roman" if on_mac or b"\n" not in data else "cp1252"
    return "utf-8"


def _reader(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _split(text: str, separator: str) -> list[list[str]]:
    try:
        return list(_reader(text, separator))
    except csv.Error:
        return []


def _check_quotes(sheet: Sheet, text: str) -> None:
    """A quote that is never closed would swallow every row below it."""
    if sheet.rows and any("\n" in cell.strip() for cell in sheet.rows[-1].cells):
        try:
            list(_reader(text, sheet.separator, strict=True))
        except csv.Error:
            raise sheet.fault(sheet.rows[-1], "a quote is opened and never closed.") from None


def _recognise(cells: list[str], headings: Mapping[str, str]) -> dict[str, int]:
    # "Deadline (local time)" is a deadline, but "Last modified (grade)" needs its brackets.
    spellings = [(squash(cell), squash(re.sub(r"[(\[].*", "", cell))) for cell in cells]
    columns: dict[str, int] = {}
    for meaning, known in headings.items():
        for heading in known.split():
            places = [at for at, forms in enumerate(spellings) if heading in forms]
            if places:
                columns[meaning] = places[0]
                break
    return columns
