"""A class folder while it is being marked: its rows, its marks, and how far everybody is."""

import contextlib
import hashlib
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from grader.classroom.class_results import StudentRow, class_results_path, load_class
from grader.classroom.publishing import automatic_results, load_finished_class, open_marks
from grader.errors import InputError
from grader.marks.marked_results import fingerprint, with_marks
from grader.marks.records import Action, Share, Slot
from grader.marks.standing import standing
from grader.results import Results

State = Literal["marked", "unmarked", "to settle", "look again", "missing", "ungraded"]
TO_DO: tuple[State, ...] = ("unmarked", "to settle", "look again")
EVERYBODY = "all"


class Progress(NamedTuple):
    """How far one share of the class is."""

    marked: int
    to_do: int
    without_score: int
    """Missing or ungraded."""

    @property
    def total(self) -> int:
        return self.marked + self.to_do


class _Status(NamedTuple):
    state: State
    shares: tuple[str, ...]
    """Each is `all`, `section:NAME` or `marker:NAME`."""


def key_of(student: str) -> str:
    """What URLs and pages call a student. It shows neither a name nor an ID."""
    return hashlib.sha256(student.encode(errors="replace")).hexdigest()[:12]


class OpenClass:
    """One class folder, as one marker's server holds it in memory.

    Use it within `synced`, because files may have been merged or regraded since the last use.
    Counts are kept up to date student by student, so an action costs the same in any class.
    """

    def __init__(self, folder: Path, marker: str) -> None:
        self.folder = folder
        self.marker = marker
        self.lock = threading.RLock()
        self.revision = 0
        """Grows whenever the marks or the rows change."""
        self._loaded_at = self._class_file_state()
        self.results = load_finished_class(folder)
        self.book = open_marks(folder, self.results)
        self._index()

    def _class_file_state(self) -> tuple[int, int] | None:
        path = class_results_path(self.folder)
        return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None

    def _index(self) -> None:
        self.rows = {row.student: row for row in self.results.students}
        self._by_key = {key_of(student): student for student in self.rows}
        self._teams: defaultdict[str, list[StudentRow]] = defaultdict(list)
        for row in self.results.students:
            self._teams[row.entry].append(row)
        # A place in the alphabet would give a hidden name away.
        self._orders = {False: list(self.rows), True: sorted(self.rows, key=key_of)}
        self._statuses: dict[str, _Status] = {}
        self._counts: defaultdict[str, Counter[State]] = defaultdict(Counter)
        self._update(self.rows)

    @contextlib.contextmanager
    def synced(self) -> Iterator[None]:
        """Hold `lock`, and first take in what others have written to the folder."""
        with self.lock:
            self._sync()
            yield

    def _sync(self) -> None:
        state = self._class_file_state()
        if state != self._loaded_at:
            results = load_class(self.folder)
            if results.scheme != self.results.scheme:
                self.book = open_marks(self.folder, results)
            self.results = results
            self._loaded_at = state
            self._index()
            self.revision += 1
        for action in self.book.refresh():
            self._take_in(action)

    def record(self, action: Action) -> None:
        self.book.record(action)
        self._take_in(action)

    def _take_in(self, action: Action) -> None:
        students = {change.student for change in action.changes}
        for change in action.changes:
            # A new price alone changes nobody's state. A conflict over it does.
            if change.kind == "item" and self._may_be_disputed(change.slot, action):
                students.update(self.book.holders(change.key))
        self._update(students & self.rows.keys())
        self.revision += 1

    def _may_be_disputed(self, slot: Slot, action: Action) -> bool:
        settles = any(len(change.replaces) > 1 for change in action.changes)
        return settles or self.book.in_conflict(slot)

    def _update(self, students: Iterable[str]) -> None:
        for student in students:
            if student in self._statuses:
                old = self._statuses[student]
                for share in old.shares:
                    self._counts[share][old.state] -= 1
            new = self._statuses[student] = self._status_of(self.rows[student])
            for share in new.shares:
                self._counts[share][new.state] += 1

    def _status_of(self, row: StudentRow) -> _Status:
        shares = [EVERYBODY, f"marker:{self.marker_of(row).casefold()}"]
        if row.person.section:
            shares.append(f"section:{row.person.section}")
        return _Status(self._state_of(row), tuple(shares))

    def _state_of(self, row: StudentRow) -> State:
        marks = self.book.of(row.student, row.entry)
        files = ""
        if row.marks:
            files = row.marks.files
        elif marks.stamp:
            files = fingerprint(self.automatic(row))
        state = standing(self.results.scheme, marks, files)
        if state.unsettled:
            return "to settle"
        if state.unmarked:
            return "unmarked"
        if state.files_changed:
            return "look again"
        if row.was_tested or any(mark.kind in ("score", "kept") for mark in marks.marks):
            return "marked"
        return "ungraded" if row.entry else "missing"

    # One student

    def row(self, key: str) -> StudentRow:
        if key not in self._by_key:
            raise InputError("That student is not in this class.")
        return self.rows[self._by_key[key]]

    def team(self, row: StudentRow) -> list[StudentRow]:
        """All who handed in this student's work. They are marked as one."""
        return self._teams[row.entry] if row.entry else [row]

    def automatic(self, row: StudentRow) -> Results:
        return automatic_results(self.folder, self.results, row)

    def marked(self, row: StudentRow) -> Results:
        marks = self.book.of(row.student, row.entry)
        return with_marks(self.automatic(row), self.results.scheme, marks)

    def state(self, row: StudentRow) -> State:
        return self._statuses[row.student].state

    def marker_of(self, row: StudentRow) -> str:
        """Whose share the student is in, if anybody's."""
        share = self.book.value(Slot(row.student, "share"))
        return share.marker if isinstance(share, Share) else ""

    # Shares of the class

    @property
    def shares(self) -> list[str]:
        """Those that hold a student. Markers have shares only once the class is shared out."""
        shares = sorted(share for share, counts in self._counts.items() if counts.total())
        if [share for share in shares if share.startswith("marker:")] == ["marker:"]:
            shares.remove("marker:")
        return shares

    @property
    def own_share(self) -> str:
        share = f"marker:{self.marker.casefold()}"
        return share if share in self.shares else EVERYBODY

    def progress(self, share: str) -> Progress:
        counts = self._counts.get(share, Counter())
        to_do = sum(counts[state] for state in TO_DO)
        return Progress(counts["marked"], to_do, counts["missing"] + counts["ungraded"])

    def rows_in(self, share: str, *, anonymous: bool) -> list[StudentRow]:
        order = self._orders[anonymous]
        return [self.rows[student] for student in order if share in self._statuses[student].shares]

    def neighbour(
        self, row: StudentRow | None, share: str, *, anonymous: bool, step: int, to_do: bool
    ) -> StudentRow | None:
        """The next student of the share, or with a `step` of -1 the one before. It wraps round."""
        order = self._orders[anonymous]
        start = order.index(row.student) if row else -1
        for distance in range(1, len(order) + 1):
            student = order[(start + step * distance) % len(order)]
            state, shares = self._statuses[student]
            if share in shares and (state in TO_DO or not to_do) and self.rows[student] is not row:
                return self.rows[student]
        return None
