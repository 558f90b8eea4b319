"""Wait for a student to save."""

import contextlib
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from grader.rubric.paths import list_files

_POLL_SECONDS = 0.2


def saves(work: Path, ignored: Collection[Path]) -> Iterator[None]:
    """Yield at once, and then after each change. One that came in the meantime counts too."""
    without = {path.resolve() for path in ignored}
    seen = _stamps(work, without)
    while True:
        yield
        latest = _stamps(work, without)
        while True:
            time.sleep(_POLL_SECONDS)
            before, latest = latest, _stamps(work, without)
            # An editor saves in several steps, so wait until the files stand still.
            if latest == before != seen:
                break
        seen = latest


def _stamps(work: Path, without: Collection[Path]) -> dict[Path, tuple[int, ...]]:
    stamps: dict[Path, tuple[int, ...]] = {}
    with contextlib.suppress(OSError):  # a file is being replaced: the next look will differ
        for path in list_files(work, without).values() if work.is_dir() else [work]:
            status = path.stat()
            stamps[path] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return stamps
