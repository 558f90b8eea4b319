"""Starts untrusted code in confined processes, and leaves nothing of them behind."""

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
from grader.sandbox.child import Child, Starter
from grader.sandbox.cleanup import remove_tree
from grader.sandbox.control import Settings
from grader.sandbox.workdir import Workdir

if TYPE_CHECKING:
    from grader.results import Sandbox

__all__ = ["Child", "Launcher", "Workdir", "protect_this_process", "remove_tree"]

_SWITCHES = ("landlock", "seccomp", "uid", "mount", "fork", "linux")


def protect_this_process() -> None:
    """Keep the user's other processes out of this one's memory and open files, on Linux."""
    if sys.platform == "linux":
        from grader.sandbox.linux import kernel

        with _blaming_the_machine("protect the grader's memory"):
            kernel.prctl(kernel.SET_DUMPABLE, 0)


class Launcher:
    """Starts children that can read neither `hidden` nor each other's cells.

    The cells lie in `workspace`, by default a temporary folder.
    """

    def __init__(self, hidden: Iterable[Path], *, workspace: Path | None = None) -> None:
        off = _switched_off()
        protect_this_process()
        self._children: list[Child] = []
        self._starter: Starter | None = None
        with _blaming_the_machine("make the sandbox's folder"):
            home = os.path.realpath(workspace or tempfile.mkdtemp(prefix="grader-"))
            os.makedirs(home, exist_ok=True)
            folder = tempfile.mkdtemp(prefix="cells-", dir=home)
            if sys.platform == "linux" and os.geteuid() == 0:
                for path in (home, folder):  # Another uid may pass through, but not look around.
                    os.chmod(path, os.stat(path).st_mode | 0o011)
        secrets = sorted({os.path.realpath(path) for path in hidden})
        self._settings = Settings(folder, folder if workspace else home, secrets, off)
        try:
            with _blaming_the_machine("start the sandbox"):
                self._starter = _starter_for(self._settings)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Launcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def workdir(self, memory_mb: int) -> Iterator[Workdir]:
        """A new cell. On exit its children are killed and its files removed."""
        with _blaming_the_machine("make a folder in the sandbox"):
            workdir = Workdir(
                Path(tempfile.mkdtemp(prefix="", dir=self._settings.folder)), memory_mb
            )
        try:
            yield workdir
        finally:
            for child in self._children:
                if child.workdir is workdir:
                    child.kill()
            remove_tree(workdir.folder)

    def warm(self, entry: str) -> None:
        """Begin to import the module of `entry`, so that `start_python` need not wait for it."""
        self._open().warm(entry)

    def start_python(self, workdir: Workdir, entry: str) -> Child:
        """Call `entry`, a `"module:function"`, with the descriptors to read from and write to."""
        return self._start(workdir, entry, [], [])

    def start_program(
        self, workdir: Workdir, argv: Sequence[str | Path], readable: Iterable[Path] = ()
    ) -> Child:
        """Run a program that talks on its standard input and output, and may read `readable`."""
        program, *arguments = map(str, argv)
        if not (found := shutil.which(program)):
            raise GraderError(f"The sandbox could not start {program}: there is no such program.")
        found = os.path.abspath(found)
        paths = [os.path.abspath(path) for path in readable if os.path.exists(path)]
        return self._start(workdir, "", [found, *arguments], [*paths, found])

    def probe(self) -> Sandbox:
        """Let a child try to open a canary, the hidden files and a socket, and report on it."""
        from grader.results import Sandbox

        starter = self._open()
        with (
            self.workdir(64) as workdir,
            self.workdir(64) as other,
            _blaming_the_machine("try the sandbox"),
        ):
            canary = other.scratch / "canary"
            canary.touch()
            files_hidden, network_blocked = probe.try_guards(
                self.start_python(workdir, probe.ENTRY),
                [str(canary), *self._settings.hidden],
                [*starter.readable(), self._settings.folder],
            )
        return Sandbox(
            layers=tuple(starter.layers()),
            files_hidden=files_hidden,
            network_blocked=network_blocked,
        )

    def close(self) -> None:
        """Kill every child and remove every cell."""
        starter, self._starter = self._starter, None
        with contextlib.ExitStack() as steps:
            steps.callback(remove_tree, self._settings.temporary)
            if starter:
                steps.callback(starter.close)
            for child in self._children:
                steps.callback(child.kill)

    def _open(self) -> Starter:
        if self._starter is None:
            raise GraderError("The sandbox is closed.")
        return self._starter

    def _start(self, workdir: Workdir, entry: str, argv: list[str], readable: list[str]) -> Child:
        with _blaming_the_machine(f"start {entry or argv[0]} in the sandbox"):
            child = self._open().start(workdir, entry, argv, readable)
        self._children = [*(other for other in self._children if not other.killed), child]
        return child


def _starter_for(settings: Settings) -> Starter:
    if sys.platform == "linux" and "linux" not in settings.off:
        from grader.sandbox.linux.backend import LinuxStarter

        return LinuxStarter(settings)
    from grader.sandbox.portable.backend import PortableStarter

    return PortableStarter(settings)


def _switched_off() -> list[str]:
    names = os.environ.get("GRADER_SANDBOX_OFF", "").replace(",", " ").split()
    for name in names:
        if name not in _SWITCHES:
            raise GraderError(
                f"GRADER_SANDBOX_OFF has no layer `{name}`. The layers are {', '.join(_SWITCHES)}."
            )
    return names


@contextlib.contextmanager
def _blaming_the_machine(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GraderError(f"Cannot {action}: {error}.") from error
