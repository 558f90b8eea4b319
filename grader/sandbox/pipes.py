"""A child's two pipes, read and written with timeouts. Runs in the supervisor.

Both classes behave as `Child.read` and `Child.write` describe.
"""

import contextlib
import queue
import select
import threading
from io import FileIO

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_CHUNK = 1 << 16
_LONGEST_WAIT = 86400.0  # Both `poll` and locks refuse an endless timeout.


def _clamp(timeout: float) -> float:
    return max(0, min(timeout, _LONGEST_WAIT))


class PolledPipes:
    """Pipes that wait with `poll`. It owns both descriptors, and `close` closes them."""

    def __init__(self, reader: int, writer: int) -> None:
        self._reader = reader
        self._writer = writer
        self._open = True
        os.set_blocking(writer, False)
        self._readable = select.poll()
        self._writable = select.poll()
        self._readable.register(reader, select.POLLIN)
        self._writable.register(writer, select.POLLOUT)

    def read(self, timeout: float) -> bytes | None:
        if not self._open:
            return b""
        if self._readable.poll(_clamp(timeout) * 1000):
            return os.read(self._reader, _CHUNK)
        return None

    def write(self, data: bytes, timeout: float) -> int:
        if not self._open:
            raise BrokenPipeError
        try:
            return os.write(self._writer, data)
        except BlockingIOError:
            self._writable.poll(_clamp(timeout) * 1000)
        try:
            return os.write(self._writer, data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        self._open = False
        os.close(self._reader)
        os.close(self._writer)


class ThreadedPipes:
    """Pipes for systems that cannot poll them. A thread serves each, and closes its descriptor."""

    def __init__(self, reader: int, writer: int) -> None:
        # Both queues are short, so that a flood stays in the child.
        self._incoming: queue.Queue[bytes] = queue.Queue(4)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(2)
        self._ended = self._broken = False
        threading.Thread(target=self._read_loop, args=(reader,), daemon=True).start()
        threading.Thread(target=self._write_loop, args=(writer,), daemon=True).start()

    def read(self, timeout: float) -> bytes | None:
        if self._ended:
            return b""
        try:
            data = self._incoming.get(timeout=_clamp(timeout))
        except queue.Empty:
            return None
        self._ended = not data
        return data

    def write(self, data: bytes, timeout: float) -> int:
        has_room = self._broken or self._room.acquire(timeout=_clamp(timeout))
        if self._broken or self._ended:
            raise BrokenPipeError
        if not has_room:
            return 0
        chunk = bytes(data[:_CHUNK])
        self._outgoing.put(chunk)
        return len(chunk)

    def close(self) -> None:
        self._ended = self._broken = True
        self._outgoing.put(None)  # Ends the writing thread.
        # The reading thread may be waiting for room in its queue.
        with contextlib.suppress(queue.Empty):
            while True:
                self._incoming.get_nowait()

    def _read_loop(self, fd: int) -> None:
        with contextlib.suppress(OSError), FileIO(fd) as pipe:
            while not self._ended and (data := pipe.read(_CHUNK)):
                self._incoming.put(data)
        self._incoming.put(b"")

    def _write_loop(self, fd: int) -> None:
        with contextlib.suppress(OSError), FileIO(fd, "w") as pipe:
            while (data := self._outgoing.get()) is not None:
                while data:
                    data = data[pipe.write(data) :]
                self._room.release()
        self._broken = True
        self._room.release()
