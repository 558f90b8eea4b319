"""The last steps of a child's start, on every system. Runs in the child.

An *entry* names the function that a Python child runs, as `"module:function"`. The function gets
the descriptors to read from and to write to. The zygote uses this module to import it early.
"""

import errno
import functools
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from grader.sandbox.control import ChildSpec
from grader.sandbox.interpreter import HOME_VARIABLES

EntryFunction = Callable[[int, int], object]

NO_PROCESSES = "The grader does not let your code start other processes. Threads are allowed"

_COMMAND_NOT_FOUND = 127 << 8
_PROCESS_START_EVENTS = frozenset(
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


def load(entry: str) -> EntryFunction:
    """Import the function that `entry` names."""
    module, _, name = entry.partition(":")
    function: EntryFunction = getattr(importlib.import_module(module), name)
    return function


def enter_scratch(spec: ChildSpec) -> None:
    """Make the scratch folder this process's working, home and temporary folder."""
    os.chdir(spec.scratch)
    for name in HOME_VARIABLES:
        os.environ[name] = spec.scratch
    tempfile = sys.modules.get("tempfile")
    if tempfile:
        vars(tempfile)["tempdir"] = None  # It may have cached the zygote's temporary folder.


def silence(*fds: int) -> None:
    """Point these open file descriptors at the null device."""
    null = os.open(os.devnull, os.O_RDWR)
    for fd in fds:
        os.dup2(null, fd)
    os.close(null)


@functools.wraps(os.system)
def refuse_command(command: Any) -> int:
    """Fail as `os.system` does, with a message and a status. It never raises an exception.

    Clearing the screen succeeds: there is no screen, and many honest programs begin with it.
    """
    text = os.fsdecode(command).strip()
    if text in ("clear", "cls"):
        return 0
    print(f"os.system({text!r}): {NO_PROCESSES}.", file=sys.__stderr__, flush=True)
    return _COMMAND_NOT_FOUND


def discourage_processes() -> None:
    """Without seccomp, refuse Python's own ways to start and to signal other processes.

    Determined code gets round this. It stops accidents, and keeps verdicts alike on all systems.
    """
    itself = (0, os.getpid())

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        signals_another = event in ("os.kill", "os.killpg") and arguments[0] not in itself
        if event in _PROCESS_START_EVENTS:
            raise PermissionError(errno.EPERM, NO_PROCESSES)
        if signals_another:
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    sys.addaudithook(audit)
    vars(os)["system"] = refuse_command


def run(function: EntryFunction, read_fd: int, write_fd: int) -> NoReturn:
    """Run the entry, then end at once: no thread or exit handler keeps the process alive."""
    code = 1
    try:
        function(read_fd, write_fd)
        code = 0
    except SystemExit as error:
        if isinstance(error.code, int):
            code = error.code & 0xFF
        elif error.code is None:
            code = 0
    finally:
        os._exit(code)
