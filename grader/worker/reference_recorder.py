"""The reference run: what it teaches about each test, and the instructor's faults that it shows."""

import os
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from grader.boundary.bridge import Bridge
from grader.boundary.importer import Exports
from grader.boundary.supervisor import traffic_of
from grader.results import Failure
from grader.running.messages import Done, ReferenceProfile, TestRecord, Verdict, WorkerSetup
from grader.suites import pytest_markers as items
from grader.test_id import TestId

_BYTECODE = re.compile(r"__pycache__/([^./]+)\.[^/]*\.pyc$")
_WAY_ROUND = (
    "Each test runs alone, so it must not rest on an earlier one. If it passes alone under plain "
    "pytest, something in it cannot cross to the submission's process: compare plain values, list "
    "the files it needs under `data`, or move that part into a module listed under `support`."
)


class ReferenceRecorder:
    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._faults: list[str] = []
        self._profile: ReferenceProfile | None = None
        self._opened: set[str] = set()
        self._private: set[str] = set()
        self._read_at_collection: set[str] = set()
        self._solution = {f"reads {self._relative(os.path.realpath(p))}" for p in setup.solution}
        self._any_failed = False

    def _relative(self, place: str) -> str:
        return os.path.relpath(place, self._setup.root).replace(os.sep, "/")

    def collection_failed(
        self, path: Path | None, place: str, error: BaseException, failure: Failure
    ) -> None:
        words = failure.message.removeprefix("The test could not use what your code gave it. ")
        if isinstance(error, SyntaxError) and failure.file is None:
            place = f"{error.filename}:{error.lineno}"
        where = self._relative(place or str(path)) if place or path else "pytest"
        if failure.file:
            words += f" (in the reference's {failure.file}:{failure.line or 1})"
        self._faults.append(f"{where}: the tests cannot be collected. {words}")

    def collected(
        self, found: dict[str, pytest.Item], bridge: Bridge, exports: Exports, transcript: str
    ) -> list[TestRecord]:
        """The tests to run. None are new if this job has collected before."""
        self._read_at_collection |= bridge.files.opened & self._solution
        self._take_opened(bridge)
        if self._profile is not None:
            return []
        self._profile = ReferenceProfile(
            exports=exports,
            permits=tuple(sorted(bridge.comparison_guard.permits)),
            traffic=sum(traffic_of(sent, reply) for sent, reply in bridge.transcript),
            transcript=transcript,
            collected=tuple(found),
        )
        tests = []
        for key, item in found.items():
            try:
                if items.suits(item, self._setup.language):
                    tests.append(items.describe(item, key))
            except ValueError as error:
                self._faults.append(f"{key}: {error}")
        if bridge.dead and not self._faults:
            self._faults.append(f"The tests cannot be collected. {bridge.dead.failure.message}")
        return [] if bridge.dead else tests

    def _take_opened(self, bridge: Bridge) -> None:
        # With bytecode at hand, Python never opens the source.
        opened = {_BYTECODE.sub(r"\1.py", each) for each in bridge.files.opened}
        self._opened |= {each for each in opened if "__pycache__" not in each}
        bridge.files.opened = set()
        self._private |= bridge.attribute_guard.private

    def ran(
        self,
        test: TestRecord,
        verdict: Verdict,
        bridge: Bridge,
        took: tuple[float, float],
        places: list[str],
    ) -> TestRecord | None:
        """None for a test that the reference skips, or fails. `took` is CPU and wall time."""
        read = self._read_at_collection | (bridge.files.opened & self._solution)
        self._take_opened(bridge)
        if verdict.outcome == "not-run":
            return None
        where = self._relative(places[-1]) if any(places) else f"{test.file}:{test.line}"
        name = TestId.parse(test.key).name
        if verdict.failure is not None:
            words = _account(verdict.failure, bridge.attribute_guard.denied)
            self._faults.append(f"{where}: the reference does not pass {name}. {words}")
            self._any_failed = True
            return None
        if read and not bridge.requests:
            self._faults.append(
                f"{where}: {name} {min(read)} and never reaches the submission, so everyone would "
                "pass it. Import the module by its plain name, and use `inspect.getsource` on it "
                "to read its text."
            )
        supervisor = bridge.supervisor
        return replace(
            test,
            permits=tuple(sorted(bridge.comparison_guard.permits)),
            seconds=round(supervisor.cpu_used, 4),
            waited=round(supervisor.waited, 2),
            own_seconds=round(took[0], 4),
            wall=round(took[1], 2),
            traffic=round(supervisor.traffic),
            callbacks=bridge.callbacks,
            requests=bridge.requests,
        )

    def done(self) -> Done:
        if self._profile is None:
            return Done(0, None, tuple(self._faults or ["pytest could not collect the tests."]))
        faults = [*self._faults, *[_WAY_ROUND] * self._any_failed]
        opened, permits = sorted(self._opened), sorted({*self._profile.permits, *self._private})
        profile = replace(self._profile, opened=tuple(opened), permits=tuple(permits))
        return Done(0, profile, tuple(faults))


def _account(failure: Failure, denied: list[str]) -> str:
    words = failure.message.replace("Your code", "It").replace("your code", "the reference")
    parts = [words if words.endswith(".") else f"{words}."]
    if failure.expected is not None:
        parts.append(f"Expected {failure.expected:.200}, got {failure.actual or '':.200}.")
    if failure.file:
        parts.append(f"See the reference's {failure.file}:{failure.line or 1}.")
    return " ".join(parts + [each for each in denied if each not in words])
