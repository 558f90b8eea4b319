"""Which further files cost nothing: those of the student kit, of tools and of CI."""

import functools
import posixpath
import re
from fnmatch import fnmatchcase

from grader.intake.text import decode_text
from grader.rubric.model import Assignment

_FREE_FILE = re.compile(
    # The kit, and what checking the work in it leaves.
    r"(readme|handout|licen[cs]e)(\.(md|txt|rst|pdf|html))?|rubric\.toml|pytest\.ini|conftest\.py"
    r"|.*\.(whl|zip)|results?\.json|(report|feedback)\.html|(junit|report|results|coverage).*\.xml"
    r"|summary\.md"
    # Settings of editors, packaging and CI.
    r"|\..*|.*\.(iml|ipr|iws|code-workspace|sublime-\w+|pyproj|sln|wpr|wpu|gpj|drjava)"
    r"|pyproject\.toml|setup\.cfg|(tox|mypy)\.ini|ruff\.toml|pyrightconfig\.json|__init__\.py"
    r"|requirements.*\.txt|(uv|poetry)\.lock|Pipfile(\.lock)?|Jenkinsfile|.*-pipelines\.yml"
    # What Java's tools make.
    r"|.*\.(class|ctxt|jar)|package\.bluej|(module|package)-info\.java|manifest\.mf"
    r"|(pom|build)\.xml|.*\.gradle(\.kts)?|gradlew(\.bat)?|gradle.*\.properties|mvnw(\.cmd)?",
    re.IGNORECASE,
)


class FreeFiles:
    """Answers `path in free`, for a path relative to the student's own folder."""

    def __init__(self, assignment: Assignment) -> None:
        table = assignment.table
        visible = [
            path
            for suite in table.suites
            if suite.visibility == "visible"
            for path in assignment.test_files[suite.name]
        ]
        self._root = assignment.root
        self._tests = visible
        self._names = {path.name for path in visible} | {
            posixpath.basename(name)
            for name in (*assignment.provided, *assignment.support, *assignment.data)
        }
        self._patterns = table.files.allow if table.files else ()

    def __contains__(self, path: str) -> bool:
        name = posixpath.basename(path)
        return (
            bool(_FREE_FILE.fullmatch(name))
            or name in self._names
            or self._is_allowed(path)
            or self._serves_the_tests(path)
        )

    def _is_allowed(self, path: str) -> bool:
        parts = path.lower().split("/")
        # A pattern may mean the file, or any folder around it.
        spans = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)] + parts
        return any(
            fnmatchcase(span, posixpath.normpath(pattern.replace("\\", "/")).lower())
            for pattern in self._patterns
            for span in spans
        )

    def _serves_the_tests(self, path: str) -> bool:
        """It lies with the visible tests, or they import or name it."""
        top, slash, _ = path.partition("/")
        in_their_folder = bool(slash) and top in self._test_folders
        return in_their_folder or top.removesuffix(".py") in self._test_words

    @functools.cached_property
    def _test_folders(self) -> set[str]:
        inside = [test for test in self._tests if test.parent.is_relative_to(self._root)]
        return {part for test in inside for part in test.parent.relative_to(self._root).parts[:1]}

    @functools.cached_property
    def _test_words(self) -> set[str]:
        words: set[str] = set()
        beside = {test.parent for test in self._tests}
        for file in {*self._tests, *(folder / "conftest.py" for folder in beside)}:
            if file.is_file():
                text = decode_text(file.read_bytes())[0]
                words.update(re.findall(r"\w+", text), re.findall(r"[\w.-]+", text))
        present = {entry.name for folder in beside for entry in folder.iterdir()}
        return words & {name.removesuffix(".py") for name in present}
