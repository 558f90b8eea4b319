"""Finds out what the layers really stop, by letting a child try."""

import itertools
import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from grader.errors import GraderError
from grader.sandbox.child import START_SECONDS, Child
from grader.sandbox.paths import within

ENTRY = "grader.sandbox.probe_child:serve"

_ATTEMPTS = """
import os, socket

def works(attempt, *arguments):
    try:
        attempt(*arguments).close()
    except OSError:
        return False
    return True

result = [
    any(works(open, path, "rb") for path in {files!a}),
    any(works(socket.socket, socket.AF_INET, kind) for kind in (1, 2)),
]
"""


def attempt(child: Child, source: str) -> Any:
    """Run `source` in a child of `ENTRY`, and return its `result` or its exception's name."""
    request, reply = json.dumps(source).encode() + b"\n", b""
    while request and (taken := child.write(request, START_SECONDS)):
        request = request[taken:]
    while not reply.endswith(b"\n"):
        if not (more := child.read(START_SECONDS)):
            raise GraderError("The sandbox failed its self-test: the process did not answer.")
        reply += more
    return json.loads(reply)


def try_guards(child: Child, hidden: Sequence[str], readable: Sequence[str]) -> tuple[bool, bool]:
    """Whether files are hidden, and whether the network is blocked. Nothing is connected to."""
    allowed = [os.path.realpath(path) for path in readable]
    files = [file for path in hidden for file in itertools.islice(_files(path, allowed), 4)]
    reads, connects = attempt(child, _ATTEMPTS.format(files=files))
    return not reads, not connects


def _files(path: str, allowed: list[str]) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    inner = [library for library in allowed if within(library, path)]
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if os.path.join(folder, name) not in inner]
        for file in (os.path.join(folder, name) for name in names):
            if file not in inner and os.path.isfile(file) and not os.path.islink(file):
                yield file
