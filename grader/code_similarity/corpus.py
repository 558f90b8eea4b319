"""Reads the corpus, which is each student's own source files, and the starter code to ignore."""

import contextlib
import posixpath
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.class_results import StudentRow, class_results_path, load_class
from grader.classroom.downloads.reader import Download, read_download
from grader.classroom.enrolment import enrol
from grader.code_similarity.handed_out import SourceFile, handed_out_files
from grader.code_similarity.ngrams import StarterCode, language_of
from grader.errors import InputError
from grader.files.decoding import decode_text
from grader.files.trees import read_tree
from grader.intake.allowed_files import FreeFiles
from grader.intake.notebooks import scripts_in
from grader.intake.reader import take_submission
from grader.languages.interface import language_titles, source_suffixes
from grader.rubric.model import Assignment
from grader.suggestions import listing

_MAX_CHARACTERS = 400_000
"""How much of one submission is compared."""

_OUTSIDE_LABEL = "not of this class"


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
    free = FreeFiles(assignment) if assignment else None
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
        whole = _own_sources(entry.name, tree, assignment, free)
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


def read_starter(
    assignment: Assignment | None, paths: Iterable[Path | str], handed_out: dict[str, str]
) -> StarterCode:
    """Read the template, the support files, what is at `paths`, and the files `handed_out`."""
    programs = [handed_out]
    if assignment:
        template = _sources(assignment.template)
        programs += [template, _sources(assignment.support)]
        programs.append({key: template[key] for key in assignment.table.submit if key in template})
    programs += map(_starter_sources, paths)
    # Which names are a program's own depends on the files that are handed in together. So each
    # file is also read as a program by itself.
    lone_files = []
    for files in programs:
        for name, text in files.items():
            lone_files.append({name: text})
    return StarterCode([*programs, *lone_files])


def _starter_sources(path: Path | str) -> dict[str, str]:
    """The source at `path`. If no name there tells a language, its text is read as each of them."""
    tree = read_tree(path)
    if sources := _sources(tree):
        return sources
    renamed = {}
    for name, data in tree.items():
        if "\0" not in decode_text(data)[0]:
            renamed.update({name + suffix: data for suffix in source_suffixes()})
    if not renamed:
        raise InputError(f"The starter code {path} has no {language_titles()} source.")
    return _sources(renamed)


def drop_handed_out_files(corpus: Sequence[StudentCode], notes: list[str]) -> dict[str, str]:
    """Remove the provided files that only some of the class sent back, and return them by name.

    An edited copy stays. With the original as starter code, only the edits are compared.
    """
    handed_out = handed_out_files([student.files for student in corpus])
    for student in corpus:
        for path, text in list(student.files.items()):
            if SourceFile(posixpath.basename(path), text) in handed_out:
                del student.files[path]
    if handed_out:
        names = listing(sorted(file.name for file in handed_out))
        notes.append(f"Ignored as provided, since those who sent them sent the same: {names}.")
    return dict(sorted(handed_out))


def read_outside_work(
    paths: Iterable[Path], assignment: Assignment | None, notes: list[str]
) -> list[StudentCode]:
    """Read earlier classes and published solutions. Each ID starts with the name of its path."""
    outside: dict[str, StudentCode] = {}
    for path in paths:
        codes, left_out = _read_class_or_solution(path, assignment, notes)
        if not codes:
            raise InputError(f"--against {path} has no {language_titles()} source.")
        if left_out:
            notes.append(f"Not compared, of {path}: {listing(left_out)}.")
        for code in codes:
            label = f"{path.resolve().name}/{code.id}"
            if label in outside:
                raise InputError(f"Two paths of --against are called {path.name}. Rename one.")
            name = f"{code.name}, {_OUTSIDE_LABEL}" if code.name else _OUTSIDE_LABEL
            outside[label] = StudentCode(label, name, code.files)
    return list(outside.values())


def _read_class_or_solution(
    path: Path, assignment: Assignment | None, notes: list[str]
) -> tuple[list[StudentCode], dict[str, str]]:
    try:
        download = read_download(path, expected=assignment.table.submit if assignment else ())
    except InputError:  # It is no class. If it is no solution either, reading it says why.
        files = _within_the_limit(_own_sources(path.name, read_tree(path), assignment))
        return [StudentCode("solution", "", files)] if files else [], {}
    return read_corpus(download, assignment, None, notes)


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


def _own_sources(
    name: str,
    tree: Mapping[str, bytes],
    assignment: Assignment | None,
    free: FreeFiles | None = None,
) -> dict[str, str]:
    """The graded files, or else all source that is not `free`: it may be a copy all the same."""
    graded = _graded_files(name, tree, assignment)
    return graded or _sources({path: tree[path] for path in tree if not free or path not in free})


def _graded_files(
    name: str, tree: Mapping[str, bytes], assignment: Assignment | None
) -> dict[str, str]:
    """The source files that grading would take from `tree`. Empty if they cannot be told."""
    if assignment is None:
        return {}
    required = set(assignment.table.submit)
    if required <= tree.keys() <= assignment.template.keys():  # The usual case needs no search.
        return _sources({path: tree[path] for path in required})
    with contextlib.suppress(InputError):
        return _sources(take_submission(name, tree, assignment).files)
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
