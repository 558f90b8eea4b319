"""Gather the files that `init --from` is pointed at."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import InputError
from grader.files.decoding import decode_text
from grader.files.ignored import is_ignored
from grader.languages.interface import language_named
from grader.languages.python.authoring.discovery import is_test
from grader.rubric.paths import list_files, nearest_path

_BUILT = ("build/", "dist/")


class _Texts(Mapping[str, bytes]):
    """Read when asked for, with source as UTF-8."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self._paths = paths

    def __getitem__(self, name: str) -> bytes:
        data = self._paths[name].read_bytes()
        return decode_text(data)[0].encode() if name.endswith(".py") else data

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


@dataclass(frozen=True)
class Project:
    base: Path
    paths: dict[str, Path]
    """By path from `base`."""
    tests: list[str]
    named: list[str]
    """The Python files that were named one by one, and are no tests."""

    @property
    def files(self) -> Mapping[str, bytes]:
        return _Texts(self.paths)


def gather(given: Sequence[Path], target: Path) -> Project:
    """What lies in `target` already stays where it is, so paths then start there."""
    for path in given:
        if not path.exists():
            raise InputError(f"{path} does not exist.{nearest_path(Path(), str(path))}")
        if path.is_file() and path.suffix == ".zip":
            raise InputError(f"{path} is a zip. Unpack it, and name the folder.")
    sources = [path.resolve() for path in given]
    chosen = {path for path in sources if path.is_file()}
    chosen |= {file for path in sources if path.is_dir() for file in list_files(path).values()}
    base = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in sources]))
    if not _tests(_by_name(chosen, base)):
        # Only the solution was named, so look for its tests in the usual places.
        beside = {file for file in _beside(base, deep=False) if is_test(file.name, _text(file))}
        folder = next((f for f in (base / "tests", base.parent / "tests") if f.is_dir()), None)
        chosen |= beside or set(list_files(folder).values() if folder else ())
        base = Path(os.path.commonpath([base, *(file.parent for file in chosen)]))
    chosen |= _companions(chosen, base, {path.parent for path in sources if path.is_file()})
    paths = _by_name(chosen, target if base.is_relative_to(target) else base)
    if not (tests := _tests(paths)):
        raise InputError(
            f"There is no pytest file, such as test_solution.py, in {', '.join(map(str, given))}. "
            "Name the tests with another --from."
        )
    named = [name for name, path in paths.items() if path in sources and name not in tests]
    named = [name for name in named if name.endswith(".py") and "conftest" not in name]
    return Project(target if base.is_relative_to(target) else base, paths, tests, named)


def _text(path: Path) -> bytes:
    return _Texts({path.name: path})[path.name] if path.suffix == ".py" else b""


def _by_name(files: set[Path], base: Path) -> dict[str, Path]:
    names = {path.relative_to(base).as_posix(): path for path in sorted(files)}
    return {name: path for name, path in names.items() if not name.startswith(_BUILT)}


def _tests(paths: Mapping[str, Path]) -> list[str]:
    return [name for name, path in paths.items() if is_test(name, _text(path))]


def _beside(folder: Path, *, deep: bool) -> list[Path]:
    if deep:
        return list(list_files(folder).values())
    entries = sorted(folder.iterdir())
    return [path for path in entries if path.is_file() and not is_ignored(path.name, folder=False)]


def _companions(chosen: set[Path], base: Path, folders: set[Path]) -> set[Path]:
    """What the chosen files import or open nearby, and the conftest files above them."""
    code = {f"{number}.py": _text(path) for number, path in enumerate(chosen)}
    words = b"\n".join(code.values()).decode()
    above = {up for path in chosen for up in path.parents if up.is_relative_to(base)}
    found = {folder / "conftest.py" for folder in above if (folder / "conftest.py").is_file()}
    code |= {f"c{number}.py": _text(path) for number, path in enumerate(found)}
    for folder in folders | {base}:
        near = _beside(folder, deep=False)
        for entry in folder.iterdir():
            # A folder that nobody mentions may be anything, and of any size.
            if entry.is_dir() and entry.name in words and not is_ignored(entry.name, folder=True):
                near += _beside(entry, deep=True)
        pool = _by_name(set(near), folder)
        found |= {pool[name] for name in language_named("python").files.needed(code, _Texts(pool))}
    return found
