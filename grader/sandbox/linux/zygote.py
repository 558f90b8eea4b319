"""The zygote: a clean interpreter that forks every child on Linux. It is a process of its own.

It never holds a test or a submission, so a child inherits no secret. It outlives its launcher just
long enough to end the children and remove their files, however the launcher ended.
"""

import contextlib
import gc
import os
import signal
import socket
import time
from typing import Any

from grader.sandbox import entry, interpreter, paths
from grader.sandbox.cleanup import remove_tree
from grader.sandbox.control import ChildSpec, LauncherSettings, receive, send
from grader.sandbox.linux import kernel, procfs
from grader.sandbox.linux.chmod_fallback import ClosedPaths
from grader.sandbox.linux.confinement import Confinement, spare_uids


class Zygote:
    """Serves the requests of one `ZygoteClient`: each public method is one kind of request.

    A child stays unreaped until `kill`, so its pid cannot pass to another process before then.
    `cleanup` kills the remaining children, and only then reopens any paths that were closed.
    """

    def __init__(self, settings: LauncherSettings, cleanup: contextlib.ExitStack) -> None:
        self._settings = settings
        self._confinement = Confinement(settings)
        self._children: set[int] = set()
        self._closed: ClosedPaths | None = None
        layers = self._confinement.layers
        if "uid" in layers and "landlock" not in layers and "mount" not in layers:
            with contextlib.suppress(OSError):
                self._closed = ClosedPaths()
                cleanup.callback(self._closed.reopen)
        cleanup.callback(self._kill_all)

    def describe(self) -> tuple[list[str], list[str], tuple[int, int]]:
        """Return the fields of a `ZygoteFacts`, as a plain tuple that `marshal` can send."""
        self._close_hidden()
        uids = spare_uids()
        return self._confinement.layers, self._confinement.readable, (uids.start, uids.stop)

    def warm(self, name: str) -> None:
        """Import an entry, so that every later child has it loaded already."""
        entry.load(name)
        gc.freeze()  # Or a child's first collection would copy every page.

    def start(self, fields: tuple[Any, ...], *fds: int) -> int:
        """Start the child that the `fields` of a `ChildSpec` describe, and return its pid."""
        spec = ChildSpec(*fields)
        self._close_hidden()  # Again, because results appear while grading goes on.
        parent = os.getpid()
        if "fork" in self._settings.off:
            pid = self._spawn(spec, fds)
        else:
            pid = os.fork()
            if pid == 0:
                self._confinement.become_child(spec, list(fds), parent)
        self._children.add(pid)
        return pid

    def _spawn(self, spec: ChildSpec, fds: tuple[int, ...]) -> int:
        """Start a child as a new interpreter, where forking is switched off."""
        reader, writer = os.pipe()
        try:
            for fd in fds:
                os.set_inheritable(fd, True)
            argv = interpreter.command("linux.confinement", os.getpid(), *fds)
            actions = [(os.POSIX_SPAWN_DUP2, reader, 0)]
            pid = os.posix_spawn(argv[0], argv, os.environ, file_actions=actions)
            send(writer, (tuple(self._settings), tuple(spec)))
            return pid
        finally:
            os.close(reader)
            os.close(writer)

    def _close_hidden(self) -> None:
        """Where the chmod fallback is in use, close the hidden paths to the children's uids."""
        if self._closed:
            needed = [os.path.realpath(path) for path in self._confinement.readable]
            self._closed.close(
                paths.exclude_paths(self._settings.hidden, [*needed, self._settings.folder])
            )

    def exit_code(self, pid: int, timeout: float) -> int | None:
        """A child's exit code, or None if it still runs at the timeout. It stays unreaped."""
        deadline = time.monotonic() + timeout
        while True:
            ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if ended:
                break
            if time.monotonic() >= deadline:
                return None
            time.sleep(0.001)
        if ended.si_code == os.CLD_EXITED:
            return ended.si_status
        return -ended.si_status  # The signal that ended it.

    def kill(self, pid: int) -> int:
        """Kill a child and all that it started, and return its exit code."""
        code = _kill_and_reap(pid)
        self._children.remove(pid)
        if "seccomp" not in self._confinement.layers:
            # The child could fork. Orphans pass to this process, wherever they moved to.
            while orphans := self._orphans():
                for orphan in orphans:
                    _kill_and_reap(orphan)
        return code

    def _orphans(self) -> list[int]:
        """The processes that this one has adopted, as opposed to started."""
        orphans = []
        for pid, process in procfs.processes().items():
            if process.parent == os.getpid() and pid not in self._children:
                orphans.append(pid)
        return orphans

    def _kill_all(self) -> None:
        for pid in list(self._children):
            self.kill(pid)


def _kill_and_reap(pid: int) -> int:
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def main(descriptor: str) -> None:
    """Serve requests on the socket `descriptor` until the supervisor closes it, then clean up."""
    kernel.prctl(kernel.SET_DUMPABLE, 0)
    # Older gVisor lacks this. It matters only without seccomp, where a child could leave orphans.
    with contextlib.suppress(OSError):
        kernel.prctl(kernel.SET_CHILD_SUBREAPER, 1)
    # Undo any signal settings that were inherited from whatever started the grader.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    control = socket.socket(fileno=int(descriptor))
    control.set_inheritable(False)
    settings = LauncherSettings(*receive(control.fileno()))
    with contextlib.suppress(EOFError, ConnectionError), contextlib.ExitStack() as cleanup:
        cleanup.callback(remove_tree, settings.temporary)
        zygote = Zygote(settings, cleanup)
        entry.silence(2)
        while True:
            _serve(zygote, control)
    os._exit(0)


def _serve(zygote: Zygote, control: socket.socket) -> None:
    """Answer one request with an error and a result, of which one is None."""
    # A request begins with one byte, which carries a new child's pipes and streams, if any.
    _, fds, _, _ = socket.recv_fds(control, 1, 6)
    method, *arguments = receive(control.fileno())
    reply: tuple[str | None, Any]
    try:
        reply = (None, getattr(zygote, method)(*arguments, *fds))
    except Exception as error:
        reply = (f"{type(error).__name__}: {error}", None)
    for fd in fds:
        os.close(fd)
    send(control.fileno(), reply)
