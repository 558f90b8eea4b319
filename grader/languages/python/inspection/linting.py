"""Run Ruff once on a submission, and turn what it reports into facts for the style rules.

Nothing in the submission or the environment can change Ruff's settings.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader.errors import GraderError
from grader.inspection.facts import LetterCase, MiscasedName, SpacingKind, SpacingProblem
from grader.languages.python.inspection.comments import lines_without_comments
from grader.languages.python.inspection.source import Source

# Whole codes, never a prefix: a rule that a later Ruff adds must not change a grade.
_NAMING_CODES: dict[str, LetterCase] = {
    "N801": "CapWords",  # a class
    "N802": "snake_case",  # a function
    "N803": "snake_case",  # a parameter
    "N806": "snake_case",  # a variable of a function
    "N815": "snake_case",  # a variable of a class
    "N816": "snake_case",  # a variable of a module
}
_SPACING_CODES: dict[str, SpacingKind] = {
    "E201": "space-after-bracket",
    "E202": "space-before-bracket",
    "E225": "cramped-operator",
    "E231": "cramped-comma",
    "E702": "joined-statements",
    "W291": "trailing-space",
}
_LONG_LINE_CODE = "E501"
_UNDEFINED_NAME_CODE = "F821"
_CODES = (*_NAMING_CODES, *_SPACING_CODES, _LONG_LINE_CODE)

_TIMEOUT_SECONDS = 120
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, order=True)
class Lint:
    """One thing that Ruff reported. The line and the column count from 1."""

    file: str
    line: int
    column: int
    code: str
    message: str


def lint(
    sources: Sequence[Source], line_length: int = 100, codes: Sequence[str] = _CODES
) -> list[Lint] | None:
    """Return what Ruff reports, in order. Return None if Ruff works, but not on these files."""
    options = [f"--select={','.join(codes)}", f"--line-length={line_length}"]
    reports = _reports(sources, options, "3.13")
    if reports is None:
        return None
    return [each for each in reports if each.code in codes]


def errors_under(sources: Sequence[Source], version: str) -> set[Lint]:
    """Return the syntax errors and undefined names that the files have on one version of Python."""
    return set(_reports(sources, [f"--select={_UNDEFINED_NAME_CODE}"], version) or ())


def _reports(sources: Sequence[Source], options: Sequence[str], version: str) -> list[Lint] | None:
    """Return None if Ruff works, but not on these files or for this version of Python."""
    if not sources:
        return []
    try:
        with tempfile.TemporaryDirectory(prefix="grader-style-") as folder:
            files = {}
            for number, source in enumerate(sources):
                copy = Path(folder, f"m{number}.py")
                copy.write_bytes("\n".join(source.lines).encode())
                files[copy.name] = source.file
            target = f"--target-version=py{version.replace('.', '')}"
            output = _run_ruff(folder, [*options, target, "."])
            # If it fails on empty input too, the fault is not the student's.
            if output is None and _run_ruff(folder, [*options, "-"]) is None:
                raise GraderError("Ruff does not run, so style cannot be checked. Reinstall it.")
    except OSError as error:
        raise GraderError(f"Cannot run Ruff to check style: {error}") from error
    if output is None:
        return None
    lints = []
    for report in map(json.loads, output.splitlines()):
        file = files[Path(report["filename"]).name]
        row, column = report["location"]["row"], report["location"]["column"]
        lints.append(Lint(file, row, column, report["code"] or "", report["message"]))
    return sorted(lints)


def miscased_names(source: Source, lints: list[Lint]) -> Iterator[MiscasedName]:
    for lint in lints:
        if lint.code in _NAMING_CODES:
            word = _WORD.search(source.line(lint.line), lint.column - 1)
            name = word[0] if word else ""
            # A constant inside a function may well be written in capitals.
            if not (lint.code == "N806" and name.isupper()):
                yield MiscasedName(name, lint.line, _NAMING_CODES[lint.code])


def spacing_problems(source: Source, lints: list[Lint]) -> Iterator[SpacingProblem]:
    for lint in lints:
        if lint.code in _SPACING_CODES and not _is_excused(source, lint):
            yield SpacingProblem(lint.line, _SPACING_CODES[lint.code])


def long_lines(source: Source, lints: list[Lint]) -> Iterator[int]:
    """Leave out the lines on which only a comment or a docstring passes the limit."""
    code_lines = lines_without_comments(source)
    for lint in lints:
        if lint.code != _LONG_LINE_CODE or lint.line in source.docstring_lines:
            continue
        # Ruff points at the first character that is past the limit.
        if lint.column <= len(code_lines[lint.line - 1].rstrip()):
            yield lint.line


def _is_excused(source: Source, lint: Lint) -> bool:
    """Ruff's rules are wider than the ones that students are told."""
    text = source.line(lint.line)[lint.column - 1 : lint.column + 1]
    if lint.code == "E231":
        return not text.startswith(",")
    if lint.code == "E225":
        return text.startswith("->")
    # Editors end the `:param name: ` lines that they write with a space.
    return lint.code == "W291" and lint.line in source.docstring_lines


def _run_ruff(folder: str, arguments: Sequence[str]) -> bytes | None:
    """Return Ruff's output, or None if it fails or takes too long."""
    command = [
        *(
            _ruff_program(),
            "check",
            "--isolated",
            "--no-cache",
            "--ignore-noqa",
            "--no-respect-gitignore",
        ),
        *("--preview", "--exit-zero", "--output-format=json-lines"),
        *arguments,
    ]
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("RUFF_")
    }
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**environment, "RAYON_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout


@cache
def _ruff_program() -> str:
    try:
        from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

        return os.fsdecode(find_ruff_bin())
    except (ImportError, FileNotFoundError):
        return shutil.which("ruff") or "ruff"
