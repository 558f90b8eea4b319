"""The limits on a test's time and memory, and the alarms that enforce them in the test process.

Three clocks run. The submission has a CPU allowance, which the supervisor enforces. The test's own
code has a CPU alarm. A wall-clock alarm, the last resort, stops a test that sleeps or blocks.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import process_time
from typing import Any

from grader.boundary.supervisor import CpuAllowance
from grader.running.messages import TestRecord
from grader.sandbox.limits import MB, make_room_for_threads
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_BUSIEST = 20
"""The wall-clock alarm spares a test that gets one part in this many of a core."""


def allowance_for(test: TestRecord, seconds: float) -> CpuAllowance:
    """Return what the submission may use in a test, given the rubric's limit."""
    # A slower algorithm calls a test's key function far more often than the reference does.
    traffic = 3 * test.traffic + 100 * test.callbacks
    return CpuAllowance(test.limit or seconds, traffic, 3 * test.waited)


def own_seconds(test: TestRecord | None, limit: float) -> float:
    """CPU time for the test's own code, which a submission's value can send into a loop.

    `test` is None where nothing has been recorded: in collection, and in the reference run.
    """
    if test is None:
        return 2 * limit + 10
    return 2 * limit + 1 + 10 * test.own_seconds


def wall_seconds(test: TestRecord | None, limit: float) -> float:
    """Wall time for the test's own code. Waiting for the child does not count."""
    if test is None:
        return 5 * limit + 15
    return max(10, 4 * limit) + 30 * test.own_seconds + 3 * test.wall


@contextmanager
def cpu_alarm(seconds: float, ring: Callable[[], None]) -> Iterator[None]:
    """Call `ring` past the limit. If a C call puts that off, the system ends this process."""
    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGPROF, lambda *_: ring())
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.2)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds + 2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@contextmanager
def wall_alarm(seconds: float, ring: Callable[[], None]) -> Iterator[None]:
    """Call `ring` past a wall-clock limit. This is for collection, which pytest-timeout omits."""
    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGALRM, lambda *_: ring())
    signal.setitimer(signal.ITIMER_REAL, seconds, 1)
    spare_a_busy_test()
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def spare_a_busy_test() -> None:
    """Make the wall-clock alarm just set wait for code that computes, which `cpu_alarm` bounds."""
    if sys.platform == "win32":
        return
    ring: Any = signal.getsignal(signal.SIGALRM)
    credited = process_time()

    def ring_if_idle(*arguments: Any) -> None:
        nonlocal credited
        now = process_time()
        extra = _BUSIEST * (now - credited)
        credited = now
        if extra > 0.5:
            signal.setitimer(signal.ITIMER_REAL, extra, 1)
        else:
            ring(*arguments)

    signal.signal(signal.SIGALRM, ring_if_idle)


def postpone_wall_alarm(seconds: float) -> None:
    """Put off the wall-clock alarm, if one is set."""
    if sys.platform == "win32":
        return
    left, _ = signal.getitimer(signal.ITIMER_REAL)
    if left:
        signal.setitimer(signal.ITIMER_REAL, left + seconds)


def limit_memory(megabytes: int) -> None:
    """Limit the test process's own memory.

    `sorted(result)` must not take the machine down when the result is `range(10**10)`.
    """
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        stack = max(resource.getrlimit(resource.RLIMIT_STACK)[0], 8 * MB)

        def make_room(threads: int) -> None:
            soft = megabytes * MB + threads * stack
            if hard == resource.RLIM_INFINITY or soft < hard:
                resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))

        make_room(0)
        make_room_for_threads(make_room)  # a test may start hundreds
