"""For root: a private file tree that holds only what a child may read.

It hides world-readable course files from the child's uid, and lets that uid reach a Python that
lies under a closed home folder. It needs CAP_SYS_ADMIN, which default containers withhold.

Runs in the zygote, and again in a child that needs further paths before it gives up root.
"""

import contextlib
import os
from collections.abc import Sequence
from ctypes import c_ulong

from grader.sandbox.linux.kernel import check, libc
from grader.sandbox.paths import DEVICES, exclude_paths, within

_CLONE_NEWNS = 0x20000
# Flags of `mount`.
_READ_ONLY = 0x1
_REMOUNT = 0x20
_BIND = 0x1000
_RECURSIVE = 0x4000
_SLAVE = 0x80000

# The tree covers one of these, for this process alone. It is never built inside the workspace,
# where a clean-up could descend into the real folders that it shows.
_MOUNT_POINTS = ("/dev/pts", "/boot", "/media", "/srv", "/mnt")
_STREAM_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "fd/0",
    "/dev/stdout": "fd/1",
    "/dev/stderr": "fd/2",
}


def build_tree(readable: Sequence[str], writable: str, hidden: Sequence[str]) -> str:
    """Move this process to a mount namespace of its own, and return the tree to `chroot` to."""
    shown = exclude_paths([*readable, "/proc", *DEVICES], hidden)
    root = _free_mount_point([*shown, *readable, writable])
    check(libc.unshare(_CLONE_NEWNS), "unshare")
    _mount("none", "/", _SLAVE | _RECURSIVE)  # Nothing below reaches the rest of the machine.
    _mount("tmpfs", root, 0, b"tmpfs", b"mode=755,size=1m")
    umask = os.umask(0o022)
    try:
        for path in shown:
            _bind(path, root)
            with contextlib.suppress(OSError):  # The uid owns none of it in any case.
                _mount("none", root + path, _REMOUNT | _BIND | _READ_ONLY)
        _bind(writable, root)
        for path in readable:
            _copy_links(path, root)
        for path, target in _STREAM_LINKS.items():
            os.symlink(target, root + path)
    finally:
        os.umask(umask)
    return root


def _free_mount_point(needed: Sequence[str]) -> str:
    """A folder that can be covered without hiding any of the `needed` paths."""
    for root in map(os.path.realpath, _MOUNT_POINTS):
        if os.path.isdir(root) and not any(within(path, root) for path in needed):
            return root
    raise OSError("no folder is free to mount on")


def _bind(path: str, root: str) -> None:
    """Make `path` appear under the same name in the tree at `root`."""
    if os.path.isdir(path):
        os.makedirs(root + path, exist_ok=True)
    else:
        os.makedirs(root + os.path.dirname(path), exist_ok=True)
        os.close(os.open(root + path, os.O_CREAT))
    _mount(path, root + path, _BIND | _RECURSIVE)


def _copy_links(path: str, root: str) -> None:
    """Repeat the symbolic links on the way to `path`, such as /lib, so that its name works."""
    while (parent := os.path.dirname(path)) != path:
        if os.path.islink(path):
            folder = os.path.realpath(parent)
            target = os.readlink(path)
            copy = root + os.path.join(folder, os.path.basename(path))
            if not os.path.lexists(copy):
                os.makedirs(root + folder, exist_ok=True)
                os.symlink(target, copy)
            _copy_links(os.path.normpath(os.path.join(folder, target)), root)
        path = parent


def _mount(
    source: str, target: str, flags: int, kind: bytes | None = None, options: bytes | None = None
) -> None:
    result = libc.mount(os.fsencode(source), os.fsencode(target), kind, c_ulong(flags), options)
    check(result, f"mount {source}")
