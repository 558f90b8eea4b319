"""Off Linux: a process that ends the children and removes their files once the launcher is gone."""

import contextlib
import os
import signal
import sys
import time

from grader.sandbox.cleanup import remove_tree
from grader.sandbox.control import receive


def kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    """Reads the folder, and then the list of live children whenever it changes."""
    folder, pids = receive(0), []
    with contextlib.suppress(EOFError, OSError):
        while True:
            pids = receive(0)
    for pid in pids:
        kill_group(pid)
    # They are not this process's children, so it cannot wait for them to let go of their files.
    time.sleep(0.1 if pids else 0)
    remove_tree(folder)
