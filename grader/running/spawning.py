"""Start workers. This imports little, so that one can start before the grader has loaded."""

import atexit
import os
import subprocess
import sys

import grader

# The program of a worker. Its arguments are "early" or "now", and the folder that holds `grader`.
_BOOT = (
    "import sys; sys.path[:] = [p for p in sys.path if p] + sys.argv[2:]; "
    "sys.argv[1] == 'early' and __import__('pytest'); "
    "from grader.worker.main import main; main()"
)
_KEPT_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONDONTWRITEBYTECODE")
_SET_VARIABLES = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    # Importing NumPy would start threads, and a process with threads cannot be forked.
    "OPENBLAS_NUM_THREADS": "1",
}

_early: list[subprocess.Popen[bytes]] = []


def start_early() -> None:
    """Let pytest load on another core while a command reads its input. `spawn` takes it over."""
    try:
        _early.append(_start("early"))
    except OSError:
        return  # `spawn` will meet the same fault, and report it
    atexit.register(_end_unused)


def _end_unused() -> None:
    for process in _early:
        process.kill()
        process.communicate()


def spawn() -> subprocess.Popen[bytes]:
    """Return a worker process that waits for its `WorkerSetup`."""
    if _early:
        return _early.pop()
    return _start("now")


def _start(when: str) -> subprocess.Popen[bytes]:
    # The user's settings for Python and pytest must not change a grade.
    environment = {}
    for name, value in os.environ.items():
        if name in _KEPT_VARIABLES or not name.startswith(("PYTHON", "PYTEST")):
            environment[name] = value
    return subprocess.Popen(
        [sys.executable, "-c", _BOOT, when, os.path.dirname(grader.__path__[0])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Never a submission's folder, which a relative PYTHONPATH would make importable.
        cwd=os.path.abspath(os.sep),
        env=environment | _SET_VARIABLES,
        start_new_session=True,
    )
