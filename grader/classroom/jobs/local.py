"""Start jobs on this machine, hand them their tasks, and replace those that die."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from grader.classroom.jobs.cores import choose_cores
from grader.classroom.jobs.messages import (
    REFERENCE_RUN,
    Answer,
    BatchSettings,
    Request,
    Task,
    Ungraded,
)
from grader.errors import GraderError
from grader.languages.interface import language_named

# A fresh interpreter, not a fork, holds nothing of the caller's. Unlike `multiprocessing`, it
# does not import the caller's script, and unlike `-m`, nothing from the working folder.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from grader.classroom.jobs.cores import keep_to_core; keep_to_core({core}); "
    "from grader.running.spawning import start_early; start_early(); "
    "from grader.classroom.jobs.main import serve; serve()"
)
_TRIES = 2
_SECONDS_TO_STOP = 10


class JobProcess:
    """The grader's handle on one job. The job's own code is in `main.py`.

    The process starts at once. `warm` and `prepare` get it ready, `grade` gives it a task, and
    `close` ends it for good. A process that dies or fails is replaced by the next call.

    One thread at a time may send requests, but another may call `close` at any moment.
    """

    def __init__(self, settings: BatchSettings, core: int | None = None) -> None:
        self._settings = settings
        self._core = core
        self._closed = False
        self._is_warm = False
        self._has_reference_run = False
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = self._start()

    def warm(self) -> None:
        """Have the job start its test processes. Raises whatever stops it."""
        with self._lock:
            if self._closed:
                raise GraderError("The run was stopped.")
            self._process = self._process or self._start()
        if not self._is_warm:
            self._ask(self._settings)
            self._is_warm = True

    def prepare(self) -> None:
        """Warm the job, and wait until it has the reference run too."""
        self.warm()
        if not self._has_reference_run:
            self._ask(REFERENCE_RUN)
            self._has_reference_run = True

    def grade(self, task: Task) -> Answer:
        """Have the job grade a task. If that fails, a new process gets one more try."""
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

    def _start(self) -> "subprocess.Popen[bytes]":
        folder_above_grader = Path(__file__).parents[3]
        paths = [*filter(None, sys.path), str(folder_above_grader)]
        # In a session of its own, Ctrl-C cannot crash a test and so be stored as its outcome.
        return subprocess.Popen(
            [sys.executable, "-c", _START.format(core=self._core), *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _ask(self, request: Request) -> Answer | None:
        """Send a request and wait for its reply. A reply that is an exception is raised."""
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
        """Close the job's input, which tells it to end, and kill it if it does not."""
        with self._lock:
            process = self._process
            self._process = None
            self._is_warm = False
            self._has_reference_run = False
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
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_locally(
    settings: BatchSettings, tasks: Sequence[Task], jobs: int, begin: Callable[[], None]
) -> Generator[tuple[Task, Answer], None, None]:
    """Yield each task with its answer, in the order in which they finish.

    `begin` is called once the reference has passed, and before any report is written. Closing the
    generator ends the jobs.
    """
    waiting = list(reversed(tasks))
    done: queue.SimpleQueue[tuple[Task, Answer] | BaseException] = queue.SimpleQueue()
    begun = threading.Event()

    def feed(job: JobProcess) -> None:
        """Give one job tasks until none is waiting. Each job has a thread that runs this."""
        try:
            if job is not processes[0]:
                with contextlib.suppress(GraderError):  # `grade` tries again
                    job.warm()
            begun.wait()
            while True:
                try:
                    task = waiting.pop()  # One step, so that no two threads take the same task.
                except IndexError:
                    return
                done.put((task, job.grade(task)))
        except BaseException as error:
            done.put(error)

    with contextlib.ExitStack() as stack:
        processes = []
        language = language_named(settings.assignment.table.language)
        for core in choose_cores(max(1, min(jobs, len(tasks))), len(tasks), language):
            processes.append(stack.enter_context(contextlib.closing(JobProcess(settings, core))))
        # On the way out, leave the threads nothing to do, and then release any that still wait.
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
