"""One call of pytest, with nothing of the user's configuration, and no time spent on reports."""

import ast
import contextlib
import dataclasses
import functools
import importlib
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest
import pytest_timeout
from _pytest import fixtures, main, runner
from _pytest._io import TerminalWriter
from _pytest.assertion import rewrite, util

from grader.kinds.doctests import doctest_plugins
from grader.running.messages import WorkerSetup
from grader.suites.gradescope_paths import rewrite_paths
from grader.suites.pytest_markers import MARKERS
from grader.worker.identity import rewrite_identity_checks
from grader.worker.time_limits import spare_a_busy_test

# The plugins of pytest's own that are left out.
_UNUSED = (
    *("terminal", "cacheprovider", "stepwise", "doctest", "pastebin", "faulthandler"),
    *("unraisableexception", "threadexception", "setuponly", "setupplan"),
)

_ON_DEMAND = {"caplog": "logging", "filterwarnings": "warnings", "record_property": "junitxml"}
"""Plugins that are loaded only if the tests mention a word, by that word."""

_IMPORTED_LATE = ("pdb", "unittest", "_pytest.helpconfig", "_pytest.unittest")
"""Modules that pytest imports only once it is started."""

_resolve_argument = main.resolve_collection_argument
_rewrite_test = rewrite._rewrite_test
_rewrite_asserts = rewrite.rewrite_asserts
_rewritten: dict[Path, Any] = {}


def prepare(setup: WorkerSetup) -> None:
    """Do once, before any fork, what every collection would repeat. No code of the tests runs."""
    for name in _IMPORTED_LATE:
        importlib.import_module(name)
    doctest_plugins(setup.doctests)  # for its imports
    vars(rewrite)["rewrite_asserts"] = functools.partial(_rewrite_module, setup)
    files = {Path(file) for file in setup.files if file not in setup.doctests}
    for test_file in setup.files:
        for folder in Path(test_file).parents:
            if folder.is_relative_to(setup.root):
                files.add(folder / "conftest.py")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for file in files:
            with contextlib.suppress(Exception):  # collection meets it again, and reports it
                _rewritten[file] = _rewrite_test(file, None)  # type: ignore[arg-type]


def _rewrite_once(file: Path, config: pytest.Config) -> Any:
    """Use what `prepare` has rewritten. pytest's own cache would write beside the tests."""
    if file not in _rewritten:
        return _rewrite_test(file, config)
    with open(file, "rb"):  # so that the reference run records that the tests need it
        return _rewritten[file]


def _rewrite_module(
    setup: WorkerSetup, module: ast.Module, *arguments: Any, **options: Any
) -> None:
    if setup.gradescope.modules_with_paths:
        rewrite_paths(module, setup.root, setup.submit)
    rewrite_identity_checks(module)
    _rewrite_asserts(module, *arguments, **options)


def _resolve_file(folder: Path, file: str, *arguments: Any, **options: Any) -> Any:
    """Take an argument for a file's path. pytest would take a `[` in it for a test's case."""
    resolved = _resolve_argument(folder, os.curdir, *arguments, **options)
    return dataclasses.replace(resolved, path=Path(file))


vars(rewrite)["_rewrite_test"] = _rewrite_once
vars(main)["resolve_collection_argument"] = _resolve_file
# pytest leaves fixtures half set up or torn down after any other exception, such as a `Fault` or
# a submission's `SystemExit`. Later tests would pay for that.
vars(fixtures)["TEST_OUTCOME"] = vars(runner)["TEST_OUTCOME"] = BaseException


@functools.cache
def _search_path() -> list[str]:
    """Return `sys.path` as it was before any test changed it."""
    return list(sys.path)


class PytestSession:
    """One call of `pytest.main`, steered by being its plugin. Each collection gets a new one.

    `start` collects the tests. In place of pytest's own loop it then calls `collected`, which runs
    whatever tests it likes through `run`. `collection_failed` hears of each error in collection,
    and `compared` of the operands of each failed `assert`.
    """

    def __init__(
        self,
        setup: WorkerSetup,
        scratch: Path,
        collected: Callable[[pytest.Session], None],
        collection_failed: Callable[[Path | None, BaseException], None],
        compared: Callable[[str, Any, Any], str],
    ) -> None:
        self._setup = setup
        self._scratch = scratch
        self._collected = collected
        self._collection_failed = collection_failed
        self._compared = compared
        self._ended: Callable[[BaseException | None, bool], None] = lambda *_: None
        self._wall_limit = 0.0
        self.failed_subtests: list[str] = []
        """Of the test that ran last."""
        self._crash: BaseException | None = None
        self.reached_tests = False

    def fail(self, error: BaseException) -> None:
        """Run no test, and have `start` raise this error. pytest would only print it."""
        self._crash = self._crash or error

    def start(self, files: list[str]) -> None:
        """Run pytest on these files."""
        setup = self._setup
        sys.path[:] = [*_search_path(), setup.root]
        tempfile.tempdir = str(self._scratch)
        warnings.simplefilter("ignore")  # or they would be in what `capsys` reads
        arguments = [
            *("-c", os.devnull, "--rootdir", setup.root, "--confcutdir", setup.root),
            *("--capture=no", "--timeout=1", "--disable-plugin-autoload"),
        ]
        for name in _UNUSED:
            arguments.append(f"-pno:{name}")
        for word, name in _ON_DEMAND.items():
            if word not in setup.mentions:
                arguments.append(f"-pno:{name}")
        for name in setup.plugins:
            arguments.append(f"-p{name}")
        if len(set(map(os.path.basename, setup.files))) < len(setup.files):
            # pytest's usual way cannot import two test files of one name.
            arguments.append("--import-mode=importlib")
            sys.path[:0] = dict.fromkeys(map(os.path.dirname, setup.files))
        doctests = doctest_plugins(setup.doctests)
        try:
            pytest.main([*arguments, "--", *files], plugins=[pytest_timeout, self, *doctests])
        except BaseException as error:
            if self._crash is None:
                self._collection_failed(None, error)
        if self._crash is not None:
            raise self._crash

    def run(
        self,
        item: pytest.Item,
        wall_limit: float,
        ended: Callable[[BaseException | None, bool], None],
    ) -> None:
        """Run one test as if alone. `ended` hears of each part that failed or was skipped.

        After an exception, as from `pytest.exit`, this process must run no further test.
        """
        self._ended = ended
        self.failed_subtests = []
        self._wall_limit = wall_limit
        config: Any = item.config
        config._tmp_path_factory._basetemp = None
        vars(item)["_repr_failure_py"] = lambda *_, **__: ""
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, None, None]:
        pytest.register_assert_rewrite(*self._setup.gradescope.modules_with_paths)
        try:
            return (yield)
        except Exception as error:
            self._collection_failed(None, error)
            raise

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: Any) -> None:
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)
        config._tmp_path_factory.getbasetemp = self._temporary_folder
        # pytest-timeout writes to the terminal before it stops a test, and there is none.
        config.get_terminal_writer = lambda: TerminalWriter(io.StringIO())

    def _temporary_folder(self) -> Path:
        folder = self._scratch / ".tmp"
        folder.mkdir(exist_ok=True)
        return folder

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        try:
            report = yield
        except (SystemExit, KeyboardInterrupt) as error:
            self._collection_failed(collector.path, error)
            return pytest.CollectReport(collector.nodeid, "skipped", None, [])
        if report.failed:
            self._collection_failed(collector.path, report.call.excinfo.value)
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except Exception as error:
            self._collection_failed(None, error)
            raise

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self._collection_failed(None, excinfo.value)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.reached_tests = True
        try:
            if self._crash is None:
                self._collected(session)
        except BaseException as error:
            self.fail(error)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool:
        util._reprcompare = self._compared
        runner.runtestprotocol(item, log=False, nextitem=None)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if not report.passed or hasattr(report, "wasxfail"):
            self._ended(call.excinfo.value if call.excinfo else None, not report.failed)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if isinstance(report, pytest.SubtestReport) and report.failed:
            parts = [f"{key}={value}" for key, value in report.context.kwargs.items()]
            if isinstance(report.context.msg, str):
                parts.insert(0, report.context.msg)
            self.failed_subtests.append(", ".join(parts) or "unnamed")

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item, settings: Any) -> bool:
        # Wall time is only a last resort. A marker's figure is the submission's CPU limit.
        pytest_timeout.pytest_timeout_set_timer(
            item, settings._replace(timeout=self._wall_limit, method=pytest_timeout.DEFAULT_METHOD)
        )
        spare_a_busy_test()
        return True
