"""The submission's standard streams, warnings and log records.

Output is queued and sent along with the next message, which `boundary/output.py` delivers. Input
is requested from the test process when it is read.

The test numbers each object that it puts in `sys.stdin`, `sys.stdout` or `sys.stderr`, and each
number has a stream of its own here. So a stream that the submission has kept, as by `from sys
import stdin`, does not follow a later redirection.
"""

import codecs
import io
import sys
import warnings
from collections.abc import Callable, Iterable
from functools import partial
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
_STREAMS = ("stdin", "stdout", "stderr")
_AT_COLLECTION = 0
_ORIGINAL = -1
"""The numbers of the streams that imports see, and of `sys.__stdout__` and its like."""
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
        self._ask = ask
        self._streams: dict[tuple[str, int], Any] = {}
        self.numbers = dict.fromkeys(_STREAMS, _AT_COLLECTION)
        """The number of each stream that the test has in place now."""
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
            elif event[0] in ("log", "stopped-log"):
                event[-1] = encode(event[-1])  # the exception
        return events

    def renew(self) -> None:
        """Also install new streams and warning filters, which the submission may have changed."""
        self.restart()
        self._streams.clear()
        self.numbers = dict.fromkeys(_STREAMS, _AT_COLLECTION)
        for name in _STREAMS:
            setattr(sys, name, self._stream(name, _AT_COLLECTION))
            setattr(sys, f"__{name}__", self._stream(name, _ORIGINAL))
        warnings.showwarning = self._warn
        warnings.filters[:] = self._filters  # type: ignore[index]

    def follow_streams(self, numbers: Iterable[int]) -> None:
        """Replace each standard stream that the test has replaced."""
        for name, number in zip(_STREAMS, numbers, strict=True):
            if number != self.numbers[name]:
                self.numbers[name] = number
                setattr(sys, name, self._stream(name, number))

    def end_test(self) -> None:
        """Put back the streams that the test has replaced, and drop those that it brought."""
        self.follow_streams([_AT_COLLECTION] * len(_STREAMS))
        for name, number in list(self._streams):
            if number > _AT_COLLECTION:
                del self._streams[name, number]

    def _stream(self, name: str, number: int) -> Any:
        if (name, number) not in self._streams:
            if name == "stdin":
                self._streams[name, number] = _Input(partial(self._read, number))
            else:
                self._streams[name, number] = _text_stream(_Sink(self, name, number))
        return self._streams[name, number]

    def _read(self, number: int, *request: Any) -> Any:
        if number == self.numbers["stdin"]:
            return self._ask("read", *request)
        return self._ask("read-kept", number, *request)

    def catch(self, fd: int, sink: "_Sink") -> None:
        """From now on, pass on what is written straight to a descriptor."""
        from tempfile import TemporaryFile  # which few programs need

        if fd not in self.caught:
            file = TemporaryFile("a+b", buffering=0)  # noqa: SIM115
            os.dup2(file.fileno(), fd)
            self.caught[fd] = (file, _Sink(self, sink.standard_name, None))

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

        def forward(record: logging.LogRecord, *kind: str) -> None:
            """Queue a record, and say whether the submission set its logger's level itself."""
            logger: Any = logging.getLogger(record.name)
            while logger.parent and not logger.level:
                logger = logger.parent
            chosen = logger.parent is not None or logger.level != logging.NOTSET
            error = record.exc_info[1] if record.exc_info else None
            details = str(record.funcName), record.lineno, error
            self.notice(*kind, record.name, record.levelno, record.getMessage(), chosen, *details)

        class Forwarder(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                forward(record, "log")

        def call_handlers(logger: Any, record: logging.LogRecord) -> None:
            """Also forward a record that never reaches the root logger, and say where it stops."""
            last = logger
            while last.propagate and last.parent:
                last = last.parent
            if last.parent:
                forward(record, "stopped-log", last.name)
            # Where pytest's handlers are attached, a record never goes to the last resort.
            if logger.hasHandlers() or not last.parent:
                real_call_handlers(logger, record)

        real_call_handlers = logging.Logger.callHandlers
        logging.Logger.callHandlers = call_handlers  # type: ignore[method-assign,assignment]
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

    def __init__(self, events: OutputQueue, name: str, number: int | None) -> None:
        """With no `number`, it writes to whichever stream the test has in place."""
        self._events = events
        self._fd = _STREAMS.index(name)
        self._number = number
        self._stream = name.removeprefix("std")
        self.standard_name = name
        self.name = f"<{name}>"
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
            head: list[Any] = [self._stream]
            if self._number not in (None, events.numbers[self.standard_name]):
                head = ["kept", self.standard_name, self._number]
            if len(pending) > _MAX_SEPARATE_WRITES and pending[-1][: len(head)] == head:
                pending[-1].append(text)
            else:
                pending.append([*head, text])


class _Input(io.TextIOBase):
    """`sys.stdin`, which reads from a stream of the test's."""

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
        return self._ask(False, -1 if size is None else size)

    def readline(self, size: int | None = -1) -> Any:
        return self._ask(True, -1 if size is None else size)
