"""The submission's standard streams, warnings and log records.

Output is queued and sent along with the next message, which `boundary/output.py` delivers. Input
is requested from the test process when it is read.
"""

import codecs
import io
import sys
import warnings
from collections.abc import Callable
from typing import IO, Any

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

CAP = 4 << 20
"""Bytes of output in one test. The rest is dropped."""
_MAX_SEPARATE_WRITES = 200
"""After this many events, further writes to the same stream are joined into one."""
_MAX_NOTICES = 2000
"""Warnings and log records in one test."""
_MAX_WARNING_LENGTH = 2000
_Decoder = codecs.getincrementaldecoder("utf-8")


class OutputQueue:
    """The output, warnings and log records that the test process has not had yet, in order."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self.pending: list[list[Any]] = []
        self.room = CAP
        self.caught: dict[int, tuple[IO[bytes], _Sink]] = {}
        """For each descriptor that `fileno` has given out, the file behind it, and its stream."""
        self._notices = 0
        self._log_forwarder: Any = None
        self._input = _Input(ask)
        self._filters = [("always", None, Warning, None, 0), *warnings.filters]

    def restart(self) -> None:
        """Forget the last test's output."""
        self.pending.clear()
        self.room = CAP
        self._notices = 0

    def take(self, encode: Callable[[Any], Any]) -> list[list[Any]]:
        """Empty the queue, and return its events as JSON."""
        events = self.pending
        self.pending = []
        for event in events:
            if event[0] == "warning":
                event[1] = encode(event[1])  # the category
            elif event[0] == "log":
                event[-1] = encode(event[-1])  # the exception
        return events

    def renew(self) -> None:
        """Also install new streams and warning filters, which the submission may have changed."""
        self.restart()
        system: Any = sys
        system.stdout = system.__stdout__ = _text_stream(_Sink(self, "out", 1))
        system.stderr = system.__stderr__ = _text_stream(_Sink(self, "err", 2))
        system.stdin = system.__stdin__ = self._input
        warnings.showwarning = self._warn
        warnings.filters[:] = self._filters  # type: ignore[index]

    def catch(self, fd: int, sink: "_Sink") -> None:
        """From now on, pass on what is written straight to a descriptor."""
        from tempfile import TemporaryFile  # which few programs need

        if fd not in self.caught:
            file = TemporaryFile("a+b", buffering=0)  # noqa: SIM115
            os.dup2(file.fileno(), fd)
            self.caught[fd] = (file, sink)

    def read_caught(self) -> None:
        """Queue what has been written to the descriptors."""
        for file, sink in self.caught.values():
            if file.tell():
                file.seek(0)
                sink.enqueue(file.read(CAP))
                file.seek(0)
                file.truncate()

    def notice(self, *event: Any) -> None:
        """Queue a warning or a log record, unless there have been too many."""
        self._notices += 1
        if self._notices <= _MAX_NOTICES:
            self.pending.append(list(event))

    def _warn(self, message: Any, category: Any, *where: Any, **more: Any) -> None:
        self.notice("warning", category, str(message)[:_MAX_WARNING_LENGTH])

    def forward_logs(self) -> None:
        """Queue every log record from now on. The test process has the levels, and filters them."""
        import logging

        if self._log_forwarder:
            return
        events = self

        class Forwarder(logging.Handler):
            """Queues a record, and says whether the submission set its logger's level itself."""

            def emit(self, record: logging.LogRecord) -> None:
                logger: Any = logging.getLogger(record.name)
                while logger.parent and not logger.level:
                    logger = logger.parent
                chosen = logger.parent is not None or logger.level != logging.NOTSET
                error = record.exc_info[1] if record.exc_info else None
                details = str(record.funcName), record.lineno, error
                text = record.getMessage()
                events.notice("log", record.name, record.levelno, text, chosen, *details)

        self._log_forwarder = Forwarder()
        self.keep_forwarding_logs()
        logging.root.setLevel(logging.NOTSET)

    def keep_forwarding_logs(self) -> None:
        """Put the handler back if an import removed it. pytest adds its own after the imports."""
        if self._log_forwarder:
            import logging

            logging.root.addHandler(self._log_forwarder)


def _text_stream(sink: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(sink, "utf-8", "backslashreplace", "\n", write_through=True)


class _Sink(io.RawIOBase):
    """The bytes end of `sys.stdout` or `sys.stderr`, which writes into the queue."""

    def __init__(self, events: OutputQueue, name: str, fd: int) -> None:
        self._events = events
        self._fd = fd
        self._stream = name
        self.name = f"<std{name}>"
        self._decode = _Decoder("replace").decode

    def fileno(self) -> int:
        self._events.catch(self._fd, self)
        return self._fd

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self._events.caught:
            self._events.read_caught()
        self.enqueue(data)
        return len(data)

    def enqueue(self, data: Any) -> None:
        events = self._events
        if events.room > 0:
            text = self._decode(data[: events.room])
            events.room -= len(data)
            pending = events.pending
            if len(pending) > _MAX_SEPARATE_WRITES and pending[-1][0] == self._stream:
                pending[-1].append(text)
            else:
                pending.append([self._stream, text])


class _Input(io.TextIOBase):
    """`sys.stdin`, which reads from the test's own `sys.stdin`."""

    encoding = "utf-8"

    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask

    @property
    def buffer(self) -> "_Input":
        return _Input(lambda *request: self._ask(*request, "bytes"))

    def fileno(self) -> int:
        return 0

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        pass  # `exit()` closes it, and it serves every test

    def read(self, size: int | None = -1) -> Any:
        return self._ask("read", False, -1 if size is None else size)

    def readline(self, size: int | None = -1) -> Any:
        return self._ask("read", True, -1 if size is None else size)
