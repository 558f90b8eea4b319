"""Start workers. This imports little, so that one can start before the grader has loaded."""

import atexit
import os
import subprocess
import sys

import grader

_BOOT = (
    "import sys; sys.path[:] = [p for p in sys.path if p] + sys.argv[2:]; "
    "sys.argv[1] == 'early' and __import__('pytest'); "
    "from grader.worker.main import main; main()"
)
_KEPT_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONDONTWRITEBYTECODE")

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
    """A worker that waits for its `WorkerSetup`."""
    return _early.pop() if _early else _start("now")


def _start(when: str) -> subprocess.Popen[bytes]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _KEPT_VARIABLES or not name.startswith(("PYTHON", "PYTEST"))
    }
    return subprocess.Popen(
        [sys.executable, "-c", _BOOT, when, os.path.dirname(grader.__path__[0])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Never a submission's folder, which a relative PYTHONPATH would make importable.
        cwd=os.path.abspath(os.sep),
        env=environment | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
        start_new_session=True,
    )
