"""Write a class's grades as a new file for an LMS to import.

`gradebook_template.py` fills in the LMS's own export instead, and shares the rules here.
"""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from grader.classroom.class_results import ClassResults
from grader.classroom.lms.interface import Grade
from grader.classroom.lms.registry import download_format, gradebook_format
from grader.classroom.people import Person
from grader.errors import InputError
from grader.results import show_points
from grader.spreadsheets import csv_text

_Claimant = TypeVar("_Claimant")

CONFLICT = "Another submission fits the same student."


@dataclass
class ExportFile:
    """The contents of a file for an LMS, and what the instructor should know about it."""

    data: bytes = b""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason for each student who has a score, but no row."""
    notes: list[str] = field(default_factory=list)


def new_export(results: ClassResults, lms: str, column: str | None) -> ExportFile:
    """The file for `lms`. `column` is the assignment's name there, by default its title."""
    gradebook = gradebook_format(lms)
    grades = []
    for row in results.students:
        if row.score is not None:
            person = as_known_to(lms, row.person, results.layout)
            grades.append(Grade(row.student, person, show_points(row.score)))
    sheet = gradebook.new_sheet(column or results.title, show_points(results.max_score), grades)

    no_id = f"Neither the download nor a roster gives an ID that {lms.title()} knows."
    if grades and not sheet.student_rows:
        raise InputError(
            f"{no_id} Pass {lms.title()}'s own gradebook export as "
            "--template, or run `grader batch` again with --roster."
        )
    file = ExportFile(notes=[*sheet.notes, *above_maximum_notes(results)])
    identities = {}
    for grade in grades:
        if grade.student in sheet.student_rows:
            # One person in two sections is still one row of the LMS.
            identities[grade.student] = replace(grade.person, section="")
        else:
            file.left_out[grade.student] = no_id
    for student in in_conflict(identities):
        file.left_out[student] = CONFLICT
        del sheet.student_rows[student]
    rows = [*sheet.header_rows, *sheet.student_rows.values()]
    file.data = csv_text(rows, quote_all=gradebook.quotes_every_cell).encode()
    return file


def as_known_to(lms: str, person: Person, layout: str) -> Person:
    """The person without another LMS's number, which would be somebody else's in `lms`."""
    if layout != lms and download_format(layout).gives_lms_ids:
        return replace(person, lms_id="")
    return person


def in_conflict(claims: Mapping[_Claimant, Hashable]) -> list[_Claimant]:
    """Those who claim the same row as another. Which score should count is not ours to guess."""
    counts = Counter(claims.values())
    return [claimant for claimant, row in claims.items() if counts[row] > 1]


def above_maximum_notes(results: ClassResults) -> list[str]:
    """A note that names the students whose score passes the maximum, if there are any."""
    above = [row.student for row in results.students if (row.score or 0) > results.max_score]
    if not above:
        return []
    return [f"Above the maximum, which Moodle skips and Brightspace caps: {', '.join(above)}."]
