"""The messages that the supervisor sends to a helper, or to a child that is still starting.

A message is a length followed by `marshal` data. That format is safe only between trusted
processes, so nothing is read in this way once untrusted code could have written it.
"""

import marshal
from typing import Any, NamedTuple

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS


class LauncherSettings(NamedTuple):
    """What holds for all the children of one launcher."""

    folder: str
    """The folder that holds the workdirs. It lies in a workspace that launchers may share."""
    temporary: str
    """The folder to remove when the launcher ends, in whatever way."""
    hidden: list[str]
    """The real paths that no child may read."""
    off: list[str]
    """The layers that `GRADER_SANDBOX_OFF` switches off."""


class ChildSpec(NamedTuple):
    """One child to start: a Python `entry`, or else the program `argv`."""

    code: str
    scratch: str
    memory_mb: int
    entry: str
    argv: list[str]
    readable: list[str]
    """What a program may read besides the system's libraries."""
    uid: int | None
    """The uid that the child takes, if it gets one of its own."""
    writes_code: bool = False
    """Whether it may write in `code` as well as in `scratch`."""


READY = b"\0"
"""What a child reports once it is confined. Any other bytes say why it could not start."""

_LENGTH_BYTES = 4


def pack(message: Any) -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(_LENGTH_BYTES, "big") + data


def send(fd: int, message: Any) -> None:
    data = pack(message)
    while data:
        data = data[os.write(fd, data) :]


def receive(fd: int) -> Any:
    """Read one message and not a byte more. Raises `EOFError` if the other side has gone."""
    size = int.from_bytes(_read_exactly(fd, _LENGTH_BYTES), "big")
    return marshal.loads(_read_exactly(fd, size))


def _read_exactly(fd: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        more = os.read(fd, size - len(data))
        if not more:
            raise EOFError
        data += more
    return data
