"""The trusted side on Linux: asks the zygote for children, and watches them through /proc."""

import contextlib
import random
import select
import shutil
import signal
import socket
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from grader.errors import GraderError
from grader.sandbox import interpreter, paths
from grader.sandbox.child import ENDING_SECONDS, START_SECONDS, Child, Usage
from grader.sandbox.control import READY, Order, Settings, pack, receive
from grader.sandbox.linux import procfs
from grader.sandbox.pipes import PolledPipes
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS, os, time

__builtins__ = OWN_BUILTINS


class _LostError(GraderError):
    """The zygote has ended."""


class _Zygote:
    """The line to one zygote process."""

    def __init__(self, settings: Settings) -> None:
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
        self._unread = 0
        self.warmed: set[str] = set()
        with contextlib.suppress(OSError):  # The first request reports it.
            self._socket.sendall(pack(tuple(settings)))

    def tell(self, *request: Any, fds: Sequence[int] = ()) -> None:
        """Send a request, and leave its reply to be skipped."""
        data = b"!" + pack(request)
        with self._lock, contextlib.suppress(OSError):
            self._unread += 1
            sent = socket.send_fds(self._socket, [data], fds) if fds else 0
            if sent < len(data):
                self._socket.sendall(data[sent:])

    def ask(self, *request: Any, fds: Sequence[int] = ()) -> Any:
        with self._lock:
            self.tell(*request, fds=fds)
            try:
                while self._unread:
                    _await(self._socket.fileno())
                    error, result = receive(self._socket.fileno())
                    self._unread -= 1
            except (EOFError, OSError, ValueError) as lost:
                self._process.kill()
                raise _LostError(f"The sandbox has stopped. {self.close()}".strip()) from lost
        if error:
            raise GraderError(f"The sandbox could not start a process: {error}")
        return result

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> str:
        """Wait for it to clean up, and return the last line of its complaints."""
        if self._socket.fileno() < 0:
            return ""
        with contextlib.suppress(OSError), self._socket:
            self._socket.shutdown(socket.SHUT_WR)
            while _await(self._socket.fileno()) and self._socket.recv(4096):
                pass
        self._process.kill()
        return self._process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]


def _await(fd: int) -> bool:
    poll = select.poll()
    poll.register(fd, select.POLLIN)
    if not poll.poll(START_SECONDS * 1000):
        raise TimeoutError(f"no answer in {START_SECONDS} seconds")
    return True


class LinuxStarter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._zygote = _Zygote(settings)
        self._facts: tuple[list[str], list[str], tuple[int, int]] | None = None

    def _describe(self) -> tuple[list[str], list[str], tuple[int, int]]:
        if self._zygote.has_ended():
            self._zygote.close()
            self._zygote, self._facts = _Zygote(self._settings), None
        if self._facts is None:
            self._facts = self._zygote.ask("describe")
        return self._facts

    def layers(self) -> list[str]:
        return self._describe()[0]

    def readable(self) -> list[str]:
        return self._describe()[1]

    def warm(self, entry: str) -> None:
        # An import that fails here fails again in the child, which reports it.
        if entry not in self._zygote.warmed:
            self._zygote.warmed.add(entry)
            self._zygote.tell("warm", entry)

    def start(self, workdir: Workdir, entry: str, argv: list[str], readable: list[str]) -> Child:
        layers, _, uids = self._describe()
        if entry:
            self.warm(entry)
        if "uid" in layers:
            argv, readable = _lend(workdir, argv, readable, jailed="mount" in layers)
            workdir.admit(workdir.uid or random.SystemRandom().randrange(*uids))
        order = Order(
            str(workdir.code),
            str(workdir.scratch),
            workdir.memory_mb,
            entry,
            argv,
            readable,
            workdir.uid,
        )
        with contextlib.ExitStack() as on_failure, contextlib.ExitStack() as in_any_case:
            with contextlib.ExitStack() as theirs:
                source, writer = _pipe(theirs, on_failure)
                reader, sink = _pipe(on_failure, theirs)
                status, report = _pipe(in_any_case, theirs)
                pid = self._zygote.ask("start", tuple(order), fds=[source, sink, report])
            pipes = PolledPipes(reader, writer)
            child = LinuxChild(pid, workdir, pipes, self._zygote, may_fork="seccomp" not in layers)
            on_failure.pop_all()
            on_failure.callback(child.kill)
            word = b""
            while _await(status) and (more := os.read(status, 4096)):
                word += more
            if word != READY:
                reason = word.lstrip(READY).decode(errors="replace") or "it ended at once"
                raise GraderError(f"The sandbox could not start {entry or argv[0]}: {reason}")
            on_failure.pop_all()
        return child

    def close(self) -> None:
        self._zygote.close()


def _pipe(reading: contextlib.ExitStack, writing: contextlib.ExitStack) -> tuple[int, int]:
    reader, writer = os.pipe()
    reading.callback(os.close, reader)
    writing.callback(os.close, writer)
    return reader, writer


def _lend(
    workdir: Workdir, argv: list[str], readable: list[str], *, jailed: bool
) -> tuple[list[str], list[str]]:
    """Copy into the cell what the child's uid could not read in place, such as root's cache."""
    kept = []
    for number, path in enumerate(readable):
        if paths.open_to_others(path, by_its_parents=not jailed):
            kept.append(path)
            continue
        copy = workdir.folder / f"lent-{number}" / os.path.basename(path)
        if not copy.exists():
            copy.parent.mkdir()
            if os.path.isdir(path):
                shutil.copytree(path, copy, ignore_dangling_symlinks=True)
            else:
                shutil.copy(path, copy)
            for part in (copy.parent, *copy.parent.rglob("*")):
                part.chmod(0o755)
        argv = [word.replace(path, str(copy)) for word in argv]
        kept.append(str(copy))
    return argv, kept


class LinuxChild(Child):
    def __init__(
        self, pid: int, workdir: Workdir, pipes: PolledPipes, zygote: _Zygote, *, may_fork: bool
    ) -> None:
        super().__init__(pid, workdir)
        self._pipes = pipes
        self._zygote = zygote
        self._may_fork = may_fork
        self._clock = ~pid << 3 | 2  # What `clock_getcpuclockid` returns.

    def write(self, data: bytes, timeout: float) -> int:
        self.workdir.share_scratch()
        return self._pipes.write(data, timeout)

    def read(self, timeout: float) -> bytes | None:
        return self._pipes.read(timeout)

    def cpu_seconds(self) -> float:
        if not self.killed:
            try:
                self._cpu = time.clock_gettime(self._clock)
            except OSError:
                if status := procfs.status(self.pid):
                    self._cpu = max(self._cpu, status.ticks / os.sysconf("SC_CLK_TCK"))
        return self._cpu

    def is_waiting(self) -> bool:
        # A wait for the disk (D) is the machine's slowness, not the student's.
        return self.killed or all(
            thread.state not in (b"R", b"D") for thread in procfs.threads(self.pid)
        )

    def _usage(self) -> Usage:
        family = list(procfs.family(self.pid)) if self._may_fork else [self.pid]
        found = [status for pid in family if (status := procfs.status(pid))]
        # A process whose first thread has ended shows its memory only under the others.
        pages = sum(status.pages for status in found) or max(
            (thread.pages for thread in procfs.threads(self.pid)), default=0
        )
        threads = sum(status.threads for status in found)
        return Usage(pages * os.sysconf("SC_PAGE_SIZE"), threads, len(found))

    def _exit_code(self) -> int | None:
        return self._ask("exit_code", self.pid, ENDING_SECONDS)

    def _destroy(self) -> int | None:
        try:
            return self._ask("kill", self.pid)
        finally:
            self._pipes.close()

    def _ask(self, *request: Any) -> int | None:
        try:
            code: int | None = self._zygote.ask(*request)
        except _LostError:
            return -signal.SIGKILL  # Children die with their parent.
        return code
