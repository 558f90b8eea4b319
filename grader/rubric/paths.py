"""Look up the paths that a rubric names. The instructor is trusted, so links are followed."""

import glob
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path, PurePath

from grader.files.decoding import decode_text
from grader.files.ignored import is_environment, is_ignored
from grader.files.own_outputs import is_output
from grader.kinds.table import KINDS, Kind
from grader.suggestions import nearest


def nearest_path(root: Path, path: str) -> str:
    """Return a sentence, after a space, that offers an existing path spelled like this, if any."""
    found = Path()
    for part in PurePath(path).parts:
        if not os.path.exists(root / found / part):
            try:
                meant = nearest(part, sorted(os.listdir(root / found)))
            except (OSError, ValueError):
                meant = None
            if meant is None:
                return ""
            part = meant
        found /= part
    return "" if found == Path(path) else f" Did you mean `{found.as_posix()}`?"


def list_files(folder: Path, without: Collection[Path] = ()) -> dict[str, Path]:
    """List the files under a folder by relative POSIX path, skipping the real paths `without`.

    What the grader itself wrote is skipped too.
    """

    def walk(here: Path, prefix: str, ancestors: frozenset[Path]) -> Iterator[tuple[str, Path]]:
        names = sorted(os.listdir(here))
        in_environment = is_environment(here.name if prefix else "", names)
        for name in names:
            path = Path(os.path.realpath(here / name))
            is_folder = os.path.isdir(path)
            if is_ignored(name, folder=is_folder, in_environment=in_environment) or path in without:
                continue
            if is_output(path):
                continue
            key = prefix + unicodedata.normalize("NFC", name)
            if is_folder and path not in ancestors:  # A link may lead back to an ancestor.
                yield from walk(here / name, f"{key}/", ancestors | {path})
            elif os.path.isfile(path):
                yield key, here / name

    return dict(walk(folder, "", frozenset([folder.resolve()])))


def is_test_name(name: str) -> bool:
    """Whether pytest would collect a file of this name from a folder."""
    return KINDS["pytest"].is_test_name(name)


def find_tests(root: Path, entry: str, kind: Kind) -> list[Path]:
    """Return the test files that one entry of `tests` means: a file, a folder or a pattern."""
    if not entry or "\0" in entry:
        return []
    if os.path.isfile(root / entry):
        return _with_companions(Path(os.path.normpath(root / entry)), kind)
    matches = [entry]
    if not os.path.isdir(root / entry):
        matches = sorted(glob.glob(entry, root_dir=root, recursive=True))
    found: list[Path] = []
    for match in matches:
        path = Path(os.path.normpath(root / match))
        if path.is_dir():
            found += (file for file in list_files(path).values() if _holds_tests(file, kind))
        elif path.is_file() and (kind.sign is None or _holds_tests(path, kind)):
            found += _with_companions(path, kind)
    return [path for path in dict.fromkeys(found) if path.stem not in ("conftest", "__init__")]


def _holds_tests(file: Path, kind: Kind) -> bool:
    if kind.is_test_name(file.name):
        return True
    if kind.sign is None or not file.name.endswith(kind.suffixes):
        return False
    return bool(re.search(kind.sign, decode_text(file.read_bytes())[0].encode()))


def _with_companions(file: Path, kind: Kind) -> list[Path]:
    """Return nothing if the file is not of this kind."""
    if not file.name.endswith(kind.suffixes):
        return []
    companions = filter(Path.is_file, map(file.with_suffix, kind.companions))
    return list(dict.fromkeys([file, *companions]))
