"""What the visible tests need of the course's files, without what only hidden tests use.

Code is followed through its imports, so that a branch which the reference did not take still
works. Data is what the reference run was seen to use: a name in a shared helper proves nothing.
"""

import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from grader.errors import AssignmentError
from grader.languages.interface import language_named
from grader.packaging.statements import Statement, statements_of, without
from grader.results import Visibility
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceRun
from grader.running.reference_run import course_files, files_used, suite_files

_BY_FOLDER = ("conftest.py", "__init__.py")


def visible_files(assignment: Assignment, baseline: ReferenceRun) -> dict[str, bytes]:
    """The visible tests with their helpers and data, by path relative to the rubric."""
    pool = course_files(assignment, baseline)
    code = _Code(assignment, pool)
    tests, hidden_tests = _tests(assignment, "visible"), _tests(assignment, "hidden")
    used, used_by_hidden = (
        files_used(baseline, "visible") & pool.keys(),
        files_used(baseline, "hidden"),
    )
    roots = tests | code.unexplained(used)
    live = code.reach(roots, used)
    secret = code.reach(hidden_tests | code.unexplained(used_by_hidden), used_by_hidden) - live
    dropped = code.with_dependents({each for each in secret if code.is_own(each)}, live)
    kept = code.reach(roots, used, all_but=dropped)
    modules = roots | {each.file for each in kept} | code.blank_imports(kept, used)
    modules |= {name for name in _along(modules, pool) if name.endswith("__init__.py")}
    files = {
        name: without(pool[name], [each for each in dropped if each.file == name])
        for name in modules
    }
    data = {name for name in pool if not name.endswith(".py")}
    in_dropped = [each for each in dropped if each.file in modules]
    wanted = (used & data) - (_named(data, in_dropped) - _named(data, kept))
    wanted |= _named(data, [each for each in kept if each.file in tests]) - used_by_hidden
    files |= {name: pool[name] for name in wanted}
    _refuse_secrets(assignment, files, hidden_tests)
    return dict(sorted(files.items()))


def _tests(assignment: Assignment, visibility: Visibility) -> set[str]:
    suites = [suite for suite in assignment.table.suites if suite.visibility == visibility]
    return {name for suite in suites for name in suite_files(assignment, suite)}


def _along(files: Iterable[str], pool: Collection[str]) -> set[str]:
    """The files that pytest and Python load for the folders around these."""
    folders = {folder for name in files for folder in Path(name).parents}
    return {(folder / name).as_posix() for folder in folders for name in _BY_FOLDER} & {*pool}


def _named(data: Iterable[str], statements: Iterable[Statement]) -> set[str]:
    """The files whose path, from some statement's folder or from the rubric's, is spelled out."""
    parts: dict[str, set[str]] = {}
    for statement in statements:
        found = parts.setdefault(posixpath.dirname(statement.file), {".."})
        found.update(part for text in statement.strings for part in re.split(r"[/\\]", text))
    return {
        name
        for name in data
        for folder, found in parts.items()
        for spelling in (name, posixpath.relpath(name, folder or "."))
        if found.issuperset(spelling.split("/"))
    }


def _refuse_secrets(assignment: Assignment, files: Iterable[str], hidden: Collection[str]) -> None:
    table = assignment.table
    solutions = {
        os.path.normpath(assignment.root / (table.reference or "") / name)
        for name, data in (assignment.reference or {}).items()
        if name.endswith(language_named(table.language).suffix)
        and data != assignment.template.get(name)
    }
    for name in files:
        path = os.path.normpath(assignment.root / name)
        if name in hidden or path in solutions or Path(path) == assignment.rubric:
            raise AssignmentError(
                f"The visible tests import or read `{name}`, which students must not see, so no "
                "kit was written. Move what they need into a file of its own."
            )


class _Code:
    """The tests' Python files, as one program."""

    def __init__(self, assignment: Assignment, pool: Mapping[str, bytes]) -> None:
        program = [*assignment.table.submit, *assignment.provided, *assignment.support]
        self._served = language_named(assignment.table.language).module_names(program)
        self._root = assignment.root
        self._files = {
            name: statements_of(name, data) for name, data in pool.items() if name.endswith(".py")
        }

    def unexplained(self, used: Collection[str]) -> set[str]:
        """Files that were read although no import names them. They are needed whole."""
        read = self._files.keys() & used
        imported = {
            name
            for file in read
            for statement in self._files[file]
            for name in self._imported(statement, used)
        }
        return {name for name in read - imported if posixpath.basename(name) not in _BY_FOLDER}

    def is_own(self, statement: Statement) -> bool:
        """Whether it is worth hiding, as an import of a library is not."""
        return not statement.is_import or any(self._imported(statement, ()))

    def reach(
        self, whole: Collection[str], used: Collection[str], all_but: set[Statement] | None = None
    ) -> set[Statement]:
        """The statements that these files rest on. With `all_but`, unused ones count too."""
        files = {*whole, *_along(whole, self._files)}
        live: set[Statement] = set()
        words: set[str] = set()

        def is_live(each: Statement) -> bool:
            if all_but is not None:
                return each not in all_but
            # `from contract import *` brings tests that nothing names.
            starred = "*" in words and any(name.lower().startswith("test") for name in each.defines)
            return each.file in whole or not each.defines or starred or bool(each.defines & words)

        while found := [
            each
            for file in files
            for each in self._files[file]
            if each not in live and is_live(each)
        ]:
            live.update(found)
            for statement in found:
                words |= statement.words
                imported = set(self._imported(statement, used))
                packages = (n for n in _along(imported, self._files) if n.endswith("__init__.py"))
                files.update(imported, packages)
        return live

    def with_dependents(self, dropped: set[Statement], live: set[Statement]) -> set[Statement]:
        """Also what nobody uses, where it rests on one of these."""
        idle = {each for file in self._files.values() for each in file if each.defines} - live
        while True:
            names = {name for each in dropped for name in each.defines}
            if not (more := {each for each in idle - dropped if each.words & names}):
                return dropped
            dropped = dropped | more

    def blank_imports(self, statements: Iterable[Statement], used: Collection[str]) -> set[str]:
        """Imported files count even when no statement is left in them."""
        return {name for each in statements for name in self._imported(each, used)}

    def _imported(self, statement: Statement, used: Collection[str]) -> Iterator[str]:
        folder = posixpath.dirname(statement.file)

        def nearness(name: str) -> tuple[bool, int]:
            steps = Path(os.path.relpath(self._root / name, self._root / folder)).parts
            return name in used, -len(steps)

        for dotted in statement.imports:
            module = dotted.lstrip(".")
            level, top = len(dotted) - len(module), module.partition(".")[0]
            path = module.replace(".", "/")
            if level:
                path = posixpath.normpath(posixpath.join(folder, *[".."] * (level - 1), path))
            elif top in self._served or top in sys.stdlib_module_names:
                continue
            endings = (f"{path}.py", f"{path}/__init__.py")
            # A conftest may have put any folder on the search path.
            found = [
                name
                for name in self._files
                if name in endings or (not level and name.endswith(tuple(f"/{e}" for e in endings)))
            ]
            if found:
                yield max(found, key=nearness)
