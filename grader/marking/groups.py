"""Find the students who can be marked together: the same diagnosis, failures or method."""

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from grader.classroom.class_results import STATE_FOLDER, ClassResults, StudentRow, unfinished_path
from grader.classroom.publishing import automatic_results
from grader.errors import InputError
from grader.languages.interface import language_named
from grader.languages.tokens import IDENTIFIER
from grader.marking.open_class import OpenClass
from grader.reports.wording import key_of_test
from grader.results import Results
from grader.text import clip, counted

GroupKind = Literal["diagnosis", "failures", "method"]
# A shorter piece is a class's heading or a getter, which everybody writes alike.
_FEWEST_TOKENS = 14


class Place(NamedTuple):
    """The lines that put a student in a group, if that is known."""

    file: str = ""
    line: int = 0
    last_line: int = 0


@dataclass
class Group:
    """Separate submissions that have one thing in common."""

    key: str
    kind: GroupKind
    title: str
    members: dict[str, tuple[StudentRow, Place]] = field(default_factory=dict)
    """By submission. One student stands for all who handed it in."""

    def place_of(self, row: StudentRow) -> Place:
        if row.entry not in self.members:
            raise InputError("A regrade has changed this group. Open it again.")
        return self.members[row.entry][1]


class _Trait(NamedTuple):
    kind: GroupKind
    signature: object
    title: str
    place: Place


class Groups:
    """The groups of a class. They are found at the first question, and again after a regrade."""

    def __init__(self, opened: OpenClass) -> None:
        self._opened = opened
        self._lock = threading.Lock()
        self._groups: dict[str, Group] = {}
        self._run: tuple[int, bool] | None = None

    def all(self) -> list[Group]:
        """Largest first. It reads every student's results, so call it without the class's lock."""
        folder = self._opened.folder
        # Each run of `batch` writes this file, and marking never does.
        inputs = folder / STATE_FOLDER / "inputs.json"
        with self._lock:
            began = inputs.stat().st_mtime_ns if inputs.exists() else 0
            run = (began, unfinished_path(folder).exists())
            if run != self._run:
                self._groups = self._find(self._opened.results)
                self._run = run
            return list(self._groups.values())

    def find(self, key: str) -> Group:
        for group in self.all():
            if group.key == key:
                return group
        raise InputError("A regrade has dissolved that group.")

    def _find(self, results: ClassResults) -> dict[str, Group]:
        groups: dict[str, Group] = {}
        submissions = {row.entry: row for row in reversed(results.students) if row.was_tested}
        for row in reversed(submissions.values()):
            for trait in _traits(automatic_results(self._opened.folder, results, row)):
                key = hashlib.sha256(ascii(trait[:2]).encode()).hexdigest()[:12]
                group = groups.setdefault(key, Group(key, trait.kind, trait.title))
                group.members.setdefault(row.entry, (row, trait.place))
        shared = [group for group in groups.values() if len(group.members) > 1]
        shared.sort(key=lambda group: -len(group.members))
        return {group.key: group for group in shared}


def _traits(results: Results) -> Iterator[_Trait]:
    for diagnosis in results.diagnoses:
        place = Place(diagnosis.file or "", diagnosis.line or 0, diagnosis.line or 0)
        signature = (diagnosis.function, diagnosis.message)
        yield _Trait("diagnosis", signature, clip(diagnosis.message, 200), place)
    yield from _failures(results)
    yield from _methods(results)


def _failures(results: Results) -> Iterator[_Trait]:
    failed = {}
    for suite in results.suites:
        for test in suite.tests:
            if test.outcome != "passed":
                failed[key_of_test(suite, test)] = test
    if not failed:
        return
    first = next(iter(failed.values()))
    title = clip(first.title or first.id, 200)
    if len(failed) > 1:
        title += f" (and {counted(len(failed) - 1, 'more test')})"
    place = Place()
    if first.failure and first.failure.file in results.sources and first.failure.line:
        line = first.failure.line
        if line <= results.sources[first.failure.file].count("\n") + 1:
            place = Place(first.failure.file, line, line)
    yield _Trait("failures", sorted(failed), title, place)


def _methods(results: Results) -> Iterator[_Trait]:
    """Each function as the similarity report reads it: without comments, layout or chosen names."""
    tokenize = language_named(results.language).tokenizer()
    sources = results.sources
    for file, sequences in zip(sources, tokenize(list(sources.values())), strict=True):
        lines = sources[file].split("\n")
        for sequence in sequences:
            if len(sequence.tokens) >= _FEWEST_TOKENS:
                place = Place(file, min(sequence.lines), min(max(sequence.lines), len(lines)))
                heading = clip(lines[place.line - 1].strip().replace("`", "'"), 120)
                title = f"`{heading}` in {clip(file, 100)}"
                yield _Trait("method", _without_names(sequence.tokens), title, place)


def _without_names(tokens: list[str]) -> list[str | int]:
    """Number each chosen name by its first use, so `a - b` and `b - a` still differ."""
    numbers: dict[str, int] = {}
    return [
        numbers.setdefault(token, len(numbers)) if token.startswith(IDENTIFIER) else token
        for token in tokens
    ]
