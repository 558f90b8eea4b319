"""The trusted side on macOS and Windows: contains accidents, and hides nothing."""

import contextlib
import functools
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from grader.errors import GraderError
from grader.sandbox import interpreter, limits
from grader.sandbox.child import ENDING_SECONDS, START_SECONDS, Child, Usage
from grader.sandbox.control import Order, Settings, receive, send
from grader.sandbox.pipes import ThreadedPipes
from grader.sandbox.portable import janitor
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

try:
    import psutil
except ImportError as error:
    raise GraderError("This sandbox needs psutil: run `pip install psutil`.") from error

_APART: dict[str, Any]
_LIMITED: dict[str, Any]
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    _LIMITED = {}
else:
    _APART = {"start_new_session": True}
    _LIMITED = {"preexec_fn": functools.partial(limits.limit_process, own_uid=False)}


class PortableStarter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pids: list[int] = []
        reader, self._to_janitor = os.pipe()
        with open(reader, "rb") as source:
            self._janitor = _spawn(
                interpreter.command("portable.janitor"),
                os.path.abspath(os.sep),
                source,
                subprocess.DEVNULL,
            )
        send(self._to_janitor, settings.temporary)

    def layers(self) -> list[str]:
        return ["limits"]

    def readable(self) -> list[str]:
        return []

    def warm(self, entry: str) -> None:
        """Every child is a new interpreter, so there is nothing to keep warm."""

    def start(self, workdir: Workdir, entry: str, argv: list[str], readable: list[str]) -> Child:
        scratch = str(workdir.scratch)
        (source, writer), (reader, sink) = os.pipe(), os.pipe()
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(os.close, reader)
            on_failure.callback(os.close, writer)
            with open(source, "rb") as stdin, open(sink, "wb") as stdout:
                command = argv or interpreter.command("portable.child_main")
                process = _spawn(command, scratch, stdin, stdout, **(_LIMITED if argv else {}))
            on_failure.callback(process.wait)
            on_failure.callback(process.kill)
            pid = process.pid
            if entry:
                order = Order(str(workdir.code), scratch, workdir.memory_mb, entry, [], [], None)
                pid = self._greet(process, order, reader, writer)
            on_failure.pop_all()
        self._pids.append(pid)
        self._tell_janitor()
        return PortableChild(pid, workdir, ThreadedPipes(reader, writer), process, self._forget)

    def _greet(
        self, process: subprocess.Popen[bytes], order: Order, reader: int, writer: int
    ) -> int:
        watchdog = threading.Timer(START_SECONDS, process.kill)
        watchdog.start()
        try:
            send(writer, (tuple(self._settings), tuple(order)))
            reply = receive(reader)
        except (EOFError, OSError):
            reply = "it ended at once"
        finally:
            watchdog.cancel()
        if not isinstance(reply, int):
            raise GraderError(f"The sandbox could not start {order.entry}: {reply}")
        return reply

    def _forget(self, pid: int) -> None:
        self._pids.remove(pid)
        self._tell_janitor()

    def _tell_janitor(self) -> None:
        with contextlib.suppress(OSError):  # Without it, only a killed grader leaves a mess.
            send(self._to_janitor, self._pids)

    def close(self) -> None:
        os.close(self._to_janitor)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._janitor.wait(ENDING_SECONDS)
        self._janitor.kill()
        self._janitor.wait()


def _spawn(
    argv: list[str], home: str, stdin: Any, stdout: Any, **options: Any
) -> subprocess.Popen[bytes]:
    environment = interpreter.environment() | dict.fromkeys(interpreter.HOME_VARIABLES, home)
    return subprocess.Popen(
        argv,
        cwd=home,
        env=environment,
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        **(_APART | options),
    )


class PortableChild(Child):
    def __init__(
        self,
        pid: int,
        workdir: Workdir,
        pipes: ThreadedPipes,
        process: subprocess.Popen[bytes],
        forget: Callable[[int], None],
    ) -> None:
        super().__init__(pid, workdir)
        self._pipes = pipes
        self._process = process
        self._forget = forget
        self._watched: psutil.Process | None = None
        with contextlib.suppress(psutil.Error):
            self._watched = psutil.Process(pid)
        self._descendants: set[psutil.Process] = set()
        self._last_busy = (time.monotonic(), 0.0)

    def write(self, data: bytes, timeout: float) -> int:
        return self._pipes.write(data, timeout)

    def read(self, timeout: float) -> bytes | None:
        return self._pipes.read(timeout)

    def cpu_seconds(self) -> float:
        if self._watched and not self.killed:
            with contextlib.suppress(psutil.Error):
                times = self._watched.cpu_times()
                self._cpu = max(self._cpu, times.user + times.system)
        return self._cpu

    def is_waiting(self) -> bool:
        # These systems call a sleeping process "running", so go by whether its CPU time moves.
        now, cpu = time.monotonic(), self.cpu_seconds()
        if cpu > self._last_busy[1]:
            self._last_busy = (now, cpu)
        return self.killed or now - self._last_busy[0] > 0.25

    def _family(self) -> list[psutil.Process]:
        """Remembers descendants, which cannot be found once their parent has ended."""
        if self._watched is None:
            return []
        with contextlib.suppress(psutil.Error):
            self._descendants.update(self._watched.children(recursive=True))
        self._descendants = {process for process in self._descendants if process.is_running()}
        return [self._watched, *self._descendants]

    def _usage(self) -> Usage:
        memory = threads = processes = 0
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                memory += process.memory_info().rss
                threads += process.num_threads()
                processes += 1
        return Usage(memory, threads, processes)

    def _exit_code(self) -> int | None:
        try:
            return self._process.wait(ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            return None

    def _destroy(self) -> int | None:
        family = self._family()
        # A pid that was reaped may be another process's by now. A group's id is not reused while
        # it has members.
        if sys.platform != "win32" and (
            self._process.returncode is None or not psutil.pid_exists(self.pid)
        ):
            janitor.kill_group(self.pid)
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._process.kill()
        self._forget(self.pid)
        self._pipes.close()
        return self._process.wait()
