"""Reads the corpus, which is each student's own source files, and the starter code to ignore."""

import contextlib
import posixpath
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grader.classroom.class_results import StudentRow, class_results_path, load_class
from grader.classroom.downloads.reader import Download, Entry
from grader.classroom.enrolment import enrol
from grader.code_similarity.ngrams import StarterCode, language_of
from grader.errors import InputError
from grader.files.decoding import decode_text
from grader.files.trees import read_tree
from grader.intake.allowed_files import FreeFiles
from grader.intake.notebooks import scripts_in
from grader.intake.reader import take_submission
from grader.languages.interface import language_titles
from grader.rubric.model import Assignment
from grader.suggestions import listing

_MAX_CHARACTERS = 400_000
"""How much of one submission is compared."""

# A file may have been handed out if this many students, and one in this many, sent it...
_HANDOUT_MIN_STUDENTS = 3
_HANDOUT_ONE_IN = 5
# ...and if this share of the files with its name have the same text.
_HANDOUT_AGREEMENT = 0.8


class _File(NamedTuple):
    """A source file, wherever it lies in a submission."""

    name: str
    text: str


@dataclass(frozen=True)
class StudentCode:
    """The source files of one student or group, as they are compared."""

    id: str
    name: str
    """The student's name, or all those of a group. Empty if it would only repeat the ID."""
    files: dict[str, str]
    """The text of each file, by its path."""


def read_corpus(
    download: Download, assignment: Assignment | None, out: Path | None, notes: list[str]
) -> tuple[list[StudentCode], dict[str, str]]:
    """Return the code that can be compared, in the gradebook's order, and why the rest cannot."""
    owners = _owners(download, out)
    free = FreeFiles(assignment) if assignment else ()
    corpus = []
    left_out = {}
    cut = []
    for entry in download.entries:
        student, name = owners.get(entry.id, (entry.id, ""))
        try:
            tree = entry.tree()
        except InputError as error:
            left_out[student] = str(error)
            continue
        whole = _graded_files(entry, tree, assignment)
        if not whole:  # Work that cannot be graded may still be a copy.
            whole = _sources({path: data for path, data in tree.items() if path not in free})
        files = _within_the_limit(whole)
        if files != whole:
            cut.append(student)
        if files:
            corpus.append(StudentCode(student, name, files))
        else:
            left_out[student] = f"No {language_titles()} source of the student's own was handed in."
    if cut:
        notes.append(f"Only {_MAX_CHARACTERS:,} characters were compared of {listing(cut)}.")
    return sorted(corpus, key=lambda code: (code.id.casefold(), code.id)), left_out


def read_starter(assignment: Assignment | None, paths: Iterable[Path | str]) -> StarterCode:
    """Read the assignment's template and support files, and the starter code at `paths`."""
    programs = []
    if assignment:
        template = _sources(assignment.template)
        programs += [template, _sources(assignment.support)]
        programs.append({key: template[key] for key in assignment.table.submit if key in template})
    for path in paths:
        programs.append(_sources(read_tree(path)))
        if not programs[-1]:
            raise InputError(f"The starter code {path} has no {language_titles()} source.")
    # Which names are a program's own depends on the files that are handed in together. So each
    # file is also read as a program by itself.
    lone_files = []
    for files in programs:
        for name, text in files.items():
            lone_files.append({name: text})
    return StarterCode([*programs, *lone_files])


def drop_handed_out_files(corpus: Sequence[StudentCode], notes: list[str]) -> None:
    """Without a rubric, remove the provided files that only some of the class sent back."""
    handed_out = _handed_out_files(corpus)
    for student in corpus:
        for path, text in list(student.files.items()):
            if _File(posixpath.basename(path), text) in handed_out:
                del student.files[path]
    if handed_out:
        names = listing(sorted(file.name for file in handed_out))
        notes.append(f"Ignored as provided, since those who sent them sent the same: {names}.")


def _handed_out_files(corpus: Sequence[StudentCode]) -> set[_File]:
    """Find the files that the course seems to have provided.

    Such a file is the same wherever it appears, and lies beside work that differs. Copies of one
    source do not pass for it: their work does not differ, or others have their own of that name.
    """
    submissions = []
    name_counts = Counter[str]()
    file_counts = Counter[_File]()
    for student in corpus:
        files = [_File(posixpath.basename(path), text) for path, text in student.files.items()]
        submissions.append(set(files))
        for file in files:
            name_counts[file.name] += 1
            file_counts[file] += 1

    enough = max(_HANDOUT_MIN_STUDENTS, len(corpus) / _HANDOUT_ONE_IN)
    candidates = set()
    for file, count in file_counts.items():
        if count >= enough and count >= _HANDOUT_AGREEMENT * name_counts[file.name]:
            candidates.add(file)

    # A student's own work is any other file, under a name that most of the class used.
    beside_own_work = Counter[_File]()
    for submitted in submissions:
        if any(2 * name_counts[file.name] > len(corpus) for file in submitted - candidates):
            beside_own_work.update(submitted & candidates)
    return {file for file, count in beside_own_work.items() if 2 * count > file_counts[file]}


def _owners(download: Download, out: Path | None) -> dict[str, tuple[str, str]]:
    """The student ID and the names for each entry of the download.

    If `out` holds the results of grading this class, they are used: they may come from a roster.
    """
    rows = []
    for each in enrol(download, [], None):
        if each.entry:
            rows.append(
                StudentRow(
                    student=each.id, person=each.person, status="graded", entry=each.entry.id
                )
            )
    members = _by_entry(rows)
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
    """The source files that grading would take from `tree`. Empty if they cannot be told."""
    if assignment is None:
        return {}
    required = set(assignment.table.submit)
    if required <= tree.keys() <= assignment.template.keys():  # The usual case needs no search.
        return _sources({path: tree[path] for path in required})
    with contextlib.suppress(InputError):
        return _sources(take_submission(entry.name, tree, assignment).files)
    return {}


def _sources(tree: Mapping[str, bytes]) -> dict[str, str]:
    """The text of each source file and notebook in `tree`."""
    texts = {}
    for path, data in (scripts_in(tree) | dict(tree)).items():
        if language_of(path):
            text = unicodedata.normalize("NFC", decode_text(data)[0])
            # Interned, so that a file which the whole class sent is held once.
            texts[path] = sys.intern(text)
    return texts


def _within_the_limit(files: dict[str, str]) -> dict[str, str]:
    """Cut `files` to the limit. Short files go first, so that a huge one cannot push them out."""
    kept = {}
    room = _MAX_CHARACTERS
    for path in sorted(files, key=lambda path: (len(files[path]), path)):
        if room > 0:
            kept[path] = files[path][:room]
            room -= len(kept[path])
    return dict(sorted(kept.items()))
