"""The parent of every child on Linux: a clean interpreter that forks on request.

It never holds a test or a submission. It outlives its launcher just long enough to end the
children and remove their files, however the launcher ended.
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
from grader.sandbox.control import Order, Settings, receive, send
from grader.sandbox.linux import kernel, procfs
from grader.sandbox.linux.chmod_fallback import ClosedPaths
from grader.sandbox.linux.confinement import Plan, spare_uids


class Zygote:
    def __init__(self, settings: Settings, cleanup: contextlib.ExitStack) -> None:
        self._settings = settings
        self._plan = Plan(settings)
        self._children: set[int] = set()
        self._closed: ClosedPaths | None = None
        layers = self._plan.layers
        if "uid" in layers and "landlock" not in layers and "mount" not in layers:
            with contextlib.suppress(OSError):
                self._closed = ClosedPaths()
                cleanup.callback(self._closed.reopen)
        cleanup.callback(self._kill_all)

    def describe(self) -> tuple[list[str], list[str], tuple[int, int]]:
        self._close_hidden()
        uids = spare_uids()
        return self._plan.layers, self._plan.readable, (uids.start, uids.stop)

    def warm(self, name: str) -> None:
        entry.load(name)
        gc.freeze()  # Or a child's first collection would copy every page.

    def start(self, fields: tuple[Any, ...], *fds: int) -> int:
        order = Order(*fields)
        self._close_hidden()  # Again, because results appear while grading goes on.
        parent = os.getpid()
        if "fork" in self._settings.off:
            pid = self._spawn(order, fds)
        elif not (pid := os.fork()):
            self._plan.become(order, list(fds), parent)
        self._children.add(pid)
        return pid

    def _spawn(self, order: Order, fds: tuple[int, ...]) -> int:
        reader, writer = os.pipe()
        try:
            for fd in fds:
                os.set_inheritable(fd, True)
            argv = interpreter.command("linux.confinement", os.getpid(), *fds)
            actions = [(os.POSIX_SPAWN_DUP2, reader, 0)]
            pid = os.posix_spawn(argv[0], argv, os.environ, file_actions=actions)
            send(writer, (tuple(self._settings), tuple(order)))
            return pid
        finally:
            os.close(reader)
            os.close(writer)

    def _close_hidden(self) -> None:
        if self._closed:
            needed = [os.path.realpath(path) for path in self._plan.readable]
            self._closed.close(paths.carve(self._settings.hidden, [*needed, self._settings.folder]))

    def exit_code(self, pid: int, patience: float) -> int | None:
        """Leaves the child unreaped, so that its pid cannot pass to another process."""
        deadline = time.monotonic() + patience
        while not (ended := os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
            if time.monotonic() >= deadline:
                return None
            time.sleep(0.001)
        return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status

    def kill(self, pid: int) -> int:
        code = _end(pid)
        self._children.remove(pid)
        if "seccomp" not in self._plan.layers:
            # The child could fork. Orphans pass to this process, wherever they moved to.
            while strays := [
                other
                for other, process in procfs.processes().items()
                if process.parent == os.getpid() and other not in self._children
            ]:
                for stray in strays:
                    _end(stray)
        return code

    def _kill_all(self) -> None:
        for pid in list(self._children):
            self.kill(pid)


def _end(pid: int) -> int:
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def main(descriptor: str) -> None:
    kernel.prctl(kernel.SET_DUMPABLE, 0)
    kernel.prctl(kernel.SET_CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    control = socket.socket(fileno=int(descriptor))
    control.set_inheritable(False)
    settings = Settings(*receive(control.fileno()))
    with contextlib.suppress(EOFError, ConnectionError), contextlib.ExitStack() as cleanup:
        cleanup.callback(remove_tree, settings.temporary)
        zygote = Zygote(settings, cleanup)
        entry.silence(2)
        while True:
            _serve(zygote, control)
    os._exit(0)


def _serve(zygote: Zygote, control: socket.socket) -> None:
    _, fds, _, _ = socket.recv_fds(control, 1, 3)
    method, *arguments = receive(control.fileno())
    reply: tuple[str | None, Any]
    try:
        reply = (None, getattr(zygote, method)(*arguments, *fds))
    except Exception as error:
        reply = (f"{type(error).__name__}: {error}", None)
    for fd in fds:
        os.close(fd)
    send(control.fileno(), reply)
