"""Write CSV text in which no cell can run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from grader.text import legible

# What starts a formula, in ASCII or in full width.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
# A negative number or a lone dash starts like a formula, but is harmless.
_NUMBER = re.compile(r"-(\d+([.,]\d+)?)?")
# A spreadsheet set to another separator would start a new cell here.
_INNER_FORMULA = re.compile(r"(?<=[;\t\n])(?=[\"\s]*[=+@]|[\"\s]*-\S)")


def escape_formulas(cell: str) -> str:
    """The cell, with an apostrophe wherever a spreadsheet would otherwise see a formula."""
    cell = _INNER_FORMULA.sub("'", legible(cell))
    if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def csv_text(
    rows: Iterable[Sequence[str]], separator: str = ",", *, quote_all: bool = False
) -> str:
    """The rows as CSV, with every formula escaped."""
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    for row in rows:
        writer.writerow(map(escape_formulas, row))
    return text.getvalue()
