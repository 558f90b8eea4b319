"""The client of the compiler service: the JDK's compiler, in a sandboxed JVM that stays running.

Runs in each process that builds or inspects Java. The service (`jvm/compiler/Service.java`) runs no
student code, but source can be written to make a compiler loop or fill its memory.
"""

import atexit
import contextlib
import json
import posixpath
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, Literal

from grader.errors import GraderError
from grader.languages.java.jdk import JAR, find_jdk, runtime_jar
from grader.languages.java.libraries import Jar
from grader.sandbox.launcher import Child, Launcher
from grader.wire.frames import HEADER, frame_size, pack

CompilerTask = Literal["build", "outline", "resolve", "tests"]
CompileError = tuple[str, int, str]
"""The file at fault, its line, and why."""

CPU_SECONDS = 10
"""For one program. An ordinary one takes a tenth of a second, or a second from cold."""
_WALL_SECONDS = 600
_MEMORY_MB = 448
_OPTIONS = ["-Xms32m", "-Xmn24m", "-Xmx288m", "-Xss8m", "-XX:+ExitOnOutOfMemoryError"]
_POLL_SECONDS = 0.05
_FILES_BLAMED_SINGLY = 2
_MODULE_FILE = "module-info.java"
"""Editors add it unasked. A program runs on the class path, where it means nothing."""
_TOO_COMPLEX = (
    "This file is too large or too deeply nested for the compiler. Make it shorter and simpler."
)


@dataclass(frozen=True)
class CompilerAnswer:
    """The service's reply to one request."""

    result: Any
    excessive: frozenset[str]
    """The files that were left out because they pass a limit."""


class _StoppedError(Exception):
    """The JVM ended, or passed a limit, while it worked on `file`. None: it had not begun one."""

    def __init__(self, file: str | None, *, out_of_time: bool) -> None:
        self.file = file
        self.out_of_time = out_of_time


class _CompilerClient:
    """Sends requests to the service, one at a time, from any thread.

    The first request starts the JVM. Any failure ends it, and the next request starts another, so
    no program can spoil the compiler for the next.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stack = contextlib.ExitStack()
        self._child: Child | None = None
        self._folder = Path()
        """Where the running service can read jars."""
        self._buffer = bytearray()

    def ask(
        self,
        task: CompilerTask,
        files: Mapping[str, bytes],
        absent: Mapping[str, CompileError],
        room: int,
        jars: Sequence[Jar],
        **details: Any,
    ) -> CompilerAnswer:
        """Have the service do `task` on `files`. `absent` has an error for each missing file.

        `jars` are the class path, and `details` are further fields of the request.
        At most `room` bytes are sent, and earlier files come first. A file that stops the compiler
        is marked unusable, and the request is made again. If that keeps happening, all are marked.
        """
        texts = {}
        excessive = set()
        for file, data in files.items():
            if posixpath.basename(file) == _MODULE_FILE:
                continue
            if len(data) <= room:
                texts[file] = data.decode(errors="replace")
                room -= len(data)
            else:
                excessive.add(file)
        with self._lock:
            for attempt in range(_FILES_BLAMED_SINGLY + 2):
                unusable = dict(absent)
                for file in sorted(excessive):
                    unusable[file] = (file, 1, _TOO_COMPLEX)
                request = {"op": task, "files": texts, "unusable": unusable, **details}
                try:
                    return CompilerAnswer(
                        self._exchange_with_retry(request, jars), frozenset(excessive)
                    )
                except _StoppedError as stopped:
                    if stopped.file is None:
                        break
                    if attempt < _FILES_BLAMED_SINGLY:
                        excessive.add(stopped.file)
                    else:
                        excessive.update(texts)
        raise GraderError("The Java compiler ended before it had read the submission.")

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _exchange_with_retry(self, request: dict[str, Any], jars: Sequence[Jar]) -> Any:
        """Try again in a new JVM if this one ends: the machine or an earlier program may be why."""
        try:
            return self._exchange(request, jars)
        except _StoppedError as stopped:
            if stopped.out_of_time:
                raise
        return self._exchange(request, jars)

    def _exchange(self, request: dict[str, Any], jars: Sequence[Jar]) -> Any:
        try:
            child = self._child or self._start()
            frame = pack({**request, "jars": [self._lend(jar) for jar in jars]})
            began = monotonic()
            with contextlib.suppress(BrokenPipeError):  # reading shows that it has gone
                while frame:
                    written = child.write(frame, _POLL_SECONDS)
                    frame = frame[written:]
                    if frame:
                        _check_wall_time(began)
            return self._read_reply(child)
        except BaseException:
            self._stop()
            raise

    def _lend(self, jar: Jar) -> str:
        """Put a jar where the service can read it, and return its path."""
        path = self._folder / jar.file
        try:
            if not path.exists():
                path.write_bytes(jar.data)
                path.chmod(0o644)  # the service may run as another user
        except OSError as error:
            raise GraderError(f"Cannot copy a library into the sandbox: {error}") from error
        return str(path)

    def _start(self) -> Child:
        jdk = find_jdk()
        launcher = self._stack.enter_context(Launcher([]))
        workdir = self._stack.enter_context(launcher.workdir(_MEMORY_MB))
        try:
            (workdir.code / JAR).write_bytes(runtime_jar(jdk))
        except OSError as error:
            raise GraderError(f"Cannot copy the Java runtime into the sandbox: {error}") from error
        child = jdk.start(launcher, workdir, ["grader.compiler.Service"], _OPTIONS)
        self._child = child
        self._folder = workdir.code
        try:
            self._read_reply(child)
        except _StoppedError:
            raise GraderError(f"The JDK in {jdk.home} did not start in the sandbox.") from None
        return child

    def _stop(self) -> None:
        self._child = None
        self._buffer.clear()
        self._stack.close()

    def _read_reply(self, child: Child) -> Any:
        """Wait for the result. Until then, the service reports each file that it starts on."""
        buffer = self._buffer
        file = None
        began = monotonic()
        deadline = child.cpu_seconds() + CPU_SECONDS
        while True:
            _check_wall_time(began)
            while len(buffer) >= (size := frame_size(buffer)):
                message = json.loads(buffer[HEADER:size])
                del buffer[:size]
                if "done" in message:
                    return message["done"]
                file = message["at"]
            data = child.read(_POLL_SECONDS)
            if child.cpu_seconds() > deadline:
                raise _StoppedError(file, out_of_time=True)
            if data == b"" or (data is None and child.excess()):
                raise _StoppedError(file, out_of_time=False)
            buffer += data or b""


def _check_wall_time(began: float) -> None:
    """Give up on a compiler that neither works nor answers. That is the machine's fault."""
    if monotonic() - began > _WALL_SECONDS:
        raise GraderError(f"The Java compiler gave no answer in {_WALL_SECONDS} seconds.")


COMPILER = _CompilerClient()
atexit.register(COMPILER.close)
