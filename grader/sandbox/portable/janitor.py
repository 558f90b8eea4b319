"""The janitor: a helper process that cleans up once its launcher has gone, in whatever way."""

import contextlib
import os
import signal
import sys
import time

from grader.sandbox.cleanup import remove_tree
from grader.sandbox.control import receive


def kill_group(pid: int) -> None:
    """Kill the process group that `pid` leads or, on Windows, the process alone."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    """Wait for the supervisor's pipe to close, then kill the children and remove their folder.

    The first message names the folder. Each later one lists the pids of the live children.
    """
    folder = receive(0)
    pids = []
    with contextlib.suppress(EOFError, OSError):
        while True:
            pids = receive(0)
    for pid in pids:
        kill_group(pid)
    # They are not this process's children, so it cannot wait for them to let go of their files.
    if pids:
        time.sleep(0.1)
    remove_tree(folder)
