"""`Workdir`, the folders that a child works in. Runs in the supervisor."""

import contextlib
import stat
from pathlib import Path

from grader.sandbox.cleanup import empty_folder, remove_tree, walk
from grader.sandbox.limits import MB, SCRATCH_DEPTH, SCRATCH_FILES, SCRATCH_MB
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_CLEARING_SECONDS = 5


class Workdir:
    """The folders and the memory limit that a series of children share.

    The supervisor fills `code`, which a child may only read. Both may write to `scratch`, which is
    the child's working directory, so nothing found there can be trusted.

    `Launcher.workdir` makes one and removes it. In between, it may serve many children and many
    submissions, and `clear_scratch` keeps one's files from the next.
    """

    def __init__(self, folder: Path, memory_mb: int) -> None:
        self.folder = folder
        self.code = folder / "code"
        self.scratch = folder / "scratch"
        self.memory_mb = memory_mb
        self.uid: int | None = None
        """The uid of its children, if they have their own."""
        self.live_children = 0
        self._scratch = str(self.scratch)
        self._folder_mtimes: dict[str, int] = {}  # When `scratch` was last given to the uid.
        self.code.mkdir()
        self.scratch.mkdir()

    def clear_scratch(self) -> None:
        """Empty `scratch`. The folder itself stays, because it is a live child's cwd."""
        try:
            mode = os.lstat(self._scratch).st_mode
        except OSError:
            mode = 0
        if not stat.S_ISDIR(mode):  # Only a child without file confinement can do this.
            remove_tree(self._scratch)
            with contextlib.suppress(OSError):
                self.scratch.mkdir(parents=True)
        elif mode & stat.S_IRWXU != stat.S_IRWXU or os.listdir(self._scratch):
            # A live child can add files for ever, so clearing must give up at some point. But what
            # an ended child left must never reach the next submission.
            seconds = _CLEARING_SECONDS if self.live_children else float("inf")
            empty_folder(self._scratch, seconds)

    def excess(self) -> str | None:
        """A message for the student if the contents of `scratch` pass a limit, else None."""
        size = 0
        for count, item in enumerate(walk(self._scratch, SCRATCH_DEPTH + 1)):
            size += item.status.st_size
            if count > SCRATCH_FILES:
                return f"Your code made more than {SCRATCH_FILES} files and folders."
            if item.depth > SCRATCH_DEPTH:
                return f"Your code made folders more than {SCRATCH_DEPTH} levels deep."
            if size > SCRATCH_MB * MB:
                return f"Your code wrote more than {SCRATCH_MB} MB to files."
        return None

    def grant_to(self, uid: int) -> None:
        """Let `uid`, and no other user, read `code` and write to `scratch`."""
        self.uid = uid
        os.chown(self.folder, -1, uid)
        os.chmod(self.folder, 0o710)
        for item in walk(str(self.code), SCRATCH_DEPTH):
            mode = item.status.st_mode
            # Readable by everyone who can enter `folder`.
            wanted = 0o055 if stat.S_ISDIR(mode) else 0o044
            if mode & wanted != wanted and not stat.S_ISLNK(mode):
                os.chmod(item.path, stat.S_IMODE(mode) | wanted)
        self._chown_scratch(uid)

    def share_scratch(self) -> None:
        """Give the child's uid what root has put in `scratch`. Runs before every message."""
        if self.uid is not None and self._scratch_has_changed():
            self._chown_scratch(self.uid)

    def _scratch_has_changed(self) -> bool:
        """Whether an entry was added or removed since `_chown_scratch`. In doubt, it was."""
        try:
            for path, mtime in self._folder_mtimes.items():
                if os.stat(path).st_mtime_ns != mtime:
                    return True
        except OSError:
            return True
        return False

    def _chown_scratch(self, uid: int) -> None:
        """Make `uid` the owner of all in `scratch`, and note when each folder last changed."""
        self._folder_mtimes = {}
        for count, (path, _, status, name, parent) in enumerate(walk(self._scratch, SCRATCH_DEPTH)):
            if count > SCRATCH_FILES:
                break
            is_folder = stat.S_ISDIR(status.st_mode)
            with contextlib.suppress(OSError):
                # A file with a second hard link may be one of the course's own.
                if status.st_uid != uid and (is_folder or status.st_nlink == 1):
                    os.chown(name, uid, uid, dir_fd=parent, follow_symlinks=False)
                if is_folder:
                    # File times are coarse. Set back by a nanosecond, this one differs from that of
                    # any later change, even a change within the same tick.
                    times = (status.st_atime_ns, status.st_mtime_ns - 1)
                    os.utime(name, ns=times, dir_fd=parent, follow_symlinks=False)
                    self._folder_mtimes[path] = os.lstat(name, dir_fd=parent).st_mtime_ns
