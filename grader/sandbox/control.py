"""Messages between the sandbox's own trusted processes. No student code holds either end."""

import marshal
from typing import Any, NamedTuple

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS


class Settings(NamedTuple):
    """What holds for all the children of one launcher."""

    folder: str
    """Holds the cells. It lies in the workspace, which other launchers may share."""
    temporary: str
    """The folder to remove when the launcher ends, in whatever way."""
    hidden: list[str]
    off: list[str]


class Order(NamedTuple):
    """One child to start: a Python `entry`, or else the program `argv`."""

    code: str
    scratch: str
    memory_mb: int
    entry: str
    argv: list[str]
    readable: list[str]
    uid: int | None


READY = b"\0"
"""A child's word that it is confined. Any other bytes are the reason why it could not start."""


def pack(message: Any) -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(4, "big") + data


def send(fd: int, message: Any) -> None:
    data = pack(message)
    while data:
        data = data[os.write(fd, data) :]


def receive(fd: int) -> Any:
    """Read one message and not a byte more. Raises `EOFError` if the other side has gone."""
    return marshal.loads(_read(fd, int.from_bytes(_read(fd, 4), "big")))


def _read(fd: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := os.read(fd, size - len(data))):
            raise EOFError
        data += more
    return data
