"""The start of a Python child off Linux, where only resource limits apply."""

import os
from typing import NoReturn

from grader.sandbox import entry, limits, paths
from grader.sandbox.control import Order, Settings, receive, send


def main() -> NoReturn:
    settings, fields = receive(0)
    order = Order(*fields)
    read_fd, write_fd = os.dup(0), os.dup(1)
    entry.silence(0, 1, 2)
    try:
        paths.settle_imports(Settings(*settings).hidden)
        function = entry.load(order.entry)
        entry.move_in(order)
        limits.limit_process(own_uid=False)
        limits.limit_python(order.memory_mb)
        entry.discourage_processes()
    except Exception as error:
        send(write_fd, f"{type(error).__name__}: {error}")
        os._exit(1)
    # On Windows the process that was started may be only a virtual environment's redirector.
    send(write_fd, os.getpid())
    entry.run(function, read_fd, write_fd)
