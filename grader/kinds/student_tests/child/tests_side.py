"""The child that runs a student's tests with pytest, and reports how each ends."""

import contextlib
import importlib
import os
import sys
import traceback
import unittest
from collections import Counter
from collections.abc import Generator
from typing import Any

import msgspec
import pytest
from _pytest.config import default_plugins

from grader.kinds.student_tests.child.remote_program import RemoteProgram
from grader.kinds.student_tests.messages import REPORT, Collected, Ended, TestsSetup
from grader.languages.python.child.pipes import FramePipes
from grader.text import clip, legible
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import pack, unpack

__builtins__ = OWN_BUILTINS

_UNUSED_PLUGINS = ("cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "stepwise")
_WRAPPERS = ("CollectError", "ConftestImportFailure")

# What pytest would import at every start. Where children are forked, this loads it only once.
for _name in ("pdb", "unittest.mock", *(f"_pytest.{plugin}" for plugin in default_plugins)):
    importlib.import_module(_name)


def main(read_fd: int, write_fd: int) -> None:
    pipes = FramePipes(read_fd, write_fd)
    setup = msgspec.convert(unpack(pipes.receive())["args"][0], TestsSetup)
    program = RemoteProgram(pipes, setup.modules, setup.seed)
    program.exchange(pack({"op": "return", "args": []}))  # no student code has run before this
    _Session(setup, program).run()


def _steady_ids(items: list[pytest.Item]) -> list[str]:
    """Number each function's cases. Their own IDs may hold a path, which differs between runs."""
    cases: Counter[str] = Counter()
    ids = []
    for item in items:
        function = legible(item.nodeid.partition("[")[0])
        cases[function] += 1
        ids.append(f"{function}[{cases[function]}]")
    return ids


class _Session:
    """One call of `pytest.main`, steered by being its plugin."""

    def __init__(self, setup: TestsSetup, program: RemoteProgram) -> None:
        self._setup = setup
        self._program = program
        self._ended: Ended | None = None
        """What went wrong first in collection, or in the test that is running."""

    def run(self) -> None:
        setup = self._setup
        sys.dont_write_bytecode = True
        sys.path.insert(0, setup.folder)
        sys.meta_path.insert(0, self._program)
        arguments = [
            *("-c", os.devnull, "--rootdir", setup.folder, "--confcutdir", setup.folder),
            *("--basetemp", os.path.abspath(".tmp"), "--disable-plugin-autoload"),
            *("-q", "--tb=no", "--capture=sys"),
            f"--assert={'rewrite' if setup.explain else 'plain'}",
            *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
            *(os.path.join(setup.folder, file) for file in setup.test_files),
        ]
        run_pytest = pytest.main
        # A file that ends in a bare `unittest.main()` would otherwise exit while it is loaded.
        for framework in (unittest, pytest):
            vars(framework)["main"] = lambda *_, **__: 0
        run_pytest(arguments, plugins=[self])
        self._report(self._ended or Ended("failed", text="pytest could not collect the tests."))

    def _report(self, report: Collected | Ended) -> Any:
        with self._program.lock:
            frame = pack({"op": REPORT, "args": [msgspec.to_builtins(report)]})
            return unpack(self._program.exchange(frame))["args"]

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_parse(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except BaseException as error:  # from a conftest
            self._note_failure(error)
            raise

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            self._note_failure(call.excinfo.value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if self._ended:
            return True
        positions = self._report(Collected(_steady_ids(session.items)))
        items = [session.items[position] for position in positions]
        for item, following in zip(items, [*items[1:], None], strict=False):
            self._ended = None
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            self._report(self._ended or Ended("passed"))
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if report.failed and call.excinfo:
            self._note_failure(call.excinfo.value)
        elif report.failed:
            self._ended = self._ended or Ended("failed")
        elif report.skipped and not hasattr(report, "context"):  # a subtest has a context
            self._ended = self._ended or Ended("skipped")
        return report

    def _note_failure(self, error: BaseException) -> None:
        if self._ended and self._ended.outcome == "failed":
            return
        while type(error).__name__ in _WRAPPERS and error.__cause__:
            error = error.__cause__
        places = []
        for frame, line in traceback.walk_tb(error.__traceback__):
            places.append((frame.f_code.co_filename, line))
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        self._ended = Ended("failed", text=type(error).__name__)
        with contextlib.suppress(Exception):
            self._ended.text = clip(legible(f"{type(error).__name__}: {error}".rstrip(": ")), 500)
        inside = self._setup.folder + os.sep
        for file, line in places:
            if file.startswith(inside):
                self._ended.file = file.removeprefix(inside).replace(os.sep, "/")
                self._ended.line = line or 1
