"""How long a test may take: the submission's share, and the test's own."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import process_time
from typing import Any
from weakref import WeakSet

from grader.boundary.supervisor import CpuAllowance
from grader.running.messages import TestRecord
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

SHRINKING = ((10, 0.1), (3, 0.5))
"""After this many timeouts of one submission, the limit in seconds."""
REFERENCE_FACTOR = 10
"""A shortened limit is never less than this many times what the reference took."""
_BUSIEST = 20
"""The wall-clock backstop spares a test that gets one part in this many of a core."""


def allowance_for(test: TestRecord, seconds: float, timeouts: int) -> CpuAllowance:
    full = limit = test.limit or seconds
    for count, floor in SHRINKING:
        if timeouts >= count:
            limit = min(full, max(floor, REFERENCE_FACTOR * test.seconds))
            break
    # A slower algorithm calls a test's key function far more often than the reference does.
    traffic = 3 * test.traffic + 100 * test.callbacks
    return CpuAllowance(limit, traffic, 3 * test.waited, shortened=limit < full)


def own_seconds(test: TestRecord | None, limit: float) -> float:
    """CPU time for the test's own code, which a submission's value can send into a loop."""
    return 2 * limit + (10 if test is None else 1 + 10 * test.own_seconds)


def backstop_seconds(test: TestRecord | None, limit: float) -> float:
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
    """The backstop for collection, which pytest-timeout does not cover."""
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
    """Make the backstop that was just set wait for code that computes, which `cpu_alarm` bounds."""
    if sys.platform == "win32":
        return
    ring: Any = signal.getsignal(signal.SIGALRM)
    credited = process_time()

    def ring_if_idle(*arguments: Any) -> None:
        nonlocal credited
        before, credited = credited, process_time()
        if (extra := _BUSIEST * (credited - before)) > 0.5:
            signal.setitimer(signal.ITIMER_REAL, extra, 1)
        else:
            ring(*arguments)

    signal.signal(signal.SIGALRM, ring_if_idle)


def postpone_backstop(seconds: float) -> None:
    if sys.platform != "win32" and (left := signal.getitimer(signal.ITIMER_REAL)[0]):
        signal.setitimer(signal.ITIMER_REAL, left + seconds)


def limit_memory(megabytes: int) -> None:
    """`sorted(result)` must not take the machine down when the result is `range(10**10)`."""
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = megabytes << 20
        # A thread's stack counts in full although it is hardly touched, and a test starts hundreds.
        stack = max(resource.getrlimit(resource.RLIMIT_STACK)[0], 8 << 20)
        start = threading.Thread.start
        # Since Python 3.13, a thread that has ended keeps its stack until it is joined or dropped.
        started: WeakSet[threading.Thread] = WeakSet()

        def make_room(threads: int) -> None:
            soft = wanted + threads * stack
            if hard == resource.RLIM_INFINITY or soft < hard:
                resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))

        def start_with_room(thread: threading.Thread) -> None:
            started.add(thread)
            make_room(len(started))
            start(thread)

        make_room(0)
        threading.Thread.start = start_with_room  # type: ignore[method-assign, assignment]
