"""The last steps of a child's start, on every system."""

import errno
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from grader.sandbox.control import Order
from grader.sandbox.interpreter import HOME_VARIABLES

Entry = Callable[[int, int], object]

_STARTS = frozenset(
    (
        "os.exec",
        "os.fork",
        "os.forkpty",
        "os.posix_spawn",
        "os.spawn",
        "os.startfile",
        "os.system",
        "subprocess.Popen",
    )
)


def load(entry: str) -> Entry:
    module, _, name = entry.partition(":")
    function: Entry = getattr(importlib.import_module(module), name)
    return function


def move_in(order: Order) -> None:
    os.chdir(order.scratch)
    for name in HOME_VARIABLES:
        os.environ[name] = order.scratch
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None


def silence(*fds: int) -> None:
    """Point these open file descriptors at the null device."""
    null = os.open(os.devnull, os.O_RDWR)
    for fd in fds:
        os.dup2(null, fd)
    os.close(null)


def discourage_processes() -> None:
    """Without seccomp, refuse Python's own ways to start and to signal other processes.

    Determined code gets round this. It stops accidents, and keeps verdicts alike on all systems.
    """
    itself = (0, os.getpid())

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS or (event in ("os.kill", "os.killpg") and arguments[0] not in itself):
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    sys.addaudithook(audit)


def run(function: Entry, read_fd: int, write_fd: int) -> NoReturn:
    """Run the entry, then end at once: no thread or exit handler keeps the process alive."""
    code = 1
    try:
        function(read_fd, write_fd)
        code = 0
    except SystemExit as error:
        code = error.code & 0xFF if isinstance(error.code, int) else int(error.code is not None)
    finally:
        os._exit(code)
