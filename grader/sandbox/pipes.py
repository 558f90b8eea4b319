"""A child's two pipes, read and written under deadlines."""

import contextlib
import queue
import select
import threading
from io import FileIO

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_CHUNK = 1 << 16
_LONGEST = 86400.0  # Both `poll` and locks refuse an endless timeout.


class PolledPipes:
    """Owns both descriptors."""

    def __init__(self, reader: int, writer: int) -> None:
        self._reader, self._writer = reader, writer
        self._open = True
        os.set_blocking(writer, False)
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(reader, select.POLLIN)
        self._writable.register(writer, select.POLLOUT)

    def read(self, timeout: float) -> bytes | None:
        if not self._open:
            return b""
        if self._readable.poll(min(timeout, _LONGEST) * 1000 if timeout > 0 else 0):
            return os.read(self._reader, _CHUNK)
        return None

    def write(self, data: bytes, timeout: float) -> int:
        if not self._open:
            raise BrokenPipeError
        try:
            return os.write(self._writer, data)
        except BlockingIOError:
            self._writable.poll(min(timeout, _LONGEST) * 1000 if timeout > 0 else 0)
        try:
            return os.write(self._writer, data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        self._open = False
        os.close(self._reader)
        os.close(self._writer)


class ThreadedPipes:
    """The same where pipes cannot be polled. Each thread closes its own descriptor."""

    def __init__(self, reader: int, writer: int) -> None:
        # Both queues are short, so that a flood stays in the child.
        self._incoming: queue.Queue[bytes] = queue.Queue(4)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(2)
        self._ended = self._broken = False
        threading.Thread(target=self._pull, args=(reader,), daemon=True).start()
        threading.Thread(target=self._push, args=(writer,), daemon=True).start()

    def read(self, timeout: float) -> bytes | None:
        if self._ended:
            return b""
        try:
            data = self._incoming.get(timeout=max(0, min(timeout, _LONGEST)))
        except queue.Empty:
            return None
        self._ended = not data
        return data

    def write(self, data: bytes, timeout: float) -> int:
        has_room = self._broken or self._room.acquire(timeout=max(0, min(timeout, _LONGEST)))
        if self._broken or self._ended:
            raise BrokenPipeError
        if not has_room:
            return 0
        self._outgoing.put(chunk := bytes(data[:_CHUNK]))
        return len(chunk)

    def close(self) -> None:
        self._ended = self._broken = True
        self._outgoing.put(None)
        with contextlib.suppress(queue.Empty):
            while True:
                self._incoming.get_nowait()

    def _pull(self, fd: int) -> None:
        with contextlib.suppress(OSError), FileIO(fd) as pipe:
            while not self._ended and (data := pipe.read(_CHUNK)):
                self._incoming.put(data)
        self._incoming.put(b"")

    def _push(self, fd: int) -> None:
        with contextlib.suppress(OSError), FileIO(fd, "w") as pipe:
            while (data := self._outgoing.get()) is not None:
                while data:
                    data = data[pipe.write(data) :]
                self._room.release()
        self._broken = True
        self._room.release()
