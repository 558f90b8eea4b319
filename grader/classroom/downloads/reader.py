"""Find each student's work in an LMS download, or in a folder with one entry per student."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter
from pathlib import Path

from grader.classroom.downloads.attempts import choose_attempt
from grader.classroom.downloads.sections import (
    Section,
    find_sections,
    is_one_submission,
    wanted_names,
)
from grader.classroom.lms.interface import Piece
from grader.classroom.lms.registry import PLAIN, download_format
from grader.classroom.people import Person
from grader.errors import InputError
from grader.files.browse import Part, load_parts, open_source
from grader.languages.interface import source_suffixes


@dataclass(frozen=True)
class Entry:
    """One submission of a download: the attempt of one student or group that counts.

    It only says where the files are, so a whole class takes little memory. `tree` reads them.
    """

    id: str
    """Unique in its download: the LMS's ID for the student, or else the entry's name."""
    members: tuple[Person, ...]
    source: Path
    parts: tuple[Part, ...]
    """Empty if no file was handed in."""
    submitted: datetime | None = None
    """As the LMS recorded it. Some give no zone."""
    marked_late: bool = False
    refusal: str | None = None
    """Why a person has to grade it."""
    notes: tuple[str, ...] = ()
    """What the student's reports should say about the choice of files."""
    doubts: tuple[str, ...] = ()
    """What staff should look at."""
    return_as: tuple[str, ...] = ()
    """For each member, what goes before `feedback.html` in a zip that the LMS takes back."""
    returned_name: str = ""
    """The name under which the students get their feedback, if the LMS chooses it."""

    @property
    def name(self) -> str:
        """The members' names, or the ID if the download gives none."""
        return ", ".join(member.name for member in self.members if member.name) or self.id

    def tree(self) -> Mapping[str, bytes]:
        """Read the files, under their own names and with zips opened. Raises `InputError`."""
        if self.refusal:
            raise InputError(self.refusal)
        return load_parts(self.source, self.parts, self.id, source_suffixes())


@dataclass(frozen=True)
class Download:
    """All the submissions of a class, as found in one folder or zip."""

    layout: str
    """An LMS's name in lower case, or `plain`."""
    entries: tuple[Entry, ...]
    """Sorted by ID."""
    unplaced: tuple[str, ...]
    """Paths in the download that belong to no student."""


def read_download(
    source: Path | str, *, expected: Collection[str] = (), skip: Collection[Path] = ()
) -> Download:
    """Recognise a folder or zip that holds a class. Files are read only by `Entry.tree`.

    `expected`, the files that the assignment asks for, settles unclear names. `skip` names paths
    in a folder that are no part of the class.
    """
    source = Path(source).absolute()
    wanted = wanted_names(expected)
    sections = list(find_sections(open_source(source, skip), expected))
    layout = _shared_layout(source, sections)
    if layout == PLAIN and is_one_submission(sections[-1].folder, wanted):
        raise InputError(f"{source} is one submission, not a class. Use `grader grade` for it.")
    entries: list[Entry] = []
    unplaced: list[str] = []
    for section in sections:
        entries += _entries(source, section, wanted)
        unplaced += _unplaced(section)
    if not entries:
        raise InputError(
            f"{source} holds no submissions. Give an LMS's bulk download, "
            "or a folder with one folder, zip or source file for each student."
        )
    return Download(layout, _with_unique_ids(entries), tuple(sorted(unplaced)))


def _shared_layout(source: Path, sections: list[Section]) -> str:
    """The one LMS that made the sections. Plain sections may lie beside its downloads."""
    layouts = sorted({section.layout for section in sections} - {PLAIN})
    if len(layouts) > 1:
        raise InputError(
            f"{source} holds downloads of {' and '.join(map(str.title, layouts))}, whose IDs "
            "cannot share a gradebook. Give each download by itself."
        )
    return layouts[0] if layouts else PLAIN


def _unplaced(section: Section) -> Iterator[str]:
    """The paths in a section that are no student's, no inner section and no file of the LMS."""
    folder = section.folder
    placed = {piece.item for piece in section.pieces}
    placed.update(download_format(section.layout).own_files, section.inner_sections)
    for name in folder.files:
        if name not in placed:
            yield folder.path + name
    for name in folder.folders:
        if name not in placed:
            yield f"{folder.path}{name}/"
    for name in folder.passed_over:
        yield folder.path + name


def _entries(source: Path, section: Section, wanted: set[str]) -> Iterator[Entry]:
    lms = download_format(section.layout)
    pieces_by_owner: defaultdict[tuple[str, ...], list[Piece]] = defaultdict(list)
    for piece in section.pieces:
        pieces_by_owner[lms.owner_key(piece)].append(piece)
    entries = []
    for owner in sorted(pieces_by_owner):
        entries.append(_entry(source, section, pieces_by_owner[owner], wanted))
    in_section = Person(section=section.name)
    for entry in lms.join_groups(entries):
        members = tuple(member.completed_by(in_section) for member in entry.members)
        yield replace(entry, members=members)


def _entry(source: Path, section: Section, pieces: list[Piece], wanted: set[str]) -> Entry:
    """The entry for all the pieces of one student or group."""
    attempt = choose_attempt(section.folder, pieces, wanted)
    work = [piece for piece in attempt.pieces if piece.path]
    lms = download_format(section.layout)
    work, name_notes = lms.restore_file_names(work, wanted)
    refusal = attempt.refusal
    if not work and any(piece.typed for piece in attempt.pieces):
        refusal = "Only text or a link was handed in, and no file. Read it in the LMS."
    last = (work or attempt.pieces)[-1]
    return Entry(
        id=last.owner,
        members=last.members,
        source=source,
        parts=tuple(Part(f"{section.folder.path}{piece.path}", piece.name) for piece in work),
        submitted=last.submitted,
        marked_late=any(piece.marked_late for piece in attempt.pieces),
        refusal=refusal,
        notes=(*attempt.notes, *name_notes),
        doubts=tuple(attempt.doubts),
        return_as=(last.return_as,) * len(last.members),
        returned_name=last.name if lms.renames_feedback else "",
    )


def _with_unique_ids(entries: list[Entry]) -> tuple[Entry, ...]:
    """The entries, sorted by ID. A second `ann` becomes `ann~2`."""
    totals = Counter(entry.id for entry in entries)
    seen: Counter[str] = Counter()
    unique = []
    for entry in sorted(entries, key=attrgetter("id")):
        seen[entry.id] += 1
        if totals[entry.id] > 1 and entry.members[0].section:
            doubt = f"{entry.id} is in {totals[entry.id]} places. If it is one student, keep one."
            entry = replace(entry, doubts=(*entry.doubts, doubt))
        if seen[entry.id] > 1:
            entry = replace(entry, id=f"{entry.id}~{seen[entry.id]}")
        unique.append(entry)
    return tuple(unique)
