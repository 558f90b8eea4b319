"""Keep copies of the staff's sheets in the class folder, so that they apply to every regrade."""

import re
from collections.abc import Callable, Sequence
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
    """Where each saved sheet came from, by its copy's stem: `roster`, `roster-2` and so on."""


class SavedSheets:
    """The sheets of one run of `batch`: those given now, and those saved by an earlier run.

    Ask for the `sheets` of each kind, and `save` once they have proved sound. Nothing is written
    before that, so a faulty sheet never replaces a good copy. `notes` says which copies were used.
    """

    def __init__(self, out: Path, assignment: str) -> None:
        self.notes: list[str] = []
        self._path = out / STATE_FOLDER / "inputs.json"
        self._new_copies: dict[Path, bytes] = {}
        self._old_copies: set[Path] = set()
        self._index = _SavedIndex(FORMAT, assignment, {})
        if self._path.exists():
            self._index = read_state(self._path, _SavedIndex)
        if self._index.assignment != assignment:
            raise InputError(
                f"{out} holds the grades of `{self._index.assignment}`. "
                f"Give `{assignment}` a folder of its own."
            )

    def sheets(
        self, kind: str, given: Sequence[Path], read: Callable[[Path], Sheet]
    ) -> list[Sheet]:
        """The given sheets, or else the saved ones. `kind` is the name of their option."""
        if not given:
            return [self._saved_sheet(kind, key, read) for key in self._saved_keys(kind)]
        for key in self._saved_keys(kind):
            self._index.origins.pop(key, None)
            self._old_copies.add(self._copy_path(key))
        names = [path.name for path in given]
        sheets: list[Sheet] = []
        for number, path in enumerate(given, 1):
            sheet = replace(
                read(path), name=path.name if names.count(path.name) == 1 else str(path)
            )
            for earlier in sheets:
                if sheet.rows and sheet.data == earlier.data:
                    self.notes.append(f"{earlier.name} and {sheet.name} are the same. Both count.")
            key = kind if number == 1 else f"{kind}-{number}"
            self._new_copies[self._copy_path(key)] = sheet.data
            self._index.origins[key] = str(path.absolute())
            sheets.append(sheet)
        return sheets

    def save(self) -> None:
        """Copy the given sheets into the class folder, in place of the earlier ones of a kind."""
        write_files({**self._new_copies, self._path: msgspec.json.encode(self._index)})
        for copy in self._old_copies - self._new_copies.keys():
            copy.unlink(missing_ok=True)

    def _copy_path(self, key: str) -> Path:
        return self._path.with_name(f"{key}.csv")

    def _saved_keys(self, kind: str) -> list[str]:
        keys = list(self._index.origins)
        if kind not in keys:  # The index may have been deleted, and the copies kept.
            keys = sorted(copy.stem for copy in self._path.parent.glob("*.csv"))
        return [key for key in keys if re.fullmatch(rf"{kind}(-\d+)?", key)]

    def _saved_sheet(self, kind: str, key: str, read: Callable[[Path], Sheet]) -> Sheet:
        copy = self._copy_path(key)
        origin = Path(self._index.origins.get(key, copy))
        if not copy.exists():
            raise InputError(
                f"{copy} is gone. It was the copy of {origin}, which an earlier run used. "
                f"Pass --{kind} again, once for each sheet that should count. To do without, "
                "pass a sheet that has only its header."
            )
        # Never the original: by now it may hold the next assignment's rows.
        sheet = read(copy)
        verb = "was" if kind == "roster" else "were"
        note = f"The {kind} of an earlier run, from {origin.name}, {verb} used again."
        if origin.is_file() and origin.read_bytes() != sheet.data:
            note += f" That file has changed since: to use it, pass --{kind} again."
        self.notes.append(note)
        return replace(sheet, name=origin.name)
