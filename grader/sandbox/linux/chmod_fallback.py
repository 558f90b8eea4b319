"""Hides paths by taking away other users' permissions while grading. Runs in the zygote.

It is the last resort, for root on a machine with neither Landlock nor mount namespaces.
"""

import contextlib
import fcntl
import json
import os
import stat
from collections.abc import Iterable

# One journal for the machine, because graders that run at once may share a course. Each holds a
# shared lock on one byte per path, and the last to let go of a path reopens it. After a power
# cut the course stays closed, which is the safe side.
_JOURNAL = "/run/grader-closed"
_OTHERS = 0o007


class ClosedPaths:
    """Closes paths to other users, and records each change in the journal so that it can be undone.

    Call `close` any number of times, and `reopen` once at the end.
    """

    def __init__(self) -> None:
        while True:
            self._fd = os.open(_JOURNAL, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
            fcntl.flock(self._fd, fcntl.LOCK_SH)
            if os.fstat(self._fd).st_nlink:
                break
            os.close(self._fd)  # The last grader to leave has just removed it.

    def close(self, paths: Iterable[str]) -> None:
        """Close `paths` to other users. What cannot be closed is left for the probe to report."""
        for path in paths:
            with contextlib.suppress(OSError):
                inode = os.stat(path).st_ino
                self._lock(inode, fcntl.LOCK_SH)
                mode = stat.S_IMODE(os.stat(path).st_mode)
                # A sticky folder, such as /tmp, is everyone's.
                if mode & _OTHERS and not mode & stat.S_ISVTX:
                    self._record(path, inode, mode & _OTHERS)
                    os.chmod(path, mode & ~_OTHERS)

    def reopen(self) -> None:
        """Restore the modes that no other grader relies on, and leave."""
        fcntl.lockf(self._fd, fcntl.LOCK_UN)
        with open(self._fd, "rb") as journal:
            journal.seek(0)
            removed_bits = {}
            for line in journal:
                with contextlib.suppress(ValueError):
                    path, inode, bits = json.loads(line)
                    removed_bits[path, inode] = bits
            for (path, inode), bits in removed_bits.items():
                with contextlib.suppress(OSError):
                    self._lock(inode, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if not bits:  # It has been reopened already.
                        continue
                    status = os.stat(path)
                    if status.st_ino == inode:
                        os.chmod(path, stat.S_IMODE(status.st_mode) | bits)
                        self._record(path, inode, 0)
            with contextlib.suppress(OSError):
                fcntl.flock(self._fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(self._fd).st_nlink:
                    os.unlink(_JOURNAL)

    def _lock(self, inode: int, kind: int) -> None:
        """Lock the byte of the journal that stands for `inode`."""
        fcntl.lockf(self._fd, kind, 1, inode % (1 << 62))

    def _record(self, path: str, inode: int, bits: int) -> None:
        """Append the permission bits that `path` now lacks. The last line for a path counts."""
        os.write(self._fd, f"{json.dumps([path, inode, bits])}\n".encode())
