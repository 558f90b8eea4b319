"""The child's two pipes to the test process."""

from os import _exit, read, write

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import frame_size

__builtins__ = OWN_BUILTINS

_READ_SIZE = 1 << 16


class FramePipes:
    """Sends and receives whole frames. When the test process has gone, it ends this process."""

    def __init__(self, read_fd: int, write_fd: int) -> None:
        self._read_fd = read_fd
        self._write_fd = write_fd
        self._received = bytearray()
        self._unsent: list[bytes] = []

    def reply(self, frame: bytes) -> None:
        """Send a frame, but not while requests are waiting: a replay is answered in one piece."""
        if self._received:
            self._unsent.append(frame)
        else:
            self.send(frame)

    def send(self, frame: bytes) -> None:
        """Send a frame now, after any replies that were held back."""
        if self._unsent:
            frame = b"".join(self._unsent) + frame
            self._unsent.clear()
        try:
            sent = write(self._write_fd, frame)
            while sent < len(frame):
                sent += write(self._write_fd, memoryview(frame)[sent:])
        except OSError:
            _exit(0)

    def receive(self) -> bytes:
        """Wait for the next frame."""
        buffer = self._received
        while not buffer or len(buffer) < frame_size(buffer):
            if self._unsent:
                self.send(b"")
            try:
                data = read(self._read_fd, _READ_SIZE)
            except OSError:
                _exit(0)
            if not data:
                _exit(0)
            if not buffer and len(data) == frame_size(data):
                return data
            buffer += data
        size = frame_size(buffer)
        frame = bytes(buffer[:size])
        del buffer[:size]
        return frame
