"""The reference run fixes the tests. It is kept by content hash, or carried by a student kit."""

import contextlib
import hashlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from grader.errors import AssignmentError, GraderError
from grader.files.storage import cache_folder, write_file
from grader.fingerprint import code_fingerprint
from grader.results import Visibility
from grader.rubric.model import Assignment, Suite
from grader.running.messages import FORMAT, Group, ReferenceRun, TestRecord
from grader.running.suite_files import relative_path, test_sources
from grader.running.worker_client import Report
from grader.test_id import TestId
from grader.versions import refuse_later_format

_SHOWN_FAULTS = 12


def digest(*parts: Any) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()


def content_key(assignment: Assignment, sources: Mapping[str, bytes]) -> str:
    """A hash of all that verdicts depend on, besides the submission. Points are not in it."""
    table = assignment.table
    suites = [
        (suite.name, suite.visibility, suite.judges, suite_files(assignment, suite))
        for suite in table.suites
    ]
    files = (assignment.reference, assignment.provided, assignment.support, assignment.data)
    settings = (table.language, table.submit, table.limits, table.plugins)
    return digest(code_fingerprint(), sys.version_info[:2], sources, suites, files, settings)


def suite_files(assignment: Assignment, suite: Suite) -> list[str]:
    return [relative_path(path, assignment) for path in assignment.test_files[suite.name]]


def tests_of(assignment: Assignment, suite: Suite, baseline: ReferenceRun) -> list[TestRecord]:
    group = baseline.groups.get(suite.visibility)
    files = set(suite_files(assignment, suite))
    return [test for test in group.tests if test.file in files] if group else []


def course_files(assignment: Assignment, baseline: ReferenceRun) -> dict[str, bytes]:
    """All that any test may need, by path relative to the rubric."""
    files = test_sources(assignment)
    for name in files_used(baseline, "visible") | files_used(baseline, "hidden"):
        if name not in files and (assignment.root / name).is_file():
            files[name] = (assignment.root / name).read_bytes()
    return files


def files_used(baseline: ReferenceRun, visibility: Visibility) -> set[str]:
    """The course's files that these tests read or passed to the reference."""
    group = baseline.groups.get(visibility)
    actions = [each.partition(" ") for each in group.profile.opened] if group else []
    return {name for verb, _, name in actions if verb != "writes"}


def _file_digests(assignment: Assignment, groups: Mapping[Visibility, Group]) -> dict[str, str]:
    opened = {each for group in groups.values() for each in group.profile.opened}
    written = {each.removeprefix("writes ") for each in opened}
    digests = {}
    for name in {each.removeprefix("reads ") for each in opened} - written:
        with contextlib.suppress(OSError):
            digests[name] = digest((assignment.root / name).read_bytes())
    return digests


def _cache_file(key: str) -> Path:
    return cache_folder() / "reference-runs" / f"{key}.json"


def _neighbours(assignment: Assignment, baseline: ReferenceRun) -> str:
    """A hash of the names beside the data that was read: a `glob` would find a new one too."""
    read = (assignment.root / name for name in baseline.digests if not name.endswith(".py"))
    names = []
    for folder, suffix in sorted({(path.parent, path.suffix) for path in read}):
        with contextlib.suppress(OSError):
            names += sorted(os.fsencode(x.name) for x in folder.iterdir() if x.suffix == suffix)
    return digest(names)


def cached(assignment: Assignment, key: str) -> ReferenceRun | None:
    try:
        data = _cache_file(key).read_bytes()
        baseline, neighbours = msgspec.json.decode(data, type=tuple[ReferenceRun, str])
    except (OSError, msgspec.MsgspecError):
        return None
    now = _file_digests(assignment, baseline.groups), _neighbours(assignment, baseline)
    return baseline if now == (baseline.digests, neighbours) else None


def remember(assignment: Assignment, baseline: ReferenceRun, key: str) -> None:
    with contextlib.suppress(GraderError, OSError):  # without a cache, grading is only slower
        _cache_file(key).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry = baseline, _neighbours(assignment, baseline)
        write_file(_cache_file(key), msgspec.json.encode(entry))


def from_manifest(path: Path) -> ReferenceRun:
    try:
        data = msgspec.json.decode(path.read_bytes())
        refuse_later_format(data, FORMAT, path, AssignmentError)
        return msgspec.convert(data, ReferenceRun)
    except (OSError, TypeError, msgspec.MsgspecError) as error:
        raise AssignmentError(f"Cannot read {path}: {error}. Unpack the kit again.") from error


def from_reports(
    assignment: Assignment, reports: Mapping[Visibility, Report]
) -> tuple[ReferenceRun, list[str]]:
    """The tests that the reference passed, and each fault that its run showed."""
    groups = {
        visibility: Group(
            tests=[verdict.record for verdict in report.verdicts if verdict.record],
            profile=report.done.profile,
        )
        for visibility, report in reports.items()
        if report.done.profile
    }
    faults = [fault for report in reports.values() for fault in report.done.faults]
    # The general advice, which both groups may give, comes once and last.
    faults = list(dict.fromkeys(reversed(faults)))[::-1]
    return ReferenceRun(groups=groups, digests=_file_digests(assignment, groups)), faults


def point_faults(assignment: Assignment, baseline: ReferenceRun) -> Iterator[str]:
    """Points that nobody could earn, and weights that cannot be shared."""
    for suite in assignment.table.suites:
        tests = tests_of(assignment, suite, baseline)
        unscored = tuple(f"/{name}" for name in suite.unscored)
        scored = (
            test for test in tests if not f"/{TestId.parse(test.key).function}".endswith(unscored)
        )
        if suite.points and not any(test.weight for test in scored):
            lack = "every test has weight 0" + " or is unscored" * bool(unscored)
            lack = lack if tests else "no test that runs with the reference"
            yield (
                f"{assignment.rubric.name}: the suite `{suite.name}` is worth {suite.points} "
                f"points, but {'' if tests else 'it has '}{lack}."
            )
        weights = defaultdict(set)
        for test in tests:
            weights[TestId.parse(test.key).function].add(test.weight)
        for function in (function for function, found in weights.items() if len(found) > 1):
            yield f"{function}: its cases have different weights. Put `weight` on the function."


def refuse(assignment: Assignment, faults: list[str]) -> None:
    if len(faults) > _SHOWN_FAULTS:
        more = f"... and {len(faults) - _SHOWN_FAULTS} more."
        faults = [*faults[: _SHOWN_FAULTS - 1], more, faults[-1]]
    if faults:
        head = f"The assignment `{assignment.name}` is faulty, so nobody was graded."
        raise AssignmentError("\n".join([head, *faults]))
