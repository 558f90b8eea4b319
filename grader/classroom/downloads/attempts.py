"""Choose the attempt that counts, where a download holds several of one student or group."""

import re
from dataclasses import dataclass, field

from grader.classroom.lms.interface import Piece
from grader.files.browse import Folder

_DOCUMENT = re.compile(r"readme.*|.*\.(pdf|docx?|odt|rtf|md|pptx?|png|jpe?g|gif|mp4|mov)")


@dataclass
class Attempt:
    """The attempt that counts, and what to say about the choice. The fields are as in `Entry`."""

    pieces: list[Piece]
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    refusal: str | None = None


def choose_attempt(folder: Folder, pieces: list[Piece], wanted: set[str]) -> Attempt:
    """The latest attempt that holds a program, among all the pieces of one student or group.

    `wanted` has the names of the required files, in lower case.
    """
    times = {piece.attempt: piece.submitted for piece in pieces}
    if len(times) == 1:
        return Attempt(pieces)
    dated = sorted((time, label) for label, time in times.items() if time)
    oldest_first = [label for _, label in dated] or [max(times)]
    chosen = _latest_with_program(folder, pieces, oldest_first, wanted)

    attempt = Attempt(_pieces_of(chosen, pieces))
    if chosen == oldest_first[-1]:
        attempt.notes.append(f"This is the latest of {len(times)} attempts.")
    else:
        attempt.notes.append(f"Of {len(times)} attempts, this is the latest that holds a program.")
        attempt.doubts.append("The last attempt holds no program, so an earlier one was graded.")
    if len(dated) < len(times):
        attempt.refusal = f"It is unclear which attempt is the latest: {'; '.join(sorted(times))}."
    only_earlier = _file_names(folder, pieces) - _file_names(folder, attempt.pieces)
    lost = sorted(only_earlier & wanted)
    if lost:
        attempt.doubts.append(f"Only an earlier attempt has {', '.join(lost)}.")
    return attempt


def _latest_with_program(
    folder: Folder, pieces: list[Piece], oldest_first: list[str], wanted: set[str]
) -> str:
    # To some LMSs, a report that is uploaded a minute after the program is a new attempt.
    for label in reversed(oldest_first):
        if not _has_only_documents(folder, _pieces_of(label, pieces), wanted):
            return label
    return oldest_first[-1]


def _pieces_of(label: str, pieces: list[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.attempt == label]


def _has_only_documents(folder: Folder, pieces: list[Piece], wanted: set[str]) -> bool:
    """Whether an attempt has only documents and pictures, none of which is asked for."""
    for piece in pieces:
        if piece.item in folder.folders and folder.open(piece.item).folders:
            return False
    names = _file_names(folder, pieces) - {""}
    return bool(names) and not names & wanted and all(map(_DOCUMENT.fullmatch, names))


def _file_names(folder: Folder, pieces: list[Piece]) -> set[str]:
    """The names, in lower case, of these files and of the files directly in these folders."""
    names: set[str] = set()
    for piece in pieces:
        if piece.item in folder.folders:
            names.update(folder.open(piece.item).files)
        else:
            names.add(piece.name)
    return set(map(str.casefold, names))
