"""Run the reference under plain pytest, with no grader between it and the tests.

The results show whether a test depends on order, whether it fails only in the grader, and which
lines it covers. The code is the instructor's own, so it runs unconfined, on a copy of the files.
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
from grader.running.program import program_of
from grader.running.suite_files import relative_path, test_sources

_TIMEOUT_SECONDS = 600


def run_plainly(
    assignment: Assignment,
    orders: Sequence[Order],
    *,
    trace: bool = False,
    hash_seed: int = 0,
    without: Sequence[str] = (),
) -> PlainRun:
    """Run the tests in each of the `orders`. See `Toolkit.run_plainly` for the options.

    A test that plain pytest cannot collect, or run in some order, is absent from that result.
    """
    if not assignment.files_of_kind("pytest"):
        return PlainRun()
    with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as temporary:
        scratch = Path(os.path.realpath(temporary))
        # The same depth as the original, so that a path with `..` in it stays inside.
        root = scratch / "copy" / assignment.root.relative_to(assignment.root.anchor)
        reference = relative_path(assignment.root / (assignment.table.reference or ""), assignment)
        import_folders = [root / reference, root]
        _copy_files(assignment, root, import_folders)
        traced = {}
        if trace:
            for folder in import_folders:
                for name in assignment.table.submit:
                    traced[os.path.normpath(folder / name)] = name
        request = {
            "folder": str(scratch / "copy"),
            "root": str(root),
            "path": list(map(os.path.normpath, import_folders)),
            "arguments": _pytest_arguments(assignment, root, scratch),
            "runs": list(orders),
            "without": list(without),
            "traced": traced,
        }
        write_files({scratch / "request": json.dumps(request), scratch / "log": ""})
        _run_script(scratch, hash_seed)
        return _read_log((scratch / "log").read_text(encoding="utf-8"))


def _copy_files(assignment: Assignment, root: Path, import_folders: list[Path]) -> None:
    """Write the reference into each import folder, and the tests and their data into `root`."""
    program = program_of(assignment, assignment.reference or {})
    files = {}
    for folder in import_folders:
        for name, data in program.items():
            files[folder / name] = data
    for name, data in {**assignment.data, **test_sources(assignment)}.items():
        files[root / name] = data
    write_files({Path(os.path.normpath(path)): data for path, data in files.items()})


def _pytest_arguments(assignment: Assignment, root: Path, scratch: Path) -> list[str]:
    table = assignment.table
    tests = [relative_path(path, assignment) for path in assignment.files_of_kind("pytest")]
    return [
        *("-c", os.devnull, "--rootdir", str(root), "--confcutdir", str(root)),
        *("--assert=plain", "--capture=sys", "--continue-on-collection-errors"),
        *("--disable-plugin-autoload", "-pno:cacheprovider", "-pno:terminal"),
        f"--timeout={table.limits.seconds}",
        f"--basetemp={scratch / 'temporary'}",
        *(f"-p{name}" for name in table.plugins),
        *("--", *sorted(tests)),
    ]


def _run_script(scratch: Path, hash_seed: int) -> None:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST")}
    environment |= {"PYTHONHASHSEED": str(hash_seed), "PYTHONUTF8": "1"}
    environment |= {"PYTHONDONTWRITEBYTECODE": "1"}
    script = Path(__file__).with_name("plain_pytest_main.py")
    # With `-c`, the modules beside the script cannot shadow the library's.
    boot = f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')"
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [sys.executable, "-c", boot, scratch / "request", scratch / "log"],
            cwd=scratch,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_TIMEOUT_SECONDS,
        )


def _read_log(log: str) -> PlainRun:
    """Read the lines that `plain_pytest_main.py` wrote. One that was cut short is ignored."""
    run = PlainRun()
    # What ran while the tests were imported counts for every test. None means unknown.
    import_lines: frozenset[tuple[str, int]] | None = frozenset()
    for entry in log.split("\n")[:-1]:
        order, key, passed, listed = json.loads(entry)
        lines = None
        if listed is not None:
            lines = frozenset((file, number) for file, number in listed)
        if order == "collection":
            import_lines = lines
            continue
        run.passed.setdefault(key, {})[order] = passed
        if order == "alone" and passed and lines is not None and import_lines is not None:
            run.lines[key] = lines | import_lines
    return run
