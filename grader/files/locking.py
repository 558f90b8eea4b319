"""Let only one command at a time write to a class folder.

The lock is the operating system's, so it ends with its process, even if that is killed.
"""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from grader.errors import GraderError, InputError
from grader.files.own_outputs import is_class_folder

_LOCK = ".grader/lock"
_LONGEST_WAIT_SECONDS = 60


def locked_if_in_class(path: Path) -> contextlib.AbstractContextManager[None]:
    """Hold the class folder that `path` is or lies in, if there is one."""
    whole = path.resolve()
    for folder in (whole, *whole.parents):
        # The first `batch` has the lock before it has written anything else.
        if is_class_folder(folder) or os.path.exists(folder / _LOCK):
            return locked(folder)
    return contextlib.nullcontext()


@contextlib.contextmanager
def locked(folder: Path, *, briefly: bool = False) -> Iterator[None]:
    """Hold the class folder, or raise `InputError` at once if another command does.

    Others wait for one that holds it `briefly`, as the marking page does without being asked.
    A command that then writes nothing leaves nothing behind, not even the folder.
    """
    path = folder / _LOCK
    new_folders = [parent for parent in path.parents if not os.path.exists(parent)]
    with _open_locked(path, folder) as file:
        try:
            file.truncate(1 if briefly else 0)  # The size tells others whether to wait.
            yield
        finally:
            with contextlib.suppress(OSError):
                path.unlink()
                for new_folder in new_folders:
                    new_folder.rmdir()  # Fails unless it is empty.


def _open_locked(path: Path, folder: Path) -> IO[bytes]:
    give_up = time.monotonic() + _LONGEST_WAIT_SECONDS
    while True:
        with contextlib.ExitStack() as cleanup:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                file = cleanup.enter_context(path.open("ab"))
            except OSError as error:
                raise GraderError(f"Cannot write {path}: {error.strerror}.") from error
            if _take_lock(file, path):
                cleanup.pop_all()
                return file
            is_held_briefly = os.fstat(file.fileno()).st_size > 0
        if not is_held_briefly or time.monotonic() > give_up:
            raise InputError(
                f"Another grader command is writing to {folder}. Wait for it to end, and run "
                "this one again."
            )
        time.sleep(0.05)


def _take_lock(file: IO[bytes], path: Path) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(0)  # The lock is on the byte at this position.
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed the file since it was opened here.
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return False
    except OSError as error:
        raise GraderError(f"Cannot lock {path}: {error.strerror}. Use a local disk.") from error
