"""Starts a zygote process and sends it requests. Runs in the supervisor."""

import contextlib
import mmap
import select
import socket
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from grader.errors import GraderError
from grader.sandbox import interpreter
from grader.sandbox.child import START_SECONDS
from grader.sandbox.control import LauncherSettings, pack, receive
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS


class ZygoteLostError(GraderError):
    """The zygote has ended."""


class ZygoteClient:
    """The supervisor's connection to one zygote process, which it starts and `close` ends.

    A request is the name of a method of `Zygote`, followed by its arguments. Every request gets
    one reply, in order. Any thread may send one, and so may a fork for which this process waits.
    """

    def __init__(self, settings: LauncherSettings) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(True)  # Whatever default timeout a test has set.
        theirs.setblocking(True)
        with theirs:
            self._process = subprocess.Popen(
                interpreter.command("linux.zygote", theirs.fileno()),
                env=interpreter.environment(),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # It must survive Ctrl-C in order to clean up.
            )
        self._lock = threading.RLock()
        self._owner = os.getpid()
        self._unread_replies = memoryview(mmap.mmap(-1, 8)).cast("q")
        """One number, which forks share as they share the socket."""
        self.warmed: set[str] = set()
        with contextlib.suppress(OSError):  # The first request reports it.
            self._socket.sendall(pack(tuple(settings)))

    def tell(self, *request: Any, fds: Sequence[int] = ()) -> None:
        """Send a request without waiting. The next `ask` skips its reply."""
        data = b"!" + pack(request)  # The first byte is only there to carry `fds`.
        with self._lock, contextlib.suppress(OSError):
            self._unread_replies[0] += 1
            sent = 0
            if fds:
                sent = socket.send_fds(self._socket, [data], fds)
            if sent < len(data):
                self._socket.sendall(data[sent:])

    def ask(self, *request: Any, fds: Sequence[int] = ()) -> Any:
        """Send a request and return its result. Raises `ZygoteLostError` if no reply comes."""
        with self._lock:
            self.tell(*request, fds=fds)
            try:
                while self._unread_replies[0]:
                    wait_readable(self._socket.fileno())
                    error, result = receive(self._socket.fileno())
                    self._unread_replies[0] -= 1
            except (EOFError, OSError, ValueError) as lost:
                if os.getpid() != self._owner:
                    raise ZygoteLostError("The sandbox has stopped.") from lost
                self._process.kill()
                raise ZygoteLostError(f"The sandbox has stopped. {self.close()}".strip()) from lost
        if error:
            raise GraderError(f"The sandbox could not start a process: {error}")
        return result

    def has_ended(self) -> bool:
        """Whether to replace the zygote, which a fork never does."""
        return os.getpid() == self._owner and self._process.poll() is not None

    def close(self) -> str:
        """Wait for the zygote to clean up and end, and return the last line of its error output."""
        if self._socket.fileno() < 0:
            return ""
        with contextlib.suppress(OSError), self._socket:
            self._socket.shutdown(socket.SHUT_WR)
            while True:
                wait_readable(self._socket.fileno())
                if not self._socket.recv(4096):
                    break
        self._process.kill()
        _, errors = self._process.communicate()
        return errors.decode(errors="replace").strip().rpartition("\n")[2]


def wait_readable(fd: int) -> None:
    """Wait until `fd` has data or is closed. Raises `TimeoutError` after `START_SECONDS`."""
    poll = select.poll()
    poll.register(fd, select.POLLIN)
    if not poll.poll(START_SECONDS * 1000):
        raise TimeoutError(f"no answer in {START_SECONDS} seconds")
