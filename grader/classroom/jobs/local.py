"""Start, feed and replace the jobs of this machine."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Literal

from grader.classroom.jobs.messages import Answer, Setup, Task, Ungraded
from grader.errors import GraderError

# A fresh interpreter, not a fork, holds nothing of the caller's. Unlike `multiprocessing`, it
# does not import the caller's script, and unlike `-m`, nothing from the working folder.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from grader.running.spawning import start_early; start_early(); "
    "from grader.classroom.jobs.main import serve; serve()"
)
_TRIES = 2
_SECONDS_TO_STOP = 10


class JobProcess:
    """One job, seen from outside. A job that dies or fails is replaced."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._closed = False
        self._warm = self._ready = False
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = self._start()

    def warm(self) -> None:
        """Have the job start its test processes. Raises whatever stops it."""
        with self._lock:
            if self._closed:
                raise GraderError("The run was stopped.")
            self._process = self._process or self._start()
        if not self._warm:
            self._ask(self._setup)
            self._warm = True

    def prepare(self) -> None:
        """Wait until it has the reference run too."""
        self.warm()
        if not self._ready:
            self._ask("baseline")
            self._ready = True

    def do(self, task: Task) -> Answer:
        for _ in range(_TRIES):
            try:
                self.prepare()
                answer = self._ask(task)
                assert answer is not None
                return answer
            except GraderError as error:
                fault = Ungraded(str(error), is_fault=True)
                self._stop()
        return fault

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop()

    @staticmethod
    def _start() -> "subprocess.Popen[bytes]":
        paths = [*filter(None, sys.path), str(Path(__file__).parents[3])]
        # In a session of its own, Ctrl-C cannot crash a test and so be stored as its outcome.
        return subprocess.Popen(
            [sys.executable, "-c", _START, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _ask(self, request: Setup | Literal["baseline"] | Task) -> Answer | None:
        process = self._process
        if not (process and process.stdin and process.stdout):
            raise GraderError("The run was stopped.")
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            reply: Answer | Exception | None = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise GraderError("The process that graded it ended without an answer.") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            self._warm = self._ready = False
        if process and process.stdin and process.stdout:
            with contextlib.suppress(OSError):
                process.stdin.close()
            try:
                process.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            process.stdout.close()


def default_jobs() -> int:
    """One for each core that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(
    setup: Setup, tasks: Sequence[Task], jobs: int, begin: Callable[[], None]
) -> Generator[tuple[Task, Answer], None, None]:
    """Each task with its answer, as they finish. `begin` precedes the first report."""
    waiting = list(reversed(tasks))
    done: queue.SimpleQueue[tuple[Task, Answer] | BaseException] = queue.SimpleQueue()
    begun = threading.Event()

    def feed(job: JobProcess) -> None:
        try:
            if job is not processes[0]:
                with contextlib.suppress(GraderError):  # `do` tries again
                    job.warm()
            begun.wait()
            with contextlib.suppress(IndexError):
                while task := waiting.pop():
                    done.put((task, job.do(task)))
        except BaseException as error:
            done.put(error)

    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(contextlib.closing(JobProcess(setup)))
            for _ in range(max(1, min(jobs, len(tasks))))
        ]
        stack.callback(begun.set)
        stack.callback(waiting.clear)
        for job in processes:
            threading.Thread(target=feed, args=(job,), daemon=True).start()
        # The first makes the reference run, and the others find it cached.
        processes[0].prepare()
        begin()
        begun.set()
        for _ in tasks:
            finished = done.get()
            if isinstance(finished, BaseException):
                raise finished
            yield finished
