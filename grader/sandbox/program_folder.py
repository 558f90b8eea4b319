"""`ProgramFolder`, which holds a program's files and undoes what a child does to them."""

import contextlib
import stat
from collections.abc import Mapping

from grader.sandbox.cleanup import empty_folder
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_INSTALLED_NS = 1_700_000_000 * 10**9
"""The time that every installed file bears. It is long past, so any write changes it."""
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_Stamp = tuple[int, int, int, int]


class ProgramFolder:
    """A folder that holds one program, and in which that program may write.

    The files are kept in memory too, so nothing is ever read back from the folder. Finding that
    nothing has changed takes one system call for each file. No link is followed.
    """

    def __init__(self, path: str, files: Mapping[str, bytes]) -> None:
        """Replace all that is in `path` with `files`. May raise `OSError`."""
        self._files: dict[str, bytes] = {}
        self._folders: dict[str, set[str]] = {path: set()}
        """The names in each folder. A folder comes before those inside it."""
        self._stamps: dict[str, _Stamp | None] = {}
        for name, data in files.items():
            place = path
            for part in name.split("/"):
                self._folders.setdefault(place, set()).add(part)
                place = os.path.join(place, part)
            self._files[place] = data
        self.entries = len(self._files) + len(self._folders)
        self.size = sum(map(len, self._files.values()))
        self.restore(float("inf"))

    def restore(self, seconds: float) -> None:
        """Remove what was added, and write again what was changed. `seconds` bounds a removal."""
        for folder, names in self._folders.items():
            _ensure_folder(folder)
            for added in set(os.listdir(folder)) - names:
                _remove(os.path.join(folder, added), seconds)
        for path in self._files:
            if self._has_changed(path):
                self._write(path, seconds)

    def restore_source(self, seconds: float) -> None:
        """Write again each Python file that was changed, and leave everything else."""
        changed = [path for path in self._files if path.endswith(".py") and self._has_changed(path)]
        if changed:
            for folder in self._folders:
                _ensure_folder(folder)
        for path in changed:
            self._write(path, seconds)

    def _has_changed(self, path: str) -> bool:
        return path not in self._stamps or self._stamps[path] != _stamp(path)

    def _write(self, path: str, seconds: float) -> None:
        self._stamps.pop(path, None)
        if os.path.lexists(path):
            _remove(path, seconds)
        with open(os.open(path, _NEW_FILE, 0o644), "wb") as file:
            file.write(self._files[path])
            file.flush()
            target = file.fileno() if os.name == "posix" else path
            os.chmod(target, 0o644)  # whatever umask a test has set
            os.utime(target, ns=(_INSTALLED_NS, _INSTALLED_NS))
        self._stamps[path] = _stamp(path)


def _stamp(path: str) -> _Stamp | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns


def _ensure_folder(path: str) -> None:
    """Make sure that `path` is a real folder, and that its owner may change it."""
    with contextlib.suppress(FileNotFoundError):
        mode = os.lstat(path).st_mode
        if stat.S_ISDIR(mode):
            if mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(path, 0o755)
            return
        os.unlink(path)
    os.mkdir(path)


def _remove(path: str, seconds: float) -> None:
    """Remove a file or a folder. A live child may keep filling a folder, so this can give up."""
    with contextlib.suppress(OSError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            empty_folder(path, seconds)
            os.rmdir(path)
            return
        if os.name == "nt":  # which cannot remove a read-only file
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)
