"""Makes Python's library behave well under confinement. Runs in a child, before untrusted code.

Nothing here is a guard. It gives the kernel's refusals a reason, and keeps honest code away from
what the kernel would refuse.
"""

import _multiprocessing  # type: ignore[import-not-found]
import _posixsubprocess
import errno
import functools
import os
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

from grader.sandbox.entry import NO_PROCESSES, refuse_command

_NO_NETWORK = "The grader does not let your code use the network or open a socket"
_RECURSIVE_LOCK = 0


def explain_refusals() -> None:
    """Replace "Operation not permitted" with what is forbidden."""
    for name in ("fork", "forkpty", "posix_spawn", "posix_spawnp", "execv", "execve"):
        _explain(os, name, NO_PROCESSES)
    _explain(_posixsubprocess, "fork_exec", NO_PROCESSES)
    _explain(sys.modules.get("subprocess"), "_fork_exec", NO_PROCESSES)
    for name in ("getaddrinfo", "gethostbyname"):
        _explain(socket, name, _NO_NETWORK)
    _explain(socket.socket, "__init__", _NO_NETWORK)
    vars(os)["system"] = refuse_command


def _explain(owner: Any, name: str, reason: str) -> None:
    call: Callable[..., Any] | None = getattr(owner, name, None)
    if call is None:
        return

    @functools.wraps(call)
    def explained(*arguments: Any, **options: Any) -> Any:
        try:
            return call(*arguments, **options)
        except PermissionError:
            raise PermissionError(errno.EPERM, reason) from None
        except socket.gaierror as error:
            raise socket.gaierror(error.errno, reason) from None

    setattr(owner, name, explained)


def use_thread_semaphores() -> None:
    """Let `multiprocessing` make locks, which its thread pools need, without shared memory."""
    ThreadSemaphore.SEM_VALUE_MAX = _multiprocessing.SemLock.SEM_VALUE_MAX
    vars(_multiprocessing)["SemLock"] = ThreadSemaphore


class ThreadSemaphore:
    """Stands in for `_multiprocessing.SemLock`. A child is one process, so nothing is shared."""

    SEM_VALUE_MAX: int
    name = None  # So that nobody tries to remove it from the system.
    handle = 0

    def __init__(self, kind: int, value: int, maxvalue: int, *_: object) -> None:
        self.kind = kind
        self.maxvalue = maxvalue
        self._value = value
        self._held = 0
        self._holder = 0
        self._changed = threading.Condition()

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        with self._changed:
            if self.kind != _RECURSIVE_LOCK or not self._is_mine():
                if not self._changed.wait_for(self._get_value, timeout if block else 0):
                    return False
                self._value -= 1
                self._holder = threading.get_ident()
            self._held += 1
            return True

    def release(self) -> None:
        with self._changed:
            if self.kind == _RECURSIVE_LOCK:
                if not self._is_mine():
                    raise AssertionError("attempt to release recursive lock not owned by thread")
                if self._held > 1:
                    self._held -= 1
                    return
            elif self._value >= self.maxvalue:
                raise ValueError("semaphore or lock released too many times")
            self._held -= 1
            self._value += 1
            self._changed.notify()

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def _count(self) -> int:
        return self._held

    def _is_mine(self) -> bool:
        return self._held > 0 and self._holder == threading.get_ident()

    def _get_value(self) -> int:
        return self._value

    def _is_zero(self) -> bool:
        return self._value == 0
