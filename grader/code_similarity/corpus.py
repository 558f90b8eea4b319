"""Each student's own source files, and the starter code that is to be left out of them."""

import contextlib
import posixpath
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.class_results import StudentRow, class_results_path, load_class
from grader.classroom.downloads.reader import Download, Entry
from grader.classroom.enrolment import enrol
from grader.code_similarity.ngrams import Starter, language_of
from grader.errors import InputError
from grader.files.decoding import decode_text
from grader.files.trees import read_tree
from grader.intake.allowed_files import FreeFiles
from grader.intake.reader import take_submission
from grader.languages.interface import language_titles
from grader.rubric.model import Assignment
from grader.suggestions import listing

_MOST_CHARACTERS = 400_000


@dataclass(frozen=True)
class Work:
    id: str
    name: str
    """The student's, or all those of a group. Empty if it would only repeat the ID."""
    files: dict[str, str]


def read_works(
    download: Download, assignment: Assignment | None, out: Path | None, notes: list[str]
) -> tuple[list[Work], dict[str, str]]:
    """The work that can be compared, in the gradebook's order, and why the rest cannot."""
    owners = _owners(download, out)
    free = FreeFiles(assignment) if assignment else ()
    works, left_out, cut = [], {}, []
    for entry in download.entries:
        student, name = owners.get(entry.id, (entry.id, ""))
        try:
            tree = entry.tree()
        except InputError as error:
            left_out[student] = str(error)
            continue
        whole = _graded_files(entry, tree, assignment) or _sources(
            {path: data for path, data in tree.items() if path not in free}
        )
        files = _within_the_limit(whole)
        if files != whole:
            cut.append(student)
        if files:
            works.append(Work(student, name, files))
        else:
            left_out[student] = f"No {language_titles()} source of the student's own was handed in."
    if cut:
        notes.append(f"Only {_MOST_CHARACTERS:,} characters were compared of {listing(cut)}.")
    return sorted(works, key=lambda work: (work.id.casefold(), work.id)), left_out


def read_starter(assignment: Assignment | None, paths: Iterable[Path | str]) -> Starter:
    programs = []
    if assignment:
        template = _sources(assignment.template)
        programs += [template, _sources(assignment.support)]
        programs.append({key: template[key] for key in assignment.table.submit if key in template})
    for path in paths:
        programs.append(_sources(read_tree(path)))
        if not programs[-1]:
            raise InputError(f"The starter code {path} has no {language_titles()} source.")
    # Which names are a program's own depends on the files that are handed in together.
    return Starter([*programs, *({key: files[key]} for files in programs for key in files)])


def drop_handed_out_files(works: Sequence[Work], notes: list[str]) -> None:
    """Without a rubric, find the provided files that only some of the class sent back.

    Such a file is the same wherever it appears, and lies beside work that differs. Copies of one
    source do not pass for it: their work does not differ, or others have their own of that name.
    """
    versions: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for work in works:
        for path, text in work.files.items():
            versions[posixpath.basename(path)][text] += 1
    least = max(3, len(works) / 5)
    suspects = {
        (name, text): count
        for name, texts in versions.items()
        for text, count in texts.items()
        if count >= least and count >= 0.8 * texts.total()
    }
    beside_work = Counter[tuple[str, str]]()
    for work in works:
        files = {(posixpath.basename(path), text) for path, text in work.files.items()}
        if any(2 * versions[name].total() > len(works) for name, _ in files - suspects.keys()):
            beside_work.update(files & suspects.keys())
    given = {file for file, count in beside_work.items() if 2 * count > suspects[file]}
    for work in works:
        for path, text in list(work.files.items()):
            if (posixpath.basename(path), text) in given:
                del work.files[path]
    if given:
        names = listing(sorted(name for name, _ in given))
        notes.append(f"Ignored as provided, since those who sent them sent the same: {names}.")


def _owners(download: Download, out: Path | None) -> dict[str, tuple[str, str]]:
    """The ID and names for each entry. A graded class may know more, from its roster."""
    members = _by_entry(
        StudentRow(student=each.id, person=each.person, status="graded", entry=each.entry.id)
        for each in enrol(download, None, None)
        if each.entry
    )
    if out and class_results_path(out).is_file():
        graded = _by_entry(load_class(out).students)
        if members.keys() <= graded.keys():
            members = graded
    return {entry: (group[0].student, ", ".join(_names(group))) for entry, group in members.items()}


def _by_entry(students: Iterable[StudentRow]) -> dict[str, list[StudentRow]]:
    members = defaultdict(list)
    for student in students:
        members[student.entry].append(student)
    return members


def _names(group: list[StudentRow]) -> Iterator[str]:
    for each in group:
        if len(group) > 1 or each.person.name not in ("", each.student):
            yield each.person.name or each.student


def _graded_files(
    entry: Entry, tree: Mapping[str, bytes], assignment: Assignment | None
) -> dict[str, str]:
    """Empty if they cannot be told. Work that cannot be graded may still be a copy."""
    if assignment is None:
        return {}
    required = set(assignment.table.submit)
    if required <= tree.keys() <= assignment.template.keys():  # The usual case needs no search.
        return _sources({path: tree[path] for path in required})
    with contextlib.suppress(InputError):
        return _sources(take_submission(entry.name, tree, assignment).files)
    return {}


def _sources(tree: Mapping[str, bytes]) -> dict[str, str]:
    texts = {path: decode_text(tree[path])[0] for path in tree if language_of(path)}
    # Interned, so that a file which the whole class sent is held once.
    return {path: sys.intern(unicodedata.normalize("NFC", text)) for path, text in texts.items()}


def _within_the_limit(files: dict[str, str]) -> dict[str, str]:
    """Short files go first, so that a huge one cannot push the work out."""
    kept, room = {}, _MOST_CHARACTERS
    for path in sorted(files, key=lambda path: (len(files[path]), path)):
        if room > 0:
            kept[path] = files[path][:room]
            room -= len(kept[path])
    return dict(sorted(kept.items()))
