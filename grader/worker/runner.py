"""Runs jobs in a worker: collects as seldom as it can, and runs each test as if alone."""

import hashlib
import linecache
import os
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import monotonic, process_time

import pytest

from grader.boundary.bridge import Bridge
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.boundary.importer import Importer
from grader.boundary.supervisor import CpuAllowance
from grader.errors import GraderError
from grader.languages.interface import language_named
from grader.results import Failure, Outcome
from grader.running.messages import Done, Event, Job, Started, TestRecord, Verdict, WorkerSetup
from grader.suites.collected import key_of, missing_name, parameters
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import pack
from grader.worker import time_limits
from grader.worker.explain import Explainer, Place
from grader.worker.pytest_session import PytestSession
from grader.worker.reference_recorder import Duration, ReferenceRecorder
from grader.worker.snapshot import CollectedState

__builtins__ = OWN_BUILTINS

_SLOW_SECONDS = 0.02
"""A test that used less of the child's CPU time than this is not checked again at its end."""
_FULL_DISK_BYTES = 1 << 16
_NOT_RUN = "The test did not run: it was skipped, or its cases depend on values from your code."
_OWN_LOOP = (
    "The test ran past the time limit while it worked through what your code gave it. "
    "Look for a value that is endless or far too large."
)
_Cause = tuple[Outcome, Failure]
"""Why a test did not pass."""


@dataclass
class _Ending:
    """What has gone wrong so far in the test that is running."""

    cause: _Cause | None = None
    place: Place | None = None
    """The line of the tests' own code at which it failed."""
    crash: GraderError | None = None


class Runner:
    """The job loop of a worker: takes a job, collects the tests, runs them, and sends verdicts.

    Collection is slow, so one collection serves as many tests and jobs as it can. Those run inside
    pytest's own loop: `_collect` starts pytest, which calls `_collected`, which calls `_run_jobs`.
    Returning from there ends the pytest session, and `serve` then collects again.

    Every test starts from the state in which collection ended, in this process and in the child.
    If that state cannot be restored, the runner collects again. Every pending test gets exactly
    one verdict, unless the job asks to stop early.
    """

    def __init__(
        self,
        setup: WorkerSetup,
        importer: Importer,
        origin: CodeOrigin,
        receive: Callable[[], Job | None],
        send: Callable[[Event], None],
    ) -> None:
        self._setup = setup
        self._importer = importer
        self._origin = origin
        self._receive = receive
        self._send = send
        self._bridge: Bridge = importer.bridge
        call_writer = language_named(setup.language).execution().call_writer()
        self._explainer = Explainer(self._bridge, origin, call_writer)
        self._job: Job
        self._recorder: ReferenceRecorder | None = None
        """Set while the job is the reference run."""
        self._pending: deque[TestRecord] = deque()
        self._timeouts = 0
        self._fatal: dict[Path | None, _Cause] = {}
        """Test files whose collection ended the child, for this program. None stands for all."""
        self._errors: dict[Path | None, _Cause] = {}
        """Why files or folders could not be collected, in this collection."""
        self._blamed = False
        """The child's end in this collection has been put down to a test file."""
        self._interrupted = False
        """An alarm has rung. It may have been inside pytest, whose state is then in doubt."""
        self._guards = ExitStack()
        self._more = True
        self._pytest_session: PytestSession

    def serve(self) -> None:
        """Run jobs until the grader sends no more."""
        self._take_job()
        while self._more:
            self._collect()

    def _take_job(self) -> None:
        """Wait for the next job, and set up the guards and the sandbox for its program."""
        job = self._receive()
        if job is None:
            self._more = False
            return
        recording = job.tests is None
        self._job = job
        self._timeouts = job.timeouts
        self._fatal = {}
        self._pending = deque(job.tests or ())
        self._recorder = ReferenceRecorder(self._setup) if recording else None

        self._importer.recording = recording
        self._importer.exports = job.profile.exports
        self._importer.fatal = {}

        bridge = self._bridge
        bridge.begin_job(
            job.program, job.working_files, job.profile.permits, job.profile.opened, recording
        )

        workdir = bridge.supervisor.workdir
        for file in list(linecache.cache):
            if file.startswith(str(workdir.folder)):  # the last program's source
                del linecache.cache[file]
        arguments = [str(workdir.code), str(workdir.scratch), *self._setup.modules]
        watch = self._setup.watch if job.explain and not recording else None
        bridge.supervisor.load(job.program, pack({"op": "open", "args": arguments, "watch": watch}))

    def _finish_job(self) -> None:
        self._bridge.supervisor.stop()
        self._bridge.supervisor.workdir.clear_scratch()
        self._send(self._recorder.done() if self._recorder else Done(self._timeouts))
        self._take_job()

    # Collection.

    def _collect(self) -> None:
        """Collect, and run tests for as long as this collection serves."""
        bridge = self._bridge
        setup = self._setup
        files = [file for file in setup.files if Path(file) not in self._fatal]
        self._errors = dict(self._fatal)
        if files and None not in self._fatal:
            self._send(Started(None))
            for name in self._origin.modules():
                del sys.modules[name]
            self._importer.begin_collection()
            self._importer.allowance = allowance = self._collection_allowance()
            bridge.folder.populate()
            bridge.folder.read_program = False
            bridge.permit(self._job.profile.permits)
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
                self._guards.enter_context(
                    self._guarded(time_limits.own_seconds(None, setup.seconds))
                )
                wall_limit = 30 + time_limits.wall_seconds(None, setup.seconds)
                self._guards.enter_context(time_limits.wall_alarm(wall_limit, self._overrun))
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
        """Turn on the file guard and the CPU alarm, for as long as the tests' code runs."""
        with self._bridge.guarded(), time_limits.cpu_alarm(seconds, self._overrun):
            yield

    def _overrun(self) -> None:
        """End the test or the collection, because an alarm has rung."""
        self._interrupted = True
        own = "The test's own code ran past its time limit." if self._recorder else _OWN_LOOP
        self._bridge.abort(Fault("timeout", own))

    def _explain(self, error: BaseException, *, blames_submission: bool = True) -> _Cause:
        with self._bridge.unguarded():
            return self._explainer.explain(error, blames_submission=blames_submission)

    def _collection_failed(self, path: Path | None, error: BaseException) -> None:
        bridge = self._bridge
        while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
            error = error.__cause__
        if path in self._errors or (bridge.dead and self._has_culprit()):
            return
        cause = self._explain(error, blames_submission=self._recorder is None)
        self._errors[path] = cause
        if self._recorder:
            _, failure = cause
            self._recorder.collection_failed(path, self._explainer.place_of(error), error, failure)
        if bridge.dead:
            self._fatal[path] = cause
            self._blamed = True
        bridge.fault = None

    def _has_culprit(self) -> bool:
        """Whether the child's end is already put down to an import or a test file."""
        if self._blamed:
            return True
        return not self._recorder and self._ended_an_import(self._bridge.dead)

    def _ended_an_import(self, fault: Fault | None) -> bool:
        return any(fault is fatal for fatal in self._importer.fatal.values())

    def _must_collect_again(self) -> bool:
        """Whether the child ended during collection. If so, note the cause for the next try."""
        dead = self._bridge.dead
        if dead is None or self._recorder:
            return False
        if not self._has_culprit():
            self._fatal[None] = (dead.outcome, dead.failure)
        if dead.outcome == "timeout":
            self._timeouts += 1
        return True

    def _collected(self, session: pytest.Session) -> None:
        """Take the checkpoint that every test starts from, and run the tests. pytest calls this."""
        bridge = self._bridge
        with self._guards, suppress(Fault):
            bridge.end_collection()
        if self._must_collect_again():
            return
        self._importer.end_collection()
        found = {key_of(item, self._setup.root): item for item in session.items}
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
        """Run this job's tests, and later jobs', until the tests must be collected again."""
        bridge = self._bridge
        job = self._job
        cases = {}
        for key, item in found.items():
            values = parameters(item)
            if values:
                cases[key] = values
        state = CollectedState(self._origin, cases)
        working_files = bridge.folder.contents()
        reusable = not (self._fatal or self._importer.fatal or bridge.folder.read_program)
        fresh = True  # no test has run since the collection or the last reset
        self._interrupted = False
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
                if self._interrupted:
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
        """Put the working folder and the child back to the checkpoint. Return whether it worked."""
        bridge = self._bridge
        bridge.supervisor.workdir.clear_scratch()
        bridge.folder.restore(working_files)
        self._importer.reset()
        return bridge.restore_checkpoint(self._collection_allowance())

    def _restore(self, state: CollectedState, test: TestRecord, *, fresh: bool) -> bool:
        """Put the tests' own variables back to the checkpoint. Return whether it worked."""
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
        if job.stop_at_failure and verdict.outcome != "passed":
            self._pending.clear()
        if job.stop_at_timeout and self._timeouts > job.timeouts:
            self._pending.clear()
        self._send(verdict)

    def _uncollected(self, test: TestRecord) -> Verdict:
        """Return the verdict on a test that the reference had, and that this collection lacks."""
        file = Path(os.path.normpath(Path(self._setup.root, test.file)))
        for place in (file, *file.parents, None):
            if place in self._errors:
                return Verdict(test.key, *self._errors[place])
        return Verdict(test.key, *self._not_run())

    def _not_run(self) -> _Cause:
        absent = self._importer.absent
        if absent:
            return absent[0].outcome, absent[0].failure
        return "not-run", Failure(message=_NOT_RUN)

    def _run(self, test: TestRecord, item: pytest.Item) -> Verdict:
        bridge = self._bridge
        supervisor = bridge.supervisor
        ending = _Ending()
        took = self._run_within_limits(test, item, ending)
        if ending.crash:
            raise ending.crash
        fault = self._absence(item)
        if fault is None and ending.cause is None:
            fault = bridge.fault  # the test caught it, but it still counts
        if fault:
            ending.cause = (fault.outcome, fault.failure)
        verdict = Verdict(test.key, "passed")
        if ending.cause:
            verdict = Verdict(test.key, *ending.cause)
        # An import that timed out has been counted already.
        if verdict.outcome == "timeout" and not (
            self._ended_an_import(bridge.fault) or self._ended_an_import(fault)
        ):
            self._timeouts += 1
        if self._recorder:
            verdict.record = self._recorder.ran(test, verdict, bridge, took, ending.place)
        if verdict.failure is not None:
            verdict.output = bridge.events.output
        verdict.observed = supervisor.finish()
        if verdict.failure is not None:
            self._check_disk()
        return verdict

    def _run_within_limits(self, test: TestRecord, item: pytest.Item, ending: _Ending) -> Duration:
        """Have pytest run the test, and note in `ending` what goes wrong."""
        bridge = self._bridge
        supervisor = bridge.supervisor
        timeouts = self._timeouts
        if timeouts:
            timeouts += self._job.forgiven
        allowance = time_limits.allowance_for(test, self._setup.seconds, timeouts)
        recorded: TestRecord | None = test
        if self._recorder:
            recorded = None
            allowance = replace(allowance, traffic=float("inf"))
        ended = partial(self._note_ending, ending)
        bridge.begin_test()
        bridge.permit(test.permits)
        supervisor.allow(allowance)
        began = Duration(process_time(), monotonic())
        with self._guarded(time_limits.own_seconds(recorded, allowance.seconds)):
            try:
                wall_limit = time_limits.wall_seconds(recorded, allowance.seconds)
                self._pytest_session.run(item, wall_limit, ended)
                if not ending.cause and not bridge.dead and supervisor.cpu_used > _SLOW_SECONDS:
                    supervisor.check()
            except BaseException as error:
                if bridge.fault is None and isinstance(error, Fault):
                    bridge.fault = error
                ended(error, False)
        bridge.end_test()
        return Duration(process_time() - began.cpu, monotonic() - began.wall)

    def _note_ending(self, ending: _Ending, error: BaseException | None, skipped: bool) -> None:
        """Hear that a test's set-up, body or teardown did not pass. The first failure counts."""
        fault = self._bridge.fault
        if isinstance(error, GraderError):
            ending.crash = ending.crash or error
        elif ending.cause and ending.cause[0] != "not-run":
            return
        elif skipped and not fault:
            ending.cause = self._not_run()
        elif fault and not self._job.explain:
            ending.cause = (fault.outcome, fault.failure)
        elif error is None or not self._job.explain:
            ending.cause = ("failed", Failure(message="The test did not pass."))
        else:
            ending.cause = self._explain(error)
            ending.place = self._explainer.place_of(error)

    def _absence(self, item: pytest.Item) -> Fault | None:
        """A test cannot pass on placeholders, or when nothing at all could be imported."""
        absent = self._importer.absent
        if not absent:
            return None
        fault = missing_name(item)
        if fault is None and not self._importer.loaded and not self._bridge.requests:
            return absent[0]
        return fault

    def _check_disk(self) -> None:
        workdir = self._bridge.supervisor.workdir
        workdir.clear_scratch()
        if shutil.disk_usage(workdir.folder).free < _FULL_DISK_BYTES:
            raise GraderError(
                "The disk is full, so a failed test may not be the submission's fault."
            )
