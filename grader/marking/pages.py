"""Render the marking pages. Each is a whole document with a URL, so Back and reload just work."""

import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from flask import request, url_for
from markupsafe import Markup

from grader.classroom.class_results import StudentRow
from grader.classroom.publishing import notes_on
from grader.classroom.regrading import LastCommand
from grader.errors import InputError
from grader.marking import history
from grader.marking.annotated_source import AnnotatedSource
from grader.marking.editor import seen_versions
from grader.marking.groups import Group, Place
from grader.marking.names import Names
from grader.marking.open_class import OpenClass, key_of
from grader.marks.marked_results import fingerprint
from grader.marks.records import Action, CategoryMark, Change, Comment, Slot
from grader.marks.standing import FILES_CHANGED
from grader.reports import rendering
from grader.reports.explanations import explain
from grader.reports.highlighting import highlight
from grader.reports.score_breakdown import add_up
from grader.reports.wording import OUTCOMES, key_of_test
from grader.text import clip, counted

_MOST_EXCERPTS = 40
_LINES_AROUND = 4
_MOST_SUGGESTIONS = 500


class Pages:
    """Renders the pages for one request: for one share of the class, with names shown or not."""

    def __init__(self, opened: OpenClass, share: str, *, anonymous: bool, problem: str) -> None:
        self._opened = opened
        self._book = opened.book
        self._share = share
        self._names = Names(opened, hidden=anonymous)
        self._problem = problem

    def overview(self) -> str:
        opened = self._opened
        return self._render(
            "class.html",
            rows=opened.rows_in(self._share, anonymous=self._names.hidden),
            conflicts=history.conflicts(self._book, ""),
            notes=self._book.notes if self._names.hidden else notes_on(opened.results, self._book),
            can_regrade=LastCommand.path(opened.folder).is_file(),
        )

    def student(self, row: StudentRow) -> str:
        results = self._opened.marked(row)
        corrections = results.marking.corrections if results.marking else ()
        mask = self._names.mask(row)
        files_changed = bool(results.marking and FILES_CHANGED in results.marking.attention)
        scale_changed = any(map(self._book.outdated_scale, self._book.slots(row.student)))
        return self._render(
            "student.html",
            row=row,
            results=results,
            files=fingerprint(results),
            can_confirm=files_changed or scale_changed,
            mask=mask,
            breakdown=add_up(results),
            source=AnnotatedSource(results, mask),
            corrections={each.key or each.kind: each for each in corrections},
            marks=self._category_marks(row),
            supplied=self._book.supplied(row.student),
            conflicts=history.conflicts(self._book, row.student),
            history=self._book.history(row.student),
            seen=lambda key: seen_versions(self._book, Slot(row.student, "comment", key)),
            can_regrade=LastCommand.path(self._opened.folder).is_file(),
        )

    def _category_marks(self, row: StudentRow) -> dict[str, CategoryMark]:
        marks = self._book.of(row.student, row.entry).marks
        return {mark.key: mark.value for mark in marks if isinstance(mark.value, CategoryMark)}

    def item(self, key: str, origin: StudentRow | None) -> str:
        """The form that changes an item, with all who have it. Saving returns to `origin`."""
        item = self._book.item(key)
        if item is None:
            raise InputError("That item no longer exists.")
        rows = self._opened.rows
        return self._render(
            "item.html",
            key=key,
            item=item,
            origin=origin,
            holders=[rows[student] for student in self._book.holders(key) if student in rows],
            seen=seen_versions(self._book, Slot("", "item", key)),
        )

    def groups(self, groups: list[Group], member: StudentRow | None) -> str:
        if member:
            groups = [group for group in groups if member.entry in group.members]
        return self._render("groups.html", groups=groups, member=member)

    def group(self, group: Group) -> str:
        members = [(self._opened.rows[row.student], at) for row, at in group.members.values()]
        if self._names.hidden:
            members.sort(key=lambda member: key_of(member[0].student))
        applied = {}
        for row, _ in members:
            marks = self._category_marks(row).values()
            applied[row.student] = [key for mark in marks for key in mark.items]
        return self._render(
            "group.html",
            group=group,
            members=members,
            excerpts={row.student: self._excerpt(row, at) for row, at in members[:_MOST_EXCERPTS]},
            applied=applied,
            holders=Counter(key for keys in applied.values() for key in keys),
        )

    def _excerpt(self, row: StudentRow, place: Place) -> dict[str, Any]:
        """The lines at the place by their numbers, and the comments that start there."""
        results = self._opened.marked(row)
        lines = highlight(place.file, self._names.mask(row)(results.sources.get(place.file, "")))
        around = _LINES_AROUND if place.line == place.last_line else 0
        numbers = range(max(place.line - around, 1), min(place.last_line + around, len(lines)) + 1)
        comments = results.marking.comments if results.marking else ()
        return {
            "lines": {number: lines[number - 1] for number in numbers if place.line},
            "comments": [
                each for each in comments if (each.file or "", each.line or 0) == place[:2]
            ],
        }

    def _describe(self, change: Change) -> str:
        """A comment, a reason or a file's name may hold the student's name."""
        text = history.describe(self._book, change)
        row = self._opened.rows.get(change.student)
        return self._names.mask(row)(text) if row else text

    def _summary(self, action: Action) -> str:
        """One line on a whole action, and whom it concerns."""
        text = clip(self._describe(action.changes[0]), 120) if action.changes else ""
        students = {change.student for change in action.changes} & self._opened.rows.keys()
        if len(students) == 1:
            return f"{text} ({self._names.label(self._opened.rows[students.pop()])})"
        return f"{text} ({counted(len(students), 'student')})" if students else text

    def _title_of(self, group: Group) -> str:
        """It quotes the work of the group's first student, which may hold their name."""
        first, _ = next(iter(group.members.values()))
        return self._names.mask(first)(group.title)

    def message(self, text: str) -> str:
        return self._render("message.html", text=text)

    def _render(self, template: str, **context: Any) -> str:
        opened = self._opened
        return (
            _environment()
            .get_template(f"marking/{template}")
            .render(
                opened=opened,
                book=self._book,
                items=self._book.items,
                scheme=opened.results.scheme,
                share=self._share,
                progress=opened.progress(self._share),
                names=self._names,
                describe=self._describe,
                summary=self._summary,
                title_of=self._title_of,
                problem=self._problem,
                last_action=self._book.last_to_undo(opened.marker),
                has_gaps=(opened.folder / "gaps.html").is_file(),
                # One port can serve another class or marker tomorrow.
                storage=key_of(f"{opened.folder}\n{opened.marker}"),
                **context,
            )
        )


def suggestions(opened: OpenClass) -> list[dict[str, object]]:
    """The comments that markers have given, commonest first, to be offered while typing."""
    counts: Counter[tuple[str, float, str]] = Counter()
    for student in opened.book.students:
        for slot in opened.book.slots(student):
            comment = opened.book.value(slot) if slot.kind == "comment" else None
            if isinstance(comment, Comment):
                counts[comment.text, comment.points, comment.category] += 1
    return [
        {"text": text, "points": points, "category": category}
        for (text, points, category), _ in counts.most_common(_MOST_SUGGESTIONS)
    ]


@cache
def _environment() -> jinja2.Environment:
    """The reports' own, with its escaping, its filters and its style sheets."""
    reports = rendering.environment()
    assert reports.loader
    own = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = reports.overlay(
        loader=jinja2.ChoiceLoader([jinja2.PrefixLoader({"marking": own}), reports.loader])
    )
    environment.globals = reports.globals | {
        "as_json": _as_json,
        "explain": explain,
        "key_of": key_of,
        "key_of_test": key_of_test,
        "outcomes": OUTCOMES,
        "seen_versions": seen_versions,
        "share_title": _share_title,
        "url_for": url_for,
        "url_here": _url_here,
    }
    return environment


def _as_json(**fields: object) -> Markup:
    """The value of an attribute that a script reads."""
    return Markup.escape(json.dumps(fields))


def _url_here(**choices: str | None) -> str:
    """The URL of this page, with other choices."""
    values: dict[str, Any] = {name: request.args.get(name) for name in ("item", "student")}
    values |= (request.view_args or {}) | choices
    return url_for(request.endpoint or "overview", **values)


def _share_title(share: str) -> str:
    kind, _, name = share.partition(":")
    if kind == "section":
        return f"Section {name}"
    if kind == "marker":
        return f"Share of {name}" if name else "In nobody's share"
    return "Everybody"
