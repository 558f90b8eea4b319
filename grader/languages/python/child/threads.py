"""Worker threads, which carry out the calls of a test's threads. See `boundary/threads.py`."""

from collections.abc import Callable
from queue import Empty, SimpleQueue
from sys import setswitchinterval
from threading import Thread
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


class WorkerThread:
    """A thread that runs one call at a time: `begin` hands it one, and `collect` polls for it."""

    def __init__(self) -> None:
        # Threads take turns where they wait, and not while a message is being put together.
        setswitchinterval(0.25)
        self._calls: SimpleQueue[Callable[[], Any]] = SimpleQueue()
        self._results: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self.begin = self._calls.put
        Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            try:
                self._results.put((self._calls.get()(), None))
            except BaseException as error:
                self._results.put((None, error))

    def collect(self, seconds: float) -> tuple[Any, ...]:
        """Return the result alone in a tuple, or an empty tuple if the call has not ended."""
        try:
            result, error = self._results.get(timeout=seconds)
        except Empty:
            return ()
        if error is not None:
            raise error
        return (result,)
