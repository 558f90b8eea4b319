"""Choose the test code and data that the visible tests need, without what only hidden tests use.

Code is followed through its imports, so that a branch which the reference did not take still
works. Data is what the reference run was seen to use: a name in a shared helper proves nothing.
"""

import fnmatch
import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from grader.errors import AssignmentError
from grader.languages.interface import language_named
from grader.languages.python.authoring.secret_tests import without_secret_tests
from grader.languages.python.authoring.statements import Statement, statements_of, without
from grader.results import Visibility
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceRun
from grader.running.reference_run import course_files, files_used, suite_files

_FOLDER_FILES = ("conftest.py", "__init__.py")


def visible_files(assignment: Assignment, baseline: ReferenceRun) -> dict[str, bytes]:
    """The visible tests with their helpers and data, by path relative to the rubric."""
    course, uncut = _cut_and_uncut(assignment, baseline)
    code = _TestCode(assignment, course | uncut)
    tests = _suite_files(assignment, "visible") & course.keys()
    hidden_tests = _suite_files(assignment, "hidden") | uncut.keys()
    used = files_used(baseline, "visible") & course.keys()
    used_by_hidden = files_used(baseline, "hidden") | files_used(baseline, "apart")

    # Drop the statements that only hidden tests need. Those that no test needs may stay.
    # Collecting the visible tests also loaded what the secret tests beside them import.
    roots = tests | code.read_without_import(used | uncut.keys()) - uncut.keys()
    hidden_roots = hidden_tests | code.read_without_import(used_by_hidden)
    needed = code.reachable(roots, used)
    hidden_only = code.reachable(hidden_roots, used_by_hidden) - needed
    dropped = code.with_dependents(set(filter(code.is_worth_hiding, hidden_only)), needed)
    kept = code.reachable(roots, used, all_but=dropped)

    # An imported file is needed even if no statement is left in it.
    modules = roots | {statement.file for statement in kept} | code.files_imported(kept, used)
    modules |= _packages_above(modules, course)
    files = {name: without(course[name], _in_files(dropped, {name})) for name in modules}

    data = {name for name in course if not name.endswith(".py")}
    named_only_by_dropped = _files_named(data, _in_files(dropped, modules)) - _files_named(
        data, kept
    )
    named_only_by_dropped |= _files_of_secret_tests(data & used_by_hidden, uncut, kept)
    named_by_tests = _files_named(data, _in_files(kept, tests))
    for name in ((used & data) - named_only_by_dropped) | (named_by_tests - used_by_hidden):
        files[name] = course[name]
    _refuse_secrets(assignment, files, hidden_tests)
    return dict(sorted(files.items()))


def _cut_and_uncut(
    assignment: Assignment, baseline: ReferenceRun
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The course's files without the secret tests, and each changed file as it was.

    The latter get a new name in the same folder, and count as files of hidden tests.
    """
    course = course_files(assignment, baseline)
    group = baseline.groups.get("visible")
    if group is None or not group.profile.set_aside:
        return course, {}
    hidden = {name: course.pop(name) for name in _suite_files(assignment, "hidden") & course.keys()}
    cut = without_secret_tests(course, group.profile.collected, group.profile.set_aside)
    uncut = {f"{name}.uncut.py": data for name, data in course.items() if cut.get(name) != data}
    return cut | hidden, uncut


def _files_of_secret_tests(
    data: Iterable[str], uncut: Mapping[str, bytes], kept: Collection[Statement]
) -> set[str]:
    """The data whose name, folder or pattern only the secret tests of visible files spell out.

    The run of the visible tests has read it too, if the file loads it at its top.
    """
    statements = [each for name, text in uncut.items() for each in statements_of(name, text)]
    patterns = _path_parts(statements) - _path_parts(kept)
    found = set()
    for name in data:
        if any(fnmatch.filter(name.split("/"), pattern) for pattern in patterns):
            found.add(name)
    return found - _files_named(found, kept)


def _path_parts(statements: Iterable[Statement]) -> set[str]:
    parts = set()
    for statement in statements:
        for text in statement.strings:
            parts.update(re.split(r"[/\\]", text))
    return parts


def is_folder_file(name: str) -> bool:
    """Whether pytest or Python loads this file just for being in a folder."""
    return posixpath.basename(name) in _FOLDER_FILES


def _in_files(statements: Iterable[Statement], files: Collection[str]) -> list[Statement]:
    return [statement for statement in statements if statement.file in files]


def _suite_files(assignment: Assignment, visibility: Visibility) -> set[str]:
    found: set[str] = set()
    for suite in assignment.table.suites:
        if suite.visibility == visibility:
            for name in suite_files(assignment, suite):
                # Of a module with doctests, only the examples are tests. The kit has them apart.
                if suite.kind != "doctest" or not name.endswith(".py"):
                    found.add(name)
    return found


def _folder_files_above(files: Iterable[str], existing: Collection[str]) -> set[str]:
    """The files that pytest and Python load for the folders around these."""
    found = set()
    for file in files:
        for folder in Path(file).parents:
            for name in _FOLDER_FILES:
                found.add((folder / name).as_posix())
    return found.intersection(existing)


def _packages_above(files: Iterable[str], existing: Collection[str]) -> set[str]:
    return {name for name in _folder_files_above(files, existing) if name.endswith("__init__.py")}


def _files_named(data: Iterable[str], statements: Iterable[Statement]) -> set[str]:
    """The files whose path, from some statement's folder or from the rubric's, is spelled out.

    Its parts may be in separate strings, as in `HERE / "cases" / "small.txt"`.
    """
    parts_by_folder: dict[str, set[str]] = {}
    for statement in statements:
        parts = parts_by_folder.setdefault(posixpath.dirname(statement.file), {".."})
        parts.update(_path_parts([statement]))
    named = set()
    for name in data:
        for folder, parts in parts_by_folder.items():
            for spelling in (name, posixpath.relpath(name, folder or ".")):
                if parts.issuperset(spelling.split("/")):
                    named.add(name)
    return named


def _refuse_secrets(assignment: Assignment, files: Iterable[str], hidden: Collection[str]) -> None:
    """Refuse a kit that would hold a hidden test file, a solution or the rubric."""
    table = assignment.table
    suffix = language_named(table.language).suffix
    solutions = set()
    for name, data in (assignment.reference or {}).items():
        if name.endswith(suffix) and data != assignment.template.get(name):
            solutions.add(os.path.normpath(assignment.root / (table.reference or "") / name))
    for name in files:
        path = os.path.normpath(assignment.root / name)
        if name in hidden or path in solutions or Path(path) == assignment.rubric:
            raise AssignmentError(
                f"The visible tests import or read `{name}`, which students must not see, so no "
                "kit was written. Move what they need into a file of its own."
            )


class _TestCode:
    """The tests' Python files as one program, in which statements depend on one another by name.

    `used` is always the set of files that a reference run read. Where an import could mean several
    files, it says which one was meant.
    """

    def __init__(self, assignment: Assignment, files: Mapping[str, bytes]) -> None:
        program = [*assignment.table.submit, *assignment.provided, *assignment.support]
        self._program_modules = language_named(assignment.table.language).module_names(program)
        self._root = assignment.root
        self._files = {
            name: statements_of(name, data) for name, data in files.items() if name.endswith(".py")
        }

    def read_without_import(self, used: Collection[str]) -> set[str]:
        """The files that were read although no import names them. They are needed whole."""
        read = self._files.keys() & used
        imported = self.files_imported(self._statements(read), used)
        return {name for name in read - imported if not is_folder_file(name)}

    def is_worth_hiding(self, statement: Statement) -> bool:
        """Any statement is, except the import of a library."""
        return not statement.is_import or bool(self.files_imported([statement], ()))

    def reachable(
        self, roots: Collection[str], used: Collection[str], all_but: set[Statement] | None = None
    ) -> set[Statement]:
        """The statements of the `roots`, and those that they depend on.

        With `all_but`, every other statement of each file that is reached counts too.
        """
        files = {*roots, *_folder_files_above(roots, self._files)}
        reached: set[Statement] = set()
        words: set[str] = set()

        def is_reached(statement: Statement) -> bool:
            if all_but is not None:
                return statement not in all_but
            if statement.file in roots or not statement.defines or statement.defines & words:
                return True
            # `from contract import *` brings tests that nothing names.
            return "*" in words and any(
                name.lower().startswith("test") for name in statement.defines
            )

        while True:
            found = list(filter(is_reached, self._statements(files) - reached))
            if not found:
                return reached
            reached.update(found)
            for statement in found:
                words |= statement.words
            imported = self.files_imported(found, used)
            files |= imported | _packages_above(imported, self._files)

    def with_dependents(self, dropped: set[Statement], needed: set[Statement]) -> set[Statement]:
        """The dropped statements, and the unneeded definitions that would break without them."""
        unneeded = {each for each in self._statements(self._files) - needed if each.defines}
        while True:
            names: set[str] = set()
            for statement in dropped:
                names |= statement.defines
            dependents = {each for each in unneeded - dropped if each.words & names}
            if not dependents:
                return dropped
            dropped = dropped | dependents

    def files_imported(self, statements: Iterable[Statement], used: Collection[str]) -> set[str]:
        """The test code files that these statements import."""
        found = set()
        for statement in statements:
            folder = posixpath.dirname(statement.file)
            for dotted in statement.imports:
                candidates = self._candidates(dotted, folder)
                if candidates:
                    found.add(self._likeliest(candidates, folder, used))
        return found

    def _statements(self, files: Iterable[str]) -> set[Statement]:
        found: set[Statement] = set()
        for file in files:
            found.update(self._files.get(file, ()))  # a test file may be in another language
        return found

    def _candidates(self, dotted: str, folder: str) -> list[str]:
        """The files that an import of `dotted`, by a file in `folder`, may mean."""
        module = dotted.lstrip(".")
        leading_dots = len(dotted) - len(module)
        path = module.replace(".", "/")
        if leading_dots:
            way_up = [".."] * (leading_dots - 1)
            path = posixpath.normpath(posixpath.join(folder, *way_up, path))
            return [name for name in self._files if name in (f"{path}.py", f"{path}/__init__.py")]
        package = module.partition(".")[0]
        if package in self._program_modules or package in sys.stdlib_module_names:
            return []
        # A conftest may have put any folder on the search path.
        endings = (f"/{path}.py", f"/{path}/__init__.py")
        return [name for name in self._files if f"/{name}".endswith(endings)]

    def _likeliest(self, candidates: list[str], folder: str, used: Collection[str]) -> str:
        """Prefer a file that was read, and then the one nearest to `folder`."""

        def likelihood(name: str) -> tuple[bool, int]:
            steps = Path(os.path.relpath(self._root / name, self._root / folder)).parts
            return name in used, -len(steps)

        return max(candidates, key=likelihood)
