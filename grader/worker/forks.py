"""Fork a worker's process, and tell whether a fork would really be independent of it."""

import random
import signal
import sys
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS


class SharedResources(NamedTuple):
    """How many things this process has that a fork would lose, or would share with its siblings."""

    threads: int
    descriptors: int
    """Forks share an open file's offset, and whatever is in a pipe."""
    memory_maps: int


def shared_resources() -> SharedResources | None:
    """Count them, or return None if this system does not tell."""
    try:
        with open("/proc/self/maps", "rb") as maps:
            shared_maps = maps.read().count(b" rw-s ")
        threads = len(os.listdir("/proc/self/task"))
        return SharedResources(threads, len(os.listdir("/proc/self/fd")), shared_maps)
    except OSError:
        return None


def run_in_fork(work: Callable[[], NoReturn]) -> int:
    """Call `work` in a fork, wait for that to end, and return its exit code."""
    if sys.platform != "linux":
        raise NotImplementedError("only Linux forks its workers")
    from grader.sandbox.linux import kernel

    parent = os.getpid()
    random_state = random.getstate()
    pid = os.fork()
    if pid == 0:
        try:
            kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)
            random.setstate(random_state)  # Python seeds it anew in a fork
            if os.getppid() == parent:
                work()
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
