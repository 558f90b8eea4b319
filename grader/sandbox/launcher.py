"""`Launcher`, the way to start untrusted code in a confined process. Runs in the supervisor."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import GraderError
from grader.sandbox import probe
from grader.sandbox.child import Backend, Child
from grader.sandbox.cleanup import remove_tree
from grader.sandbox.control import LauncherSettings
from grader.sandbox.workdir import Workdir

if TYPE_CHECKING:
    from grader.results import Sandbox

__all__ = ["Child", "Launcher", "Workdir", "protect_this_process", "remove_tree"]

_SWITCHES = ("landlock", "seccomp", "uid", "mount", "fork", "linux")
_PROBE_MEMORY_MB = 64


def protect_this_process() -> None:
    """Keep the user's other processes out of this one's memory and open files, on Linux."""
    if sys.platform == "linux":
        from grader.sandbox.linux import kernel

        with _as_grader_error("protect the grader's memory"):
            kernel.prctl(kernel.SET_DUMPABLE, 0)


class Launcher:
    """Starts children that can read neither the `hidden` paths nor each other's workdirs.

    Use it as a context manager:

        with Launcher(hidden) as launcher, launcher.workdir(memory_mb=256) as workdir:
            (workdir.code / "stats.py").write_text(source)
            child = launcher.start_python(workdir, "module:function")

    The workdirs lie in `workspace`, by default a temporary folder. No child outlives its workdir,
    and no workdir outlives the launcher. If this process is killed, a helper process cleans up.

    How much is really hidden depends on the machine: `probe` finds out. A failure of the sandbox
    itself raises `GraderError`, because it is never the student's fault.
    """

    def __init__(self, hidden: Iterable[Path], *, workspace: Path | None = None) -> None:
        off = _switched_off()
        protect_this_process()
        self._children: list[Child] = []
        self._backend: Backend | None = None
        with _as_grader_error("make the sandbox's folder"):
            home = os.path.realpath(workspace or tempfile.mkdtemp(prefix="grader-"))
            os.makedirs(home, exist_ok=True)
            # Failure messages are stripped of a workdir's path, which is known by this prefix.
            folder = tempfile.mkdtemp(prefix="workdirs-", dir=home)
            if sys.platform == "linux" and os.geteuid() == 0:
                for path in (home, folder):  # Another uid may pass through, but not look around.
                    os.chmod(path, os.stat(path).st_mode | 0o011)
        hidden_paths = sorted({os.path.realpath(path) for path in hidden})
        temporary = folder if workspace else home
        self._settings = LauncherSettings(folder, temporary, hidden_paths, off)
        self._serves_forks = can_fork()
        try:
            with _as_grader_error("start the sandbox"):
                self._backend = _backend_for(self._settings)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Launcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def workdir(self, memory_mb: int) -> Iterator[Workdir]:
        """Make a new workdir. On exit its children are killed and its files removed."""
        with _as_grader_error("make a folder in the sandbox"):
            folder = tempfile.mkdtemp(prefix="", dir=self._settings.folder)
            workdir = Workdir(Path(folder), memory_mb)
        try:
            yield workdir
        finally:
            for child in self._children:
                if child.workdir is workdir:
                    child.kill()
            remove_tree(workdir.folder)

    def warm(self, entry: str) -> None:
        """Begin to import the module of `entry`, so that `start_python` need not wait for it."""
        self._open_backend().warm(entry)

    def start_python(self, workdir: Workdir, entry: str, streams: Sequence[int] = ()) -> Child:
        """Call `entry`, a `"module:function"`, with the descriptors to read from and write to.

        `streams` are three pipe ends, which become its standard input, output and error.
        """
        return self._start(workdir, entry, [], [], streams)

    def start_program(
        self,
        workdir: Workdir,
        argv: Sequence[str | Path],
        readable: Iterable[Path] = (),
        streams: Sequence[int] = (),
    ) -> Child:
        """Run a program that talks on its standard input and output, and may read `readable`.

        With `streams`, as for `start_python`, the child's own `read` and `write` do not reach it.
        """
        program, *arguments = map(str, argv)
        found = shutil.which(program)
        if not found:
            raise GraderError(f"The sandbox could not start {program}: there is no such program.")
        found = os.path.abspath(found)
        paths = [os.path.abspath(path) for path in readable if os.path.exists(path)]
        return self._start(workdir, "", [found, *arguments], [*paths, found], streams)

    def probe(self) -> Sandbox:
        """Report the layers in use, and whether a real child can open hidden files or a socket."""
        from grader.results import Sandbox

        backend = self._open_backend()
        with (
            self.workdir(_PROBE_MEMORY_MB) as workdir,
            self.workdir(_PROBE_MEMORY_MB) as other,
            _as_grader_error("try the sandbox"),
        ):
            # A file in another workdir, so that there is always something that must be hidden.
            canary = other.scratch / "canary"
            canary.touch()
            files_hidden, network_blocked = probe.check_confinement(
                self.start_python(workdir, probe.ENTRY),
                [str(canary), *self._settings.hidden],
                [*backend.readable(), self._settings.folder],
            )
        return Sandbox(
            layers=tuple(backend.layers()),
            files_hidden=files_hidden,
            network_blocked=network_blocked,
        )

    @property
    def serves_forks(self) -> bool:
        """Whether forks of this process can start children too, one fork at a time."""
        return self._serves_forks

    def disown_children(self) -> None:
        """Count every child as killed, because a fork of this process has killed it."""
        for child in self._children:
            if not child.killed:
                child.killed = True
                child.workdir.live_children -= 1

    def close(self) -> None:
        """Kill every child and remove every workdir."""
        backend = self._backend
        self._backend = None
        # The steps run last to first, and each runs even if an earlier one fails.
        with contextlib.ExitStack() as steps:
            steps.callback(remove_tree, self._settings.temporary)
            if backend:
                steps.callback(backend.close)
            for child in self._children:
                steps.callback(child.kill)

    def _open_backend(self) -> Backend:
        if self._backend is None:
            raise GraderError("The sandbox is closed.")
        return self._backend

    def _start(
        self,
        workdir: Workdir,
        entry: str,
        argv: list[str],
        readable: list[str],
        streams: Sequence[int],
    ) -> Child:
        with _as_grader_error(f"start {entry or argv[0]} in the sandbox"):
            child = self._open_backend().start(workdir, entry, argv, readable, streams)
        self._children = [other for other in self._children if not other.killed]
        self._children.append(child)
        return child


def can_fork() -> bool:
    """Whether test processes are forked here. If not, each is a new interpreter, and is slow."""
    return sys.platform == "linux" and not {"linux", "fork"} & {*_switched_off()}


def _backend_for(settings: LauncherSettings) -> Backend:
    if sys.platform == "linux" and "linux" not in settings.off:
        from grader.sandbox.linux.backend import LinuxBackend

        return LinuxBackend(settings)
    from grader.sandbox.portable.backend import PortableBackend

    return PortableBackend(settings)


def _switched_off() -> list[str]:
    """The layers named in `GRADER_SANDBOX_OFF`, so that the others can be tested alone."""
    names = os.environ.get("GRADER_SANDBOX_OFF", "").replace(",", " ").split()
    for name in names:
        if name not in _SWITCHES:
            raise GraderError(
                f"GRADER_SANDBOX_OFF has no layer `{name}`. The layers are {', '.join(_SWITCHES)}."
            )
    return names


@contextlib.contextmanager
def _as_grader_error(action: str) -> Iterator[None]:
    """Turn an `OSError` into a `GraderError` that says which `action` failed."""
    try:
        yield
    except OSError as error:
        raise GraderError(f"Cannot {action}: {error}.") from error
