"""Which of the course's files a JUnit suite needs: its tests, their helpers, and their data.

A file counts if the suite's source names it. So a visible suite never gets what only a hidden one
uses, and nor does the student kit.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.languages.java.language import LANGUAGE
from grader.languages.java.packages import class_name, code_only
from grader.rubric.model import Assignment, Suite
from grader.rubric.paths import list_files
from grader.running.reference_run import suite_files
from grader.running.suite_files import program_folders, relative_path

SETTINGS = "junit-platform.properties"
"""A resource that JUnit reads unasked."""
_STRING = re.compile(r'"((?:\\.|[^"\\\n])*)"')


@dataclass(frozen=True)
class SuiteFiles:
    """The files that one suite runs with."""

    sources: dict[str, bytes]
    """The tests and their helpers in UTF-8, by path from the rubric."""
    data: dict[str, bytes]
    """By each path under which a test may open it, or ask for it as a resource."""

    @property
    def code(self) -> list[str]:
        """The sources without their comments and literals."""
        return [code_only(source.decode()) for source in self.sources.values()]


def read_suite(assignment: Assignment, suite: Suite, further: Collection[str]) -> SuiteFiles:
    """Read a suite's tests, and the `further` files that `further_files` chose."""
    tests = suite_files(assignment, suite)
    sources = {name: _source(assignment.root / name) for name in tests}
    classes = {class_name(name, source) for name, source in sources.items()}
    bases = _bases(assignment, sources)
    data = {}
    # A kit's manifest may list a file under two paths. The longer is the one beside the tests.
    for name in sorted(further, key=lambda name: (-len(name), name)):
        path = Path(os.path.normpath(assignment.root / name))
        if not path.is_file():
            continue
        if not name.endswith(".java"):
            for base in filter(path.is_relative_to, bases):
                data[path.relative_to(base).as_posix()] = _read(path)
        elif class_name(name, source := _source(path)) not in classes:
            classes.add(class_name(name, source))
            sources[name] = source
    return SuiteFiles(sources, data)


def further_files(assignment: Assignment, suite: Suite, built: Collection[str]) -> set[str]:
    """Return the helpers and the data that a suite names, by path from the rubric.

    `built` are the full names of the reference's classes. No copy of those is a helper.
    """
    tests = {name: _source(assignment.root / name) for name in suite_files(assignment, suite)}
    secrets = _secrets(assignment, suite)
    of_program = {
        *built,
        *(class_name(name, assignment.template[name]) for name in assignment.table.submit),
    }
    pool = {}
    for root in _source_roots(assignment, tests):
        for name, path in list_files(root).items():
            if name.endswith(".java") and path.resolve() not in secrets:
                source = _source(path)
                if class_name(name, source) not in of_program:
                    pool[relative_path(path, assignment)] = source
    helpers = _named_sources(assignment, tests, pool)
    sources = tests | {name: pool[name] for name in helpers}
    data = [
        path for path in _named_data(assignment, suite, sources) if path.resolve() not in secrets
    ]
    return helpers | {relative_path(path, assignment) for path in data}


def _secrets(assignment: Assignment, suite: Suite) -> set[Path]:
    secrets = {assignment.rubric}
    for folder in (assignment.root, *program_folders(assignment)):
        secrets.update(folder / name for name in assignment.table.submit)
    for other in assignment.table.suites:
        if other.visibility == "hidden" and suite.visibility == "visible":
            secrets.update(assignment.test_files[other.name])
    return {path.resolve() for path in secrets}


def _named_sources(
    assignment: Assignment, tests: Mapping[str, bytes], pool: Mapping[str, bytes]
) -> set[str]:
    """Return the files of `pool` whose classes the tests use, directly or through one another."""
    own_classes = {class_name(name, source) for name, source in tests.items()}
    others = {
        name: data for name, data in pool.items() if class_name(name, data) not in own_classes
    }
    named = LANGUAGE.files.needed(tests, others)
    # `needed` also looks beside the rubric, where a file is the tests' only if they lie there too.
    roots = _source_roots(assignment, tests)
    return {name for name in named if _source_roots(assignment, {name: pool[name]})[0] in roots}


def _named_data(
    assignment: Assignment, suite: Suite, sources: Mapping[str, bytes]
) -> Iterator[Path]:
    """Yield each file whose path is spelled out, in one string or in several.

    A hidden suite also gets the whole of a folder that it names, since it may compute the rest.
    """
    words = {SETTINGS}
    for source in sources.values():
        for text in _STRING.findall(source.decode()):
            words.update(re.split(r"[/\\]", text))
    words -= {"", ".", ".."}
    others = [*program_folders(assignment), assignment.root]
    folders = _bases(assignment, sources)
    for folder in folders:  # the list grows as folders are named
        for path in folder.iterdir() if folder.is_dir() else ():
            if path.name not in words or path in folders or (path.is_symlink() and path.is_dir()):
                continue
            found = [path]
            if path.is_dir():
                folders.append(path)
                holds_program = any(other.is_relative_to(path) for other in others)
                takes_all = suite.visibility == "hidden" and not holds_program
                found = list(list_files(path).values()) if takes_all else []
            yield from (each for each in found if each.suffix not in (".java", ".class", ".jar"))


def _source_roots(assignment: Assignment, sources: Mapping[str, bytes]) -> list[Path]:
    """Return the folders in which these files' packages begin, such as `src/test/java`."""
    roots = [LANGUAGE.files.source_root(name, source) for name, source in sources.items()]
    return [Path(os.path.normpath(assignment.root / root)) for root in dict.fromkeys(roots)]


def _bases(assignment: Assignment, sources: Mapping[str, bytes]) -> list[Path]:
    """Return the folders from which a test's paths may start, the likeliest last."""
    bases = [assignment.root]
    folders: Iterable[str] = dict.fromkeys(map(posixpath.dirname, sources))
    for folder in (Path(os.path.normpath(assignment.root / each)) for each in folders):
        bases.append(folder)
    for root in _source_roots(assignment, sources):
        bases.append(root)
        if root.parts[-3:] == ("src", "test", "java"):  # as Maven and Gradle have it
            resources = root.with_name("resources")
            packages = [base.relative_to(root) for base in bases if base.is_relative_to(root)]
            bases += [root.parents[2], *(resources / package for package in packages)]
    return list(dict.fromkeys(bases))


def _source(path: Path) -> bytes:
    return decode_text(_read(path))[0].encode()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise AssignmentError(f"Cannot read {path}: {error.strerror}.") from error
