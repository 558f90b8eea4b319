"""`Workdir`, the folders that a child works in. Runs in the supervisor."""

import contextlib
import shutil
import stat
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from grader.errors import GraderError
from grader.sandbox.cleanup import empty_folder, remove_tree, walk
from grader.sandbox.limits import MB, SCRATCH_DEPTH, SCRATCH_FILES, SCRATCH_MB
from grader.sandbox.program_folder import ProgramFolder
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_CLEARING_SECONDS = 5
_FULL_DISK_BYTES = 1 << 16


class Workdir:
    """The folders and the memory limit that a series of children share.

    Both sides may write to `scratch`, which is the child's working directory, so nothing found
    there can be trusted. The supervisor fills `code`. If it does so with `install`, a Python child
    may write there too, and source must not be read there without `restore_source`.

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
        self._program: ProgramFolder | None = None
        self._granted = [self._scratch]  # The folders that belong to the uid.
        self._folder_mtimes: dict[str, int] = {}  # When they were last given to it.
        self.code.mkdir()
        self.scratch.mkdir()

    def install(self, files: Mapping[str, bytes]) -> None:
        """Leave only `files` in `code`, and nothing in `scratch`. May raise `OSError`."""
        self._program = None
        self.clear_scratch()
        self._program = ProgramFolder(str(self.code), files)

    @property
    def can_restore_code(self) -> bool:
        """Whether what a child writes in `code` would be undone."""
        return self._program is not None

    def restore_source(self) -> None:
        """Undo any change to the installed Python files, because one is about to be read."""
        if self._program:
            self._program.restore_source(_CLEARING_SECONDS)

    def clear_scratch(self) -> None:
        """Empty `scratch`, and put `code` back as it was installed.

        The folders themselves stay, because a live child's rights are tied to them.
        """
        # A live child can add files for ever, so clearing must give up at some point. But what an
        # ended child left must never reach the next submission.
        seconds = _CLEARING_SECONDS if self.live_children else float("inf")
        self._empty_scratch(seconds)
        if self._program:
            try:
                self._program.restore(seconds)
            except OSError as error:
                if not self.live_children:  # Else the child got in the way, to its own cost.
                    raise GraderError(f"Cannot write in the sandbox: {error}") from error

    def _empty_scratch(self, seconds: float) -> None:
        try:
            mode = os.lstat(self._scratch).st_mode
        except OSError:
            mode = 0
        if not stat.S_ISDIR(mode):  # Only a child without file confinement can do this.
            remove_tree(self._scratch)
            with contextlib.suppress(OSError):
                self.scratch.mkdir(parents=True)
        elif mode & stat.S_IRWXU != stat.S_IRWXU or os.listdir(self._scratch):
            empty_folder(self._scratch, seconds)

    def excess(self) -> str | None:
        """A message for the student if what was written passes a limit, else None."""
        items = walk(self._scratch, SCRATCH_DEPTH + 1)
        size = first = 0
        if self._program:  # Its own files are free.
            items = chain(items, walk(str(self.code), SCRATCH_DEPTH + 1))
            size = -self._program.size
            first = -self._program.entries
        for count, item in enumerate(items, first):
            size += item.status.st_size
            if count > SCRATCH_FILES:
                return f"Your code made more than {SCRATCH_FILES} files and folders."
            if item.depth > SCRATCH_DEPTH:
                return f"Your code made folders more than {SCRATCH_DEPTH} levels deep."
            if size > SCRATCH_MB * MB:
                return f"Your code wrote more than {SCRATCH_MB} MB to files."
        return None

    def is_disk_full(self) -> bool:
        return shutil.disk_usage(self.folder).free < _FULL_DISK_BYTES

    def check_disk(self) -> None:
        """After a failed test: remove its files, and raise `GraderError` if the disk stays full."""
        self.clear_scratch()
        if self.is_disk_full():
            raise GraderError(
                "The disk is full, so a failed test may not be the submission's fault."
            )

    def grant_to(self, uid: int, *, writes_code: bool) -> None:
        """Let `uid`, and no other user, write to `scratch`, and read or also write to `code`."""
        self.uid = uid
        os.chown(self.folder, -1, uid)
        os.chmod(self.folder, 0o710)
        if writes_code:
            self._granted = [self._scratch, str(self.code)]
        else:
            self._make_code_readable()
        self._chown_scratch(uid)

    def _make_code_readable(self) -> None:
        for item in walk(str(self.code), SCRATCH_DEPTH):
            mode = item.status.st_mode
            # Readable by everyone who can enter `folder`.
            wanted = 0o055 if stat.S_ISDIR(mode) else 0o044
            if mode & wanted != wanted and not stat.S_ISLNK(mode):
                os.chmod(item.path, stat.S_IMODE(mode) | wanted)

    def share_scratch(self) -> None:
        """Give the child's uid what root has put in its folders. Runs before every message."""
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
        """Make `uid` the owner of all in its folders, and note when each last changed."""
        mtimes = {}
        items = chain.from_iterable(walk(folder, SCRATCH_DEPTH) for folder in self._granted)
        most = SCRATCH_FILES + (self._program.entries if self._program else 0)
        for count, (path, _, status, name, parent) in enumerate(items):
            if count > most:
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
                    mtimes[path] = os.lstat(name, dir_fd=parent).st_mtime_ns
        self._folder_mtimes = mtimes  # Whole, because a script's threads read it too.
