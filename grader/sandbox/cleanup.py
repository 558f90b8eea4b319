"""Walks and removes folders that a child has written to. Runs in the supervisor and the helpers.

Such a folder may be very deep, lack permissions or hold links, and the child may still be changing
it. So the code works through file descriptors where it can, and never follows a link.
"""

import contextlib
import shutil
import stat
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from grader.unpatched import OWN_BUILTINS, os, time

__builtins__ = OWN_BUILTINS

_BY_DESCRIPTOR = os.scandir in os.supports_fd
_FOLDER_FLAGS = os.O_RDONLY | getattr(os, "O_DIRECTORY", 0) | getattr(os, "O_NOFOLLOW", 0)
_RETRY_PAUSES = (0, 0.001, 0.004, 0.02, 0.1, 0.4, 1, 0)


class TreeEntry(NamedTuple):
    """A file or folder that `walk` found."""

    path: str
    depth: int
    status: os.stat_result
    name: str
    """Its name within `parent`. Unlike `path`, this cannot be diverted by swapping in a link."""
    parent: int | None
    """The descriptor of the folder that holds it, if it was reached through one."""


def walk(path: str, max_depth: int) -> Iterator[TreeEntry]:
    """Yield `path` and everything in it, each folder before its contents. Follows no link."""
    return _walk(path, 0, path, None, max_depth)


def _walk(
    path: str, depth: int, name: str, parent: int | None, max_depth: int
) -> Iterator[TreeEntry]:
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        status = os.stat(name, dir_fd=parent, follow_symlinks=False)
        yield TreeEntry(path, depth, status, name, parent)
        if not stat.S_ISDIR(status.st_mode) or depth == max_depth:
            return
        fd = None
        if _BY_DESCRIPTOR:
            fd = _open_folder(name, parent, stat.S_IRUSR | stat.S_IXUSR)
            stack.callback(os.close, fd)
        for entry in stack.enter_context(os.scandir(path if fd is None else fd)):
            yield from _walk(os.path.join(path, entry.name), depth + 1, entry.path, fd, max_depth)


def remove_tree(path: os.PathLike[str] | str) -> None:
    """Remove `path` if it exists, whatever its depth and permissions. Follows no link."""
    # One pass can miss what a dying child adds, or what a second remover moves meanwhile.
    for pause in _RETRY_PAUSES:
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
        top = _open_folder(path, None)
        try:
            # Folders are moved up to the top, so that no path, stack or descriptor count grows.
            pending = _unlink_files(top)
            while pending and time.process_time() < deadline:
                with contextlib.suppress(OSError):
                    _remove_one_level(pending.pop(), top, pending)
        finally:
            os.close(top)


def _remove_one_level(name: str, top: int, pending: list[str]) -> None:
    """Remove the folder `name` from `top`. Its subfolders move up to `top`, and join `pending`."""
    fd = _open_folder(name, top)
    try:
        for inner in _unlink_files(fd):
            os.close(_open_folder(inner, fd))  # Moving a folder takes the right to write to it.
            moved = os.urandom(8).hex()
            os.rename(inner, moved, src_dir_fd=fd, dst_dir_fd=top)
            pending.append(moved)
    finally:
        os.close(fd)
    os.rmdir(name, dir_fd=top)


def _unlink_files(fd: int) -> list[str]:
    """Remove the files in an open folder, and return the names of its subfolders."""
    files = []
    folders = []
    with os.scandir(fd) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            else:
                files.append(entry.name)
    for name in files:
        with contextlib.suppress(OSError):
            os.unlink(name, dir_fd=fd)
    return folders


def _open_folder(name: str, parent: int | None, rights: int = stat.S_IRWXU) -> int:
    """Open a folder, first giving its owner `rights` if they are missing."""
    try:
        fd = os.open(name, _FOLDER_FLAGS, dir_fd=parent)
    except PermissionError:
        os.chmod(name, stat.S_IRWXU, dir_fd=parent)
        fd = os.open(name, _FOLDER_FLAGS, dir_fd=parent)
    with contextlib.suppress(OSError):
        mode = os.fstat(fd).st_mode
        if mode & rights != rights:
            os.fchmod(fd, stat.S_IMODE(mode) | rights)
    return fd


def _empty_by_name(path: str) -> None:
    """Empty a folder on Windows, which cannot open folders or remove a read-only file."""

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
