"""Read the files of one assignment, and keep the course's secrets out of what students get."""

import contextlib
import glob
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from grader.files.decoding import decode_text
from grader.kinds.table import KINDS, Kind
from grader.languages.interface import language_named
from grader.rubric.model import Assignment, AssignmentTable, Rubric, Suite
from grader.rubric.paths import find_tests, is_test_name, list_files, nearest_path
from grader.rubric.student_tests import KIND as STUDENT_TESTS
from grader.rubric.student_tests import name_handed_in
from grader.rubric.validation import key_path
from grader.suggestions import suggestion

_HANDOUT = re.compile(r"(readme|handout)(\.\w+)?", re.IGNORECASE)
_EMPTY_TESTS = b'"""Write your tests here."""\n'


def read_assignment(rubric: Rubric, name: str) -> tuple[Assignment, list[str]]:
    """Return the assignment and its faults. It is whole only if there are none."""
    reader = _AssignmentReader(rubric, name)
    table = reader.table
    tests = reader.test_files()
    if table.manifest is not None:
        reader.existing("manifest", table.manifest, "file")
    reference = None
    if table.reference is not None:
        reference = reader.program("reference", table.reference, {})
    template = reader.program("template", table.template, reference or {})
    # The tests that students write are handed in, whether or not `submit` lists them.
    for file, model in reader.models.items():
        template.setdefault(file, _EMPTY_TESTS)
        if reference is not None:
            reference[file] = decode_text(model.read_bytes())[0].encode()
    table = replace(table, submit=tuple(dict.fromkeys([*table.submit, *reader.models])))
    assignment = Assignment(
        name=name,
        rubric=rubric.path,
        table=table,
        template=template,
        reference=reference,
        support=reader.support(),
        data=reader.data(),
        test_files=tests,
        libraries=reader.libraries(),
        faulty=reader.faulty(reference or {}),
    )
    for module in assignment.support.keys() & set(table.submit):
        reader.fault("support", f"names `{module}`, which is also in `submit`. Rename it.")
    return assignment, reader.faults


class _LazyFiles(Mapping[str, bytes]):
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


class _AssignmentReader:
    """Reads the files that one assignment's keys name.

    A bad path does not raise: it is added to `faults`, so that the instructor sees all at once.
    The sets of paths are resolved, so that a link cannot disguise a secret.
    """

    def __init__(self, rubric: Rubric, name: str) -> None:
        self.rubric = rubric
        self.root = rubric.path.parent
        self.table = rubric.table.assignments[name]
        self.conventions = language_named(self.table.language).files
        self.where = key_path("assignments", name)
        self.faults: list[str] = []
        self.models: dict[str, Path] = {}
        """The model of each test file that students write, once `test_files` has found them."""
        # Of every assignment: a folder that this one hands out may hold another's secrets.
        self.references: set[Path] = set()
        self.templates: set[Path] = set()
        self.tests: set[Path] = set()
        self.hidden_tests: set[Path] = set()
        for table in rubric.table.assignments.values():
            self.references |= self._real_paths([table.reference])
            self.templates |= self._real_paths([table.template, table.manifest])
            for suite in table.suites:
                kind = KINDS[suite.kind]
                # A faulty version gives nearly all of the reference away.
                faulty = self._real_paths(each.path for each in suite.faulty_entries)
                self.references |= faulty
                for path in faulty:
                    self.hidden_tests.update(list_files(path).values() if path.is_dir() else [path])
                for entry in suite.tests:
                    with contextlib.suppress(OSError):
                        files = self._real_paths(find_tests(self.root, entry, kind))
                        if kind.tests_in_program:
                            files -= self._program_files(table, suite, files)
                        self.tests |= files
                        if suite.visibility == "hidden" or suite.kind == STUDENT_TESTS:
                            self.hidden_tests |= files

    def _program_files(self, table: AssignmentTable, suite: Suite, files: set[Path]) -> set[Path]:
        """Those of a suite's files that are part of the template or the reference too."""
        folders = self._real_paths([table.template, table.reference])
        submitted = self._real_paths(folder / name for folder in folders for name in table.submit)
        if suite.visibility == "hidden" and suite.kind != STUDENT_TESTS:
            return files & submitted
        folders.discard(self.root.resolve())
        return {file for file in files if file in submitted or folders & set(file.parents)}

    def _real_paths(self, paths: Iterable[Path | str | None]) -> set[Path]:
        """Resolve those of the paths that exist."""
        return {(self.root / path).resolve() for path in paths if path and self._exists(path)}

    def _exists(self, path: Path | str) -> bool:
        return os.path.exists(self.root / path)

    def fault(self, key: str, words: str) -> None:
        self.faults.append(f"{self.where}.{key} {words}")

    def existing(self, key: str, entry: str, kind: str | None = None) -> Path | None:
        """Return the path that a key names, or None after noting why it will not do.

        `kind` is "file" or "folder", if it matters which.
        """
        path = self.root / entry
        if not entry:
            self.fault(key, "is empty. Give a path.")
        elif not self._exists(entry):
            self.fault(
                key, f"names `{entry}`, which does not exist.{nearest_path(self.root, entry)}"
            )
        elif (kind == "folder" and not path.is_dir()) or (kind == "file" and not path.is_file()):
            self.fault(key, f"names `{entry}`, which is not a {kind}.")
        else:
            return Path(os.path.normpath(path))
        return None

    def test_files(self) -> dict[str, tuple[Path, ...]]:
        """Return the test files of each suite, by the suite's name."""
        owners: dict[Path, str] = {}
        by_suite = {}
        for index, suite in enumerate(self.table.suites):
            key = f"suites[{index}].tests"
            files: dict[Path, Path] = {}
            for entry in suite.tests:
                found = find_tests(self.root, entry, KINDS[suite.kind])
                if not found:
                    self._explain_no_tests(key, entry, KINDS[suite.kind])
                files |= {path.resolve(): path for path in found}
            for real, path in files.items():
                owner = owners.setdefault(real, suite.name)
                if owner != suite.name:
                    shown = Path(os.path.relpath(path, self.root)).as_posix()
                    self.fault(
                        key,
                        f"includes `{shown}`, which is already in the suite `{owner}`. "
                        "A test file belongs to one suite.",
                    )
            by_suite[suite.name] = tuple(files.values())
            if suite.kind == STUDENT_TESTS:
                for path in files.values():
                    self.models[name_handed_in(path, self.root, self.table)] = path
        return by_suite

    def _explain_no_tests(self, key: str, entry: str, kind: Kind) -> None:
        if "::" in entry:
            self.fault(
                key, f"names `{entry}`. A suite takes whole files: end the path before `::`."
            )
        elif re.search(r"[*?\[]", entry) and not self._exists(entry):
            self.fault(key, f"has the pattern `{entry}`, which matches no test file.")
        elif self.existing(key, entry):
            if os.path.isdir(os.path.normpath(self.root / entry)):
                patterns = "` or `".join(kind.in_folders)
                self.fault(key, f"names `{entry}`, which holds no `{patterns}`.")
            else:
                suffixes = "` or `".join(kind.suffixes)
                self.fault(key, f"names `{entry}`, which is not a `{suffixes}` file.")

    def program(self, key: str, entry: str, solution: Mapping[str, bytes]) -> dict[str, bytes]:
        """Read the reference or the template, without tests, rubric or other programs.

        `solution` is the reference, when this reads the template: students need what it uses.
        """
        path = self.existing(key, entry, "folder")
        if path is None:
            return {}
        folder = path.resolve()
        tests = {test for test in self.tests if test.is_relative_to(folder)}
        paths = self._program_paths(folder, tests)
        for name in self.table.submit:
            if name not in paths and name not in self.models:
                self._explain_absent(name, key, entry, paths)
        files = _LazyFiles(paths, self.conventions.suffix)
        if not self._holds_secrets(folder, tests):
            return dict(files)
        # The folder is the course's own, so it may hold anything. Take only what the program uses.
        wanted = {name for name in paths if name in self.table.submit or _HANDOUT.fullmatch(name)}
        wanted |= self.conventions.needed({name: files[name] for name in wanted}, files)
        wanted |= self.conventions.needed(solution, files)
        return {name: files[name] for name in paths if name in wanted}

    def _program_paths(self, folder: Path, tests: set[Path]) -> dict[str, Path]:
        """List a program's folder, which also holds the test files `tests`."""
        submit = self.table.submit
        # A folder of tests goes whole, with its answers, unless the program lives there too.
        left_out = {test.parent for test in tests} | self.references | self.templates
        for name in submit:
            left_out.difference_update((folder / name).parents)
        paths = list_files(folder, left_out | self.tests | {self.rubric.path.resolve()})
        if not tests:
            return paths
        kept = {}
        for name, file in paths.items():
            is_for_pytest = is_test_name(file.name) or file.name == "conftest.py"
            if name in submit or not is_for_pytest:
                kept[name] = file
        return kept

    def _holds_secrets(self, folder: Path, tests: set[Path]) -> bool:
        """Whether a program's folder also holds the rubric, hidden tests or another solution."""
        secrets = {self.rubric.path.resolve(), *self.hidden_tests, *(self.references - {folder})}
        if folder in self.references:
            secrets |= tests
        return any(secret.is_relative_to(folder) for secret in secrets)

    def _explain_absent(self, name: str, key: str, entry: str, present: Iterable[str]) -> None:
        path = self.root / entry / name
        if os.path.isdir(path):
            fault = f"is a folder in the {key} (`{entry}`). List its files one by one."
        elif self._real_paths([path]) & self.tests:
            fault = "is a test file of a suite."
        else:
            fault = f"is not in the {key} (`{entry}`).{suggestion(name, present)}"
        self.fault("submit", f"names `{name}`, which {fault}")

    def faulty(self, reference: Mapping[str, bytes]) -> dict[str, dict[str, bytes]]:
        """Read the faulty versions, each without the files that it leaves as they are."""
        versions = {}
        for index, suite in enumerate(self.table.suites):
            key = f"suites[{index}].faulty"
            for entry in (each.path for each in suite.faulty_entries):
                if path := self.existing(key, entry):
                    versions[entry] = self._faulty_files(key, entry, path, reference)
        return versions

    def _faulty_files(
        self, key: str, entry: str, path: Path, reference: Mapping[str, bytes]
    ) -> dict[str, bytes]:
        paths = list_files(path) if path.is_dir() else {path.name: path}
        changed = {}
        for name, data in _LazyFiles(paths, ".py").items():
            if name in self.models or data == reference.get(name):
                continue
            if name in reference and name.endswith(".py"):
                changed[name] = data
            elif name in reference or name.endswith(".py"):
                self.fault(
                    key,
                    f"names `{entry}`, whose `{name}` is not one of the reference's Python files."
                    + suggestion(name, reference),
                )
                return {}
        if not changed:
            self.fault(key, f"names `{entry}`, which changes no Python file of the reference.")
        return changed

    def support(self) -> dict[str, bytes]:
        """Read the tests' helper modules, by file name."""
        paths: dict[str, Path] = {}
        for entry in self.table.support:
            path = self.existing("support", entry, "file")
            if path:
                self._hand_out("support", entry, {path.name: path}, paths)
        return dict(_LazyFiles(paths, self.conventions.suffix))

    def data(self) -> dict[str, bytes]:
        """Read the data files, by their path in a test's working folder."""
        paths: dict[str, Path] = {}
        for entry in self.table.data:
            path = self.existing("data", entry)
            if not path:
                continue
            if path.is_dir():
                files = {f"{path.name}/{name}": file for name, file in list_files(path).items()}
            else:
                files = {path.name: path}
            self._hand_out("data", entry, files, paths)
        return {name: path.read_bytes() for name, path in paths.items()}

    def libraries(self) -> dict[str, bytes]:
        """Read the jars, by file name."""
        if self.table.libraries and self.table.language != "java":
            self.fault("libraries", 'lists jars, which needs `language = "java"`.')
            return {}
        paths: dict[str, Path] = {}
        for entry in self.table.libraries:
            for jar in self._jars(entry):
                if zipfile.is_zipfile(jar):
                    self._hand_out("libraries", entry, {jar.name: jar}, paths)
                else:
                    self.fault("libraries", f"names `{jar.name}`, which is damaged or is no jar.")
        return {name: path.read_bytes() for name, path in paths.items()}

    def _jars(self, entry: str) -> list[Path]:
        """Return the files that one entry of `libraries` means: a file, a folder or a pattern."""
        if re.search(r"[*?\[]", entry) and not self._exists(entry):
            matches = sorted(glob.glob(entry, root_dir=self.root, recursive=True))
            found = [self.root / match for match in matches]
        else:
            path = self.existing("libraries", entry)
            if path is None:
                return []
            if path.is_file():
                return [path]
            found = list(list_files(path).values())
        jars = [path for path in found if path.suffix == ".jar"]
        if not jars:
            self.fault("libraries", f"names `{entry}`, where there is no `.jar` file.")
        return jars

    def _hand_out(
        self, key: str, entry: str, files: dict[str, Path], into: dict[str, Path]
    ) -> None:
        """Add files that students can read to `into`. A secret or a repeated name is a fault."""
        solutions: set[Path] = set()
        for folder in self.references - self.templates:
            solutions |= self._real_paths(folder / name for name in self.table.submit)
        secrets = self.hidden_tests | solutions
        for name, path in files.items():
            if path.resolve() in secrets:
                self.fault(key, f"names `{entry}`, so students could read `{name}`. Leave it out.")
            elif into.setdefault(name, path) != path:
                self.fault(key, f"names two files called `{name}`. Rename one.")
