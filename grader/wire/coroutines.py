"""Awaiting a coroutine of the other side. Each side has its own event loop, and they take turns.

The coroutine becomes a task on the side that made it, and the other side polls until it has ended.
So several can overlap, and a timeout cancels one, as in a single loop. `asyncio` is slow to
import, so it is imported only when needed.
"""

from collections.abc import Callable
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_SHORTEST_WAIT = 0.001
_LONGEST_WAIT = 0.02


async def await_remote(request: Callable[..., Any], number: int) -> Any:
    """Stand in for the other side's awaitable of this number, and return its result."""
    import asyncio

    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:  # it is driven by hand, with `send`
        loop = None
    wait = 0.0  # so that all the tasks of a `gather` are there before any of them runs
    while True:
        done = request("await", number, wait)
        if done:
            return done[0]
        if loop:
            pause = loop.create_future()
            timer = loop.call_later(min(wait, _SHORTEST_WAIT), _wake, pause)
            try:
                await pause
            except asyncio.CancelledError:
                timer.cancel()
                request("await", number, None)
                raise
        wait = min(2 * wait, _LONGEST_WAIT) or _SHORTEST_WAIT


def _wake(pause: Any) -> None:
    if not pause.done():
        pause.set_result(None)


class Tasks:
    """This side's coroutines that the other is waiting for."""

    def __init__(self) -> None:
        self.loop: Any = None
        """Our own event loop, which is made if a task is polled while none is running."""
        self._tasks: dict[Any, Any] = {}

    def poll(self, awaitable: Any, seconds: float | None) -> tuple[Any, ...]:
        """Let an awaitable run for a while, or cancel it if `seconds` is None.

        Return its result alone in a tuple, or an empty tuple if it has not ended.
        """
        import asyncio

        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            loop = self.loop = self.loop or asyncio.new_event_loop()
        if awaitable not in self._tasks:
            self._tasks[awaitable] = loop.create_task(_outcome(awaitable))
        task = self._tasks[awaitable]
        if seconds is None:
            task.cancel()
        if seconds != 0 and not loop.is_running():
            loop.run_until_complete(asyncio.wait([task], timeout=min(seconds or 1, _LONGEST_WAIT)))
        if seconds is None or not task.done():
            return ()
        result, error = self._tasks.pop(awaitable).result()
        if error is not None:
            raise error
        return (result,)

    def forget(self) -> None:
        """Drop the last test's tasks and close the loop."""
        self._tasks.clear()
        if self.loop and not self.loop.is_running():
            self.loop.close()
        self.loop = None


async def _outcome(awaitable: Any) -> tuple[Any, BaseException | None]:
    """Return the result and the exception. Raised in a task, `SystemExit` would end the loop."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error
