"""Records the reference run: what each test needs, and the instructor's mistakes that it shows."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from msgspec.structs import replace

from grader.boundary.blind_tests.detector import BlindCollection, Blindness
from grader.boundary.bridge import Bridge
from grader.boundary.importer import Exports
from grader.boundary.supervisor import traffic_of
from grader.permits import FileAccess, Permit, read_permits, write_permits
from grader.results import Failure
from grader.running.messages import (
    Done,
    Job,
    ReferenceProblem,
    ReferenceProfile,
    TestRecord,
    Verdict,
    WorkerSetup,
)
from grader.suites.collected import declared_by
from grader.worker.explain import Place

_BYTECODE = re.compile(r"__pycache__/([^./]+)\.[^/]*\.pyc$")


class Duration(NamedTuple):
    """The seconds that a test took in the test process."""

    cpu: float
    wall: float


class ReferenceRecorder:
    """Watches one job that runs the reference, and notes what later jobs must know.

    The runner calls `collected` after each collection, `ran` after each test, and `done` at the
    end. A submission is later allowed only what was recorded here: the same comparisons and files,
    and a multiple of the same time and traffic.
    """

    def __init__(self, setup: WorkerSetup, job: Job) -> None:
        self._setup = setup
        self._job = job
        self._problems: list[ReferenceProblem] = []
        self._profile: ReferenceProfile | None = None
        self._opened: set[FileAccess] = set()
        self._private: set[Permit] = set()
        self._solution_reads = {
            FileAccess("reads", self._relative(os.path.realpath(path))) for path in setup.solution
        }
        """Each possible read of the reference's or the template's source."""
        self._read_at_collection: set[FileAccess] = set()

    def _relative(self, path: str) -> str:
        return os.path.relpath(path, self._setup.root).replace(os.sep, "/")

    def collection_failed(
        self, path: Path | None, place: Place | None, error: BaseException, failure: Failure
    ) -> None:
        """Note that collecting `path` raised `error`, at `place` if that is known."""
        if isinstance(error, BlindCollection):
            file = self._relative(str(path)) if path else ""
            self._needs_shared(error.blindness, file, Place(file, None))
            return
        if isinstance(error, SyntaxError) and failure.file is None:
            place = Place(str(error.filename), error.lineno)
        elif place is None and path is not None:
            place = Place(str(path), None)
        problem = ReferenceProblem(
            "collection", message=failure.message, reference_place=_reference_place(failure)
        )
        if not isinstance(error, SyntaxError):
            problem = replace(problem, outcome="error")
        if place is not None:
            problem = replace(problem, file=self._relative(place.file), line=place.line)
        self._problems.append(problem)

    def _needs_shared(self, blindness: Blindness, test: str, otherwise: Place) -> None:
        """Refuse a test or a test file. `otherwise` is its place, if no better one is known."""
        place = otherwise
        if blindness.file:
            place = Place(self._relative(blindness.file), blindness.line)
        self._problems.append(
            ReferenceProblem("needs-shared", place.file, place.line, test, message=blindness.what)
        )

    def collected(
        self, found: dict[str, pytest.Item], bridge: Bridge, exports: Exports, transcript: str
    ) -> list[TestRecord]:
        """Return the tests to run. None are new if this job has collected before."""
        self._read_at_collection |= bridge.policy.files & self._solution_reads
        self._take_accesses(bridge)
        if self._profile is not None:
            return []
        blindness = _blindness(bridge)
        if blindness and not self._problems:  # the test file caught the fault
            self._needs_shared(blindness, "", Place("", None))
        tests, secret, faults = declared_by(found, self._setup.language, self._setup.gradescope)
        self._profile = ReferenceProfile(
            exports=exports,
            permits=write_permits(bridge.policy.current),
            traffic=sum(traffic_of(sent, reply) for sent, reply in bridge.transcript),
            transcript=transcript,
            collected=tuple(found),
            set_aside=tuple(secret) if self._job.group == "visible" else (),
        )
        for key, message in faults.items():
            self._problems.append(ReferenceProblem("marker", test=key, message=message))
        if not bridge.dead:
            return list(filter(self._job.is_for, tests))
        if not self._problems:
            message = f"The tests cannot be collected. {bridge.dead.failure.message}"
            self._problems.append(ReferenceProblem("stopped", message=message))
        return []

    def _misreading(self, reads: set[FileAccess], bridge: Bridge) -> str | None:
        """Say how a test reads the course's copy of a file where it means the student's."""
        if reads and not bridge.requests:
            return f"{min(map(str, reads))} and never reaches the submission"
        # Beside the rubric is where a course's own runner would have put the student's file.
        in_place = [str(read) for read in reads if read.path in self._setup.submit]
        return f"{min(in_place)}, which is your copy and not the student's" if in_place else None

    def _take_accesses(self, bridge: Bridge) -> None:
        """Take over the files and private attributes that the guards have seen used."""
        for access in bridge.policy.files:
            # With bytecode at hand, Python never opens the source.
            on_source = _BYTECODE.sub(r"\1.py", access.path)
            if "__pycache__" not in on_source:
                self._opened.add(FileAccess(access.verb, on_source))
        bridge.policy.files = set()
        self._private |= bridge.policy.attributes

    def ran(
        self,
        test: TestRecord,
        verdict: Verdict,
        bridge: Bridge,
        took: Duration,
        failed_at: Place | None,
    ) -> TestRecord | None:
        """Return the test's full record, or None if the reference skipped it or failed it."""
        reads = self._read_at_collection | (bridge.policy.files & self._solution_reads)
        self._take_accesses(bridge)
        if verdict.outcome == "not-run":
            return None
        place = Place(test.file, test.line)
        blindness = _blindness(bridge)
        if blindness:  # if the test has failed too, this is the likely cause
            self._needs_shared(blindness, test.key, place)
            return None
        if failed_at is not None:
            place = Place(self._relative(failed_at.file), failed_at.line)
        failure = verdict.failure
        if failure is not None:
            problem = ReferenceProblem(
                "failure",
                place.file,
                place.line,
                test.key,
                verdict.outcome,
                failure.message,
                expected=failure.expected,
                actual=failure.actual,
                reference_place=_reference_place(failure),
                denied=tuple(bridge.attribute_guard.denied),
            )
            self._problems.append(problem)
            return None
        if misreading := self._misreading(reads, bridge):
            problem = ReferenceProblem(
                "reads-reference", place.file, place.line, test.key, message=misreading
            )
            self._problems.append(problem)
        supervisor = bridge.supervisor
        return replace(
            test,
            permits=write_permits(bridge.policy.current),
            seconds=round(supervisor.cpu_used, 4),
            waited=round(supervisor.waited, 2),
            own_seconds=round(took.cpu, 4),
            wall=round(took.wall, 2),
            traffic=round(supervisor.traffic),
            callbacks=bridge.callbacks,
            requests=bridge.requests,
        )

    def done(self) -> Done:
        """Return the job's last message, with the profile and every problem."""
        problems = list(self._problems)
        if self._profile is None:
            if not problems:
                message = "pytest could not collect the tests."
                problems.append(ReferenceProblem("stopped", message=message))
            return Done(0, None, tuple(problems))
        if any(problem.kind == "failure" for problem in problems):
            problems.append(ReferenceProblem("advice"))
        profile = replace(
            self._profile,
            opened=write_permits(self._opened),
            permits=write_permits(read_permits(self._profile.permits) | self._private),
        )
        return Done(0, profile, tuple(problems))


def _blindness(bridge: Bridge) -> Blindness | None:
    return bridge.blind_tests.found if bridge.blind_tests else None


def _reference_place(failure: Failure) -> str:
    if not failure.file:
        return ""
    return f"{failure.file}:{failure.line or 1}"
