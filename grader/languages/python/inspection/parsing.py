"""Parse a student's source without trusting it.

CPython's parser can be made to overflow the C stack, to take exponential time or to fill memory.
So another process tries each file under limits, and only what it survived is parsed here.
"""

import ast
import warnings
from collections.abc import Mapping
from typing import Literal

from grader.languages.python.inspection.parser_process import PARSER_PROCESS

MAX_BYTES = 4_000_000
MAX_NODES = 200_000
"""For a whole submission. A thousand lines of ordinary code have about 5,000."""
_MAX_ATTEMPTS = 3

ParseResult = Literal["valid", "invalid", "too-complex"]
"""An invalid file cannot run either. One that is too large or too deep to parse here might."""


def try_parsing(files: Mapping[str, bytes]) -> dict[str, ParseResult]:
    """Try each file in the helper process. Earlier files have first call on the limits."""
    results: dict[str, ParseResult] = dict.fromkeys(files, "too-complex")
    waiting = []
    bytes_left = MAX_BYTES
    for name, data in files.items():
        if len(data) <= bytes_left:
            waiting.append(name)
            bytes_left -= len(data)
    nodes_left = MAX_NODES
    for _ in range(_MAX_ATTEMPTS):
        if not waiting:
            break
        answers = PARSER_PROCESS.try_files([files[name] for name in waiting], nodes_left)
        for name, answer in zip(waiting, answers, strict=False):
            result, count = answer.split()
            nodes_left = int(count)
            if result == "valid":
                results[name] = "valid"
            elif result != "too-complex":
                results[name] = "invalid"
        # The file after the last answer ended the process.
        waiting = waiting[len(answers) + 1 :]
    return results


def parse(data: bytes) -> ast.Module:
    """Parse the instructor's file, or one that `try_parsing` found valid."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(data)
