"""The grader's handles on the players, and the pool through which it shares out work."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from grader.errors import GraderError
from grader.gap_search.messages import Answer, PlayerSetup, Request

_Worker = TypeVar("_Worker")
_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from grader.classroom.jobs.cores import keep_to_core; keep_to_core({core}); "
    "from grader.gap_search.player import serve; serve()"
)


class PlayerProcess:
    """Sends requests to one player. A player that has died is replaced by the next request."""

    def __init__(self, setup: PlayerSetup, core: int | None) -> None:
        self._setup = setup
        self._core = core
        self._process: subprocess.Popen[bytes] | None = None
        self._is_busy = False

    def play(self, request: Request) -> list[Answer]:
        """Raises `GraderError` if the player ends without an answer."""
        messages: list[object] = [request]
        if self._process is None:
            self._process = self._start()
            messages.insert(0, self._setup)
        process = self._process
        assert process.stdin and process.stdout
        self._is_busy = True
        try:
            for message in messages:
                pickle.dump(message, process.stdin)
            process.stdin.flush()
            reply: list[Answer] | GraderError = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            reply = GraderError("The process that ran the scripts ended without an answer.")
        if isinstance(reply, GraderError):
            self.close()
            raise reply
        self._is_busy = False
        return reply

    def _start(self) -> "subprocess.Popen[bytes]":
        paths = [*filter(None, sys.path), str(Path(__file__).parents[2])]
        return subprocess.Popen(
            [sys.executable, "-c", _START.format(core=self._core), *map(os.path.abspath, paths)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=os.path.abspath(os.sep),
            env={**os.environ, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},  # as a worker has them
            start_new_session=True,
        )

    def close(self) -> None:
        """End the player. Another thread may be waiting for its answer."""
        process = self._process
        self._process = None
        if process and process.stdin and process.stdout:
            if self._is_busy:
                process.kill()  # the sandbox cleans up after it
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.wait()
            process.stdout.close()


def share_out(
    workers: Sequence[_Worker], tasks: Sequence[_Task], work: Callable[[_Worker, _Task], _Result]
) -> Iterator[_Result]:
    """Yield each task's result, in order. Threads will do, as each worker has its own processes."""
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def do(task: _Task) -> _Result:
        worker = idle.get()
        try:
            return work(worker, task)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(len(workers))
    try:
        yield from pool.map(do, tasks)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
