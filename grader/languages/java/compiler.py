"""The JDK's compiler, warm and confined. One serves a whole process, and runs no student code."""

import atexit
import contextlib
import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic
from typing import Any, Literal

from grader.errors import GraderError
from grader.languages.java.jdk import JAR, find_jdk, runtime_jar
from grader.sandbox.launcher import Child, Launcher
from grader.wire.frames import HEADER, frame_size, pack

Task = Literal["build", "outline", "resolve"]
Error = tuple[str, int, str]
"""The file at fault, its line, and why."""

CPU_SECONDS = 10
"""For one program. An ordinary one takes a tenth of a second, or a second from cold."""
_WALL_SECONDS = 600
_MEMORY_MB = 448
_OPTIONS = ["-Xms32m", "-Xmn24m", "-Xmx288m", "-Xss8m", "-XX:+ExitOnOutOfMemoryError"]
_CULPRITS = 2
_EXCESSIVE = (
    "This file is too large or too deeply nested for the compiler. Make it shorter and simpler."
)


@dataclass(frozen=True)
class Answer:
    result: Any
    excessive: frozenset[str]
    """The files that were left out because they pass a limit."""


class _Stopped(Exception):
    """The JVM ended, or passed a limit."""

    def __init__(self, file: str | None, *, late: bool) -> None:
        self.file, self.late = file, late


class _Compiler:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stack = contextlib.ExitStack()
        self._child: Child | None = None
        self._buffer = bytearray()

    def ask(
        self, task: Task, files: Mapping[str, bytes], absent: Mapping[str, Error], room: int
    ) -> Answer:
        """Earlier files have first call on the `room`, in bytes."""
        texts, excessive = {}, set()
        for file, data in files.items():
            if len(data) <= room:
                texts[file] = data.decode(errors="replace")
                room -= len(data)
            else:
                excessive.add(file)
        with self._lock:
            for attempt in range(_CULPRITS + 2):
                unusable = {**absent, **{file: (file, 1, _EXCESSIVE) for file in sorted(excessive)}}
                request = {"op": task, "files": texts, "unusable": unusable}
                try:
                    return Answer(self._twice(pack(request)), frozenset(excessive))
                except _Stopped as stopped:
                    if stopped.file is None:
                        break
                    excessive |= {stopped.file} if attempt < _CULPRITS else texts.keys()
        raise GraderError("The Java compiler ended before it had read the submission.")

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _twice(self, frame: bytes) -> Any:
        """An end that the machine or an earlier program caused does not come again."""
        try:
            return self._exchange(frame)
        except _Stopped as stopped:
            if stopped.late:
                raise
        return self._exchange(frame)

    def _exchange(self, frame: bytes) -> Any:
        try:
            child = self._child or self._start()
            began = monotonic()
            with contextlib.suppress(BrokenPipeError):  # reading shows that it has gone
                while frame := frame[child.write(frame, 0.05) :]:
                    _give_up(began)
            return self._reply(child)
        except BaseException:
            self._stop()
            raise

    def _start(self) -> Child:
        jdk = find_jdk()
        launcher = self._stack.enter_context(Launcher([]))
        workdir = self._stack.enter_context(launcher.workdir(_MEMORY_MB))
        try:
            (workdir.code / JAR).write_bytes(runtime_jar(jdk))
        except OSError as error:
            raise GraderError(f"Cannot copy the Java runtime into the sandbox: {error}") from error
        self._child = child = jdk.start(launcher, workdir, ["grader.compiler.Service"], _OPTIONS)
        try:
            self._reply(child)
        except _Stopped:
            raise GraderError(f"The JDK in {jdk.home} did not start in the sandbox.") from None
        return child

    def _stop(self) -> None:
        self._child = None
        self._buffer.clear()
        self._stack.close()

    def _reply(self, child: Child) -> Any:
        buffer, file, began = self._buffer, None, monotonic()
        deadline = child.cpu_seconds() + CPU_SECONDS
        while True:
            _give_up(began)
            while len(buffer) >= (size := frame_size(buffer)):
                message = json.loads(buffer[HEADER:size])
                del buffer[:size]
                if "done" in message:
                    return message["done"]
                file = message["at"]
            data = child.read(0.05)
            if child.cpu_seconds() > deadline:
                raise _Stopped(file, late=True)
            if data == b"" or (data is None and child.excess()):
                raise _Stopped(file, late=False)
            buffer += data or b""


def _give_up(began: float) -> None:
    """A compiler that neither works nor answers is the machine's fault."""
    if monotonic() - began > _WALL_SECONDS:
        raise GraderError(f"The Java compiler gave no answer in {_WALL_SECONDS} seconds.")


COMPILER = _Compiler()
atexit.register(COMPILER.close)
