"""Gather the files that `init --from` is pointed at."""

import os
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.init.found_tests import FoundTests, find_tests, has_examples
from grader.authoring.init.notebooks import Notebook, read_notebooks
from grader.errors import InputError
from grader.files.decoding import decode_text
from grader.files.ignored import is_ignored
from grader.languages.interface import language_named, source_suffixes
from grader.languages.python.authoring.discovery import is_test
from grader.rubric.paths import list_files, nearest_path

_NOT_THE_SOLUTION = re.compile(
    r"submissions/(?!accepted/).*|(\w*validators?|generators|graders|\w+_visualizer)/.*"
)
"""The programs of a Kattis problem that are meant to be wrong, or that serve its cases."""
_BUILD_OUTPUT = re.compile(r"(build|dist)/.*|(.*/)?(target|build/(classes|libs))/.*|.*\.class")


class _LazyFiles(Mapping[str, bytes]):
    """Files by name. Each is read only when it is asked for, and source becomes UTF-8."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self._paths = paths

    def __getitem__(self, name: str) -> bytes:
        data = self._paths[name].read_bytes()
        return decode_text(data)[0].encode() if name.endswith(source_suffixes()) else data

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


@dataclass(frozen=True)
class Project:
    """The files from which `init --from` makes an assignment."""

    base: Path
    paths: dict[str, Path]
    """Each file, by its name relative to `base`."""
    found: FoundTests
    named: list[str]
    """The source files that were named one by one, and are not tests."""
    notebooks: dict[str, Notebook]
    """Each notebook, by the name of the source file that it stands for."""

    @property
    def tests(self) -> list[str]:
        """The pytest files."""
        return self.found.pytest

    @property
    def files(self) -> Mapping[str, bytes]:
        """Every file, with a source file for each notebook."""
        scripts = {name: notebook.script for name, notebook in self.notebooks.items()}
        return ChainMap(scripts, _LazyFiles(self.paths))  # type: ignore[arg-type]


def gather(given: Sequence[Path], target: Path) -> Project:
    """Collect the `given` files and folders, with the tests and other files that belong to them."""
    _refuse_unusable(given)
    sources = [path.resolve() for path in given]
    chosen: set[Path] = set()
    folders_of_given_files = set()
    for path in sources:
        if path.is_dir():
            chosen.update(list_files(path).values())
        elif path.is_file():
            chosen.add(path)
            folders_of_given_files.add(path.parent)
    base = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in sources]))
    if not find_tests(_LazyFiles(_by_name(chosen, base))):
        chosen |= _tests_near(base)
        base = Path(os.path.commonpath([base, *(file.parent for file in chosen)]))
    chosen |= _dependencies(chosen, base, folders_of_given_files)
    if base.is_relative_to(target):
        base = target  # the files are in place already, and stay where they are

    paths = _by_name(chosen, base)
    if "problem.yaml" in paths:
        paths = {
            name: path for name, path in paths.items() if not _NOT_THE_SOLUTION.fullmatch(name)
        }
    found = find_tests(_LazyFiles(paths))
    notebooks = read_notebooks(_LazyFiles(paths))
    named = []
    for name, path in (
        paths | {name: paths[each.path] for name, each in notebooks.items()}
    ).items():
        is_test = name in (*found.pytest, *found.junit) or "conftest" in name
        if name.endswith(source_suffixes()) and not is_test and path in sources:
            named.append(name)
    project = Project(base, paths, found, named, notebooks)
    files = project.files
    if not found and not any(has_examples(files[name]) for name in files if name.endswith(".py")):
        raise InputError(
            f"There is no pytest file, such as test_solution.py, in {', '.join(map(str, given))}, "
            "and no JUnit test, doctest or input case such as `1.in`. Name the tests with another "
            "--from."
        )
    return project


def _refuse_unusable(given: Sequence[Path]) -> None:
    for path in given:
        if not path.exists():
            raise InputError(f"{path} does not exist.{nearest_path(Path(), str(path))}")
        if path.is_file() and path.suffix == ".zip":
            raise InputError(f"{path} is a zip. Unpack it, and name the folder.")


def _tests_near(solution_folder: Path) -> set[Path]:
    """Look for a solution's tests in the usual places: beside it, or in a `tests` folder."""
    beside = {file for file in _files_in(solution_folder) if is_test(file.name, _source(file))}
    if beside:
        return beside
    for folder in (solution_folder / "tests", solution_folder.parent / "tests"):
        if folder.is_dir():
            return set(list_files(folder).values())
    return set()


def _source(path: Path) -> bytes:
    """The text of a Python file. Any other file counts as empty."""
    return _LazyFiles({path.name: path})[path.name] if path.suffix == ".py" else b""


def _by_name(files: set[Path], base: Path) -> dict[str, Path]:
    """The files by their names relative to `base`, without the output of a build."""
    found = {}
    for path in sorted(files):
        name = path.relative_to(base).as_posix()
        if not _BUILD_OUTPUT.fullmatch(name):
            found[name] = path
    return found


def _files_in(folder: Path) -> list[Path]:
    """The folder's own files, without those of its subfolders."""
    entries = sorted(folder.iterdir())
    return [path for path in entries if path.is_file() and not is_ignored(path.name, folder=False)]


def _dependencies(chosen: set[Path], base: Path, folders: set[Path]) -> set[Path]:
    """The conftest files above the chosen files, and what they all import or open nearby."""
    found = _conftests_above(chosen, base)
    chosen_code = list(map(_source, chosen))
    text = b"\n".join(chosen_code).decode()
    # The files come from several folders, so numbers stand in for their names.
    code = {f"{number}.py": source for number, source in enumerate(chosen_code)}
    code |= {f"c{number}.py": _source(path) for number, path in enumerate(found)}
    for folder in folders | {base}:
        nearby = set(_files_in(folder))
        for entry in folder.iterdir():
            # A folder that nobody mentions may be anything, and of any size.
            if entry.is_dir() and entry.name in text and not is_ignored(entry.name, folder=True):
                nearby.update(list_files(entry).values())
        candidates = _by_name(nearby, folder)
        for name in language_named("python").files.needed(code, _LazyFiles(candidates)):
            found.add(candidates[name])
    return found


def _conftests_above(files: set[Path], base: Path) -> set[Path]:
    found = set()
    for file in files:
        for folder in file.parents:
            if folder.is_relative_to(base) and (folder / "conftest.py").is_file():
                found.add(folder / "conftest.py")
    return found
