"""Awaiting the other side's coroutine. Each side has its own event loop, and they take turns.

The coroutine becomes a task where it was made, and is asked after until it has ended. So several
overlap, and a timeout cancels one, as in a single loop. Importing `asyncio` is slow, and put off.
"""

from collections.abc import Callable
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_MOMENT = 0.001
_LONGEST = 0.02


async def await_remote(request: Callable[..., Any], number: int) -> Any:
    import asyncio

    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:  # it is driven by hand, with `send`
        loop = None
    patience = 0.0  # so that all the tasks of a `gather` are there before any of them runs
    while not (done := request("await", number, patience)):
        if loop:
            pause = loop.create_future()
            timer = loop.call_later(patience and _MOMENT, _wake, pause)
            try:
                await pause
            except asyncio.CancelledError:
                timer.cancel()
                request("await", number, None)
                raise
        patience = min(2 * patience, _LONGEST) or _MOMENT
    return done[0]


def _wake(pause: Any) -> None:
    if not pause.done():
        pause.set_result(None)


class Tasks:
    """This side's coroutines that the other is waiting for."""

    def __init__(self) -> None:
        self.loop: Any = None
        """For when none is running."""
        self._tasks: dict[Any, Any] = {}

    def poll(self, awaitable: Any, seconds: float | None) -> tuple[Any, ...]:
        """The result alone in a tuple, or nothing if it has not come. No `seconds` cancels."""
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
            loop.run_until_complete(asyncio.wait([task], timeout=min(seconds or 1, _LONGEST)))
        if seconds is None or not task.done():
            return ()
        result, error = self._tasks.pop(awaitable).result()
        if error is not None:
            raise error
        return (result,)

    def forget(self) -> None:
        self._tasks.clear()
        if self.loop and not self.loop.is_running():
            self.loop.close()
        self.loop = None


async def _outcome(awaitable: Any) -> tuple[Any, BaseException | None]:
    """Raised in a task, `SystemExit` would end the whole loop."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error
