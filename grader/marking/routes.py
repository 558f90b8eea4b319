"""The Flask application: each URL of the marking page, and what answers it.

Every URL carries the token, and the choices `share` and `names`. `url_for` adds them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from flask import Flask, abort, redirect, request, send_file, send_from_directory, url_for
from flask.typing import ResponseReturnValue as Reply
from werkzeug.exceptions import HTTPException

from grader.classroom.class_results import StudentRow
from grader.errors import GraderError, InputError
from grader.marking import editor, edits, guards
from grader.marking.groups import Groups
from grader.marking.open_class import OpenClass, key_of
from grader.marking.pages import Pages, suggestions
from grader.marking.publisher import Publisher
from grader.marking.regrade import regrade

_STATIC = Path(__file__).with_name("static")
_CHOICES = ("share", "names")
_PLAIN_TEXT = {"Content-Type": "text/plain; charset=utf-8"}


def create_app(opened: OpenClass, publisher: Publisher, token: str, port: int) -> Flask:
    app = Flask(__name__, static_folder=None)
    guards.guard(app, token, port)
    routes = _Routes(opened, publisher)
    views: dict[str, Callable[..., Reply]] = {
        "/": routes.overview,
        "/student/<key>": routes.student,
        "/go/<any(unmarked, next, previous):to>": routes.go,
        "/item": routes.item,
        "/groups": routes.groups,
        "/group/<key>": routes.group,
        "/suggestions": routes.suggestions,
        # These link to their neighbours by relative URLs, so their token is part of the path.
        "/class/<token>/<path:name>": routes.class_file,
        "/static/<token>/<name>": routes.script,
    }
    for rule, view in views.items():
        app.get(rule)(view)
    app.post("/edit")(routes.edit)
    app.post("/regrade")(routes.regrade)

    @app.url_defaults
    def add_token_and_choices(endpoint: str, values: dict[str, Any]) -> None:
        values["token"] = token
        if endpoint not in ("class_file", "script"):
            for choice in _CHOICES:
                values.setdefault(choice, request.args.get(choice))

    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(InputError, routes.bad_input)
    app.register_error_handler(GraderError, _failure)
    app.register_error_handler(OSError, _failure)
    return app


def _refusal(error: HTTPException) -> Reply:
    return error.description or error.name, error.code or 500, _PLAIN_TEXT


def _failure(error: Exception) -> Reply:
    """The page keeps an edit that gets this answer, and offers to send it again."""
    return str(error), 503, _PLAIN_TEXT


class _Routes:
    """One method for each URL. Its name is the one that `url_for` takes."""

    def __init__(self, opened: OpenClass, publisher: Publisher) -> None:
        self._opened = opened
        self._publisher = publisher
        self._groups = Groups(opened)

    def _pages(self) -> Pages:
        problem = self._publisher.problem
        return Pages(self._opened, self._share(), anonymous=_hides_names(), problem=problem)

    def _share(self) -> str:
        return request.args.get("share") or self._opened.own_share

    def _student_in_query(self) -> StudentRow | None:
        key = request.args.get("student")
        return self._opened.row(key) if key else None

    def overview(self) -> Reply:
        with self._opened.synced():
            return self._pages().overview()

    def student(self, key: str) -> Reply:
        with self._opened.synced():
            return self._pages().student(self._opened.row(key))

    def go(self, to: str) -> Reply:
        """Lead on from a student. Where nobody is left, that is back to the class."""
        with self._opened.synced():
            row = self._opened.neighbour(
                self._student_in_query(),
                self._share(),
                anonymous=_hides_names(),
                step=-1 if to == "previous" else 1,
                to_do=to == "unmarked",
            )
        return redirect(url_for("student", key=key_of(row.student)) if row else url_for("overview"))

    def item(self) -> Reply:
        with self._opened.synced():
            return self._pages().item(request.args.get("item", ""), self._student_in_query())

    def groups(self) -> Reply:
        groups = self._current_groups().all()
        with self._opened.synced():
            return self._pages().groups(groups, self._student_in_query())

    def group(self, key: str) -> Reply:
        group = self._current_groups().find(key)
        with self._opened.synced():
            return self._pages().group(group)

    def _current_groups(self) -> Groups:
        with self._opened.synced():
            return self._groups

    def suggestions(self) -> Reply:
        with self._opened.synced():
            return suggestions(self._opened)

    def class_file(self, token: str, name: str) -> Reply:
        self._publisher.publish_now()
        if self._publisher.problem:
            abort(503, self._publisher.problem)
        return send_file(guards.served_file(self._opened.folder, name))

    def script(self, token: str, name: str) -> Reply:
        # Windows may list another type for `.js`, with which a browser would not run it.
        return send_from_directory(_STATIC, name, mimetype="text/javascript")

    def edit(self) -> Reply:
        """Save an edit. The answer comes only once it is on the disk."""
        if not request.is_json:
            abort(415)
        try:
            # Not strict, because a form's numbers arrive as text.
            edit: edits.Edit = msgspec.json.decode(request.data, type=edits.Edit, strict=False)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"That cannot be saved: {error}.") from error
        with self._opened.synced():
            action = editor.save(self._opened, self._groups, edit)
            students = {change.student for change in action.changes} if action else set()
            rows = [self._opened.rows[each] for each in students if each in self._opened.rows]
        # An undo shows whom it concerned, who may not be the student on the screen.
        if isinstance(edit, edits.Undo) and len({row.entry or row.student for row in rows}) == 1:
            return {"show": url_for("student", key=key_of(min(row.student for row in rows)))}
        return {}

    def regrade(self) -> Reply:
        keep_higher = request.get_json() == {"keep_higher": True}
        summary = regrade(self._opened.folder, self._opened.results, keep_higher=keep_higher)
        self._publisher.publish_now()
        return {"summary": "The class is regraded." if _hides_names() else summary}

    def bad_input(self, error: InputError) -> Reply:
        if request.method == "POST":
            return str(error), 400, _PLAIN_TEXT
        with self._opened.lock:
            return self._pages().message(str(error)), 400


def _hides_names() -> bool:
    return request.args.get("names") == "hidden"
