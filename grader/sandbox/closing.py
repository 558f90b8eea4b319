"""For root with neither Landlock nor mounts: close hidden paths to other users while grading."""

import contextlib
import fcntl
import json
import os
import stat
from collections.abc import Iterable, Iterator

# One journal for the machine, because graders that run at once share a course: the last to leave
# reopens it. After a power cut the course stays closed, which is the safe side.
_JOURNAL = "/run/grader-closed"


@contextlib.contextmanager
def journal() -> Iterator[int]:
    """Join the graders that rely on closed paths. The last to leave restores every mode."""
    while True:
        fd = os.open(_JOURNAL, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
        fcntl.flock(fd, fcntl.LOCK_SH)
        if os.fstat(fd).st_nlink:
            break
        os.close(fd)
    try:
        yield fd
    finally:
        with open(fd, "rb") as file, contextlib.suppress(BlockingIOError):
            fcntl.flock(fd, fcntl.LOCK_UN)
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(fd).st_nlink:
                file.seek(0)
                for line in file:
                    _reopen(line)
                os.unlink(_JOURNAL)


def close_paths(paths: Iterable[str], journal: int) -> None:
    """What cannot be closed is left for the probe to find and report."""
    for path in paths:
        with contextlib.suppress(OSError):
            status = os.stat(path)
            # A sticky folder, such as /tmp, is everyone's.
            if status.st_mode & 0o007 and not status.st_mode & stat.S_ISVTX:
                line = json.dumps([path, status.st_ino, status.st_mode & 0o007])
                os.write(journal, f"{line}\n".encode())
                os.chmod(path, stat.S_IMODE(status.st_mode) & ~0o007)


def _reopen(line: bytes) -> None:
    with contextlib.suppress(OSError, ValueError):
        path, inode, bits = json.loads(line)
        status = os.stat(path)
        if status.st_ino == inode:
            os.chmod(path, stat.S_IMODE(status.st_mode) | bits)
