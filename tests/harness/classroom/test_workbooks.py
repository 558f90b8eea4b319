"""Sheets saved as `.xlsx`, and quotes that are never closed. All names are invented."""

from datetime import date, datetime
from fractions import Fraction

import openpyxl
import pytest
from courses import STATS, write_course, write_tree

from grader.classroom.adjustments import read_adjustments
from grader.classroom.batch import batch
from grader.classroom.export import export
from grader.classroom.sheets.roster import people_in, read_roster
from grader.errors import InputError

pytestmark = pytest.mark.quick

HEADER = ["student", "points", "comment"]
TABLES = """
    late = { deadline = 2026-03-04T12:00:00, timezone = "UTC", penalty = 1 }
    manual = [{ name = "Design", points = 4 }]
"""


def saved(path, *worksheets, formats=(), hidden=(), merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(worksheets):
        sheet = book.create_sheet(f"Tab{number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(path)
    return path


def test_every_kind_of_sheet_may_be_a_workbook_and_is_remembered(tmp_path):
    write_tree(tmp_path, {"class/ann/stats.py": STATS, "class/bo/stats.py": STATS})
    handed_in = datetime(2026, 3, 5, 21, 15)
    roster = [["Lab 1"], [], ["Username", "Student ID", "Submitted"]]
    roster += [["ann", 42, handed_in], ["bo", 123456789012, handed_in]]
    sheets = {
        "roster": saved(tmp_path / "r.xlsx", roster, formats={"B4": "0000"}),
        "extensions": saved(
            tmp_path / "e.xlsx", [["student", "deadline"], ["ann", date(2026, 3, 5)]]
        ),
        "adjustments": saved(tmp_path / "a.xlsx", [HEADER, ["bo", -1.125, 'Said "no",\ntwice']]),
        "marks": saved(
            tmp_path / "m.xlsx",
            [["student", "category", "points"], ["ann", "Design", 3], ["bo", "Design", 4]],
        ),
    }
    rubric = write_course(tmp_path / "course", keys=TABLES)
    for given in (sheets, {}):
        results = batch(tmp_path / "class", tmp_path / "out", rubric=rubric, jobs=1, **given)
        grades = [(row.person.student_id, row.score) for row in results.students]
        assert grades == [("0042", 13), ("123456789012", 10.875)]
    template = saved(tmp_path / "t.xlsx", [["Username", "stats"], ["ann"]])
    written = export(tmp_path / "out", "blackboard", template=template).path
    assert written.read_text().split() == ['"Username","stats"', '"ann","13"']


def test_the_table_is_found_among_other_and_hidden_worksheets(tmp_path):
    tabs = [["Read me"]], [HEADER, ["old", 1, "x"]], [HEADER, ["ann", 0.1 + 0.2, "x"]]
    sheet = read_adjustments(saved(tmp_path / "a.xlsx", *tabs, hidden=[1]))
    assert [sheet.number(row, "points") for row in sheet.rows] == [Fraction(3, 10)]
    with pytest.raises(InputError, match="several worksheets: Tab1, Tab2"):
        read_adjustments(saved(tmp_path / "a.xlsx", *tabs))


def test_a_formula_without_a_value_or_a_percentage_is_never_taken_for_points(tmp_path):
    with pytest.raises(InputError, match="row 2: the formula in B2 has no value"):
        read_adjustments(saved(tmp_path / "a.xlsx", [HEADER, ["ann", "=1+1", "x"]]))
    path = saved(tmp_path / "a.xlsx", [HEADER, ["ann", 0.1, "x"]], formats={"B2": "0%"})
    sheet = read_adjustments(path)
    with pytest.raises(InputError, match='"10%" is not a number'):
        sheet.number(sheet.rows[0], "points")


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (datetime(2026, 3, 5), "[$-de-CH]d. mmmm yyyy;@", "2026-03-05"),
        (datetime(2026, 3, 5), 'd"th" mmmm yyyy', "2026-03-05"),
        (datetime(2026, 3, 5), "yyyy-mm-dd h:mm", "2026-03-05 00:00:00"),
        (5, '0"%"', "5"),
        (42, "00000;@", "00042"),
    ],
)
def test_the_plain_text_in_a_number_format_is_no_code(tmp_path, value, number_format, text):
    path = saved(tmp_path / "r.xlsx", [["id"], [value]], formats={"A2": number_format})
    assert read_roster(path).rows[0].cells == [text]


def test_a_merged_cell_counts_once_for_each_student_beside_it(tmp_path):
    rows = [HEADER, ["ann", 2, "Neat"], ["bo"], ["cy", 1, "Tall row"]]
    merged = ["B2:B3", "C2:C3", "A4:A5", "B4:B5", "C4:C5"]
    sheet = read_adjustments(saved(tmp_path / "a.xlsx", rows, merged=merged))
    expected = [["ann", "2", "Neat"], ["bo", "2", "Neat"], ["cy", "1", "Tall row"]]
    assert [row.cells for row in sheet.rows] == expected


def test_a_heading_that_spans_two_rows_is_no_student(tmp_path):
    rows = [["Name", "Labs"], [None, "First"], ["Ann Roux", 3]]
    sheet = read_roster(saved(tmp_path / "r.xlsx", rows, merged=["A1:A2"]))
    assert [row.cells for row in sheet.rows] == [["Ann Roux", "3"]]


def test_a_formulas_error_is_no_id(tmp_path):
    with pytest.raises(InputError, match='row 2: "#REF!" is the error of a formula'):
        people_in(read_roster(saved(tmp_path / "r.xlsx", [["name", "id"], ["Ann Roux", "#REF!"]])))


@pytest.mark.parametrize("last", ["Total,", "TOTAL:,3", "3,Grand Total", ",Average"])
def test_a_row_that_sums_up_a_roster_is_no_student(tmp_path, last):
    path = tmp_path / "roster.csv"
    path.write_text(f"username,name\nann,Ann Roux\ntotal,Tom Otal\nsum,\n{last}\n")
    assert [person.label for _, person in people_in(read_roster(path))] == ["ann", "total", "sum"]


def test_a_workbook_that_is_cut_short_or_too_large_is_refused(tmp_path):
    path = saved(tmp_path / "a.xlsx", [HEADER])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        read_adjustments(path)
    with pytest.raises(InputError, match="over 2,000,000 cells"):
        read_adjustments(saved(path, [HEADER, *[["x"]] * 200, {"XFD": "far"}]))


@pytest.mark.parametrize("below", ["s,Ida Lund\n" * 20_000, 'cy,Cy\ndi,"Lee, Di"\n'], ids=len)
@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_a_quote_that_is_never_closed_names_its_row(tmp_path, below, line_end):
    path = tmp_path / "roster.csv"
    path.write_text('username,name\nann,"Ann\nRoux"\nbo,"Bo Kim\n' + below, newline=line_end)
    with pytest.raises(InputError, match="row 3: a quote is opened and never closed"):
        read_roster(path)
