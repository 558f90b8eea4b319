"""Lets Python code move files between folders under Landlock's first ABI. Runs in a child.

Before Linux 5.19, Landlock refuses every such move with `EXDEV`, whatever its rules allow. A copy
stands in. It needs the rights to read, write and remove, so it reaches nothing new.
"""

import errno
import functools
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from typing import Any

_REFUSED = "This machine's kernel is older than Linux 5.19, and cannot move this to another folder"


def move_by_copying() -> None:
    """Make `os.rename` and `os.replace`, and so `pathlib`, copy where they cannot move."""
    # Python 3.10's pathlib keeps its own references.
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
    for name in ("rename", "replace"):
        move = _copying_if_refused(getattr(os, name))
        setattr(os, name, move)
        if accessor:
            setattr(accessor, name, staticmethod(move))


def _copying_if_refused(rename: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(rename)
    def move(src: Any, dst: Any, **folders: int | None) -> None:
        try:
            return rename(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        source = os.path.realpath(os.fsdecode(src))
        target = os.path.realpath(os.fsdecode(dst))
        names = (os.fspath(src), None, os.fspath(dst))
        if any(folders.values()):
            raise OSError(errno.EXDEV, _REFUSED, *names)
        try:
            _copy_and_remove(source, target, rename)
        except OSError as error:
            raise OSError(error.errno or errno.EXDEV, error.strerror or _REFUSED, *names) from None

    return move


def _copy_and_remove(source: str, target: str, rename: Callable[..., None]) -> None:
    """Copy to beside the target, and rename there. So the kernel judges what may be replaced."""
    if target.startswith(source + os.sep):
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    is_folder = os.path.isdir(source)
    remove = shutil.rmtree if is_folder else os.remove
    copy = tempfile.mktemp(prefix=".moving-", dir=os.path.dirname(target))
    try:
        if is_folder:
            shutil.copytree(source, copy)
        else:
            shutil.copy2(source, copy)
        rename(copy, target)
    finally:
        if os.path.exists(copy):
            remove(copy)
    remove(source)
