"""Makes a test of pytest from each docstring, and runs its examples as doctest does.

doctest parses the examples and compares their output. Its runner is not used: the code that it
compiles belongs to no file of the tests, so the guards would take it for a library's.
"""

import ast
import builtins
import contextlib
import doctest
import importlib
import io
import linecache
import sys
import traceback
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from grader.boundary.faults import Fault
from grader.boundary.output import KEPT
from grader.kinds.doctests.names import names_in
from grader.results import Failure
from grader.running.doctest_files import Docstring, DoctestFile
from grader.text import clip

_CHECKER = doctest.OutputChecker()
_WRONG = "The example gives another result than the docstring shows."


class DoctestPlugin:
    """Has pytest collect these files as doctests, and never import them."""

    def __init__(self, files: Mapping[str, DoctestFile]) -> None:
        """`files` are by absolute path."""
        self._files = {Path(path): file for path, file in files.items()}

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, Any]:
        collectors = yield
        if file_path not in self._files:
            return collectors
        # Not below its folder: pytest would import the instructor's `__init__.py`.
        return [_File.from_parent(parent.session, path=file_path, file=self._files[file_path])]


class _File(pytest.File):
    def __init__(self, *, file: DoctestFile, **options: Any) -> None:
        super().__init__(**options)
        self._file = file

    def collect(self) -> Iterator[pytest.Item]:
        path = str(self.path)
        tests = [_Examples(path, self._file, docstring) for docstring in self._file.docstrings]
        # A failure quotes the statement at its line, which must be the example and not the text.
        lines = {number: text for test in tests for number, text in test.lines()}
        source = [lines.get(number, "\n") for number in range(1, max(lines) + 1)]
        linecache.cache[path] = (0, None, source, path)
        for test in tests:
            yield _Item.from_parent(self, name=test.docstring.name, examples=test)


class _Item(pytest.Function):
    def __init__(self, *, examples: "_Examples", **options: Any) -> None:
        def test() -> None:
            examples.run()

        test.__doc__ = f"Examples of {examples.docstring.name}"
        super().__init__(callobj=test, **options)
        self._line = examples.docstring.line

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, self.name


class _Examples:
    """The examples of one docstring. They share their variables, and end at the first failure."""

    def __init__(self, path: str, file: DoctestFile, docstring: Docstring) -> None:
        self.docstring = docstring
        self._path = path
        self._file = file
        self._examples = doctest.DocTestParser().get_examples(docstring.text)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line of the examples' code, with its number in the file."""
        for example in self._examples:
            first = self.docstring.line + example.lineno
            yield from enumerate(example.source.splitlines(keepends=True), first)

    def run(self) -> None:
        examples = [each for each in self._examples if not self._flags(each) & doctest.SKIP]
        if not examples:
            pytest.skip()
        variables = self._variables(examples)
        for example in examples:
            self._check(example, variables)

    def _flags(self, example: doctest.Example) -> int:
        options = {doctest.OPTIONFLAGS_BY_NAME[name]: True for name in self._file.options}
        return sum(flag for flag, is_on in (options | example.options).items() if is_on)

    def _variables(self, examples: list[doctest.Example]) -> dict[str, Any]:
        """Take from the student's module the names that the examples use.

        It cannot replace a library or a builtin, or the examples would ask it for the verdict.
        """
        file = self._file
        variables: dict[str, Any] = {"__name__": "__main__"}
        wanted = names_in(examples, ast.Load)
        for name in sorted(wanted & file.imports.keys()):
            exec(file.imports[name], variables)
        if not file.source:
            return variables
        module_name = file.source.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        module = importlib.import_module(module_name)
        required = set(file.defined) - names_in(examples, ast.Store)
        for name in sorted(wanted - variables.keys()):
            if name in file.defined or not hasattr(builtins, name):
                with contextlib.suppress(AttributeError):
                    variables[name] = getattr(module, name)
            if name in required and name not in variables:
                message = f"`{file.source}` does not define `{name}`."
                raise Fault("missing", Failure(message=message, file=file.source))
        return variables

    def _check(self, example: doctest.Example, variables: dict[str, Any]) -> None:
        flags = self._flags(example)
        try:
            printed = self._execute(example, variables)
        except (Exception, SystemExit) as error:
            if example.exc_msg is None:
                raise
            raised = _last_lines(error)
            if _is_expected(example.exc_msg, raised, flags):
                return
            if isinstance(error, NotImplementedError):
                raise
            message = "The example raises another exception than the docstring shows."
            raise _mismatch(example, message, example.exc_msg, raised) from None
        if example.exc_msg is not None:
            message = "The example should raise an exception, and it does not."
            raise _mismatch(example, message, example.exc_msg, printed)
        if not _CHECKER.check_output(example.want, printed, flags):
            raise _mismatch(example, _WRONG, example.want, printed)

    def _execute(self, example: doctest.Example, variables: dict[str, Any]) -> str:
        """Run an example as the interactive prompt does, and return what it printed."""

        def display(value: object) -> None:
            if value is not None:
                print(repr(value))
                variables["_"] = value

        tree = ast.parse(example.source, self._path, "single")
        ast.increment_lineno(tree, self.docstring.line + example.lineno - 1)
        code = compile(tree, self._path, "single", dont_inherit=True)
        usual_hook = sys.displayhook
        sys.displayhook = display
        try:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(code, variables)
        finally:
            sys.displayhook = usual_hook
        printed = output.getvalue()
        if printed and not printed.endswith("\n"):
            return printed + "\n"  # a docstring cannot show that a line has no end
        return printed


def _last_lines(error: BaseException) -> str:
    """The end of the traceback, such as `ValueError: no items`."""
    lines = traceback.format_exception_only(type(error), error)
    return "".join(line for line in lines if not line.startswith("  "))


def _is_expected(expected: str, raised: str, flags: int) -> bool:
    if _CHECKER.check_output(expected, raised, flags):
        return True
    if flags & doctest.IGNORE_EXCEPTION_DETAIL:
        return _CHECKER.check_output(_class_in(expected), _class_in(raised), flags)
    return False


def _class_in(last_lines: str) -> str:
    """`lab.Empty: no items` has `Empty`."""
    return last_lines.partition("\n")[0].partition(":")[0].rpartition(".")[2]


def _mismatch(example: doctest.Example, message: str, expected: str, actual: str) -> Fault:
    failure = Failure(
        message=message,
        assertion=example.source.strip(),
        expected=_shown(expected.replace(doctest.BLANKLINE_MARKER, "")),
        actual=_shown(actual),
    )
    return Fault("failed", failure)


def _shown(output: str) -> str:
    """Quote output that ends a line with a space, which nobody would see."""
    if " \n" in output:
        return clip(repr(output.removesuffix("\n")), KEPT)
    return clip(output.removesuffix("\n"), KEPT) if output else "(nothing)"
