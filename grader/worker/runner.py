"""Runs one round of tests in a test process, each as if it were alone."""

import io
import pickle
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic, process_time

import pytest
from msgspec import structs

from grader.boundary.faults import Fault
from grader.boundary.output import start_of
from grader.boundary.supervisor import SLOW_SECONDS
from grader.errors import GraderError
from grader.results import Failure
from grader.running.messages import Done, Event, Round, Started, TestRecord, Verdict
from grader.suites.awards import forget_award, take_award
from grader.suites.collected import missing_name
from grader.suites.gradescope_decorators import has_checked_files
from grader.unpatched import OWN_BUILTINS
from grader.worker import time_limits
from grader.worker.collection import Cause, Collection
from grader.worker.explain import Place
from grader.worker.loops import LoopWatch
from grader.worker.reference_recorder import Duration
from grader.worker.value_text import tidy

__builtins__ = OWN_BUILTINS

_LONGEST_SUBTEST_NAME = 80


@dataclass
class _Ending:
    """What has gone wrong so far in the test that is running."""

    cause: Cause | None = None
    place: Place | None = None
    """The line of the tests' own code at which it failed."""
    crash: GraderError | None = None
    is_shown: bool = True
    """A report may show the failure, so it is worth explaining."""


class Runner:
    """Runs a round's tests in order, and sends their verdicts. A test process has one, once.

    The first test finds this process and the child untouched. Before each later one, both are put
    back to the collection's checkpoint as far as that can be done. Something may still be left, so
    a later test's failure is sent as doubtful. Where it is known that the checkpoint cannot be
    reached, the round ends early, and the grader sends the rest as another.
    """

    def __init__(
        self, collection: Collection, round_: Round, send: Callable[[Event], None]
    ) -> None:
        self._collection = collection
        self._bridge = collection.bridge
        self._recorder = collection.recorder
        self._job = round_.job
        self._budget = round_.budget
        self._send = send
        self._used = False
        """A test has run in this process."""
        self._can_go_on = True

    def run(self) -> Done:
        collection = self._collection
        budget = self._budget
        for test in collection.found if self._job.tests is None else self._job.tests:
            item = collection.items.get(test.key)
            if item is None:
                verdict = Verdict(test.key, *collection.why_uncollected(test))
            elif self._prepare(test):
                self._send(Started(test.key))
                verdict = self._run(test, item)
                self._used = True
            else:
                break
            verdict.seconds = self._bridge.supervisor.take_seconds()
            self._send(verdict)
            passed = verdict.outcome == "passed"
            budget.charge(verdict.seconds, verdict.timeout, passed=passed)
            if budget.failed_too_long or budget.total.is_spent:
                break
            if self._job.stop_at_failure and not passed:
                break
        return self._recorder.done() if self._recorder else Done(0)

    def _prepare(self, test: TestRecord) -> bool:
        """Put both processes back to the checkpoint. Return whether it worked."""
        collection = self._collection
        if not collection.state.claim(test.key):
            return False
        if not self._used:
            return True
        if not self._can_go_on or collection.interrupted or not collection.reset():
            return False
        try:
            with self._bridge.quietly():
                collection.state.restore(test.key)
        except BaseException:  # a key's `__hash__` is the submission's
            return False
        return True

    def _run(self, test: TestRecord, item: pytest.Item) -> Verdict:
        bridge = self._bridge
        supervisor = bridge.supervisor
        allowance = time_limits.allowance_for(test, self._collection.setup.seconds)
        if self._recorder:
            allowance = replace(allowance, traffic=float("inf"))
        loops = LoopWatch(bridge, self._budget, test, allowance)
        may_stand = not self._used or test.key in self._job.deferred  # or else it is run again
        ending = _Ending(is_shown=self._job.explain and may_stand)
        forget_award(item)
        printed = io.StringIO()
        with ExitStack() as streams:
            if test.gradescope:  # such a test prints its feedback, and its own runner keeps that
                streams.enter_context(redirect_stdout(printed))
                streams.enter_context(redirect_stderr(printed))
            took = self._run_within_limits(test, item, loops, ending)
        if ending.crash:
            raise ending.crash
        fault = self._absence(item)
        award, shortfall = (None, None) if fault else take_award(item)
        if fault is None and ending.cause is None:
            fault = bridge.fault  # the test caught it, but it still counts
        if fault:
            ending.cause = (fault.outcome, fault.failure)
        elif shortfall and ending.cause is None:
            ending.cause = ("failed", shortfall)
        verdict = Verdict(test.key, "passed")
        if ending.cause:
            outcome, failure = ending.cause
            verdict = Verdict(test.key, outcome, self._with_subtests(failure))
            self._qualify(verdict, fault or bridge.fault, loops)
        if verdict.outcome != "not-run":
            verdict.award = award
        if self._recorder:
            verdict.record = self._recorder.ran(test, verdict, bridge, took, ending.place)
        if verdict.failure is not None:
            text = "" if printed.closed else printed.getvalue()
            verdict.output = start_of(text) or bridge.events.output
        if self._job.with_calls:
            verdict.calls = pickle.dumps(list(bridge.calls.history))
        verdict.observed = supervisor.finish()
        if verdict.failure is not None:
            supervisor.workdir.check_disk()
        return verdict

    def _with_subtests(self, failure: Failure) -> Failure:
        names = self._collection.pytest_session.failed_subtests
        subtests = tuple(tidy(name[:_LONGEST_SUBTEST_NAME]) for name in names)
        return structs.replace(failure, subtests=subtests)

    def _qualify(self, verdict: Verdict, fault: Fault | None, loops: LoopWatch) -> None:
        """Add to a failure whether it needs a second run, and what it means for the time limits."""
        importer = self._collection.importer
        if any(fault is each for each in importer.absent):
            return  # it was known at collection
        verdict.doubtful = self._used
        if verdict.outcome != "timeout":
            return
        if not self._bridge.dead and any(fault is each for each in importer.fatal.values()):
            verdict.doubtful = False  # an import timed out in an earlier test
            return
        supervisor = self._bridge.supervisor
        interrupted = self._collection.interrupted
        computing = bool(fault) and not interrupted and supervisor.cpu_used > supervisor.waited
        verdict.timeout = loops.timeout(computing=computing)
        # A loop needs no second run. But a wait may be for a lock that an earlier test kept.
        if computing or interrupted:
            verdict.doubtful = False
        self._can_go_on = computing

    def _run_within_limits(
        self, test: TestRecord, item: pytest.Item, loops: LoopWatch, ending: _Ending
    ) -> Duration:
        """Have pytest run the test, and note in `ending` what goes wrong."""
        bridge = self._bridge
        supervisor = bridge.supervisor
        seconds = loops.allowance.seconds
        recorded = None if self._recorder else test
        ended = partial(self._note_ending, ending)
        bridge.begin_test()
        bridge.permit(test.permits)
        supervisor.allow(loops.allowance, loops.check)
        began = Duration(process_time(), monotonic())
        with self._collection.guarded(time_limits.own_seconds(recorded, seconds)):
            try:
                wall_limit = time_limits.wall_seconds(recorded, seconds)
                self._collection.pytest_session.run(item, wall_limit, ended)
                if not ending.cause and not bridge.dead and supervisor.cpu_used > SLOW_SECONDS:
                    supervisor.check()
            except BaseException as error:
                self._can_go_on = False  # pytest was cut short, and fixtures may still stand
                if bridge.fault is None and isinstance(error, Fault):
                    bridge.fault = error
                self._note_ending(ending, error, False, escaped_pytest=True)
        bridge.end_test()
        return Duration(process_time() - began.cpu, monotonic() - began.wall)

    def _note_ending(
        self,
        ending: _Ending,
        error: BaseException | None,
        skipped: bool,
        *,
        escaped_pytest: bool = False,
    ) -> None:
        """Hear that a test's set-up, body or teardown did not pass. The first failure counts."""
        collection = self._collection
        fault = self._bridge.fault
        is_shown = ending.is_shown
        if isinstance(error, GraderError):
            ending.crash = ending.crash or error
        elif ending.cause and ending.cause[0] != "not-run":
            return
        elif skipped and not fault:
            ending.cause = collection.why_not_run()
        elif error is not None and self._is_ours(error, escaped_pytest):
            ending.crash = ending.crash or collection.blame.grader_error(error)
        elif error is None or (isinstance(error, AssertionError) and not fault and not is_shown):
            ending.cause = ("failed", Failure(message="The test did not pass."))
        else:
            ending.cause = collection.explain(error)
            ending.place = collection.explainer.place_of(error)

    def _is_ours(self, error: BaseException, escaped_pytest: bool) -> bool:
        if self._recorder:  # the instructor hears of every failure
            return False
        return self._collection.blame.is_ours_in_test(error, escaped_pytest=escaped_pytest)

    def _absence(self, item: pytest.Item) -> Fault | None:
        """A test cannot pass on placeholders, or when nothing at all could be imported."""
        importer = self._collection.importer
        if not importer.absent:
            return None
        fault = missing_name(item)
        has_reached_work = importer.loaded or self._bridge.requests or has_checked_files()
        if fault is None and not has_reached_work:
            return importer.absent[0]
        return fault
