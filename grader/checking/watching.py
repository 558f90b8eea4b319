"""`check --watch`: wait for a student to save."""

import contextlib
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from grader.rubric.paths import list_files

_POLL_SECONDS = 0.2


class _FileVersion(NamedTuple):
    """What changes when a file is saved, in place or by a rename."""

    modified_ns: int
    size: int
    inode: int


def saves(work: Path, ignored: Collection[Path]) -> Iterator[None]:
    """Yield at once, and then after each change, also one made while the caller was busy."""
    ignored = {path.resolve() for path in ignored}
    checked = _versions(work, ignored)
    while True:
        yield
        latest = _versions(work, ignored)
        while True:
            time.sleep(_POLL_SECONDS)
            previous = latest
            latest = _versions(work, ignored)
            # An editor saves in several steps, so wait until the files stop changing.
            if latest == previous and latest != checked:
                break
        checked = latest


def _versions(work: Path, ignored: Collection[Path]) -> dict[Path, _FileVersion]:
    versions = {}
    with contextlib.suppress(OSError):  # a file is being replaced: the next look will differ
        paths = list_files(work, ignored).values() if work.is_dir() else [work]
        for path in paths:
            status = path.stat()
            versions[path] = _FileVersion(status.st_mtime_ns, status.st_size, status.st_ino)
    return versions
