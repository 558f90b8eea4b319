"""The students that a sheet's rows name, whichever LMS or person made it."""

import re
from pathlib import Path

from grader.classroom.people import Person
from grader.classroom.sheets.reader import Row, Sheet, read_sheet, squash

IDENTITY = {
    "participant": "identifier participant participantid identifiant identificador",
    "lms_id": "lmsid canvasid canvasuserid",
    "student_id": "sisuserid orgdefinedid studentid studentnumber studentno sid sisid idnumber "
    "matrikelnummer matriculationnumber idnummer",
    "id": "id userid",
    "username": "sisloginid username githubusername login loginid netid user benutzername",
    "email": "email emailaddress mail studentemail emailadresse adressedecourriel",
    "name": "name fullname studentname sortablename vollstandigername nomcomplet nombrecompleto",
    "first": "firstname first givenname forename vorname prenom",
    "last": "lastname last surname familyname nachname",
    "student": "student",
    "group": "group groupname team teamname gruppe groupe grupo",
}
NEEDS_IDENTITY = {"a column `student`, `id`, `username`, `email` or `name`": IDENTITY.keys()}
_HEADINGS = IDENTITY | {
    "section": "section sections",
    "submitted": "submitted submittedat submissiontime datesubmitted lastmodifiedsubmission",
}
_PARTICIPANT = re.compile(r"[^\W\d]{6,}(?:/[^\W\d]+ ?| )(\d+)")


def read_roster(path: Path) -> Sheet:
    return read_sheet(path, _HEADINGS, NEEDS_IDENTITY)


def person_in(sheet: Sheet, row: Row) -> Person | None:
    """Whom a row is about. None for a row that names nobody, such as Canvas's Points Possible."""
    cells = {meaning: sheet.get(row, meaning) for meaning in _HEADINGS}
    for meaning in ("lms_id", "student_id", "id", "username", "student"):
        # Brightspace marks IDs with `#`, and a spreadsheet may give one a decimal part.
        cells[meaning] = re.sub(r"^#|(?<=\d)[.,]0+$", "", cells[meaning])
        if re.fullmatch(r"\d[.,]\d+E\+\d+", cells[meaning]):
            raise sheet.fault(
                row, f'the spreadsheet rounded an ID to "{cells[meaning]}". Format IDs as text.'
            )
    lms_id, student_id, username = cells["lms_id"], cells["student_id"], cells["username"]
    for each in (cells["participant"], cells["id"]):
        if participant := _PARTICIPANT.fullmatch(each):
            lms_id = participant[1]
        elif "student_id" in sheet.columns:
            lms_id = lms_id or each
        else:
            student_id = student_id or each
    parts = (cells["first"], cells["last"] or cells["name"] * bool(cells["first"]))
    name = " ".join(filter(None, parts)) if all(parts) else cells["name"] or "".join(parts)
    if re.search(r"[ ,]", cells["student"]) and not name:
        name = cells["student"]
    else:
        username = username or cells["student"]
    email = cells["email"]
    has_id = lms_id or student_id or username or email
    if not has_id and squash(name) in ("", "pointspossible", "total") and not cells["group"]:
        return None
    return Person(
        name=name,
        lms_id=lms_id,
        student_id=student_id,
        username=username,
        email=email,
        section=cells["section"],
        group=cells["group"],
    )


def people_in(sheet: Sheet) -> list[tuple[Row, Person]]:
    """Each student of a roster once, although an LMS lists one again for each section."""
    found = []
    seen: dict[tuple[str, ...], tuple[Row, Person]] = {}
    for row in sheet.rows:
        person = person_in(sheet, row)
        if person is None or not person.label:
            continue
        key = (person.lms_id, person.student_id, person.username, person.email)
        first, same = seen.setdefault(key, (row, person)) if any(key) else (row, person)
        if first is row:
            found.append((row, person))
        elif squash(same.name) != squash(person.name):
            raise sheet.fault(row, f"{person.label} is also the ID of row {first.number}.")
    return found
