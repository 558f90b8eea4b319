"""Starts and watches children on macOS and Windows. Runs in the supervisor.

This contains accidents, such as an endless loop. It hides nothing from a child.
"""

import contextlib
import functools
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from grader.errors import GraderError
from grader.sandbox import interpreter, limits
from grader.sandbox.child import ENDING_SECONDS, START_SECONDS, Child, ResourceUsage
from grader.sandbox.control import ChildSpec, LauncherSettings, receive, send
from grader.sandbox.pipes import ThreadedPipes
from grader.sandbox.portable import janitor
from grader.sandbox.portable.streams import hand_over
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

try:
    import psutil
except ImportError as error:
    raise GraderError("This sandbox needs psutil: run `pip install psutil`.") from error

_IDLE_SECONDS = 0.25
"""A child whose CPU time has stood still for this long counts as waiting."""

# Options for `subprocess.Popen`.
_OWN_PROCESS_GROUP: dict[str, Any]
_RESOURCE_LIMITS: dict[str, Any]
if sys.platform == "win32":
    _OWN_PROCESS_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    _RESOURCE_LIMITS = {}
else:
    _OWN_PROCESS_GROUP = {"start_new_session": True}
    _RESOURCE_LIMITS = {"preexec_fn": functools.partial(limits.limit_process, own_uid=False)}


class PortableBackend:
    """Starts each child as a new process, and keeps the janitor told of the live ones."""

    def __init__(self, settings: LauncherSettings) -> None:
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

    def start(
        self,
        workdir: Workdir,
        entry: str,
        argv: list[str],
        readable: list[str],
        streams: Sequence[int] = (),
    ) -> Child:
        scratch = str(workdir.scratch)
        child_input, writer = os.pipe()
        reader, child_output = os.pipe()
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(os.close, reader)
            on_failure.callback(os.close, writer)
            with open(child_input, "rb") as stdin, open(child_output, "wb") as stdout:
                if argv and streams:
                    process = _spawn(argv, scratch, *streams, **_RESOURCE_LIMITS)
                elif argv:
                    process = _spawn(argv, scratch, stdin, stdout, **_RESOURCE_LIMITS)
                else:  # A Python child lowers its own limits.
                    numbers, options = hand_over(streams)
                    command = interpreter.command("portable.child_main", *numbers)
                    process = _spawn(command, scratch, stdin, stdout, **options)
            on_failure.callback(process.wait)
            on_failure.callback(process.kill)
            pid = process.pid
            if entry:
                spec = ChildSpec(str(workdir.code), scratch, workdir.memory_mb, entry, [], [], None)
                pid = self._handshake(process, spec, reader, writer)
            on_failure.pop_all()
        self._pids.append(pid)
        self._tell_janitor()
        return PortableChild(pid, workdir, ThreadedPipes(reader, writer), process, self._on_killed)

    def _handshake(
        self, process: subprocess.Popen[bytes], spec: ChildSpec, reader: int, writer: int
    ) -> int:
        """Tell a new Python child what to run, and return the pid that it reports."""
        watchdog = threading.Timer(START_SECONDS, process.kill)
        watchdog.start()
        try:
            send(writer, (tuple(self._settings), tuple(spec)))
            reply = receive(reader)
        except (EOFError, OSError):
            reply = "it ended at once"
        finally:
            watchdog.cancel()
        if not isinstance(reply, int):
            raise GraderError(f"The sandbox could not start {spec.entry}: {reply}")
        return reply

    def _on_killed(self, pid: int) -> None:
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
    argv: list[str],
    home: str,
    stdin: Any,
    stdout: Any,
    stderr: Any = subprocess.DEVNULL,
    **options: Any,
) -> subprocess.Popen[bytes]:
    environment = interpreter.environment() | dict.fromkeys(interpreter.HOME_VARIABLES, home)
    return subprocess.Popen(
        argv,
        cwd=home,
        env=environment,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        **(_OWN_PROCESS_GROUP | options),
    )


class PortableChild(Child):
    """A child that is measured and killed through psutil."""

    def __init__(
        self,
        pid: int,
        workdir: Workdir,
        pipes: ThreadedPipes,
        process: subprocess.Popen[bytes],
        on_killed: Callable[[int], None],
    ) -> None:
        super().__init__(pid, workdir)
        self._pipes = pipes
        self._process = process
        self._on_killed = on_killed
        self._watched: psutil.Process | None = None
        with contextlib.suppress(psutil.Error):
            self._watched = psutil.Process(pid)
        self._descendants: set[psutil.Process] = set()
        self._last_busy_time = time.monotonic()
        self._last_busy_cpu = 0.0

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
        now = time.monotonic()
        cpu = self.cpu_seconds()
        if cpu > self._last_busy_cpu:
            self._last_busy_time = now
            self._last_busy_cpu = cpu
        return self.killed or now - self._last_busy_time > _IDLE_SECONDS

    def _process_tree(self) -> list[psutil.Process]:
        """The child and its descendants. These are remembered, since orphans cannot be found."""
        if self._watched is None:
            return []
        with contextlib.suppress(psutil.Error):
            self._descendants.update(self._watched.children(recursive=True))
        self._descendants = {process for process in self._descendants if process.is_running()}
        return [self._watched, *self._descendants]

    def _usage(self) -> ResourceUsage:
        memory = threads = processes = 0
        for process in self._process_tree():
            with contextlib.suppress(psutil.Error):
                memory += process.memory_info().rss
                threads += process.num_threads()
                processes += 1
        return ResourceUsage(memory, threads, processes)

    def _exit_code(self) -> int | None:
        try:
            return self._process.wait(ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            return None

    def _destroy(self) -> int | None:
        processes = self._process_tree()
        # A pid that was reaped may be another process's by now. A group's id is not reused while
        # it has members.
        if sys.platform != "win32" and (
            self._process.returncode is None or not psutil.pid_exists(self.pid)
        ):
            janitor.kill_group(self.pid)
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._process.kill()
        self._on_killed(self.pid)
        self._pipes.close()
        return self._process.wait()
