"""Run an instructor's own reference under plain pytest, in several orders. This is a script.

Its argument is a JSON file that says what to run, and it appends a line of JSON for each test
that it runs to a second file. It imports nothing of the grader.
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

_NOTE = "__note_line__"
_PROCESSES = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec")


class _Noting(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self._file = file

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        # A docstring and `from __future__` must come first.
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not isinstance(node, ast.stmt) or isinstance(node, ast.ImportFrom) or is_text:
            return node
        note = ast.parse(f"{_NOTE}({(self._file, node.lineno)!r})").body[0]
        for part in ast.walk(note):
            ast.copy_location(part, node)
        return [note, node]


class Probe:
    def __init__(self, order: dict[str, Any], log: Path) -> None:
        self._order = order
        self._log = log
        self._folder = Path(order["folder"])
        self._traced: dict[str, str] = order["traced"]
        self._lines: set[tuple[str, int]] = set()
        self._saved: dict[Path, bytes] = {}
        self._opaque = False
        self._failed = False

    def watch(self) -> None:
        """Have each statement note that it ran, which is far quicker than `sys.settrace`."""
        compile_plainly = SourceFileLoader.source_to_code

        def compile_noting(loader: Any, data: Any, path: Any, **keys: Any) -> Any:
            if file := self._traced.get(os.path.realpath(path)):
                tree = _Noting(file).visit(ast.parse(data))
                return compile(tree, path, "exec", dont_inherit=True)
            return compile_plainly(loader, data, path, **keys)

        def note_other_ways(event: str, details: Any) -> None:
            self._opaque |= event in _PROCESSES or (
                event == "compile"
                and isinstance(details[0], str | bytes)
                and os.path.realpath(str(details[1])) in self._traced
            )

        vars(builtins)[_NOTE] = self._lines.add
        SourceFileLoader.source_to_code = compile_noting  # type: ignore[method-assign,assignment]
        sys.addaudithook(note_other_ways)

    def _record(self, run: str, key: str) -> None:
        lines = None if self._opaque else sorted(self._lines)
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
        roomy = settings._replace(timeout=5 * settings.timeout + 10)
        return pytest_timeout.pytest_timeout_set_timer(item, roomy)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._record("collection", "")
        self._saved = {path: path.read_bytes() for path in self._files()}
        gc.freeze()  # or each fork would copy every page
        items = [item for item in session.items if self._key(item) not in self._order["without"]]
        plans = {
            "alone": [[item] for item in items],
            "forwards": [items],
            "backwards": [items[::-1]],
        }
        for run in self._order["runs"]:
            for sequence in plans[run]:
                if hasattr(os, "fork"):
                    self._run_apart(run, sequence)
                elif run == "forwards":
                    self._run(run, sequence)
        return True

    def _run_apart(self, run: str, items: list[pytest.Item]) -> None:
        before = self._files()
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            try:
                self._run(run, items)
            finally:
                os._exit(0)
        after = self._files()
        for path in after.keys() - before.keys():
            path.unlink()
        for path in before:
            if after.get(path) != before[path]:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._saved[path])

    def _files(self) -> dict[Path, int]:
        found = (Path(top, name) for top, _, names in os.walk(self._folder) for name in names)
        return {path: path.lstat().st_mtime_ns for path in found}

    def _run(self, run: str, items: list[pytest.Item]) -> None:
        for item, following in zip(items, [*items[1:], None], strict=False):
            random.seed(0)  # as the grader does
            vars(item)["_repr_failure_py"] = lambda *_, **__: ""
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            self._record(run, self._key(item))

    def _key(self, item: pytest.Item) -> str:
        file = os.path.relpath(item.path, self._order["root"]).replace(os.sep, "/")
        return f"{file}::{item.nodeid.partition('::')[2]}"


def main() -> None:
    order = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    probe = Probe(order, Path(sys.argv[2]))
    os.chdir(order["root"])
    sys.path[:1] = order["path"]
    random.seed(0)
    if order["traced"]:
        probe.watch()
    pytest.main(order["arguments"], plugins=[pytest_timeout, probe])
    os._exit(0)  # a test may have left a thread


if __name__ == "__main__":
    main()
