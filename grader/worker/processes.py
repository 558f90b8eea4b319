"""The processes of one worker, arranged so that each round of tests gets an untouched one.

    root                  has loaded pytest, and never sees a test run or a program
    └─ collector          has collected the tests against one program, and runs none
       └─ test process    runs one round, and ends

Each waits for its fork to end, and then makes the next. A collector that cannot be forked runs one
round itself. Where nothing can be forked, the root does it all once, and the grader starts another.
"""

from functools import partial
from typing import NoReturn

from grader.languages.interface import Runtime
from grader.running.messages import Done, Round
from grader.sandbox.launcher import Launcher
from grader.unpatched import OWN_BUILTINS, os
from grader.worker.channel import Channel
from grader.worker.collection import Collection
from grader.worker.forks import run_in_fork
from grader.worker.runner import Runner

__builtins__ = OWN_BUILTINS

# Exit codes of the forks. Any other ends the whole worker.
_NEXT_TEST_PROCESS = 71
_NEXT_COLLECTOR = 72
_STOP = 0


class Processes:
    """Serves the grader's rounds. Each method says in which of the processes it runs."""

    def __init__(
        self, channel: Channel, launcher: Launcher, runtime: Runtime, collection: Collection
    ) -> None:
        self._channel = channel
        self._launcher = launcher
        self._runtime = runtime
        self._collection = collection

    def serve(self) -> None:
        """In the root: serve rounds until the grader sends no more, or a process dies."""
        if self._launcher.serves_forks:
            while run_in_fork(self._collector) == _NEXT_COLLECTOR:
                pass
            return
        round_ = self._channel.receive(Round)
        if round_:
            self._collection.collect(round_, partial(self._run, round_))

    def _collector(self) -> NoReturn:
        with self._channel.reporting_errors():
            round_ = self._channel.receive(Round)
            if round_:
                self._collection.collect(round_, partial(self._fork_test_processes, round_))
        os._exit(_STOP)

    def _fork_test_processes(self, first: Round) -> NoReturn:
        """In the collector, once it has collected."""
        self._runtime.close()  # a spare child would be shared by all the forks
        if not self._collection.can_be_forked():
            self._run(first)
            os._exit(_NEXT_COLLECTOR)
        code = run_in_fork(partial(self._first_test_process, first))
        self._launcher.disown_children()  # that process has used and ended the collection's child
        if code == _NEXT_TEST_PROCESS:
            code = run_in_fork(self._later_test_process)
        if code == _NEXT_TEST_PROCESS:  # this collection is in demand
            self._collection.parse_tests()
        while code == _NEXT_TEST_PROCESS:
            code = run_in_fork(self._later_test_process)
        os._exit(code)

    def _first_test_process(self, round_: Round) -> NoReturn:
        with self._channel.reporting_errors():
            self._run(round_)
            os._exit(_NEXT_TEST_PROCESS)
        os._exit(_STOP)

    def _later_test_process(self) -> NoReturn:
        with self._channel.reporting_errors():
            round_ = self._channel.receive(Round)
            if round_ and self._collection.adopt(round_):
                self._run(round_)
                os._exit(_NEXT_TEST_PROCESS)
            if round_:
                self._finish(Done(0))  # no test has run, so the grader sends the round again
                os._exit(_NEXT_COLLECTOR)
        os._exit(_STOP)

    def _run(self, round_: Round) -> None:
        self._finish(Runner(self._collection, round_, self._channel.send).run())

    def _finish(self, done: Done) -> None:
        supervisor = self._collection.bridge.supervisor
        supervisor.stop()
        self._runtime.close()
        supervisor.workdir.clear_scratch()
        self._channel.send(done)
