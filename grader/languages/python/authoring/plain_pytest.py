"""What plain pytest makes of the reference: the witness for order, parity and coverage.

It runs the instructor's own code, unconfined as they would run it, on a copy of the files.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from grader.files.storage import write_files
from grader.languages.authoring import Order, PlainRun
from grader.rubric.model import Assignment
from grader.running.job_setup import program_of
from grader.running.suite_files import relative_path, test_sources

_SECONDS = 600


def run_plainly(
    assignment: Assignment,
    orders: Sequence[Order],
    *,
    trace: bool = False,
    hash_seed: int = 0,
    without: Sequence[str] = (),
) -> PlainRun:
    """A test that plain pytest cannot collect, or run in that order, is absent from the result."""
    table = assignment.table
    program = program_of(assignment, assignment.reference or {})
    sources = test_sources(assignment)
    with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as scratch:
        top = Path(os.path.realpath(scratch))
        # The same depth as the original, so that a path with `..` in it stays inside.
        root = top / "copy" / assignment.root.relative_to(assignment.root.anchor)
        homes = [root / relative_path(assignment.root / (table.reference or ""), assignment), root]
        files = {home / name: data for home in homes for name, data in program.items()}
        files |= {root / name: data for name, data in {**assignment.data, **sources}.items()}
        write_files({Path(os.path.normpath(path)): data for path, data in files.items()})
        tests = [path for suite in table.suites for path in assignment.test_files[suite.name]]
        arguments = [
            *("-c", os.devnull, "--rootdir", str(root), "--confcutdir", str(root)),
            *("--assert=plain", "--capture=sys", "--continue-on-collection-errors"),
            *("--disable-plugin-autoload", "-pno:cacheprovider", "-pno:terminal"),
            f"--timeout={table.limits.seconds}",
            f"--basetemp={top / 'temporary'}",
            *(f"-p{name}" for name in table.plugins),
            *("--", *sorted(relative_path(path, assignment) for path in tests)),
        ]
        traced = {os.path.normpath(home / name): name for home in homes for name in table.submit}
        order = {
            "folder": str(top / "copy"),
            "root": str(root),
            "path": [os.path.normpath(home) for home in homes],
            "arguments": arguments,
            "runs": list(orders),
            "without": list(without),
            "traced": traced if trace else {},
        }
        write_files({top / "order": json.dumps(order), top / "log": ""})
        _run(top, hash_seed)
        return _read((top / "log").read_text(encoding="utf-8"))


def _run(top: Path, hash_seed: int) -> None:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST")}
    environment |= {"PYTHONHASHSEED": str(hash_seed), "PYTHONUTF8": "1"}
    environment |= {"PYTHONDONTWRITEBYTECODE": "1"}
    script = Path(__file__).with_name("plain_pytest_main.py")
    # With `-c`, the modules beside the script cannot shadow the library's.
    boot = f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')"
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [sys.executable, "-c", boot, top / "order", top / "log"],
            cwd=top,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
        )


def _read(log: str) -> PlainRun:
    trial = PlainRun()
    shared: frozenset[tuple[str, int]] | None = frozenset()
    for line in log.split("\n")[:-1]:
        order, key, passed, listed = json.loads(line)
        lines = None if listed is None else frozenset((file, number) for file, number in listed)
        if order == "collection":
            shared = lines
            continue
        trial.passed.setdefault(key, {})[order] = passed
        if order == "alone" and passed and lines is not None and shared is not None:
            trial.lines[key] = lines | shared
    return trial
