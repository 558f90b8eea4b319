"""The staff's sheets, of which a class folder keeps copies so that they survive every regrade."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec

from grader.classroom.class_results import FORMAT, STATE, read_state
from grader.classroom.sheets.reader import Sheet
from grader.errors import InputError
from grader.files.storage import write_files


class _Memo(msgspec.Struct):
    format: int
    assignment: str
    origins: dict[str, str]
    """Where each kept sheet came from."""


class Inputs:
    def __init__(self, out: Path, assignment: str) -> None:
        self.notes: list[str] = []
        self._path = out / STATE / "inputs.json"
        self._fresh: dict[Path, bytes] = {}
        self._memo = _Memo(FORMAT, assignment, {})
        if self._path.exists():
            self._memo = read_state(self._path, _Memo)
        if self._memo.assignment != assignment:
            raise InputError(
                f"{out} holds the grades of `{self._memo.assignment}`. "
                f"Give `{assignment}` a folder of its own."
            )

    def sheet(
        self, kind: str, given: Path | str | None, read: Callable[[Path], Sheet]
    ) -> Sheet | None:
        """The given sheet, or else the one that an earlier run was given."""
        copy = self._path.with_name(f"{kind}.csv")
        if given is not None:
            sheet = read(Path(given))
            self._fresh[copy] = sheet.data
            self._memo.origins[kind] = str(Path(given).absolute())
            return replace(sheet, name=Path(given).name)
        if not copy.exists():
            return None
        # Never the original: by now it may hold the next assignment's rows.
        sheet, origin = read(copy), Path(self._memo.origins.get(kind, copy))
        note = f"The {kind} of an earlier run, from {origin.name}, were used again."
        if kind == "roster":
            note = note.replace(", were", ", was")
        if origin.is_file() and origin.read_bytes() != sheet.data:
            note += f" That file has changed since: to use it, pass --{kind} again."
        self.notes.append(note)
        return replace(sheet, name=origin.name)

    def keep(self) -> None:
        """Call this once the sheets are known to be sound."""
        write_files({**self._fresh, self._path: msgspec.json.encode(self._memo)})
