"""The start of a Python child where only resource limits apply. Runs in the child."""

import os
from typing import NoReturn

from grader.sandbox import entry, limits, paths
from grader.sandbox.control import ChildSpec, LauncherSettings, receive, send
from grader.sandbox.portable import streams


def main(*stream_numbers: str) -> NoReturn:
    """Read a `ChildSpec`, apply the limits, reply with the pid or an error, and run the entry."""
    settings, fields = receive(0)
    spec = ChildSpec(*fields)
    # The pipes move off the standard descriptors, so that a `print` cannot write to them.
    read_fd = os.dup(0)
    write_fd = os.dup(1)
    entry.silence(0, 1, 2)
    streams.take_over(list(map(int, stream_numbers)))
    try:
        paths.restrict_imports(LauncherSettings(*settings).hidden)
        function = entry.load(spec.entry)
        entry.enter_scratch(spec)
        limits.limit_process(own_uid=False)
        limits.limit_python(spec.memory_mb)
        entry.discourage_processes()
    except Exception as error:
        send(write_fd, f"{type(error).__name__}: {error}")
        os._exit(1)
    # On Windows the process that was started may be only a virtual environment's redirector.
    send(write_fd, os.getpid())
    entry.run(function, read_fd, write_fd)
