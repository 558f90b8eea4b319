"""Asks the zygote for children, and watches them through /proc. Runs in the supervisor."""

import contextlib
import random
import shutil
import signal
from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.errors import GraderError
from grader.sandbox import paths
from grader.sandbox.child import ENDING_SECONDS, Child, ResourceUsage
from grader.sandbox.control import READY, ChildSpec, LauncherSettings
from grader.sandbox.linux import procfs
from grader.sandbox.linux.zygote_client import ZygoteClient, ZygoteLostError, wait_readable
from grader.sandbox.pipes import PolledPipes
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS, os, time

__builtins__ = OWN_BUILTINS


class ZygoteFacts(NamedTuple):
    """What a zygote has found out about this machine."""

    layers: list[str]
    readable: list[str]
    spare_uids: tuple[int, int]
    """The start and the stop of the range from which children get their uids."""


class LinuxBackend:
    """Starts children through a zygote, and replaces the zygote if it has died."""

    def __init__(self, settings: LauncherSettings) -> None:
        self._settings = settings
        self._zygote = ZygoteClient(settings)
        self._facts: ZygoteFacts | None = None

    def _describe(self) -> ZygoteFacts:
        """Make sure that a zygote runs, and return its facts."""
        if self._zygote.has_ended():
            self._zygote.close()
            self._zygote = ZygoteClient(self._settings)
            self._facts = None
        if self._facts is None:
            self._facts = ZygoteFacts(*self._zygote.ask("describe"))
        return self._facts

    def layers(self) -> list[str]:
        return self._describe().layers

    def readable(self) -> list[str]:
        return self._describe().readable

    def warm(self, entry: str) -> None:
        # An import that fails here fails again in the child, which reports it.
        if entry not in self._zygote.warmed:
            self._zygote.warmed.add(entry)
            self._zygote.tell("warm", entry)

    def start(
        self,
        workdir: Workdir,
        entry: str,
        argv: list[str],
        readable: list[str],
        streams: Sequence[int] = (),
    ) -> Child:
        layers, _, uids = self._describe()
        writes_code = bool(entry) and workdir.can_restore_code
        if entry:
            self.warm(entry)
        if "uid" in layers:
            argv, readable = _copy_unreadable(
                workdir, argv, readable, has_private_root="mount" in layers
            )
            uid = workdir.uid or random.SystemRandom().randrange(*uids)
            workdir.grant_to(uid, writes_code=writes_code)
            for fd in streams:  # Opening `/dev/stdin` takes the right to the pipe itself.
                os.fchown(fd, uid, uid)
        spec = ChildSpec(
            str(workdir.code),
            str(workdir.scratch),
            workdir.memory_mb,
            entry,
            argv,
            readable,
            workdir.uid,
            writes_code,
        )
        return self._start_child(spec, workdir, streams, may_fork="seccomp" not in layers)

    def _start_child(
        self, spec: ChildSpec, workdir: Workdir, streams: Sequence[int], *, may_fork: bool
    ) -> Child:
        """Have the zygote start a child, and wait until it is confined."""
        with contextlib.ExitStack() as on_failure, contextlib.ExitStack() as in_any_case:
            # The child's ends are closed here once they are sent, or no pipe would ever end.
            with contextlib.ExitStack() as once_sent:
                child_input, writer = _pipe(once_sent, on_failure)
                reader, child_output = _pipe(on_failure, once_sent)
                status, child_status = _pipe(in_any_case, once_sent)
                fds = [child_input, child_output, child_status, *streams]
                pid = self._zygote.ask("start", tuple(spec), fds=fds)
            pipes = PolledPipes(reader, writer)
            child = LinuxChild(pid, workdir, pipes, self._zygote, may_fork=may_fork)
            on_failure.pop_all()  # From here on, killing the child closes its pipes.
            on_failure.callback(child.kill)
            report = _read_to_end(status)
            if report != READY:
                name = spec.entry or spec.argv[0]
                reason = report.lstrip(READY).decode(errors="replace") or "it ended at once"
                raise GraderError(f"The sandbox could not start {name}: {reason}")
            on_failure.pop_all()
        return child

    def close(self) -> None:
        self._zygote.close()


def _read_to_end(fd: int) -> bytes:
    data = b""
    while True:
        wait_readable(fd)
        more = os.read(fd, 4096)
        if not more:
            return data
        data += more


def _pipe(reading: contextlib.ExitStack, writing: contextlib.ExitStack) -> tuple[int, int]:
    """Make a pipe. The stack `reading` closes its read end, and `writing` its write end."""
    reader, writer = os.pipe()
    reading.callback(os.close, reader)
    writing.callback(os.close, writer)
    return reader, writer


def _copy_unreadable(
    workdir: Workdir, argv: list[str], readable: list[str], *, has_private_root: bool
) -> tuple[list[str], list[str]]:
    """Copy into the workdir what the child's uid could not read in place, such as root's cache.

    Returns `argv` and `readable` with the paths of the copies put in.
    """
    kept = []
    for number, path in enumerate(readable):
        if paths.others_can_read(path, check_parents=not has_private_root):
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
    """A child of the zygote. It is measured from here, but only the zygote can kill and reap it."""

    def __init__(
        self,
        pid: int,
        workdir: Workdir,
        pipes: PolledPipes,
        zygote: ZygoteClient,
        *,
        may_fork: bool,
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
                status = procfs.status(self.pid)
                if status:
                    self._cpu = max(self._cpu, status.ticks / os.sysconf("SC_CLK_TCK"))
        return self._cpu

    def is_waiting(self) -> bool:
        # A wait for the disk (D) is the machine's slowness, not the student's.
        return self.killed or all(
            thread.state not in (b"R", b"D") for thread in procfs.threads(self.pid)
        )

    def _usage(self) -> ResourceUsage:
        pids = {self.pid}
        if self._may_fork:
            pids = procfs.process_tree(self.pid)
        found = list(filter(None, map(procfs.status, pids)))
        pages = sum(status.pages for status in found)
        if not pages:
            # A process whose first thread has ended shows its memory only under the others.
            pages = max((thread.pages for thread in procfs.threads(self.pid)), default=0)
        threads = sum(status.threads for status in found)
        return ResourceUsage(pages * os.sysconf("SC_PAGE_SIZE"), threads, len(found))

    def _exit_code(self) -> int | None:
        return self._ask("exit_code", self.pid, ENDING_SECONDS)

    def _destroy(self) -> int | None:
        try:
            return self._ask("kill", self.pid)
        finally:
            self._pipes.close()

    def _ask(self, *request: Any) -> int | None:
        """Send the zygote a request whose result is this child's exit code."""
        try:
            code: int | None = self._zygote.ask(*request)
        except ZygoteLostError:
            return -signal.SIGKILL  # Children die with their parent.
        return code
