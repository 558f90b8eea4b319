"""The sandbox's self-test: a child tries what should be refused. Runs in the supervisor."""

import itertools
import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from grader.errors import GraderError
from grader.sandbox.child import START_SECONDS, Child
from grader.sandbox.paths import within

ENTRY = "grader.sandbox.probe_child:serve"

_FILES_PER_HIDDEN_PATH = 4

_SELF_TEST = """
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


def run_snippet(child: Child, source: str) -> Any:
    """Run `source` in a child of `ENTRY`, and return its `result` or its exception's name."""
    request = json.dumps(source).encode() + b"\n"
    while request:
        written = child.write(request, START_SECONDS)
        if not written:
            break
        request = request[written:]
    reply = b""
    while not reply.endswith(b"\n"):
        more = child.read(START_SECONDS)
        if not more:
            raise GraderError("The sandbox failed its self-test: the process did not answer.")
        reply += more
    return json.loads(reply)


def check_confinement(
    child: Child, hidden: Sequence[str], readable: Sequence[str]
) -> tuple[bool, bool]:
    """Return whether files are hidden from `child`, and whether its network is blocked.

    The child only tries to create a socket. It connects to nothing.
    """
    allowed = [os.path.realpath(path) for path in readable]
    files: list[str] = []
    for path in hidden:
        files += itertools.islice(_hidden_files(path, allowed), _FILES_PER_HIDDEN_PATH)
    can_read, can_make_socket = run_snippet(child, _SELF_TEST.format(files=files))
    return not can_read, not can_make_socket


def _hidden_files(path: str, allowed: list[str]) -> Iterator[str]:
    """Yield the files at or under `path`, except those that children are `allowed` to read."""
    if os.path.isfile(path):
        yield path
    inner = [library for library in allowed if within(library, path)]
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if os.path.join(folder, name) not in inner]
        for name in names:
            file = os.path.join(folder, name)
            if file not in inner and os.path.isfile(file) and not os.path.islink(file):
                yield file
