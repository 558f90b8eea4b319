"""Read and write the files in a class folder's `marks/`. They only ever grow.

Every `.jsonl` file there counts, whatever its name, and an action that is in several counts once.
"""

import codecs
import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from grader.errors import GraderError, InputError
from grader.marks.records import FORMAT, Action
from grader.versions import refuse_later_format

MARKS_FOLDER = "marks"
SAFETY_COPY = ".grader/marks.jsonl"
"""Every action that has reached the gradebook, in case an old file is copied over a newer one."""

# Put after the start of a line that a crash or a full disk cut short. It was never confirmed.
_CUT_SHORT = b" (cut short)"
# Where git could not merge two copies of a file, the lines of both sides are wanted.
_GIT_CONFLICT_MARKS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_LONGEST_FILE_NAME = 60
_DECODER = msgspec.json.Decoder(Action)


def marker_path(folder: Path, marker: str) -> Path:
    """The file to which this marker's actions go."""
    name = re.sub(r"[^\w-]+", "-", marker.casefold()).strip("-")[:_LONGEST_FILE_NAME]
    return folder / MARKS_FOLDER / f"{name or 'marker'}.jsonl"


def append(path: Path, actions: Iterable[Action]) -> None:
    """Add actions to the end of a file. When this returns, they are on the disk."""
    lines = b"".join(msgspec.json.encode(action) + b"\n" for action in actions)
    try:
        is_new = not path.exists()
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(_end_of_last_line(path) + lines)
            file.flush()
            os.fsync(file.fileno())
        if is_new:
            _sync_folder(path.parent)
            _sync_folder(path.parent.parent)
    except OSError as error:
        raise GraderError(f"Cannot write {path}: {error.strerror}.") from error


def _end_of_last_line(path: Path) -> bytes:
    """What must be written before a new line can start."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if file.read() in (b"", b"\n"):
            return b""
    last_line = path.read_bytes().rpartition(b"\n")[2]
    return b"\n" if _is_whole(last_line) else _CUT_SHORT + b"\n"


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line.removeprefix(codecs.BOM_UTF8))
    except (msgspec.DecodeError, UnicodeError):
        return False
    return True


def _sync_folder(folder: Path) -> None:
    """Make a new name in the folder survive a power cut. Windows has no call for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def marks_files(folder: Path) -> list[Path]:
    # A name with a dot in front is a tool's own, such as the `._ann.jsonl` of macOS.
    return sorted((folder / MARKS_FOLDER).glob("[!.]*.jsonl"))


def stray_files(folder: Path) -> list[Path]:
    """What looks like a marks file but is not read, such as a mailed `bo.jsonl.txt`."""
    alike = (folder / MARKS_FOLDER).rglob("[!.]*.[jJ][sS][oO][nN]*")
    return sorted({*alike, *folder.glob("[!.]*.jsonl")} - set(marks_files(folder)))


def read_actions(path: Path) -> tuple[list[Action], bool]:
    """Return a file's actions, and whether it ends in the middle of one.

    Any other damage raises `InputError`, because a lost line could be a wrong grade.
    """
    try:
        lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    is_cut_short = bool(lines[-1].strip()) and not _is_whole(lines[-1])
    if is_cut_short:
        lines.pop()
    actions = []
    for number, line in enumerate(map(bytes.strip, lines), 1):
        if line and not line.endswith(_CUT_SHORT) and not line.startswith(_GIT_CONFLICT_MARKS):
            actions.append(_decode(line, path, number))
    return actions, is_cut_short


def _decode(line: bytes, path: Path, number: int) -> Action:
    try:
        refuse_later_format(msgspec.json.decode(line), FORMAT, path, InputError)
        return _DECODER.decode(line)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise InputError(
            f"{path}, line {number} is damaged ({error}). Copy the file again from its marker, "
            "or delete that line."
        ) from error
