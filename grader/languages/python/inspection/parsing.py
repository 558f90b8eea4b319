"""Parse a student's source without trusting it.

CPython's parser can be made to overflow the C stack, to take exponential time or to fill memory.
So a throwaway process tries each file under limits, and only what it survived is parsed here.
"""

import ast
import marshal
import subprocess
import sys
import warnings
from collections.abc import Mapping
from typing import Literal

from grader.errors import GraderError

MAX_BYTES = 4_000_000
MAX_NODES = 200_000
"""For a whole submission. A thousand lines of ordinary code have about 5,000."""
_RESTARTS = 3

Verdict = Literal["sound", "broken", "excessive"]
"""A broken file cannot run either. An excessive one might."""

_TRIAL = """
import _ast, marshal, sys
sources, budget = marshal.loads(sys.stdin.buffer.read())
try:
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (4, 4))
    resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
except (ImportError, OSError, ValueError):
    pass
print("ready", flush=True)
for source in sources:
    try:
        nodes = [compile(source, "", "exec", _ast.PyCF_ONLY_AST)]
        for node in nodes:
            for field in node._fields:
                value = getattr(node, field, None)
                for child in value if type(value) is list else [value]:
                    if isinstance(child, _ast.AST) and child._fields:
                        nodes.append(child)
        verdict = "sound" if len(nodes) <= budget else "excessive"
        budget -= len(nodes) * (verdict == "sound")
    except (SyntaxError, ValueError):
        verdict = "broken"
    except (RecursionError, MemoryError):
        verdict = "excessive"
    nodes = node = value = child = None
    print(verdict, budget, flush=True)
"""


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
        lines = _trial([files[name] for name in waiting], budget)
        for name, line in zip(waiting, lines, strict=False):
            word, left = line.split()
            budget = int(left)
            if word != "excessive":
                verdicts[name] = "sound" if word == "sound" else "broken"
        # The file after the last answer ended the process.
        waiting = waiting[len(lines) + 1 :]
    return verdicts


def _trial(sources: list[bytes], budget: int) -> list[str]:
    try:
        output = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _TRIAL],
            input=marshal.dumps((sources, budget)),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=120,
        ).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    except OSError as error:
        raise GraderError(f"Cannot start Python to read the submission: {error}") from error
    lines = output.decode().split("\n")[:-1]
    if not lines:
        raise GraderError("Python did not start, so the submission's source was not read.")
    return lines[1:]


def parse(data: bytes) -> ast.Module:
    """Parse the instructor's file, or one that `try_parsing` found sound."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(data)
