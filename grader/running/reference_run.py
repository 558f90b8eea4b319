"""Builds, caches and loads the reference run, which decides what tests a submission gets.

The cache is keyed by a hash of everything that the run depends on. A student kit has no reference,
so it carries the run in its manifest.
"""

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from grader.errors import AssignmentError, GraderError
from grader.files.storage import cache_folder, write_file
from grader.fingerprint import code_fingerprint
from grader.kinds.table import KINDS
from grader.permits import read_file_accesses
from grader.rubric.model import Assignment, Suite
from grader.running.messages import (
    FORMAT,
    Group,
    GroupName,
    ReferenceProblem,
    ReferenceProfile,
    ReferenceRun,
    TestRecord,
)
from grader.running.suite_files import relative_path, test_sources
from grader.running.worker_client import Report
from grader.test_id import TestId
from grader.versions import refuse_later_format


def digest(*parts: Any) -> str:
    """Hash any plain data, with the same result in every process."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()


def content_key(assignment: Assignment, sources: Mapping[str, bytes]) -> str:
    """A hash of all that verdicts depend on, besides the submission. Points are not in it."""
    table = assignment.table
    suites = [
        (
            suite.name,
            suite.visibility,
            suite.isolation,
            suite.kind,
            [getattr(suite, key) for key in KINDS[suite.kind].keys],
            suite.judges,
            suite_files(assignment, suite),
        )
        for suite in table.suites
    ]
    files = [assignment.reference, assignment.provided, assignment.support, assignment.data]
    files += assignment.faulty.values()
    if assignment.files_of_kind("student-tests"):
        files.append(assignment.template)  # it decides which code gets mutants
    settings = (
        table.language,
        table.submit,
        table.limits,
        table.plugins,
        list(assignment.libraries.values()),
    )
    return digest(code_fingerprint(), sys.version_info[:2], sources, suites, files, settings)


def suite_files(assignment: Assignment, suite: Suite) -> list[str]:
    return [relative_path(path, assignment) for path in assignment.test_files[suite.name]]


def tests_of(assignment: Assignment, suite: Suite, baseline: ReferenceRun) -> list[TestRecord]:
    """Return those of the suite's tests that the reference passed."""
    group = baseline.groups.get(suite.visibility)
    if group is None:
        return []
    files = set(suite_files(assignment, suite))
    tests = [test for test in group.tests if test.file in files]
    if suite.visibility == "visible" and "apart" in baseline.groups:
        tests += [test for test in baseline.groups["apart"].tests if test.file in files]
        positions = {key: position for position, key in enumerate(group.profile.collected)}
        tests.sort(key=lambda test: positions.get(test.key, len(positions)))
    if any(test.weight_kind == "points" for test in tests):
        # As on Gradescope, a test that declares no points has none.
        return [
            replace(test, weight=0) if test.weight_kind == "default" else test for test in tests
        ]
    return tests


def course_files(assignment: Assignment, baseline: ReferenceRun) -> dict[str, bytes]:
    """All that any test may need, by path relative to the rubric."""
    files = test_sources(assignment)
    for name in set().union(*(files_used(baseline, group) for group in baseline.groups)):
        if name not in files and (assignment.root / name).is_file():
            files[name] = (assignment.root / name).read_bytes()
    return files


def files_used(baseline: ReferenceRun, name: GroupName) -> set[str]:
    """The course's files that these tests read or passed to the reference."""
    group = baseline.groups.get(name)
    if group is None:
        return set()
    return files_by_verb(group.profile, "reads") | files_by_verb(group.profile, "lends")


def files_given(suite: Suite, profile: ReferenceProfile) -> set[str]:
    """The course's files that the reference run allows this shared suite's children."""
    return files_by_verb(profile, gives(suite))


def gives(suite: Suite) -> str:
    """The verb of the suite's entries in a profile, as in `gives:Part%201 tests/words.txt`."""
    return f"gives:{quote(suite.name)}"


def files_by_verb(profile: ReferenceProfile, wanted: str) -> set[str]:
    """Pick files from the profile's entries, which are stored as `reads tests/words.txt`."""
    return {each.path for each in read_file_accesses(profile.opened) if each.verb == wanted}


def _file_digests(assignment: Assignment, groups: Mapping[GroupName, Group]) -> dict[str, str]:
    """Hash the course's files that the tests read and did not write."""
    read: set[str] = set()
    written: set[str] = set()
    for group in groups.values():
        read |= files_by_verb(group.profile, "reads")
        written |= files_by_verb(group.profile, "writes")
    digests = {}
    for name in read - written:
        with contextlib.suppress(OSError):
            digests[name] = digest((assignment.root / name).read_bytes())
    return digests


def _cache_file(key: str) -> Path:
    return cache_folder() / "reference-runs" / f"{key}.json"


def _sibling_names_digest(assignment: Assignment, baseline: ReferenceRun) -> str:
    """A hash of the names beside the data that was read: a `glob` would find a new one too."""
    patterns = set()
    for name in baseline.digests:
        if not name.endswith(".py"):
            path = assignment.root / name
            patterns.add((path.parent, path.suffix))
    names = []
    for folder, suffix in sorted(patterns):
        with contextlib.suppress(OSError):
            alike = [os.fsencode(path.name) for path in folder.iterdir() if path.suffix == suffix]
            names += sorted(alike)
    return digest(names)


def cached(assignment: Assignment, key: str) -> ReferenceRun | None:
    """Return the stored run for `key`, unless a file that its tests read has changed since."""
    try:
        data = _cache_file(key).read_bytes()
        baseline, siblings = msgspec.json.decode(data, type=tuple[ReferenceRun, str])
    except (OSError, msgspec.MsgspecError):
        return None
    if _file_digests(assignment, baseline.groups) != baseline.digests:
        return None
    if _sibling_names_digest(assignment, baseline) != siblings:
        return None
    return baseline


def remember(assignment: Assignment, baseline: ReferenceRun, key: str) -> None:
    """Store the run for `cached` to find."""
    with contextlib.suppress(GraderError, OSError):  # without a cache, grading is only slower
        _cache_file(key).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry = baseline, _sibling_names_digest(assignment, baseline)
        write_file(_cache_file(key), msgspec.json.encode(entry))


def from_manifest(path: Path) -> ReferenceRun:
    """Load the run that a student kit carries."""
    try:
        data = msgspec.json.decode(path.read_bytes())
        refuse_later_format(data, FORMAT, path, AssignmentError)
        return msgspec.convert(data, ReferenceRun)
    except (OSError, TypeError, msgspec.MsgspecError) as error:
        raise AssignmentError(f"Cannot read {path}: {error}. Unpack the kit again.") from error


def from_reports(
    assignment: Assignment, reports: Iterable[tuple[GroupName, Report]]
) -> tuple[ReferenceRun, list[ReferenceProblem]]:
    """Return the tests that the reference passed, and each problem that its run showed.

    Of one visibility, a `Worker`'s report must come first: no other fills a whole profile.
    """
    groups: dict[GroupName, Group] = {}
    problems: list[ReferenceProblem] = []
    for visibility, report in reports:
        problems += report.done.problems
        if report.done.profile:
            tests = [verdict.record for verdict in report.verdicts if verdict.record]
            group = Group(tests=tests, profile=report.done.profile)
            if visibility in groups:
                group = _joined(groups[visibility], group)
            groups[visibility] = group
    return ReferenceRun(groups=groups, digests=_file_digests(assignment, groups)), problems


def _joined(first: Group, other: Group) -> Group:
    profile = replace(
        first.profile,
        opened=tuple(sorted({*first.profile.opened, *other.profile.opened})),
        collected=first.profile.collected + other.profile.collected,
        set_aside=first.profile.set_aside + other.profile.set_aside,
    )
    return Group(tests=first.tests + other.tests, profile=profile)


def profile_for(
    assignment: Assignment, baseline: ReferenceRun, suites: Sequence[Suite], group: GroupName
) -> ReferenceProfile:
    """Return the profile for a job of one runner's suites, without the keys of other runners."""
    visibility = suites[0].visibility
    others = set()
    for suite in assignment.table.suites:
        if suite.visibility == visibility and suite not in suites:
            others.update(suite_files(assignment, suite))
    profile = baseline.groups[group].profile
    if not others:
        return profile
    collected = [key for key in profile.collected if TestId.parse(key).file not in others]
    return replace(profile, collected=tuple(collected))
