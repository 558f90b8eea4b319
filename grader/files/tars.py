"""Read the members of a tar, plain or packed with gzip, under the limits that a zip has.

Nothing is written to disk, so a member's path, owner and mode can do no harm.
"""

import gzip
import io
import posixpath
import tarfile
from collections.abc import Iterator
from typing import IO, Any

from grader.files.decoding import decode_name
from grader.files.ignored import split_ignored
from grader.files.size_limits import MB, RATIO_APPLIES_ABOVE, ReadBudget

GZIP_START = b"\x1f\x8b\x08"
_ROOM_FOR_IGNORED_FILES = 4
"""A tar has no index, so all of it is expanded. It may be this many times the limit on size."""
_EXTENDED_HEADERS = (b"x", b"g", b"X", b"L", b"K")
_LARGEST_EXTENDED_HEADER = 16 * 1024  # Some Pythons take quadratic time to parse one.


class _CheckedMember(tarfile.TarInfo):
    """A member whose header is checked before `tarfile` acts on it."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # The source of `tarfile` names this as the method to override.
        is_extended = self.type in _EXTENDED_HEADERS
        if self.size < 0 or (is_extended and self.size > _LARGEST_EXTENDED_HEADER):
            raise ValueError("a header has an impossible size")
        return super()._proc_member(archive)  # type: ignore[misc]


def tar_members(
    file: IO[bytes], budget: ReadBudget, prefix: str, subject: str
) -> Iterator[tuple[str, bytes, bool]]:
    """Yield the path, the contents and whether it is a link, of each file that is not ignored.

    A link's contents are its target, as in a zip. Pipes and devices are passed over. `prefix` is
    the tar's own place in the submission, and `subject` starts a message about it.
    """
    data = _expanded(file, budget, subject)
    with tarfile.open(
        fileobj=io.BytesIO(data), mode="r:", tarinfo=_CheckedMember, encoding="utf-8"
    ) as archive:
        members = []
        for member in archive:
            budget.count_entries(1)
            if member.size < 0:
                raise ValueError("a header has an impossible size")
            if member.isfile() or member.issym() or member.islnk():
                members.append((budget.clean_path(_as_text(member.name)), member))
        # `tarfile` takes a damaged header for the end.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise ValueError("it ends too soon")
        paths, ignored = split_ignored([path for path, _ in members])
        budget.passed_over.update(prefix + entry for entry in ignored)
        kept = set(paths)
        for path, member in members:
            if path in kept:
                budget.count_file(prefix + path, member.size)
                yield path, _contents(archive, path, member), not member.isfile()


def _expanded(file: IO[bytes], budget: ReadBudget, subject: str) -> bytes:
    """Return the whole tar without its compression. Never expand more than the limits allow."""
    limits = budget.limits
    most_by_ratio = max(RATIO_APPLIES_ABOVE, file.seek(0, io.SEEK_END) * limits.ratio)
    most_by_size = _ROOM_FOR_IGNORED_FILES * limits.megabytes * MB
    file.seek(0)
    is_packed = file.read(len(GZIP_START)) == GZIP_START
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file, mode="rb") if is_packed else file
    data = stream.read(min(most_by_ratio, most_by_size) + 1)
    if len(data) > most_by_ratio:
        budget.refuse(subject + budget.past_the_ratio)
    if len(data) > most_by_size:
        budget.refuse(
            f"{subject}is too large: its size passes the limit of {limits.megabytes} MB. "
            "Hand in only the files that were asked for."
        )
    return data


def _contents(archive: tarfile.TarFile, path: str, member: tarfile.TarInfo) -> bytes:
    target = _as_text(member.linkname)
    if member.issym():
        return target.encode()
    if member.islnk():  # Its target is given from the top of the tar.
        return posixpath.join("../" * path.count("/"), target).encode()
    stream = archive.extractfile(member)
    return stream.read() if stream else b""


def _as_text(name: str) -> str:
    return decode_name(name.encode(errors="surrogateescape"))
