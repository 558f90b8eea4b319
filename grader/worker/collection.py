"""Collects the tests against one program, and tells which other programs that can serve."""

import gc
import hashlib
import linecache
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from grader.boundary.bridge import Bridge
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.boundary.importer import Importer
from grader.boundary.supervisor import CpuAllowance
from grader.errors import GraderError
from grader.languages.interface import language_named
from grader.results import Failure, Outcome
from grader.running.job_setup import FILE_CHECK
from grader.running.messages import Event, Found, Job, Round, Started, TestRecord, WorkerSetup
from grader.suites.collected import key_of, parameters
from grader.suites.gradescope_decorators import answer_file_checks
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import pack
from grader.worker import time_limits
from grader.worker.blame import Blame
from grader.worker.checked_code import statements_in
from grader.worker.explain import Explainer
from grader.worker.forks import SharedResources, shared_resources
from grader.worker.pytest_session import PytestSession
from grader.worker.reference_recorder import ReferenceRecorder
from grader.worker.snapshot import CollectedState

__builtins__ = OWN_BUILTINS

_NOT_RUN = "The test did not run: it was skipped, or its cases depend on values from your code."
_OWN_LOOP = (
    "The test ran past the time limit while it worked through what your code gave it. "
    "Look for a value that is endless or far too large."
)
Cause = tuple[Outcome, Failure]
"""Why a test did not pass."""


class Collection:
    """The collected tests, and the checkpoint from which each of them starts.

    A process calls `collect` at most once. Collecting talks to the child, and `from stats import
    LIMIT` binds one student's value. So a fork may `adopt` the collection for another program only
    if that gives the very same replies: its own collection would then have been no different.
    """

    def __init__(
        self,
        setup: WorkerSetup,
        importer: Importer,
        origin: CodeOrigin,
        send: Callable[[Event], None],
    ) -> None:
        self.setup = setup
        self.importer = importer
        self.bridge: Bridge = importer.bridge
        call_writer = language_named(setup.language).execution().call_writer()
        self.explainer = Explainer(self.bridge, origin, call_writer)
        self.blame = Blame(importer, self.explainer)
        self.recorder: ReferenceRecorder | None = None
        """Set if this is the reference run."""
        self.items: dict[str, pytest.Item] = {}
        self.found: list[TestRecord] = []
        """The tests that the reference run is to run."""
        self.interrupted = False
        """An alarm has rung. It may have been inside pytest, whose state is then in doubt."""
        self.pytest_session: PytestSession
        self.state: CollectedState
        self._origin = origin
        self._send = send
        self._job: Job
        self._fatal: dict[Path | None, Cause] = {}
        """Test files whose collection ended the child. None stands for all."""
        self._errors: dict[Path | None, Cause] = {}
        """Why files or folders could not be collected."""
        self._blamed = False
        """The child's end in this attempt has been put down to a test file."""
        self._guards = ExitStack()
        self._is_complete = False
        self._resources_before: SharedResources | None = None
        self._files_before: dict[str, bytes | None] = {}
        self._files_after: dict[str, bytes | None] = {}
        self._suits_others = False

    # Collecting.

    def collect(self, round_: Round, then: Callable[[], None]) -> None:
        """Collect, and call `then` once: inside pytest's own loop, if pytest gets that far."""
        self._job = round_.job
        if round_.recording:
            self.recorder = ReferenceRecorder(self.setup, self._job)
        self.importer.exports = self._job.profile.exports
        self._load(self._job)
        while not self._is_complete:
            files = [file for file in self.setup.files if Path(file) not in self._fatal]
            self._errors = dict(self._fatal)
            if not files or None in self._fatal:
                break
            self._attempt(files, then)
            if not self.pytest_session.reached_tests and not self._must_collect_again():
                if not self._errors and not self.recorder:
                    raise GraderError("pytest stopped before it had collected the tests.")
                break
        if not self._is_complete:
            self._announce_tests()
            then()

    def _load(self, job: Job) -> None:
        """Set up the guards and the sandbox for the job's program."""
        bridge = self.bridge
        recording = self.recorder is not None
        profile = job.profile
        bridge.begin_job(job.program, job.working_files, profile.permits, profile.opened, recording)
        if FILE_CHECK in self.setup.mentions:
            answer_file_checks(job.handed_in)
        workdir = bridge.supervisor.workdir
        for file in list(linecache.cache):
            if file.startswith(str(workdir.folder)):  # the collected program's source
                del linecache.cache[file]
        arguments = [str(workdir.code), str(workdir.scratch), *self.setup.modules]
        watch = self.setup.watch if job.explain and not recording else None
        files = {**job.program, **job.working_files}  # data lies beside the module too
        bridge.supervisor.load(files, pack({"op": "open", "args": arguments, "watch": watch}))

    def _attempt(self, files: list[str], then: Callable[[], None]) -> None:
        """Start pytest. If the child ends meanwhile, the next attempt leaves out the cause."""
        bridge = self.bridge
        seconds = self.setup.seconds
        self._send(Started(None))
        for name in self._origin.modules():
            del sys.modules[name]
        self.importer.begin_collection()
        self.importer.allowance = allowance = self._allowance()
        bridge.folder.populate()
        bridge.folder.read_program = False
        self._files_before = bridge.folder.contents()
        bridge.permit(self._job.profile.permits)
        bridge.begin_collection(self._job.seed, allowance)
        self._resources_before = shared_resources()
        self.pytest_session = PytestSession(
            self.setup,
            bridge.supervisor.workdir.scratch,
            partial(self._collected, then),
            self._failed,
            self.explainer.note_comparison,
        )
        self._blamed = self.interrupted = False
        with self._guards:
            self._guards.enter_context(self.guarded(time_limits.own_seconds(None, seconds)))
            wall_limit = 30 + time_limits.wall_seconds(None, seconds)
            self._guards.enter_context(time_limits.wall_alarm(wall_limit, self._overrun))
            self.pytest_session.start(files)

    def _allowance(self) -> CpuAllowance:
        traffic = float("inf") if self.recorder else 3 * self._job.profile.traffic + 100
        return CpuAllowance(self.setup.seconds, traffic)

    def _failed(self, path: Path | None, error: BaseException) -> None:
        """Hear that a file or a folder could not be collected. None stands for all."""
        bridge = self.bridge
        while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
            error = error.__cause__
        if path in self._errors or (bridge.dead and self._has_culprit()):
            return
        if not self.recorder and self.blame.is_ours_in_collection(error, in_a_file=bool(path)):
            self.pytest_session.fail(self.blame.grader_error(error))
            return
        cause = self.explain(error, blames_submission=self.recorder is None)
        self._errors[path] = cause
        if self.recorder:
            _, failure = cause
            self.recorder.collection_failed(path, self.explainer.place_of(error), error, failure)
        if bridge.dead:
            self._fatal[path] = cause
            self._blamed = True
        bridge.fault = None

    def _has_culprit(self) -> bool:
        """Whether the child's end is already put down to an import or a test file."""
        if self._blamed:
            return True
        dead = self.bridge.dead
        return not self.recorder and any(dead is each for each in self.importer.fatal.values())

    def _must_collect_again(self) -> bool:
        """Whether the child ended during collection. If so, note the cause for the next attempt."""
        dead = self.bridge.dead
        if dead is None or self.recorder:
            return False
        if not self._has_culprit():
            self._fatal[None] = (dead.outcome, dead.failure)
        return True

    def _collected(self, then: Callable[[], None], session: pytest.Session) -> None:
        """Take the checkpoint that every test starts from. pytest calls this."""
        bridge = self.bridge
        with self._guards, suppress(Fault):
            bridge.end_collection()
        if self._must_collect_again():
            return
        self.importer.end_collection()
        items = {key_of(item, self.setup.root): item for item in session.items}
        digest = hashlib.sha256(b"".join(map(b"".join, bridge.transcript))).hexdigest()
        profile = self._job.profile
        if digest == profile.transcript and len(items) == len(profile.collected):
            # The program answered as the reference did, so a changed ID is not its doing.
            items = dict(zip(profile.collected, items.values(), strict=True))
        if self.recorder:
            self.found = self.recorder.collected(items, bridge, self.importer.exports, digest)
        for name in self._origin.modules():
            for value in list(vars(sys.modules[name]).values()):
                bridge.interpreter_state.watch(value)
        self.items = items
        cases = {key: parameters(item) for key, item in items.items()}
        self.state = CollectedState(self._origin, cases)
        self._files_after = bridge.folder.contents()
        # Whatever the program did here, other than reply, would be held against the next one.
        self._suits_others = self._files_after == self._files_before and not (
            self.recorder or self._errors or self.importer.fatal or bridge.folder.read_program
        )
        self._is_complete = True
        self._announce_tests()
        gc.freeze()  # or each fork's first garbage collection would copy every page
        then()

    def _announce_tests(self) -> None:
        if self._job.tests is None:
            self._send(Found(self.found))

    # Using the collection again.

    def can_be_forked(self) -> bool:
        """Whether the collection left no thread, open file or shared memory behind."""
        before = self._resources_before
        now = shared_resources()
        if not self._is_complete or before is None or now is None:
            return False
        return now.threads == 1 and all(new <= old for new, old in zip(now, before, strict=True))

    def parse_tests(self) -> None:
        """Parse the test files and find each test's line now, or each fork would do so."""
        for file in self.setup.files:
            statements_in(file)
        for item in self.items.values():
            with suppress(Exception):  # the test's own run will meet it again
                _ = item.location  # pytest keeps it

    def adopt(self, round_: Round) -> bool:
        """In a fork: start a child for a later round. Return False if it needs a new collection."""
        job = round_.job
        bridge = self.bridge
        if not self._may_serve(round_):
            return False
        bridge.supervisor.stop()
        bridge.supervisor.take_seconds()  # the collection's, which the first round was charged
        if not self.recorder:  # it goes on with what the guards have recorded
            self._load(job)
        if not self.reset():
            return False
        try:
            bridge.supervisor.check()
        except Fault:
            return False
        return job.program == self._job.program or bridge.folder.contents() == self._files_after

    def _may_serve(self, round_: Round) -> bool:
        job = round_.job
        own = self._job
        if job.tests is None or round_.recording != (self.recorder is not None):
            return False
        if (job.seed, job.working_files) != (own.seed, own.working_files):
            return False
        if job.handed_in != own.handed_in:
            return False
        if not self.recorder and job.profile != own.profile:
            return False
        if job.program == own.program:
            return True
        if not job.confirm:  # no point depends on it, so it may add a file, such as the probes
            return self._suits_others and job.program.keys() >= own.program.keys()
        return self._suits_others and job.program.keys() == own.program.keys()

    def reset(self) -> bool:
        """Put the working folder and the child back to the checkpoint. Return whether it worked."""
        bridge = self.bridge
        bridge.supervisor.workdir.clear_scratch()
        bridge.folder.restore(self._files_after)
        self.importer.reset()
        return bridge.restore_checkpoint(self._allowance())

    # For running its tests too.

    @contextmanager
    def guarded(self, seconds: float) -> Iterator[None]:
        """Turn on the file guard and the CPU alarm, for as long as the tests' code runs."""
        with self.bridge.guarded(), time_limits.cpu_alarm(seconds, self._overrun):
            yield

    def _overrun(self) -> None:
        """End the test or the collection, because an alarm has rung."""
        self.interrupted = True
        own = "The test's own code ran past its time limit." if self.recorder else _OWN_LOOP
        self.bridge.abort(Fault("timeout", own))

    def explain(self, error: BaseException, *, blames_submission: bool = True) -> Cause:
        with self.bridge.unguarded():
            return self.explainer.explain(error, blames_submission=blames_submission)

    def why_uncollected(self, test: TestRecord) -> Cause:
        """Explain a test that the reference had, and that this collection lacks."""
        file = Path(os.path.normpath(Path(self.setup.root, test.file)))
        for place in (file, *file.parents, None):
            if place in self._errors:
                return self._errors[place]
        return self.why_not_run()

    def why_not_run(self) -> Cause:
        absent = self.importer.absent
        if absent:
            return absent[0].outcome, absent[0].failure
        return "not-run", Failure(message=_NOT_RUN)
