"""Name the kernel where it may be why a program could not move a file."""

import re
import sys
from collections.abc import Mapping

from grader.languages.interface import language_named
from grader.rubric.model import Assignment


def old_kernel_notes(assignment: Assignment, files: Mapping[str, bytes]) -> list[str]:
    """Return a note for each file that has a call which fails under Landlock's first ABI."""
    language = language_named(assignment.table.language)
    if not language.file_moves or _can_move_files():
        return []
    notes = []
    for file, data in files.items():
        call = re.search(language.file_moves, data.decode(errors="replace"))
        if call and file.endswith(language.suffix):
            notes.append(
                f"{file} uses `{call[0]}`. This machine's kernel is older than Linux 5.19, so that "
                "cannot move a file to another folder. If a test failed for that reason, the work "
                "must be graded on a newer kernel."
            )
    return notes


def _can_move_files() -> bool:
    if sys.platform != "linux":
        return True
    from grader.sandbox.linux import landlock

    return not 0 < landlock.version() < landlock.FIRST_THAT_MOVES
