"""Check an edit, turn it into changes of the marks, and save them as one action."""

import itertools
from collections.abc import Iterator

from msgspec.structs import replace

from grader.classroom.class_results import StudentRow
from grader.errors import InputError
from grader.files.size_limits import MB, leads_outside
from grader.marking import edits
from grader.marking.groups import Groups
from grader.marking.open_class import EVERYBODY, TO_DO, OpenClass
from grader.marks import records
from grader.marks.book import SUPPLIED, MarkBook
from grader.marks.marked_results import finding_keys, fingerprint
from grader.marks.records import Action, CategoryMark, Change, Slot, Value
from grader.reports.wording import key_of_test
from grader.results import show_points
from grader.rubric.manual import Manual
from grader.scoring import exact, stored

LARGEST_SUPPLY_MB = 5


def save(opened: OpenClass, groups: Groups, edit: edits.Edit) -> Action | None:
    """Return the action, or None if there was nothing to change. Bad input raises `InputError`."""
    if edit.id in opened.book.actions:
        return opened.book.actions[edit.id]
    changes = list(_Editor(opened, groups, edit).changes())
    if not changes:
        return None
    undoes = edit.action if isinstance(edit, edits.Undo) else ""
    action = replace(opened.book.new_action(opened.marker, changes), id=edit.id, undoes=undoes)
    opened.record(action)
    return action


def seen_versions(book: MarkBook, slot: Slot) -> str:
    """What a page sends back as `seen`, to say which value it showed."""
    return " ".join(version.action.id for version in book.current(slot))


class _Editor:
    """Works out the changes of one edit, for its students and those who handed in with them."""

    def __init__(self, opened: OpenClass, groups: Groups, edit: edits.Edit) -> None:
        self._opened = opened
        self._book = opened.book
        self._groups = groups
        self._edit = edit
        teams = [opened.team(opened.row(key)) for key in edit.students]
        self._rows = list({row.student: row for team in teams for row in team}.values())

    def changes(self) -> Iterator[Change]:
        edit = self._edit
        match edit:
            case edits.AddItem():
                yield from self._add_item(edit)
            case edits.ChangeItem():
                yield self._change_item(edit)
            case edits.Settle():
                yield from self._settle(edit)
            case edits.ShareOut():
                yield from self._share_out(edit)
            case edits.Undo():
                if edit.action not in self._book.actions:
                    raise InputError("There is no such action to undo.")
                yield from self._book.undoing(self._book.actions[edit.action])
            case _:
                if not self._rows:
                    raise InputError("Choose at least one student.")
                for row in self._rows:
                    yield from self._changes_for(row)

    def _changes_for(self, row: StudentRow) -> Iterator[Change]:
        edit = self._edit
        match edit:
            case edits.ApplyItem():
                yield from self._apply(row, self._item(edit.item).category, edit.item, edit.on)
            case edits.SetPoints():
                yield from self._set_points(row, edit)
            case edits.Finish():
                yield from self._finish(row)
            case edits.WriteComment():
                yield self._comment(row, edit)
            case edits.Waive():
                yield self._waive(row, edit)
            case edits.OverrideTest():
                yield self._override(row, edit)
            case edits.GiveScore():
                points = _within(edit.points, self._opened.results.max_score)
                yield self._set(row, "score", "", records.GivenScore(points, _reason(edit.reason)))
            case edits.Supply():
                yield self._set(row, "files", "", _supplied(edit))
            case edits.Remove():
                if self._book.value(Slot(row.student, edit.kind, edit.key)):
                    yield self._set(row, edit.kind, edit.key, None)
            case edits.Confirm():
                for mark in self._book.of(row.student, row.entry).marks:
                    slot = Slot(row.student, mark.kind, mark.key)
                    files_changed = self._files(row) not in mark.files and mark.kind != "kept"
                    if files_changed or self._book.outdated_scale(slot):
                        yield self._set(row, mark.kind, mark.key, mark.value)

    def _set(self, row: StudentRow, kind: records.Kind, key: str, value: Value | None) -> Change:
        return self._book.change(Slot(row.student, kind, key), value, self._files(row))

    def _files(self, row: StudentRow) -> str:
        if self._edit.files is not None:
            return self._edit.files
        return row.marks.files if row.marks else fingerprint(self._opened.automatic(row))

    # Categories and items

    def _category(self, name: str) -> Manual:
        category = self._opened.results.scheme.category(name)
        if category is None:
            raise InputError(f"The rubric has no category `{name}`.")
        return category

    def _item(self, key: str) -> records.Item:
        item = self._book.item(key)
        if item is None:
            raise InputError("That item no longer exists.")
        return item

    def _mark(self, row: StudentRow, category: str) -> CategoryMark | None:
        slot = Slot(row.student, "category", category)
        if self._book.in_conflict(slot):
            raise InputError(f"Two marks for {category} conflict. Settle that first.")
        mark = self._book.value(slot)
        return mark if isinstance(mark, CategoryMark) else None

    def _apply(self, row: StudentRow, category: str, item: str, on: bool) -> Iterator[Change]:
        old = self._mark(row, category)
        mark = old or CategoryMark(done=False)
        if on:
            items = tuple(sorted({*mark.items, item}))
            mark = replace(mark, items=items, done=mark.done or self._edit.done)
        elif item in mark.items:
            mark = replace(mark, items=tuple(key for key in mark.items if key != item))
        else:
            return
        if mark != old:
            yield self._set(row, "category", category, _unless_empty(mark))

    def _set_points(self, row: StudentRow, edit: edits.SetPoints) -> Iterator[Change]:
        category = self._category(edit.category)
        old = self._mark(row, category.name)
        points = None if edit.points is None else _within(edit.points, category.points)
        mark = replace(old or CategoryMark(), points=points, done=True)
        if points != (old.points if old else None):
            yield self._set(row, "category", category.name, _unless_empty(mark))

    def _finish(self, row: StudentRow) -> Iterator[Change]:
        for category in self._opened.results.scheme.manual:
            mark = self._mark(row, category.name) or CategoryMark(done=False)
            if not mark.done:
                yield self._set(row, "category", category.name, replace(mark, done=True))

    def _add_item(self, edit: edits.AddItem) -> Iterator[Change]:
        category = self._category(edit.category)
        item = self._checked_item(edit.id, category.name, edit.name, edit.points)
        yield self._book.change(Slot("", "item", edit.id), item)
        for row in self._rows:
            yield from self._apply(row, category.name, edit.id, on=True)

    def _change_item(self, edit: edits.ChangeItem) -> Change:
        item = self._checked_item(edit.item, self._item(edit.item).category, edit.name, edit.points)
        change = self._book.change(Slot("", "item", edit.item), item)
        return replace(change, replaces=tuple(edit.seen.split()))

    def _checked_item(self, key: str, category: str, name: str, points: float) -> records.Item:
        name = " ".join(name.split())
        if not name:
            raise InputError("An item needs a text, which the student will read.")
        for other_key, other in self._book.items.items():
            if other_key != key and (other.category, other.name) == (category, name):
                raise InputError(f"{category} already has the item `{name}`.")
        return records.Item(category, name, stored(exact(points)))

    # Comments and corrections

    def _comment(self, row: StudentRow, edit: edits.WriteComment) -> Change:
        if not edit.text.strip():
            raise InputError("A comment needs a text.")
        if edit.category:
            self._category(edit.category)
        file, line, last_line = edit.file, edit.line, max(edit.line, edit.last_line)
        if edit.group:
            file, line, last_line = self._groups.find(edit.group).place_of(row)
        code = ""
        if line:
            lines = self._opened.automatic(row).sources.get(file, "").split("\n")
            if last_line > len(lines):
                raise InputError(f"{file} has no line {last_line}.")
            code = lines[line - 1].strip()
        points = stored(exact(edit.points))
        comment = records.Comment(
            edit.text.strip(), file, line, last_line, code, points, edit.category
        )
        change = self._set(row, "comment", edit.key or edit.id, comment)
        return replace(change, replaces=tuple(edit.seen.split()))

    def _waive(self, row: StudentRow, edit: edits.Waive) -> Change:
        findings = self._opened.automatic(row).findings
        if edit.key not in finding_keys(findings):
            raise InputError("The work no longer has that finding.")
        if self._opened.results.scheme.prices is None and any(each.capped for each in findings):
            raise InputError(
                "A cap applies to these findings, and this class folder does not record it. "
                "Run `grader batch` again first."
            )
        return self._set(row, "waiver", edit.key, records.Waiver(_reason(edit.reason)))

    def _override(self, row: StudentRow, edit: edits.OverrideTest) -> Change:
        suites = self._opened.automatic(row).suites
        if edit.key not in [key_of_test(suite, test) for suite in suites for test in suite.tests]:
            raise InputError("That test is no longer in the assignment.")
        override = records.Override(edit.passed, _reason(edit.reason))
        return self._set(row, "override", edit.key, override)

    # Several markers

    def _settle(self, edit: edits.Settle) -> Iterator[Change]:
        students = [""] if edit.kind == "item" else [row.student for row in self._rows]
        slots = [Slot(student, edit.kind, edit.key) for student in students]
        # A team-mate may have other marks, from a sheet, and is then settled separately.
        slots = [slot for slot in slots if seen_versions(self._book, slot) == edit.seen]
        if not slots or edit.choice >= len(self._book.current(slots[0])):
            raise InputError("Those marks have changed since this page was shown. Look again.")
        for slot in slots:
            yield self._book.restoring(self._book.current(slot)[edit.choice].change)

    def _share_out(self, edit: edits.ShareOut) -> Iterator[Change]:
        markers = [" ".join(name.split()) for name in edit.markers.split(",") if name.strip()]
        if not markers:
            raise InputError("Name the markers, with commas between them.")
        turns = itertools.cycle(markers)
        for row in self._opened.rows_in(EVERYBODY, anonymous=False):
            team = self._opened.team(row)
            if row is team[0] and any(self._opened.state(each) in TO_DO for each in team):
                share = records.Share(next(turns))
                for member in team:
                    yield self._book.change(Slot(member.student, "share"), share)


def _unless_empty(mark: CategoryMark) -> CategoryMark | None:
    """Taking the last item away leaves a student unmarked, and does not award full marks."""
    return mark if mark.items or mark.points is not None else None


def _within(points: float, maximum: float) -> int | float:
    if not 0 <= points <= maximum:
        raise InputError(f"Give from 0 to {show_points(maximum)} points.")
    return stored(exact(points))


def _reason(text: str) -> str:
    if not text.strip():
        raise InputError("Give a reason. The student will read it.")
    return text.strip()


def _supplied(edit: edits.Supply) -> records.SuppliedFiles:
    names = [name for name, _ in edit.uploads]
    if not names:
        raise InputError("Choose the student's files, or a zip of them.")
    for name in names:
        is_plain = name.isprintable() and "/" not in name and len(name.encode()) < 200
        if name in ("", ".") or leads_outside(name) or not is_plain or names.count(name) > 1:
            raise InputError(f"{name!r} cannot be a file's name here. Supply a zip instead.")
    if sum(len(data) for _, data in edit.uploads) > LARGEST_SUPPLY_MB * MB:
        raise InputError(f"Supplied files may hold {LARGEST_SUPPLY_MB} MB in all.")
    return records.SuppliedFiles(SUPPLIED + edit.id[:16], edit.uploads, _reason(edit.reason))
