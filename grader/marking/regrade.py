"""Run `grader batch` again as it last ran, for the page's Regrade button."""

import subprocess
import sys
from pathlib import Path

from grader.classroom.class_results import ClassResults, read_state
from grader.classroom.regrading import LastCommand
from grader.errors import InputError

_PACKAGE_PARENT = Path(__file__).parents[2]


def regrade(folder: Path, results: ClassResults, *, keep_higher: bool) -> str:
    """Return the command's summary. It has a process of its own, as any other run has."""
    last = read_state(LastCommand.path(folder), LastCommand)
    for path in (last.source, last.rubric):
        if not Path(path).exists():
            raise InputError(f"{path} is not on this machine. Run `grader batch` where it is.")
    flags = {
        "--keep-higher": keep_higher,
        "--reveal": results.reveal,
        "--require-sandbox": last.require_sandbox,
        "--no-experiments": not last.experiments,
    }
    command = [
        *(sys.executable, "-m", "grader", "batch"),
        *(f"--out={folder}", f"--rubric={last.rubric}", f"--assignment={results.assignment}"),
        *(flag for flag, is_set in flags.items() if is_set),
        *("--", last.source),
    ]
    done = subprocess.run(
        command,
        cwd=_PACKAGE_PARENT,  # `-m` imports from the working folder, which could be a student's.
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise InputError(f"The regrade did not finish. {done.stderr.strip()}")
    return done.stdout
