"""Runs jobs in a worker: collects as seldom as it can, and runs each test as if alone."""

import hashlib
import linecache
import os
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic, process_time

import pytest

from grader.boundary.bridge import Bridge
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.boundary.importer import Importer
from grader.boundary.supervisor import CpuAllowance
from grader.errors import GraderError
from grader.results import Failure, Outcome
from grader.running.messages import Done, Event, Job, Started, TestRecord, Verdict, WorkerSetup
from grader.suites import pytest_markers as items
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import pack
from grader.worker import time_limits as limits
from grader.worker.explain import Explainer
from grader.worker.pytest_session import PytestSession
from grader.worker.reference_recorder import ReferenceRecorder
from grader.worker.snapshot import CollectedState

__builtins__ = OWN_BUILTINS

_SLOW = 0.02
_NOT_RUN = "The test did not run: it was skipped, or its cases depend on values from your code."
_OWN_LOOP = (
    "The test ran past the time limit while it worked through what your code gave it. "
    "Look for a value that is endless or far too large."
)
_Cause = tuple[Outcome, Failure]


class Runner:
    def __init__(
        self,
        setup: WorkerSetup,
        importer: Importer,
        origin: CodeOrigin,
        receive: Callable[[], Job | None],
        send: Callable[[Event], None],
    ) -> None:
        self._setup, self._importer, self._origin = setup, importer, origin
        self._receive, self._send = receive, send
        self._bridge: Bridge = importer.bridge
        self._explainer = Explainer(self._bridge, origin)
        self._job: Job
        self._recorder: ReferenceRecorder | None = None
        self._pending: deque[TestRecord] = deque()
        self._timeouts = 0
        self._fatal: dict[Path | None, _Cause] = {}
        """Test files whose collection ended the child, for this program. None stands for all."""
        self._errors: dict[Path | None, _Cause] = {}
        self._blamed = False
        self._shaken = False
        """An alarm has rung. It may have been inside pytest, whose state is then in doubt."""
        self._guards = ExitStack()
        self._more = True
        self._pytest_session: PytestSession

    def serve(self) -> None:
        self._take_job()
        while self._more:
            self._collect()

    def _take_job(self) -> None:
        job = self._receive()
        if job is None:
            self._more = False
            return
        bridge, setup, workdir = self._bridge, self._setup, self._bridge.supervisor.workdir
        self._job, self._timeouts, self._fatal = job, job.timeouts, {}
        self._pending = deque(job.tests or ())
        recording = job.tests is None
        self._recorder = ReferenceRecorder(setup) if recording else None
        self._importer.recording = bridge.comparison_guard.recording = bridge.files.recording = (
            recording
        )
        self._importer.exports, self._importer.fatal = job.profile.exports, {}
        bridge.files.program, bridge.files.always = job.program, job.working_files
        bridge.files.opened = set(job.profile.opened)
        bridge.attribute_guard.recording, bridge.attribute_guard.private = (
            recording,
            set(job.profile.permits),
        )
        bridge.cache_generation = object()
        for file in [file for file in linecache.cache if file.startswith(str(workdir.folder))]:
            del linecache.cache[file]
        arguments = [str(workdir.code), str(workdir.scratch), *setup.modules]
        watch = setup.watch if job.explain and not recording else None
        bridge.supervisor.load(job.program, pack({"op": "open", "args": arguments, "watch": watch}))

    def _finish_job(self) -> None:
        self._bridge.supervisor.stop()
        self._bridge.supervisor.workdir.clear_scratch()
        self._send(self._recorder.done() if self._recorder else Done(self._timeouts))
        self._take_job()

    # Collection.

    def _collect(self) -> None:
        """Collect, and run tests for as long as this collection serves."""
        bridge, setup = self._bridge, self._setup
        files = [file for file in setup.files if Path(file) not in self._fatal]
        self._errors = dict(self._fatal)
        if files and None not in self._fatal:
            self._send(Started(None))
            for name in self._origin.modules():
                del sys.modules[name]
            self._importer.begin_collection()
            self._importer.allowance = allowance = self._collection_allowance()
            bridge.files.populate()
            bridge.files.read_program = False
            bridge.comparison_guard.permits = set(self._job.profile.permits)
            bridge.begin_collection(self._job.seed, allowance)
            self._pytest_session = pytest_session = PytestSession(
                setup,
                bridge.supervisor.workdir.scratch,
                self._collected,
                self._collection_failed,
                self._explainer.note_comparison,
            )
            self._blamed = False
            with self._guards:
                self._guards.enter_context(self._guarded(limits.own_seconds(None, setup.seconds)))
                backstop = 30 + limits.backstop_seconds(None, setup.seconds)
                self._guards.enter_context(limits.wall_alarm(backstop, self._overrun))
                pytest_session.start(files, fresh=self._recorder is not None)
            if pytest_session.reached_tests or self._must_collect_again():
                return
            if not self._errors and not self._recorder:
                raise GraderError("pytest stopped before it had collected the tests.")
        while self._pending:
            self._send(self._uncollected(self._pending.popleft()))
        self._finish_job()

    def _collection_allowance(self) -> CpuAllowance:
        traffic = float("inf") if self._recorder else 3 * self._job.profile.traffic + 100
        return CpuAllowance(self._setup.seconds, traffic)

    @contextmanager
    def _guarded(self, seconds: float) -> Iterator[None]:
        """While the tests' code runs."""
        bridge = self._bridge
        bridge.files.refuse = bridge.refuse
        try:
            with limits.cpu_alarm(seconds, self._overrun):
                yield
        finally:
            bridge.files.refuse = None

    def _overrun(self) -> None:
        self._shaken = True
        own = "The test's own code ran past its time limit." if self._recorder else _OWN_LOOP
        self._bridge.abort(Fault("timeout", own))

    def _explain(self, error: BaseException) -> _Cause:
        with self._bridge.files.unguarded():
            return self._explainer.explain(error)

    def _collection_failed(self, path: Path | None, error: BaseException) -> None:
        bridge = self._bridge
        while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
            error = error.__cause__
        if path in self._errors or (bridge.dead and self._has_culprit()):
            return
        self._errors[path] = cause = self._explain(error)
        if self._recorder:
            self._recorder.collection_failed(path, self._explainer.place_of(error), error, cause[1])
        if bridge.dead:
            self._fatal[path], self._blamed = cause, True
        bridge.fault = None

    def _has_culprit(self) -> bool:
        """Whether the child's end is already put down to an import or a test file."""
        dead = self._bridge.dead
        imports = () if self._recorder else self._importer.fatal.values()
        return self._blamed or any(fault is dead for fault in imports)

    def _must_collect_again(self) -> bool:
        dead = self._bridge.dead
        if dead is None or self._recorder:
            return False
        if not self._has_culprit():
            self._fatal[None] = (dead.outcome, dead.failure)
        self._timeouts += dead.outcome == "timeout"
        return True

    def _collected(self, session: pytest.Session) -> None:
        bridge, root = self._bridge, self._setup.root
        with self._guards, suppress(Fault):
            bridge.end_collection()
        if self._must_collect_again():
            return
        self._importer.end_collection()
        found = {items.key_of(item, root): item for item in session.items}
        digest = hashlib.sha256(b"".join(map(b"".join, bridge.transcript))).hexdigest()
        profile = self._job.profile
        if self._recorder:
            self._pending += self._recorder.collected(found, bridge, self._importer.exports, digest)
        elif digest == profile.transcript and len(found) == len(profile.collected):
            # The submission answered as the reference did, so a changed ID is not its doing.
            found = dict(zip(profile.collected, found.values(), strict=True))
        for name in self._origin.modules():
            for value in list(vars(sys.modules[name]).values()):
                bridge.interpreter_state.watch(value)
        self._run_jobs(found)

    # Tests.

    def _run_jobs(self, found: dict[str, pytest.Item]) -> None:
        bridge, job = self._bridge, self._job
        cases = {key: values for key, item in found.items() if (values := items.parameters(item))}
        state = CollectedState(self._origin, cases)
        working_files = bridge.files.contents()
        reusable = not (self._fatal or self._importer.fatal or bridge.files.read_program)
        fresh, self._shaken = True, False
        while True:
            while self._pending:
                test = self._pending[0]
                if test.key not in found:
                    self._report(self._uncollected(test))
                    continue
                if not fresh and not self._reset(working_files):
                    return
                if not self._restore(state, test, fresh=fresh):
                    return
                fresh = False
                self._send(Started(test.key))
                self._report(self._run(test, found[test.key]))
                if self._shaken:
                    return
            self._finish_job()
            # `from stats import LIMIT` binds a value: `_reset` checks that this one's is the same.
            if not (self._more and reusable and not self._recorder and not self._errors):
                return
            if (self._job.seed, self._job.working_files) != (job.seed, job.working_files):
                return
            if not self._reset(working_files):
                return
            fresh = True

    def _reset(self, working_files: dict[str, bytes | None]) -> bool:
        bridge = self._bridge
        bridge.supervisor.workdir.clear_scratch()
        bridge.files.restore(working_files)
        self._importer.reset()
        return bridge.reset(self._collection_allowance())

    def _restore(self, state: CollectedState, test: TestRecord, *, fresh: bool) -> bool:
        try:
            with self._bridge.quietly():
                return state.restore(test.key)
        except BaseException as error:  # a key's `__hash__` is the submission's
            if fresh or isinstance(error, GraderError):
                raise
            return False

    def _report(self, verdict: Verdict) -> None:
        self._pending.popleft()
        job = self._job
        if (job.stop_at_failure and verdict.outcome != "passed") or (
            job.stop_at_timeout and self._timeouts > job.timeouts
        ):
            self._pending.clear()
        self._send(verdict)

    def _uncollected(self, test: TestRecord) -> Verdict:
        file = Path(os.path.normpath(Path(self._setup.root, test.file)))
        for place in (file, *file.parents, None):
            if place in self._errors:
                return Verdict(test.key, *self._errors[place])
        return Verdict(test.key, *self._not_run())

    def _not_run(self) -> _Cause:
        if absent := self._importer.absent:
            return absent[0].outcome, absent[0].failure
        return "not-run", Failure(message=_NOT_RUN)

    def _run(self, test: TestRecord, item: pytest.Item) -> Verdict:
        bridge, supervisor, recorder = self._bridge, self._bridge.supervisor, self._recorder
        timeouts = self._timeouts and self._timeouts + self._job.forgiven
        allowance = limits.allowance_for(test, self._setup.seconds, timeouts)
        known = None if recorder else test
        causes: list[_Cause] = []
        places: list[str] = []

        def ended(error: BaseException | None, skipped: bool) -> None:
            if isinstance(error, GraderError):
                crashes.append(error)
            elif causes and causes[0][0] != "not-run":
                return
            elif skipped and not bridge.fault:
                causes[:] = [self._not_run()]
            elif bridge.fault and not self._job.explain:
                causes[:] = [(bridge.fault.outcome, bridge.fault.failure)]
            elif error is None or not self._job.explain:
                causes[:] = [("failed", Failure(message="The test did not pass."))]
            else:
                causes[:] = [self._explain(error)]
                places.append(self._explainer.place_of(error))

        crashes: list[GraderError] = []
        bridge.begin_test()
        bridge.comparison_guard.permits = set(test.permits)
        supervisor.allow(replace(allowance, traffic=float("inf")) if recorder else allowance)
        began = process_time(), monotonic()
        with self._guarded(limits.own_seconds(known, allowance.seconds)):
            try:
                self._pytest_session.run(
                    item, limits.backstop_seconds(known, allowance.seconds), ended
                )
                if not causes and not bridge.dead and supervisor.cpu_used > _SLOW:
                    supervisor.check()
            except BaseException as error:
                bridge.fault = bridge.fault or (error if isinstance(error, Fault) else None)
                ended(error, False)
        bridge.end_test()
        if crashes:
            raise crashes[0]
        fault = self._absence(item) or (None if causes else bridge.fault)
        if fault:
            causes[:] = [(fault.outcome, fault.failure)]
        verdict = Verdict(test.key, *causes[0]) if causes else Verdict(test.key, "passed")
        outcome, failure = verdict.outcome, verdict.failure
        self._timeouts += outcome == "timeout" and not any(
            bridge.fault is each or fault is each for each in self._importer.fatal.values()
        )
        if recorder:
            took = process_time() - began[0], monotonic() - began[1]
            verdict.record = recorder.ran(test, verdict, bridge, took, places)
        if failure is not None:
            verdict.output = bridge.events.output
        verdict.observed = supervisor.finish()
        if failure is not None:
            self._check_disk()
        return verdict

    def _absence(self, item: pytest.Item) -> Fault | None:
        """A test cannot pass on placeholders, or when nothing at all could be imported."""
        absent = self._importer.absent
        if not absent:
            return None
        untouched = not self._importer.loaded and not self._bridge.requests
        return items.missing_name(item) or (absent[0] if untouched else None)

    def _check_disk(self) -> None:
        workdir = self._bridge.supervisor.workdir
        workdir.clear_scratch()
        if shutil.disk_usage(workdir.folder).free < 1 << 16:
            raise GraderError(
                "The disk is full, so a failed test may not be the submission's fault."
            )
