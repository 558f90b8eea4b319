"""Run Ruff once on a submission, with settings that nothing in it can change."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader.errors import GraderError
from grader.languages.python.inspection.source import Source

# Whole codes, never a prefix: a rule that a later Ruff adds must not change a grade.
RULES = {
    **dict.fromkeys(("N801", "N802", "N803", "N806", "N815", "N816"), "naming-convention"),
    **dict.fromkeys(("E201", "E202", "E225", "E231", "E702", "W291"), "white-space"),
    "E501": "long-line",
}


@dataclass(frozen=True, order=True)
class Lint:
    file: str
    line: int
    column: int
    code: str


def lint(sources: Sequence[Source], line_length: int) -> list[Lint] | None:
    """None if Ruff works, but not on these files."""
    if not sources:
        return []
    try:
        with tempfile.TemporaryDirectory(prefix="grader-style-") as folder:
            for number, source in enumerate(sources):
                Path(folder, f"m{number}.py").write_bytes("\n".join(source.lines).encode())
            output = _run(folder, line_length, ".")
            if output is None and _run(folder, line_length, "-") is None:
                raise GraderError("Ruff does not run, so style cannot be checked. Reinstall it.")
    except OSError as error:
        raise GraderError(f"Cannot run Ruff to check style: {error}") from error
    if output is None:
        return None
    return sorted(
        Lint(
            sources[int(Path(each["filename"]).stem[1:])].file,
            each["location"]["row"],
            each["location"]["column"],
            each["code"],
        )
        for each in map(json.loads, output.splitlines())
        if each["code"] in RULES
    )


def _run(folder: str, line_length: int, target: str) -> bytes | None:
    command = [
        *(_ruff(), "check", "--isolated", "--no-cache", "--ignore-noqa", "--no-respect-gitignore"),
        *("--preview", "--exit-zero", "--output-format=json-lines", "--target-version=py313"),
        *(f"--select={','.join(RULES)}", f"--line-length={line_length}", target),
    ]
    environment = {name: v for name, v in os.environ.items() if not name.startswith("RUFF_")}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**environment, "RAYON_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
        )
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout


@cache
def _ruff() -> str:
    try:
        from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

        return os.fsdecode(find_ruff_bin())
    except (ImportError, FileNotFoundError):
        return shutil.which("ruff") or "ruff"
