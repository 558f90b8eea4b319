"""How much a child may use, and the resource limits that hold it to that."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable
from weakref import WeakSet

MB = 1 << 20
THREADS = 256
PROCESSES = 16
"""Only where forking cannot be refused outright."""
OPEN_FILES = 256
FILE_MB = 64
SCRATCH_MB = 256
SCRATCH_FILES = 5000
SCRATCH_DEPTH = 40
INTERPRETER_MB = 32
"""What the interpreter itself may hold, on top of the rubric's limit."""
TASKS = THREADS + 32
"""Where starting a thread fails: past `THREADS`, so that a flood gets its explanation."""


def make_room_for_threads(make_room: Callable[[int], None]) -> None:
    """Call `make_room` before any thread starts, with the number of stacks that must then fit.

    A stack counts in full against a memory limit although it is barely touched, so each thread
    must bring its own allowance. `make_room` may raise, to refuse the thread.
    """
    start = threading.Thread.start
    # Since Python 3.13, a thread that has ended keeps its stack until it is joined or dropped.
    started: WeakSet[threading.Thread] = WeakSet()

    @functools.wraps(start)
    def start_with_room(self: threading.Thread) -> None:
        make_room(len(started) + 1)
        started.add(self)
        start(self)

    threading.Thread.start = start_with_room  # type: ignore[method-assign]


if sys.platform == "win32":

    def limit_process(*, own_uid: bool) -> None:
        """Windows has no resource limits. The supervisor's polling stands in."""

    def limit_python(memory_mb: int) -> None:
        """As for `limit_process`."""

else:
    import resource

    def limit_process(*, own_uid: bool) -> None:
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_FSIZE, FILE_MB * MB)
        _lower(resource.RLIMIT_NOFILE, OPEN_FILES)
        if own_uid:  # The kernel counts by uid, so a shared one would count other programs too.
            _lower(resource.RLIMIT_NPROC, TASKS)

    def limit_python(memory_mb: int) -> None:
        """Make an allocation past the limit raise `MemoryError`."""
        stack = resource.getrlimit(resource.RLIMIT_STACK)[0]
        if stack <= 0:  # unlimited
            stack = 8 * MB
        stack += MB // 8
        heap = (memory_mb + INTERPRETER_MB // 2) * MB
        ceiling = heap + TASKS * stack
        # DATA leaves out libraries' code and mere reservations. AS backs it up for shared maps.
        _lower(resource.RLIMIT_AS, ceiling + 2048 * MB)
        _lower(resource.RLIMIT_DATA, ceiling, soft=heap)
        most_active = 0

        # Code that takes a thread's allowance for itself meets the supervisor's RSS check.
        def make_room(threads: int) -> None:
            nonlocal most_active
            most_active = max(most_active, threading.active_count())
            if most_active >= TASKS:
                most_active = TASKS - 1
                raise RuntimeError("can't start new thread")
            stacks = min(max(most_active, threads), TASKS)
            _lower(resource.RLIMIT_DATA, ceiling, soft=heap + stacks * stack)

        make_room_for_threads(make_room)

    def _lower(kind: int, hard: int, soft: int | None = None) -> None:
        """Set a resource limit, but never above the hard limit that is in force."""
        current = resource.getrlimit(kind)[1]
        if current != resource.RLIM_INFINITY:
            hard = min(hard, current)
        # macOS refuses some memory limits.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, (hard if soft is None else min(soft, hard), hard))
