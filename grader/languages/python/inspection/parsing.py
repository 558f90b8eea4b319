"""Parse a student's source without trusting it.

CPython's parser can be made to overflow the C stack, to take exponential time or to fill memory.
So another process tries each file under limits, and only what it survived is parsed here.
"""

import ast
import warnings
from collections.abc import Mapping
from typing import Literal

from grader.languages.python.inspection.parser_process import TRIAL

MAX_BYTES = 4_000_000
MAX_NODES = 200_000
"""For a whole submission. A thousand lines of ordinary code have about 5,000."""
_RESTARTS = 3

Verdict = Literal["sound", "broken", "excessive"]
"""A broken file cannot run either. An excessive one might."""


def try_parsing(files: Mapping[str, bytes]) -> dict[str, Verdict]:
    """Judge each file. Earlier ones have first call on the limits."""
    verdicts: dict[str, Verdict] = dict.fromkeys(files, "excessive")
    waiting, room, budget = [], MAX_BYTES, MAX_NODES
    for name, data in files.items():
        if len(data) <= room:
            waiting.append(name)
            room -= len(data)
    for _ in range(_RESTARTS):
        if not waiting:
            break
        lines = TRIAL.judge([files[name] for name in waiting], budget)
        for name, line in zip(waiting, lines, strict=False):
            word, left = line.split()
            budget = int(left)
            if word != "excessive":
                verdicts[name] = "sound" if word == "sound" else "broken"
        # The file after the last answer ended the process.
        waiting = waiting[len(lines) + 1 :]
    return verdicts


def parse(data: bytes) -> ast.Module:
    """Parse the instructor's file, or one that `try_parsing` found sound."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(data)
