"""`grader init`: a new assignment, from nothing or around an existing solution and its tests."""

import json
import math
import os
import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.init import example as starter
from grader.authoring.init.sources import gather
from grader.authoring.scored_tests import stakes_of
from grader.authoring.template import derived, open_without_template
from grader.authoring.validate.expected_grades import template_verdicts
from grader.errors import InputError
from grader.files.storage import write_files
from grader.grading import Grader
from grader.languages.python.authoring import toolkit
from grader.languages.python.authoring.discovery import survey
from grader.rubric.load import FILE_NAME, load_rubric, open_assignment
from grader.rubric.model import AssignmentTable, Limits, Suite
from grader.suggestions import listing
from grader.test_id import TestId
from grader.text import counted

_HIDDEN = re.compile(r"(?<![a-z])(hidden|private|secret)(?![a-z])", re.IGNORECASE)
_PLAIN_NAMES = ("src", "solution", "reference", "tests", "")
_HEADROOM = 10


@dataclass(frozen=True)
class Started:
    """A new assignment."""

    rubric: Path
    assignment: str
    written: tuple[Path, ...]
    notes: tuple[str, ...] = ()
    """What was decided for the instructor, in words."""


def init(folder: Path | str, *, sources: Sequence[Path | str] = ()) -> Started:
    """Write an assignment in `folder`. `sources` name a solution and its tests, to start from.

    If a file is in the way, it raises `InputError` and writes nothing.
    """
    target = Path(folder).resolve()
    _refuse_to_overwrite(target, {FILE_NAME: b""})
    if sources:
        name, files, notes = _around(list(map(Path, sources)), target)
    else:
        stubs = toolkit.derive(starter.SOLUTION, list(starter.SOLUTION), {})
        name, files, notes = "stats", dict(starter.OTHER_FILES), []
        files |= {f"reference/{file}": data for file, data in starter.SOLUTION.items()}
        files |= {f"template/{file}": data for file, data in stubs.items()}
    _refuse_to_overwrite(target, files)
    write_files({target / file: data for file, data in files.items()})
    written = tuple(target / file for file in sorted(files))
    return Started(target / FILE_NAME, name, written, tuple(notes))


def _refuse_to_overwrite(target: Path, files: Mapping[str, bytes]) -> None:
    taken = {target / file for file in files if os.path.lexists(target / file)}
    folders = {folder for file in files for folder in (target / file).parents}
    taken |= {folder for folder in folders if os.path.lexists(folder) and not folder.is_dir()}
    if taken:
        names = [os.path.relpath(path) for path in sorted(taken)]
        raise InputError(
            f"{listing(names)} already exist{'s' * (len(names) == 1)}, and `init` overwrites "
            "nothing, so nothing was written. Choose another folder."
        )


def _around(given: list[Path], target: Path) -> tuple[str, dict[str, bytes], list[str]]:
    """The project keeps its layout, because its tests may find their files by relative paths."""
    project = gather(given, target)
    found = survey(project.files, project.tests, project.named)
    contents = {name: path.read_bytes() for name, path in project.paths.items()}
    contents.pop(FILE_NAME, None)
    name = _name(target, found.submit)
    used = {file.partition("/")[0] for file in contents}
    choices = ("template", "student_template", f"{name}_template")
    free = (each for each in choices if each not in used and not os.path.lexists(target / each))
    table = AssignmentTable(
        reference=found.home,
        template=next(free, choices[0]),
        submit=tuple(found.submit),
        data=tuple(found.data),
        plugins=tuple(found.plugins),
        suites=_suites(found.tests),
    )
    # Tried on a copy, so that a project which will not do leaves nothing behind.
    with tempfile.TemporaryDirectory(prefix="grader-") as scratch:
        trial = Path(scratch)
        draft = {**contents, FILE_NAME: _rubric(name, table)}
        write_files({trial / file: data for file, data in draft.items()})
        stubs = derived(open_without_template(load_rubric(trial), name), toolkit)
        files = {f"{table.template}/{file}": data for file, data in stubs.items()}
        write_files({trial / file: data for file, data in files.items()})
        table, notes = _tried(trial, name, table)
    provided = sorted(stubs.keys() - set(table.submit))
    notes.insert(0, f"Students hand in {listing(table.submit)}.")
    if provided:
        words = f"They are given {listing(provided, most=50)}, whole."
        if any(b"def " in stubs[file] for file in provided):
            words += " If one is part of the answer, add it to `submit` and run `grader template`."
        notes.insert(1, words)
    files[FILE_NAME] = _rubric(name, table)
    return name, files | (contents if project.base != target else {}), notes


def _name(target: Path, submit: list[str]) -> str:
    tops = {file.removesuffix(".py").partition("/")[0] for file in submit} - set(_PLAIN_NAMES)
    name = tops.pop() if len(tops) == 1 else target.name
    return re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-") or "assignment"


def _suites(tests: list[str]) -> tuple[Suite, ...]:
    shared = posixpath.commonpath([posixpath.dirname(path) for path in tests])

    def title(path: str) -> str:
        words = re.split(r"[\W_]+", path.removesuffix(".py"))
        kept = [word for word in words if word.lower() not in ("test", "tests", "")]
        return " ".join(kept).capitalize() or "Tests"

    titles = [title(posixpath.relpath(path, shared or ".")) for path in tests]
    return tuple(
        Suite(
            name=name if titles.count(name) == 1 else path,
            tests=(path,),
            points=1,
            visibility="hidden" if _HIDDEN.search(path) else "visible",
        )
        for name, path in zip(titles, tests, strict=True)
    )


def _tried(folder: Path, name: str, table: AssignmentTable) -> tuple[AssignmentTable, list[str]]:
    """Run the solution and the stubs, to give each test function a point that must be earned."""
    assignment = open_assignment(load_rubric(folder), name)
    with Grader(assignment) as grader:
        baseline, faults = grader.run_reference()
        grader.adopt(baseline)
        verdicts = template_verdicts(grader, stakes_of(assignment, baseline))
    passes = {
        (stake.suite.name, stake.function) for stake, got in verdicts if got.outcome == "passed"
    }
    earned = {(stake.suite.name, stake.function) for stake, _ in verdicts if stake.test.weight}
    points = Counter(suite for suite, _ in earned - passes)
    suites = tuple(
        replace(
            suite,
            points=points[suite.name] or int(bool(faults)),
            unscored=tuple(sorted(function for owner, function in passes if owner == suite.name)),
        )
        for suite in table.suites
    )
    slowest = max((stake.test.seconds for stake, _ in verdicts if not stake.test.limit), default=0)
    seconds = max(table.limits.seconds, math.ceil(_HEADROOM * slowest))
    hidden = [suite.name for suite in suites if suite.visibility == "hidden"]
    notes = [
        f"Each test file is a suite, and each test function is worth a point: "
        f"{sum(suite.points for suite in suites)} in all.",
        f"Hidden from students: {listing(hidden)}."
        if hidden
        else 'Students get every test. To hide a suite, set its `visibility` to "hidden".',
    ]
    if passes:
        names = sorted(TestId.parse(function).name for _, function in passes)
        notes.append(
            f"The stubs pass {counted(len(names), 'test')}, left unscored: {listing(names)}."
        )
    if faults:
        notes.append("The solution does not pass every test here. `grader validate` says why.")
        notes += _misplaced_tests(table)
    return replace(table, suites=suites, limits=Limits(seconds=seconds)), notes


def _misplaced_tests(table: AssignmentTable) -> list[str]:
    packages = {
        posixpath.normpath(f"{table.reference}/{file.partition('/')[0]}") for file in table.submit
    }
    tests = [test for suite in table.suites for test in suite.tests]
    return [
        f"Tests cannot run from inside the package `{package}`, which students replace. Move them "
        "to a folder beside it, and import the package by its full name."
        for package in sorted(packages)
        if any(test.startswith(f"{package}/") for test in tests)
    ]


def _rubric(name: str, table: AssignmentTable) -> bytes:
    def lines(keys: Mapping[str, object]) -> list[str]:
        given = {key: value for key, value in keys.items() if value not in (None, ())}
        return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in given.items()]

    keys = ("reference", "template", "submit", "data", "plugins")
    text = ["# Paths are relative to this file.", "", f"[assignments.{name}]"]
    text += lines({key: getattr(table, key) for key in keys})
    text += lines({"limits.seconds": table.limits.seconds} if table.limits != Limits() else {})
    for suite in table.suites:
        text += ["", f"[[assignments.{name}.suites]]"]
        keys = ("name", "tests", "points", "visibility", "unscored")
        text += lines({key: getattr(suite, key) for key in keys})
    return "\n".join([*text, ""]).encode()
