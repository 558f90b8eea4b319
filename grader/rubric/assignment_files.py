"""Read the files of one assignment, and keep the course's secrets out of what students get."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from grader.files.decoding import decode_text
from grader.languages.interface import language_named
from grader.rubric.model import Assignment, Rubric
from grader.rubric.paths import find_tests, is_test_name, list_files, nearest_path
from grader.rubric.validation import key_path
from grader.suggestions import suggestion

_HANDOUT = re.compile(r"(readme|handout)(\.\w+)?", re.IGNORECASE)


def read_assignment(rubric: Rubric, name: str) -> tuple[Assignment, list[str]]:
    """The assignment, which is whole only if the list of its faults is empty."""
    reader = _Reader(rubric, name)
    table = reader.table
    tests = reader.test_files()
    if table.manifest is not None:
        reader.existing("manifest", table.manifest, "file")
    reference = None
    if table.reference is not None:
        reference = reader.program("reference", table.reference, {})
    assignment = Assignment(
        name=name,
        rubric=rubric.path,
        table=table,
        template=reader.program("template", table.template, reference or {}),
        reference=reference,
        support=reader.support(),
        data=reader.data(),
        test_files=tests,
    )
    for module in assignment.support.keys() & set(table.submit):
        reader.fault("support", f"names `{module}`, which is also in `submit`. Rename it.")
    return assignment, reader.faults


class _OnDisk(Mapping[str, bytes]):
    """Files that are read only when asked for: a course folder can hold a whole class's work."""

    def __init__(self, paths: dict[str, Path], suffix: str) -> None:
        self._paths = paths
        self._suffix = suffix

    def __getitem__(self, name: str) -> bytes:
        data = self._paths[name].read_bytes()
        return decode_text(data)[0].encode() if name.endswith(self._suffix) else data

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


class _Reader:
    def __init__(self, rubric: Rubric, name: str) -> None:
        self.rubric = rubric
        self.root = rubric.path.parent
        self.table = rubric.table.assignments[name]
        self.conventions = language_named(self.table.language).files
        self.where = key_path("assignments", name)
        self.faults: list[str] = []
        # Of every assignment: a folder that this one hands out may hold another's secrets.
        self.references: set[Path] = set()
        self.templates: set[Path] = set()
        self.tests: set[Path] = set()
        self.hidden: set[Path] = set()
        for table in rubric.table.assignments.values():
            self.references |= self._real([table.reference])
            self.templates |= self._real([table.template, table.manifest])
            for suite in table.suites:
                for entry in suite.tests:
                    with contextlib.suppress(OSError):
                        files = self._real(find_tests(self.root, entry))
                        self.tests |= files
                        self.hidden |= files if suite.visibility == "hidden" else set()

    def _real(self, paths: Iterable[Path | str | None]) -> set[Path]:
        return {(self.root / path).resolve() for path in paths if path and self._exists(path)}

    def _exists(self, path: Path | str) -> bool:
        return os.path.exists(self.root / path)

    def fault(self, key: str, words: str) -> None:
        self.faults.append(f"{self.where}.{key} {words}")

    def existing(self, key: str, entry: str, kind: str | None = None) -> Path | None:
        """The path that a key names, or None after noting why it will not do."""
        path = self.root / entry
        if not entry:
            self.fault(key, "is empty. Give a path.")
        elif not self._exists(entry):
            self.fault(
                key, f"names `{entry}`, which does not exist.{nearest_path(self.root, entry)}"
            )
        elif kind and not (path.is_dir() if kind == "folder" else path.is_file()):
            self.fault(key, f"names `{entry}`, which is not a {kind}.")
        else:
            return Path(os.path.normpath(path))
        return None

    def test_files(self) -> dict[str, tuple[Path, ...]]:
        owners: dict[Path, str] = {}
        by_suite = {}
        for index, suite in enumerate(self.table.suites):
            key = f"suites[{index}].tests"
            files: dict[Path, Path] = {}
            for entry in suite.tests:
                found = find_tests(self.root, entry)
                if not found:
                    self._explain_no_tests(key, entry)
                files |= {path.resolve(): path for path in found}
            for real, path in files.items():
                if (owner := owners.setdefault(real, suite.name)) != suite.name:
                    shown = Path(os.path.relpath(path, self.root)).as_posix()
                    self.fault(
                        key,
                        f"includes `{shown}`, which is already in the suite `{owner}`. "
                        "A test file belongs to one suite.",
                    )
            by_suite[suite.name] = tuple(files.values())
        return by_suite

    def _explain_no_tests(self, key: str, entry: str) -> None:
        if "::" in entry:
            self.fault(
                key, f"names `{entry}`. A suite takes whole files: end the path before `::`."
            )
        elif re.search(r"[*?\[]", entry) and not self._exists(entry):
            self.fault(key, f"has the pattern `{entry}`, which matches no test file.")
        elif path := self.existing(key, entry):
            lack = "holds no `test_*.py` or `*_test.py`" if path.is_dir() else "is not a `.py` file"
            self.fault(key, f"names `{entry}`, which {lack}.")

    def program(self, key: str, entry: str, solution: Mapping[str, bytes]) -> dict[str, bytes]:
        """The files of the reference or the template, without tests, rubric or other programs."""
        if (path := self.existing(key, entry, "folder")) is None:
            return {}
        folder, submit = path.resolve(), self.table.submit
        rubric = self.rubric.path.resolve()
        tests = {test for test in self.tests if test.is_relative_to(folder)}
        # A folder of tests goes whole, with its answers, unless the program lives there too.
        apart = {test.parent for test in tests} | self.references | self.templates
        homes = {home for name in submit for home in (folder / name).parents}
        paths = list_files(folder, (apart - homes) | self.tests | {rubric})
        if tests:
            paths = {
                name: file
                for name, file in paths.items()
                if name in submit or not (is_test_name(file.name) or file.name == "conftest.py")
            }
        files = _OnDisk(paths, self.conventions.suffix)
        for name in submit:
            if name not in paths:
                self._explain_absent(name, key, entry, paths)
        secrets = {rubric, *self.hidden, *(self.references - {folder})}
        if folder in self.references:
            secrets |= tests
        if not any(secret.is_relative_to(folder) for secret in secrets):
            return dict(files)
        # The folder is the course's own, so it may hold anything. Take only what the program uses.
        wanted = {name for name in paths if name in submit or _HANDOUT.fullmatch(name)}
        wanted |= self.conventions.needed({name: files[name] for name in wanted}, files)
        wanted |= self.conventions.needed(solution, files)
        return {name: files[name] for name in paths if name in wanted}

    def _explain_absent(self, name: str, key: str, entry: str, present: Iterable[str]) -> None:
        path = self.root / entry / name
        if os.path.isdir(path):
            fault = f"is a folder in the {key} (`{entry}`). List its files one by one."
        elif self._real([path]) & self.tests:
            fault = "is a test file of a suite."
        else:
            fault = f"is not in the {key} (`{entry}`).{suggestion(name, present)}"
        self.fault("submit", f"names `{name}`, which {fault}")

    def support(self) -> dict[str, bytes]:
        paths: dict[str, Path] = {}
        for entry in self.table.support:
            if path := self.existing("support", entry, "file"):
                self._hand_out("support", entry, {path.name: path}, paths)
        return dict(_OnDisk(paths, self.conventions.suffix))

    def data(self) -> dict[str, bytes]:
        paths: dict[str, Path] = {}
        for entry in self.table.data:
            if path := self.existing("data", entry):
                inside = list_files(path) if path.is_dir() else {"": path}
                files = {f"{path.name}/{name}".rstrip("/"): file for name, file in inside.items()}
                self._hand_out("data", entry, files, paths)
        return {name: path.read_bytes() for name, path in paths.items()}

    def _hand_out(
        self, key: str, entry: str, files: dict[str, Path], into: dict[str, Path]
    ) -> None:
        solutions = self._real(
            folder / name
            for folder in self.references - self.templates
            for name in self.table.submit
        )
        secrets = self.hidden | solutions
        for name, path in files.items():
            if path.resolve() in secrets:
                self.fault(key, f"names `{entry}`, so students could read `{name}`. Leave it out.")
            elif into.setdefault(name, path) != path:
                self.fault(key, f"names two files called `{name}`. Rename one.")
