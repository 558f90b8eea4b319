"""A script that runs an instructor's own reference under plain pytest, in several orders.

`plain_pytest.py` starts it in a process of its own, and it imports nothing of the grader. Its first
argument is a JSON request that says what to run. To its second, a log, it appends a line of JSON
for each test: the order, the test's key, whether it passed, and the lines that it ran.
"""

import ast
import builtins
import gc
import json
import os
import random
import sys
from collections.abc import Generator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import pytest
import pytest_timeout
from _pytest.runner import runtestprotocol

_RECORD_LINE = "__note_line__"
_PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec")


class _LineInstrumenter(ast.NodeTransformer):
    """Inserts a call before each statement, which records the statement's file and line."""

    def __init__(self, file: str) -> None:
        self._file = file

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        # A docstring and `from __future__` must come first.
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not isinstance(node, ast.stmt) or isinstance(node, ast.ImportFrom) or is_text:
            return node
        recorder = ast.parse(f"{_RECORD_LINE}({(self._file, node.lineno)!r})").body[0]
        for part in ast.walk(recorder):
            ast.copy_location(part, node)
        return [recorder, node]


class OrderPlugin:
    """A pytest plugin that replaces the run loop, to run the tests in each requested order.

    The tests are collected once. Each sequence then runs in a fork, and the files that it changed
    are restored, so that every sequence starts from the same state.
    """

    def __init__(self, request: dict[str, Any], log: Path) -> None:
        self._request = request
        self._log = log
        self._folder = Path(request["folder"])
        self._traced: dict[str, str] = request["traced"]
        self._lines: set[tuple[str, int]] = set()
        self._original_files: dict[Path, bytes] = {}
        self._lines_unknown = False
        self._failed = False

    def trace_lines(self) -> None:
        """Make each statement record that it ran, which is far quicker than `sys.settrace`."""
        compile_plainly = SourceFileLoader.source_to_code

        def compile_instrumented(loader: Any, data: Any, path: Any, **keys: Any) -> Any:
            file = self._traced.get(os.path.realpath(path))
            if file:
                tree = _LineInstrumenter(file).visit(ast.parse(data))
                return compile(tree, path, "exec", dont_inherit=True)
            return compile_plainly(loader, data, path, **keys)

        def notice_untraced_runs(event: str, details: Any) -> None:
            # Code that runs in another process, or is compiled from text, records no lines.
            self._lines_unknown |= event in _PROCESS_EVENTS or (
                event == "compile"
                and isinstance(details[0], str | bytes)
                and os.path.realpath(str(details[1])) in self._traced
            )

        vars(builtins)[_RECORD_LINE] = self._lines.add
        SourceFileLoader.source_to_code = compile_instrumented  # type: ignore[method-assign,assignment]
        sys.addaudithook(notice_untraced_runs)

    def _record(self, run: str, key: str) -> None:
        lines = None if self._lines_unknown else sorted(self._lines)
        with self._log.open("a", encoding="utf-8") as file:
            print(json.dumps([run, key, not self._failed, lines]), file=file)
        self._lines.clear()
        self._failed = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        self._failed |= report.failed
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        runtestprotocol(item, log=False, nextitem=nextitem)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item, settings: Any) -> Any:
        # A limit is of CPU time. Here it is wall time, which a busy machine stretches.
        generous = settings._replace(timeout=5 * settings.timeout + 10)
        return pytest_timeout.pytest_timeout_set_timer(item, generous)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._record("collection", "")
        self._original_files = {path: path.read_bytes() for path in self._modification_times()}
        gc.freeze()  # or each fork would copy every page
        items = [item for item in session.items if self._key(item) not in self._request["without"]]
        plans = {
            "alone": [[item] for item in items],
            "forwards": [items],
            "backwards": [items[::-1]],
        }
        for run in self._request["runs"]:
            for sequence in plans[run]:
                if hasattr(os, "fork"):
                    self._run_in_fork(run, sequence)
                elif run == "forwards":
                    self._run(run, sequence)
        return True

    def _run_in_fork(self, run: str, items: list[pytest.Item]) -> None:
        """Run the tests in a child process, and then undo their changes to the files."""
        before = self._modification_times()
        child = os.fork()
        if child:
            os.waitpid(child, 0)
        else:
            try:
                self._run(run, items)
            finally:
                os._exit(0)
        after = self._modification_times()
        for path in after.keys() - before.keys():
            path.unlink()
        for path in before:
            if after.get(path) != before[path]:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._original_files[path])

    def _modification_times(self) -> dict[Path, int]:
        times = {}
        for folder, _, names in os.walk(self._folder):
            for name in names:
                path = Path(folder, name)
                times[path] = path.lstat().st_mtime_ns
        return times

    def _run(self, run: str, items: list[pytest.Item]) -> None:
        for item, following in zip(items, [*items[1:], None], strict=False):
            random.seed(0)  # as the grader does
            # Nobody reads a failure's traceback here, so do not format one.
            vars(item)["_repr_failure_py"] = lambda *_, **__: ""
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            self._record(run, self._key(item))

    def _key(self, item: pytest.Item) -> str:
        file = os.path.relpath(item.path, self._request["root"]).replace(os.sep, "/")
        return f"{file}::{item.nodeid.partition('::')[2]}"


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    plugin = OrderPlugin(request, Path(sys.argv[2]))
    os.chdir(request["root"])
    sys.path[:1] = request["path"]
    random.seed(0)
    if request["traced"]:
        plugin.trace_lines()
    pytest.main(request["arguments"], plugins=[pytest_timeout, plugin])
    os._exit(0)  # a test may have left a thread


if __name__ == "__main__":
    main()
