"""Find each student's work in an LMS download, or in a folder with one entry per student."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from grader.classroom.downloads.sections import (
    Section,
    find_sections,
    is_one_submission,
    wanted_names,
)
from grader.classroom.lms.layouts import BOOKKEEPING, Piece
from grader.classroom.people import Person
from grader.errors import InputError
from grader.files.browse import Folder, Part, load_parts, open_source
from grader.languages.interface import source_suffixes

_DOCUMENT = re.compile(r"readme.*|.*\.(pdf|docx?|odt|rtf|md|pptx?|png|jpe?g|gif|mp4|mov)")
_CANVAS_REPEAT = re.compile(r"-(\d{1,3}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.\w+)*$)")


@dataclass(frozen=True)
class Entry:
    """The latest attempt of one student or group. It holds no file, so a class costs little."""

    id: str
    """Unique in its download: the LMS's ID for the student, or else the entry's name."""
    members: tuple[Person, ...]
    source: Path
    parts: tuple[Part, ...]
    """Empty if no file was handed in."""
    submitted: datetime | None = None
    """As the LMS recorded it. Brightspace and Blackboard give no zone."""
    marked_late: bool = False
    refusal: str | None = None
    """Why a person has to grade it."""
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    """What staff should look at."""
    return_as: tuple[str, ...] = ()
    """For each member, what goes before `feedback.html` in a zip that the LMS takes back."""

    @property
    def name(self) -> str:
        return ", ".join(member.name for member in self.members if member.name) or self.id

    def tree(self) -> Mapping[str, bytes]:
        """Read the files, under their own names and with zips opened. Raises `InputError`."""
        if self.refusal:
            raise InputError(self.refusal)
        return load_parts(self.source, self.parts, self.id, source_suffixes())


@dataclass(frozen=True)
class Download:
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
    layouts = sorted({section.layout for section in sections} - {"plain"}) or ["plain"]
    if len(layouts) > 1:
        raise InputError(
            f"{source} holds downloads of {' and '.join(map(str.title, layouts))}, whose IDs "
            "cannot share a gradebook. Give each download by itself."
        )
    if layouts == ["plain"] and is_one_submission(sections[-1].folder, wanted):
        raise InputError(f"{source} is one submission, not a class. Use `grader grade` for it.")
    entries = [entry for section in sections for entry in _entries(source, section, wanted)]
    unplaced = [path for section in sections for path in _unplaced(section)]
    if not entries:
        raise InputError(
            f"{source} holds no submissions. Give an LMS's bulk download, "
            "or a folder with one folder, zip or source file for each student."
        )
    return Download(layouts[0], _distinct(entries), tuple(sorted(unplaced)))


def _unplaced(section: Section) -> list[str]:
    folder = section.folder
    placed = {piece.item for piece in section.pieces} | BOOKKEEPING.get(section.layout, set())
    placed.update(section.opened)
    names = [name for name in folder.files if name not in placed]
    names += [f"{name}/" for name in folder.folders if name not in placed]
    return [folder.path + name for name in (*names, *folder.passed_over)]


def _entries(source: Path, section: Section, wanted: set[str]) -> Iterator[Entry]:
    is_moodle = section.layout == "moodle"
    by_owner: defaultdict[tuple[str, str], list[Piece]] = defaultdict(list)
    for piece in section.pieces:
        # Moodle numbers groups and participants apart, so one number can have two names.
        by_owner[piece.owner, piece.members[0].name if is_moodle else ""].append(piece)
    entries = [_entry(source, section.folder, own, wanted) for _, own in sorted(by_owner.items())]
    where = Person(section=section.name)
    for entry in _join_moodle_groups(entries) if is_moodle else entries:
        yield replace(entry, members=tuple(each.completed_by(where) for each in entry.members))


def _entry(source: Path, folder: Folder, pieces: list[Piece], wanted: set[str]) -> Entry:
    attempts = {piece.attempt: piece.submitted for piece in pieces}
    times = {attempt: time for attempt, time in attempts.items() if time}
    order = sorted(times, key=lambda each: (times[each], each)) or [max(attempts)]
    sent = {each: [piece for piece in pieces if piece.attempt == each] for each in order}
    # To Brightspace, a report that is uploaded a minute after the program is a new attempt.
    programs = (each for each in reversed(order) if not _is_supplement(folder, sent[each], wanted))
    latest = next(programs, order[-1]) if len(order) > 1 else order[0]
    current = sent[latest]
    notes, doubts, refusal = [], [], None
    if len(attempts) > 1:
        if latest != order[-1]:
            notes.append(f"Of {len(attempts)} attempts, this is the latest that holds a program.")
            doubts.append("The last attempt holds no program, so an earlier one was graded.")
        else:
            notes.append(f"This is the latest of {len(attempts)} attempts.")
        if len(times) < len(attempts):
            refusal = f"It is unclear which attempt is the latest: {'; '.join(sorted(attempts))}."
        if lost := (_names(folder, pieces) - _names(folder, current)) & wanted:
            doubts.append(f"Only an earlier attempt has {', '.join(sorted(lost))}.")
    work = [piece for piece in current if piece.path]
    if any(piece.upload for piece in work):
        work = _undo_canvas_repeats(work, wanted, notes)
    if not work and any(piece.typed for piece in current):
        refusal = "Only text or a link was handed in, and no file. Read it in the LMS."
    last = (work or current)[-1]
    return Entry(
        id=last.owner,
        members=last.members,
        source=source,
        parts=tuple(Part(f"{folder.path}{piece.path}", piece.name) for piece in work),
        submitted=last.submitted,
        marked_late=any(piece.marked_late for piece in current),
        refusal=refusal,
        notes=tuple(notes),
        doubts=tuple(doubts),
        return_as=(last.return_as,) * len(last.members),
    )


def _is_supplement(folder: Folder, pieces: list[Piece], wanted: set[str]) -> bool:
    """Whether an attempt has only documents and pictures, none of which is asked for."""
    if any(piece.item in folder.folders and folder.open(piece.item).folders for piece in pieces):
        return False
    names = _names(folder, pieces) - {""}
    return bool(names) and not names & wanted and all(map(_DOCUMENT.fullmatch, names))


def _names(folder: Folder, pieces: list[Piece]) -> set[str]:
    return {
        name.casefold()
        for piece in pieces
        for name in (
            folder.open(piece.item).files if piece.item in folder.folders else [piece.name]
        )
    }


def _undo_canvas_repeats(pieces: list[Piece], wanted: set[str], notes: list[str]) -> list[Piece]:
    """Canvas stores a second `lab.py` as `lab-1.py`, and the student never sees that name."""
    by_name: defaultdict[str, list[Piece]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda each: each.upload):
        is_asked_for = piece.name.casefold() in wanted
        by_name[piece.name if is_asked_for else _CANVAS_REPEAT.sub("", piece.name)].append(piece)
    kept = []
    for name, copies in by_name.items():
        if len(copies) == 1 or name.casefold() in wanted or copies[0].name == name:
            kept.append(replace(copies[-1], name=name))
            if len(copies) > 1:
                notes.append(f"Of {len(copies)} uploads of {name}, this is the latest.")
        else:
            kept += copies  # `part-1.zip` and `part-2.zip`
    return kept


def _join_moodle_groups(entries: list[Entry]) -> Iterator[Entry]:
    """Older Moodle gives each member a copy of the group's files, under `GROUP-MEMBER`."""
    if 2 * sum("-" in entry.members[0].name for entry in entries) <= len(entries):
        yield from entries  # Jean-Luc and Jean-Paul are no group, even with the same files.
        return
    alike: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        start, hyphen, _ = entry.members[0].name.partition("-")
        if hyphen and entry.parts:
            alike[start, _fingerprint(entry)].append(entry)
        else:
            yield entry
    for copies in alike.values():
        if len(copies) == 1:
            yield copies[0]
            continue
        people = [entry.members[0] for entry in copies]
        splits = [person.name.split("-") for person in people]
        shared = 1
        while all(len(s) > shared + 1 and s[shared] == splits[0][shared] for s in splits):
            shared += 1
        group = "-".join(splits[0][:shared])
        members = tuple(
            Person(name="-".join(split[shared:]), lms_id=person.lms_id, group=group)
            for person, split in zip(people, splits, strict=True)
        )
        return_as = tuple(entry.return_as[0] for entry in copies)
        yield replace(copies[0], id=group, members=members, return_as=return_as)


def _fingerprint(entry: Entry) -> object:
    try:
        return tuple((path, hashlib.sha256(data).digest()) for path, data in entry.tree().items())
    except InputError:
        return entry.id


def _distinct(entries: list[Entry]) -> tuple[Entry, ...]:
    counts = Counter(entry.id for entry in entries)
    seen: Counter[str] = Counter()
    renamed = []
    for entry in sorted(entries, key=lambda each: each.id):
        seen[entry.id] += 1
        if counts[entry.id] > 1 and entry.members[0].section:
            doubt = f"{entry.id} is in {counts[entry.id]} places. If it is one student, keep one."
            entry = replace(entry, doubts=(*entry.doubts, doubt))
        renamed.append(replace(entry, id=f"{entry.id}~{n}") if (n := seen[entry.id]) > 1 else entry)
    return tuple(renamed)
