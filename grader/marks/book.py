"""Merge the actions of all markers into the marks as they now stand."""

import bisect
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.errors import InputError
from grader.marks import storage
from grader.marks.records import (
    Action,
    CategoryMark,
    Change,
    Comment,
    Item,
    Kind,
    Slot,
    SuppliedFiles,
    Value,
)
from grader.marks.scheme import Scheme
from grader.text import counted

SUPPLIED = "supplied-"
"""The start of the ID of a submission whose files a marker supplied."""


class Version(NamedTuple):
    """One value that a slot was given, and the action that gave it."""

    action: Action
    change: Change


class Mark(Struct, frozen=True):
    """A slot of one student that has a value, and no conflict."""

    kind: Kind
    key: str
    value: Value
    files: tuple[str, ...]
    """The fingerprints of the work, as each marker who gave this value saw it."""


class StudentMarks(Struct, frozen=True, kw_only=True):
    """All that markers have decided about one student's score. It can be sent to a job."""

    marks: tuple[Mark, ...] = ()
    items: dict[str, Item] = {}
    """The items that `marks` apply, by their IDs."""
    unsettled: tuple[str, ...] = ()
    """What a person must settle before the student can have a score."""

    @property
    def stamp(self) -> str:
        """Changes whenever the marks do. It is empty if there are none."""
        if not self.marks and not self.unsettled:
            return ""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


class MarkBook:
    """The marks of one class, from all the files in its `marks/`.

    It does three things:

    - It reads the files when it is made, and in `refresh` those that have changed since.
    - It answers what a slot holds. No answer about one student takes longer in a larger class.
    - It makes changes, and in `record` writes them to their marker's file.
    """

    def __init__(self, folder: Path, assignment: str, scheme: Scheme) -> None:
        self.scheme = scheme
        self.actions: dict[str, Action] = {}
        self._folder = folder
        self._assignment = assignment
        self._rubric_items = scheme.items
        self._slots: defaultdict[str, dict[Slot, list[Version]]] = defaultdict(dict)
        self._by_marker: defaultdict[str, list[Action]] = defaultdict(list)
        self._undone: set[str] = set()
        self._file_states: dict[Path, tuple[int, int]] = {}
        self._cut_short: set[Path] = set()
        self.refresh()
        self._in_safety_copy: set[str] = set()
        self._only_in_safety_copy: list[Action] = []
        if (folder / storage.SAFETY_COPY).exists():
            copied, _ = storage.read_actions(folder / storage.SAFETY_COPY)
            self._in_safety_copy = {action.id for action in copied}
            self._only_in_safety_copy = self._add(copied)

    def refresh(self) -> list[Action]:
        """Read the files that were added or changed, and return the actions that are new."""
        found = []
        states = {}
        for path in storage.marks_files(self._folder):
            states[path] = _state_of(path)
            if states[path] != self._file_states.get(path):
                found += self._read(path)
        self._file_states = states
        return self._add(found)

    def _read(self, path: Path) -> list[Action]:
        actions, is_cut_short = storage.read_actions(path)
        self._cut_short.discard(path)
        if is_cut_short:
            self._cut_short.add(path)
        for action in actions:
            if action.assignment != self._assignment:
                raise InputError(
                    f"{path} holds marks for `{action.assignment}`, but this class folder is for "
                    f"`{self._assignment}`. Move the file away."
                )
        return actions

    def _add(self, actions: Iterable[Action]) -> list[Action]:
        added = []
        for action in actions:
            if action.id in self.actions:
                continue
            self.actions[action.id] = action
            added.append(action)
            bisect.insort(self._by_marker[action.marker], action, key=_order)
            self._undone.add(action.undoes)
            for change in action.changes:
                versions = self._slots[change.student].setdefault(change.slot, [])
                bisect.insort(versions, Version(action, change), key=_version_order)
        return added

    @property
    def notes(self) -> list[str]:
        """What staff should know about the marks as a whole."""
        notes = []
        for path in sorted(self._cut_short):
            notes.append(
                f"{storage.MARKS_FOLDER}/{path.name} ends in the middle of an action, which was "
                "left out. If the file is a copy, copy it again."
            )
        for path in storage.stray_files(self._folder):
            notes.append(
                f"{path.relative_to(self._folder).as_posix()} was not read. A marks file must lie "
                f"in {storage.MARKS_FOLDER}/ itself, and its name must end in .jsonl."
            )
        for name in self._lost_categories():
            notes.append(
                f"Marks were given for `{name}`, which is no longer in the rubric. They count "
                "again if a category gets that name back."
            )
        for marker in sorted({action.marker for action in self._only_in_safety_copy}):
            lost = [action for action in self._only_in_safety_copy if action.marker == marker]
            notes.append(
                f"{storage.MARKS_FOLDER}/ has lost {counted(len(lost), 'action')} of {marker}, as "
                f"when an older copy replaces a file. They still count, from {storage.SAFETY_COPY}."
            )
        for key, item in self.items.items():
            listed = self._rubric_items.get(key)
            if listed and listed.points != item.points:
                notes.append(
                    f"`{item.name}` counts {item.points}, as a marker set it, and not the "
                    f"rubric's {listed.points}."
                )
        return notes

    def _lost_categories(self) -> list[str]:
        names = set()
        for slots in self._slots.values():
            for slot in slots:
                is_lost = slot.kind == "category" and not self.scheme.category(slot.key)
                if is_lost and self.value(slot):
                    names.add(slot.key)
        return sorted(names)

    # What the slots hold

    @property
    def students(self) -> list[str]:
        """Everybody who was ever given a mark."""
        return [student for student in self._slots if student]

    def slots(self, student: str) -> list[Slot]:
        """Each slot of the student that was ever set, oldest first. With "", the items' slots."""
        slots = self._slots.get(student, {})
        return sorted(slots, key=lambda slot: (_order(slots[slot][0].action), slot))

    def versions(self, slot: Slot) -> list[Version]:
        """Every value that the slot has had, oldest first."""
        return self._slots.get(slot.student, {}).get(slot, [])

    def current(self, slot: Slot) -> list[Version]:
        """The versions that nobody has replaced. After a merge there may be several."""
        versions = self.versions(slot)
        replaced = {earlier for version in versions for earlier in version.change.replaces}
        return [version for version in versions if version.action.id not in replaced]

    def in_conflict(self, slot: Slot) -> bool:
        return len({version.change.value for version in self.current(slot)}) > 1

    def value(self, slot: Slot) -> Value | None:
        """What the slot holds. In a conflict, that is the latest value."""
        current = self.current(slot)
        return current[-1].change.value if current else None

    def item(self, key: str) -> Item | None:
        changed = self.value(Slot("", "item", key))
        return changed if isinstance(changed, Item) else self._rubric_items.get(key)

    @property
    def items(self) -> dict[str, Item]:
        """The rubric's items and then the markers', by their IDs. New ones come last."""
        items = {}
        for key in (*self._rubric_items, *(slot.key for slot in self.slots(""))):
            item = self.item(key)
            if item and self.scheme.category(item.category):
                items[key] = item
        return items

    def holders(self, key: str) -> list[str]:
        """The students who have this item."""
        item = self.item(key)
        if item is None:
            return []
        holders = []
        for student in self.students:
            for version in self.current(Slot(student, "category", item.category)):
                mark = version.change.value
                if isinstance(mark, CategoryMark) and key in mark.items:
                    holders.append(student)
                    break
        return holders

    def of(self, student: str, entry: str) -> StudentMarks:
        """One student's marks. `entry` is the ID of the submission that was graded."""
        marks: list[Mark] = []
        unsettled = []
        for slot in self.slots(student):
            value = self.value(slot)
            if slot.kind == "share":
                continue
            subject = slot.key if slot.kind == "category" else _SUBJECTS[slot.kind]
            if self.in_conflict(slot):
                unsettled.append(self._conflict_sentence(slot, subject))
            elif value and slot.kind != "files" and not self._repeats_another(slot, marks):
                if old_scale := self.outdated_scale(slot):
                    unsettled.append(
                        f"The rubric has changed: {subject} counted {old_scale}, and now counts "
                        f"{self.scheme.scale_of(slot, value)}. Confirm the mark or change it, "
                        "with `grader mark`."
                    )
                files = sorted({version.change.files for version in self.current(slot)})
                marks.append(Mark(slot.kind, slot.key, value, tuple(files)))
        items = {}
        for mark in marks:
            for key in mark.value.items if isinstance(mark.value, CategoryMark) else ():
                item = self.item(key)
                if item:
                    items[key] = item
                if item and self.in_conflict(Slot("", "item", key)):
                    unsettled.append(self._conflict_sentence(Slot("", "item", key), item.name))
        supplied = self.supplied(student)
        if (supplied and supplied.id != entry) or (not supplied and entry.startswith(SUPPLIED)):
            unsettled.append("The files that staff supplied have changed. Regrade the class.")
        return StudentMarks(marks=tuple(marks), items=items, unsettled=tuple(unsettled))

    def _repeats_another(self, slot: Slot, earlier: list[Mark]) -> bool:
        """Whether this is a comment that another marker has made too. Its points count once."""
        value = self.value(slot)
        if not isinstance(value, Comment):
            return False
        twins = [slot._replace(key=mark.key) for mark in earlier if mark.value == value]
        author = self.versions(slot)[0].action.marker
        return any(self.versions(twin)[0].action.marker != author for twin in twins)

    def outdated_scale(self, slot: Slot) -> str:
        """The scale on which the slot's mark was given, if the rubric now has another."""
        scale = self.scheme.scale_of(slot, self.value(slot))
        given_on = [version.change.scale for version in self.current(slot)]
        return given_on[-1] if scale and scale not in given_on else ""

    def supplied(self, student: str) -> SuppliedFiles | None:
        value = self.value(Slot(student, "files"))
        return value if isinstance(value, SuppliedFiles) else None

    def _conflict_sentence(self, slot: Slot, subject: str) -> str:
        sources = {version.action.marker for version in self.current(slot)}
        return (
            f"Marks conflict: {subject}, from {' and '.join(sorted(sources))}. "
            "Settle that with `grader mark`."
        )

    # Changing them

    def change(self, slot: Slot, value: Value | None, files: str = "") -> Change:
        """A change that replaces all that the slot now holds, and so settles any conflict."""
        replaces = dict.fromkeys(version.action.id for version in self.current(slot))
        return Change(
            student=slot.student,
            kind=slot.kind,
            key=slot.key,
            value=value,
            replaces=tuple(replaces),
            files=files,
            scale=self.scheme.scale_of(slot, value),
        )

    def restoring(self, earlier: Change) -> Change:
        """A change that replaces all that a slot now holds with an earlier value, as it was."""
        change = self.change(earlier.slot, earlier.value, earlier.files)
        return replace(change, scale=earlier.scale)

    def new_action(self, marker: str, changes: Sequence[Change]) -> Action:
        return Action(assignment=self._assignment, marker=marker, changes=tuple(changes))

    def record(self, action: Action) -> None:
        """Write the action to its marker's file, and only then count it."""
        path = storage.marker_path(self._folder, action.marker)
        state = _state_of(path) if path in self._file_states else (0, 0)
        storage.append(path, [action])
        self._add([action])
        self._cut_short.discard(path)
        # If the file grew by this line alone, `refresh` need not read it again.
        grown = _state_of(path)
        is_alone = grown[0] == state[0] + len(msgspec.json.encode(action)) + 1
        if is_alone and state == self._file_states.get(path, (0, 0)):
            self._file_states[path] = grown

    def update_safety_copy(self) -> None:
        new = [action for action in self.actions.values() if action.id not in self._in_safety_copy]
        if new:
            storage.append(self._folder / storage.SAFETY_COPY, new)
            self._in_safety_copy = set(self.actions)

    # History

    def history(self, student: str) -> list[Version]:
        """Every change to the student's marks, and to the items in them, oldest first."""
        versions = []
        items: set[str] = set()
        for slot in self.slots(student):
            for version in self.versions(slot):
                versions.append(version)
                if isinstance(version.change.value, CategoryMark):
                    items.update(version.change.value.items)
        for key in sorted(items):
            versions += self.versions(Slot("", "item", key))
        return sorted(versions, key=_version_order)

    def replaced_by(self, change: Change) -> list[Version]:
        """What the slot held before this change."""
        return [each for each in self.versions(change.slot) if each.action.id in change.replaces]

    def last_to_undo(self, marker: str) -> Action | None:
        """The marker's latest action that is no undo, and has not been undone."""
        for action in reversed(self._by_marker.get(marker, [])):
            if not action.undoes and action.id not in self._undone:
                return action
        return None

    def undoing(self, action: Action) -> list[Change]:
        """The changes that give each of the action's slots what it held before.

        It raises `InputError` where that would also take back somebody's later work.
        """
        by_slot: defaultdict[Slot, list[Change]] = defaultdict(list)
        for change in action.changes:
            by_slot[change.slot].append(change)
        changes = []
        for slot, made in by_slot.items():
            change = made[0]
            given = {each.value for each in made}
            current = self.current(slot)
            # An undo may have brought its value back. An equal mark of another marker must stay.
            own = [each.action.id for each in current if each.action.id == action.id]
            own = own or [each.action.id for each in current if each.action.undoes]
            if not own or {version.change.value for version in current} != given:
                later = current[-1].action.marker
                raise InputError(f"That cannot be undone, because {later} has changed it since.")
            restored = [self.restoring(earlier.change) for earlier in self.replaced_by(change)]
            if not change.replaces:
                self._refuse_to_remove_item_in_use(slot, action)
                restored.append(self.change(slot, None))
            changes += [replace(each, replaces=tuple(own)) for each in restored]
        return changes

    def _refuse_to_remove_item_in_use(self, slot: Slot, action: Action) -> None:
        if slot.kind == "item" and slot.key not in self._rubric_items:
            others = set(self.holders(slot.key)) - {change.student for change in action.changes}
            if others:
                users = counted(len(others), "other student")
                raise InputError(f"That cannot be undone: the item is in use, for {users}.")


_SUBJECTS: dict[Kind, str] = {
    "comment": "a comment",
    "waiver": "a waiver",
    "override": "a test's override",
    "score": "the score that was given",
    "kept": "the score that was kept",
    "files": "the files that were supplied",
}


def _order(action: Action) -> tuple[datetime, str]:
    return action.at, action.id


def _version_order(version: Version) -> tuple[datetime, str]:
    return _order(version.action)


def _state_of(path: Path) -> tuple[int, int]:
    """A file's size, and the time of its last change."""
    status = path.stat()
    return status.st_size, status.st_ctime_ns + status.st_mtime_ns
