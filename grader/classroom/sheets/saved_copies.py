"""Keep copies of the staff's sheets in the class folder, so that they apply to every regrade."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec

from grader.classroom.class_results import FORMAT, STATE_FOLDER, read_state
from grader.classroom.sheets.reader import Sheet
from grader.errors import InputError
from grader.files.storage import write_files


class _SavedIndex(msgspec.Struct):
    """The contents of `inputs.json`, which lies beside the copies."""

    format: int
    assignment: str
    origins: dict[str, str]
    """Where each saved sheet came from, by its kind."""


class SavedSheets:
    """The sheets of one run of `batch`: those given now, and those saved by an earlier run.

    Ask for each `sheet`, and `save` once they have proved sound. Nothing is written before that,
    so a faulty sheet never replaces a good copy. `notes` says which copies were used.
    """

    def __init__(self, out: Path, assignment: str) -> None:
        self.notes: list[str] = []
        self._path = out / STATE_FOLDER / "inputs.json"
        self._new_copies: dict[Path, bytes] = {}
        self._index = _SavedIndex(FORMAT, assignment, {})
        if self._path.exists():
            self._index = read_state(self._path, _SavedIndex)
        if self._index.assignment != assignment:
            raise InputError(
                f"{out} holds the grades of `{self._index.assignment}`. "
                f"Give `{assignment}` a folder of its own."
            )

    def sheet(
        self, kind: str, given: Path | str | None, read: Callable[[Path], Sheet]
    ) -> Sheet | None:
        """The given sheet, or else the saved one. `kind` is the name of its option."""
        copy = self._path.with_name(f"{kind}.csv")
        if given is not None:
            sheet = read(Path(given))
            self._new_copies[copy] = sheet.data
            self._index.origins[kind] = str(Path(given).absolute())
            return replace(sheet, name=Path(given).name)
        if not copy.exists():
            return None
        # Never the original: by now it may hold the next assignment's rows.
        sheet = read(copy)
        origin = Path(self._index.origins.get(kind, copy))
        verb = "was" if kind == "roster" else "were"
        note = f"The {kind} of an earlier run, from {origin.name}, {verb} used again."
        if origin.is_file() and origin.read_bytes() != sheet.data:
            note += f" That file has changed since: to use it, pass --{kind} again."
        self.notes.append(note)
        return replace(sheet, name=origin.name)

    def save(self) -> None:
        """Copy the given sheets into the class folder."""
        write_files({**self._new_copies, self._path: msgspec.json.encode(self._index)})
