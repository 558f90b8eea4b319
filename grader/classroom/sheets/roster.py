"""Read who each row of a sheet is about, whichever LMS or person made the sheet."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from grader.classroom.people import Person
from grader.classroom.sheets.dates import day_comes_first, parse_moment
from grader.classroom.sheets.reader import Row, Sheet, read_sheet, squash
from grader.rubric.late import Late

# The squashed headings of the columns that say who a student is, by their meaning.
IDENTITY = {
    "participant": "identifier participant participantid identifiant identificador "
    "identificativo identificatie",
    "lms_id": "lmsid canvasid canvasuserid",
    "student_id": "sisuserid orgdefinedid studentid studentnumber studentno sid sisid idnumber "
    "matrikelnummer matriculationnumber idnummer",
    "id": "id userid",
    "username": "sisloginid username githubusername login loginid netid user benutzername",
    "email": "email emailaddress mail studentemail emailadresse adressedecourriel "
    "direcciondecorreo direcciondecorreoelectronico enderecodeemail",
    "name": "name fullname studentname sortablename vollstandigername nomcomplet nombrecompleto "
    "nomecompleto",
    "first": "firstname first givenname forename vorname prenom",
    "last": "lastname last surname familyname nachname",
    "student": "student",
    "group": "group groupname team teamname gruppe groupe grupo",
}
NEEDS_IDENTITY = {"a column `student`, `id`, `username`, `email` or `name`": IDENTITY.keys()}
_HEADINGS = IDENTITY | {
    "section": "section sections",
    "submitted": "submitted submittedat submissiontime datesubmitted lastmodifiedsubmission "
    "zuletztgeandertabgabe dernieremodificationtravailremis ultimamodificacionentrega "
    "ultimamodificacionenvio ultimamodificacaoenvio ultimaatualizacaosubmissao",
}
_ID_COLUMNS = ("lms_id", "student_id", "id", "username", "student")
_PERSONAL_IDS = ("lms_id", "student_id", "username", "email")
# Not "sum" or "mean", which are also people's names.
_SUMMARY_WORD = re.compile("(sub|grand)?totals?|average|median|gesamt|summe")
PARTICIPANT_WORD = re.compile(
    "Participante?|Partecipante|Teilnehmer(?:/in)?|Deelnemer|Deltagare|Delta[gk]er"
)
"""What Moodle puts before a participant's number, and in place of a hidden name."""
# As in `Participante31`. Where a space or a slash shows that it is no ID, any long word will do.
_PARTICIPANT = re.compile(rf"(?:{PARTICIPANT_WORD.pattern}|[^\W\d]{{6,}}(?:/[^\W\d]+ ?| ))(\d+)")


def read_roster(path: Path) -> Sheet:
    """Read a roster, or an LMS's export of its gradebook."""
    return read_sheet(path, _HEADINGS, NEEDS_IDENTITY)


def join_rosters(
    rosters: Sequence[Sheet], policy: Late | None
) -> tuple[list[Person], dict[int, datetime]]:
    """The students of all the rosters, and any times of submission by position in that list.

    Rows of two rosters that share an ID are one student, and must not contradict each other.
    """
    people: list[Person] = []
    times: dict[int, datetime] = {}
    for roster in rosters:
        earlier = {key: position for position, each in enumerate(people) for key in _ids(each)}
        listed = people_in(roster)
        day_first = day_comes_first(roster.get(row, "submitted") for row, _ in listed)
        for row, person in listed:
            matches = sorted({earlier[key] for key in _ids(person) if key in earlier})
            if len(matches) > 1 or (matches and _contradict(people[matches[0]], person)):
                problem = f"an earlier roster gives {person.label} another name, ID or group."
                raise roster.error_in(row, problem)
            if matches:
                position = matches[0]
                people[position] = people[position].completed_by(person)
            else:
                position = len(people)
                people.append(person)
            if policy and roster.get(row, "submitted"):
                time = _submission_time(roster, row, policy, day_first)
                if times.setdefault(position, time) != time:
                    problem = f"an earlier roster gives {person.label} another time."
                    raise roster.error_in(row, problem)
    return people, times


def _ids(person: Person) -> list[tuple[str, str]]:
    """Each ID that the person has, with its kind."""
    ids = [(kind, getattr(person, kind).casefold()) for kind in _PERSONAL_IDS]
    return [(kind, value) for kind, value in ids if value]


def _contradict(one: Person, other: Person) -> bool:
    def words(text: str) -> list[str]:
        """In any order, so that `Roux, Zoe` is `Zoe Roux`."""
        return sorted(map(squash, text.replace(",", " ").split()))

    for field in ("name", "group", *_PERSONAL_IDS):
        first, second = words(getattr(one, field)), words(getattr(other, field))
        if first and second and first != second:
            return True
    return False


def _submission_time(roster: Sheet, row: Row, policy: Late, day_first: bool | None) -> datetime:
    try:
        return parse_moment(roster.get(row, "submitted"), policy.zone, day_first, needs_time=True)
    except ValueError as error:
        raise roster.error_in(row, error) from None


def people_in(sheet: Sheet) -> list[tuple[Row, Person]]:
    """Each student of a roster once, although an LMS lists one again for each section."""
    people = []
    first_by_ids: dict[tuple[str, ...], tuple[Row, Person]] = {}
    for row in sheet.rows:
        person = person_in(sheet, row)
        if person is None or not person.label or _sums_up(sheet, row):
            continue
        ids = (person.lms_id, person.student_id, person.username, person.email)
        if any(ids) and ids in first_by_ids:
            first_row, first_person = first_by_ids[ids]
            if squash(first_person.name) != squash(person.name):
                problem = f"{person.label} is also the ID of row {first_row.number}."
                raise sheet.error_in(row, problem)
        else:
            first_by_ids[ids] = (row, person)
            people.append((row, person))
    return people


def _sums_up(sheet: Sheet, row: Row) -> bool:
    """Whether a row has only a word such as "Total", and counts, where others name a student."""
    words = []
    for meaning in IDENTITY:
        cell = squash(sheet.get(row, meaning))
        is_count = cell.isdecimal() and float(cell) < len(sheet.rows)
        if cell and not is_count:
            words.append(cell)
    return len(words) == 1 and bool(_SUMMARY_WORD.fullmatch(words[0]))


def person_in(sheet: Sheet, row: Row) -> Person | None:
    """Whom a row is about. None for a row that names nobody, such as "Points Possible"."""
    cells = {meaning: sheet.get(row, meaning) for meaning in _HEADINGS}
    for meaning in _ID_COLUMNS:
        cells[meaning] = _clean_id(sheet, row, cells[meaning])
    lms_id, student_id = _lms_id_and_student_id(sheet, cells)
    name = _full_name(cells)
    username = cells["username"]
    # The column `student` may hold a name or an ID, and only a name has a space or a comma.
    if re.search(r"[ ,]", cells["student"]) and not name:
        name = cells["student"]
    else:
        username = username or cells["student"]
    is_identified = any((lms_id, student_id, username, cells["email"], cells["group"]))
    if not is_identified and squash(name) in ("", "pointspossible", "total"):
        return None
    return Person(
        name=name,
        lms_id=lms_id,
        student_id=student_id,
        username=username,
        email=cells["email"],
        section=cells["section"],
        group=cells["group"],
    )


def _clean_id(sheet: Sheet, row: Row, cell: str) -> str:
    # An LMS may mark IDs with `#`, and a spreadsheet may give one a decimal part.
    cell = re.sub(r"^#|(?<=\d)[.,]0+$", "", cell)
    if re.fullmatch(r"\d[.,]\d+E\+\d+", cell):
        raise sheet.error_in(row, f'the spreadsheet rounded an ID to "{cell}". Format IDs as text.')
    return cell


def _lms_id_and_student_id(sheet: Sheet, cells: dict[str, str]) -> tuple[str, str]:
    """A plain ID is the institution's, unless another column of the sheet holds that one."""
    lms_id = cells["lms_id"]
    student_id = cells["student_id"]
    for plain_id in (cells["participant"], cells["id"]):
        participant = _PARTICIPANT.fullmatch(plain_id)
        if participant:
            lms_id = participant[1]
        elif "student_id" in sheet.columns:
            lms_id = lms_id or plain_id
        else:
            student_id = student_id or plain_id
    return lms_id, student_id


def _full_name(cells: dict[str, str]) -> str:
    # Beside a first name, a column called `name` holds the last name.
    last = cells["last"] or cells["name"]
    if cells["first"] and last:
        return f"{cells['first']} {last}"
    return cells["name"] or cells["first"] or cells["last"]
