"""Walks and removes folders that a child has had its way with, and may still be changing."""

import contextlib
import shutil
import stat
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from grader.unpatched import OWN_BUILTINS, os, time

__builtins__ = OWN_BUILTINS

_BY_DESCRIPTOR = os.scandir in os.supports_fd
_FOLDER = os.O_RDONLY | getattr(os, "O_DIRECTORY", 0) | getattr(os, "O_NOFOLLOW", 0)
_PAUSES = (0, 0.001, 0.004, 0.02, 0.1, 0.4, 1, 0)


class Item(NamedTuple):
    path: str
    depth: int
    status: os.stat_result
    name: str
    """With `parent`, the way to reach it that no swapped link can divert."""
    parent: int | None


def walk(path: str, deepest: int) -> Iterator[Item]:
    """`path` and all in it, each folder before its contents. Follows no link."""
    return _walk(path, 0, path, None, deepest)


def _walk(path: str, depth: int, name: str, parent: int | None, deepest: int) -> Iterator[Item]:
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        status = os.stat(name, dir_fd=parent, follow_symlinks=False)
        yield Item(path, depth, status, name, parent)
        if not stat.S_ISDIR(status.st_mode) or depth == deepest:
            return
        fd = None
        if _BY_DESCRIPTOR:
            fd = _open(name, parent, stat.S_IRUSR | stat.S_IXUSR)
            stack.callback(os.close, fd)
        for entry in stack.enter_context(os.scandir(path if fd is None else fd)):
            yield from _walk(os.path.join(path, entry.name), depth + 1, entry.path, fd, deepest)


def remove_tree(path: os.PathLike[str] | str) -> None:
    """Remove `path` if it exists, whatever its depth and permissions. Follows no link."""
    # One pass can miss what a dying child adds, or what a second remover moves meanwhile.
    for pause in _PAUSES:
        empty_folder(os.fspath(path), float("inf"))
        for remove in (os.rmdir, os.unlink):
            with contextlib.suppress(OSError):
                remove(path)
                return
        if not os.path.lexists(path):
            return
        time.sleep(pause)


def empty_folder(path: str, seconds: float) -> None:
    """Remove all in `path`, giving up after `seconds` of CPU: a live child may keep adding."""
    deadline = time.process_time() + seconds
    with contextlib.suppress(OSError):
        if not _BY_DESCRIPTOR:
            _empty_by_name(path)
            return
        top = _open(path, None)
        try:
            # Folders are moved up to the top, so that no path, stack or descriptor count grows.
            pending = _unlink_files(top)
            while pending and time.process_time() < deadline:
                with contextlib.suppress(OSError):
                    _dissolve(pending.pop(), top, pending)
        finally:
            os.close(top)


def _dissolve(name: str, top: int, pending: list[str]) -> None:
    fd = _open(name, top)
    try:
        for inner in _unlink_files(fd):
            os.close(_open(inner, fd))  # Moving a folder takes the right to write to it.
            moved = os.urandom(8).hex()
            os.rename(inner, moved, src_dir_fd=fd, dst_dir_fd=top)
            pending.append(moved)
    finally:
        os.close(fd)
    os.rmdir(name, dir_fd=top)


def _unlink_files(fd: int) -> list[str]:
    """Returns the names of the folders, which remain."""
    with os.scandir(fd) as entries:
        found = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
    for name, is_folder in found:
        if not is_folder:
            with contextlib.suppress(OSError):
                os.unlink(name, dir_fd=fd)
    return [name for name, is_folder in found if is_folder]


def _open(name: str, parent: int | None, rights: int = stat.S_IRWXU) -> int:
    """Open a folder, first giving its owner `rights` if they are missing."""
    try:
        fd = os.open(name, _FOLDER, dir_fd=parent)
    except PermissionError:
        os.chmod(name, stat.S_IRWXU, dir_fd=parent)
        fd = os.open(name, _FOLDER, dir_fd=parent)
    with contextlib.suppress(OSError):
        if (mode := os.fstat(fd).st_mode) & rights != rights:
            os.fchmod(fd, stat.S_IMODE(mode) | rights)
    return fd


def _empty_by_name(path: str) -> None:
    """For Windows, where a read-only file cannot be removed."""

    def retry(remove: Callable[..., Any], name: str, _: object = None) -> None:
        if remove in (os.unlink, os.rmdir):
            with contextlib.suppress(OSError):
                os.chmod(name, stat.S_IRWXU)
                remove(name)

    if os.path.islink(path):
        return
    for entry in list(os.scandir(path)):
        if entry.is_dir(follow_symlinks=False):
            with contextlib.suppress(RecursionError):
                shutil.rmtree(entry.path, onerror=retry)
        else:
            retry(os.unlink, entry.path)
