"""Which further files cost nothing: those of the student kit, of tools and of CI."""

import functools
import json
import posixpath
import re
from fnmatch import fnmatchcase

from grader.files.decoding import decode_text
from grader.languages.interface import all_languages, language_named
from grader.languages.source_files import may_name
from grader.rubric.model import Assignment

MOVED_TESTS = "visible_tests"
"""Where a student kit puts tests that cannot keep their path from the rubric."""
_FREE_NAMES = (
    # The kit, and what checking the work in it leaves.
    r"(readme|handout|licen[cs]e)(\.(md|txt|rst|pdf|html))?|rubric\.toml|pytest\.ini|conftest\.py"
    r"|.*\.(whl|zip)|results?\.json|(report|feedback)\.html|(junit|report|results|coverage).*\.xml"
    r"|summary\.md"
    # Settings of editors and CI.
    r"|\..*|.*\.(iml|ipr|iws|code-workspace|sublime-\w+|pyproj|sln|wpr|wpu|gpj|drjava)"
    r"|Jenkinsfile|.*-pipelines\.yml"
)
# Those of every language: a kit for Java holds Python's files too.
_TOOL_FILES = [language.tool_files for language in all_languages() if language.tool_files]
_FREE_FILE = re.compile("|".join([_FREE_NAMES, *_TOOL_FILES]), re.IGNORECASE)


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
        self._manifest = table.manifest
        self._tests = visible
        self._work = {assignment.root / name for name in table.submit}
        self._names = {path.name for path in visible} | {
            posixpath.basename(name)
            for name in (*assignment.provided, *assignment.support, *assignment.data)
        }
        self._patterns = table.files.allow if table.files else ()

    def __contains__(self, path: str) -> bool:
        name = posixpath.basename(path)
        return bool(_FREE_FILE.fullmatch(name)) or self.is_allowed(path) or self.is_ours(path)

    def is_ours(self, path: str) -> bool:
        """Whether the student kit has it for the tests or for the work to use."""
        return posixpath.basename(path) in self._names or self._serves_the_tests(path)

    def is_allowed(self, path: str) -> bool:
        """Whether the rubric's `allow` names it."""
        parts = path.lower().split("/")
        # A pattern may mean the file, or any folder around it.
        spans = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)] + parts
        return any(
            fnmatchcase(span, posixpath.normpath(pattern.replace("\\", "/")).lower())
            for pattern in self._patterns
            for span in spans
        )

    def _serves_the_tests(self, path: str) -> bool:
        """It lies with the visible tests, or they import or name it, perhaps through a helper."""
        top, slash, _ = path.partition("/")
        if slash and top in self._test_folders:
            return True
        if self._manifest is not None:  # a kit's folder also holds the student's own files
            return path in self._shipped
        if not (self._root / top).exists():
            return False
        return top.removesuffix(".py") in self._test_words or may_name(self._test_text, path)

    @functools.cached_property
    def _shipped(self) -> set[str]:
        try:
            return set(json.loads((self._root / str(self._manifest)).read_bytes())["digests"])
        except (OSError, ValueError, LookupError, TypeError):
            return set()  # running the tests reports a damaged manifest

    @functools.cached_property
    def _test_folders(self) -> set[str]:
        inside = [test for test in self._tests if test.parent.is_relative_to(self._root)]
        tops = (part for test in inside for part in test.parent.relative_to(self._root).parts[:1])
        return {MOVED_TESTS, *tops}

    @functools.cached_property
    def _test_words(self) -> set[str]:
        return _words(self._test_text)

    @functools.cached_property
    def _test_text(self) -> str:
        """The source of the visible tests, and of the modules around them that they name."""
        around = {each for test in self._tests for each in test.parents}
        folders = {self._root, *(test.parent for test in self._tests)}
        folders |= {folder for folder in around if folder.is_relative_to(self._root)}
        waiting = {entry for folder in folders for entry in folder.glob("*")} - around
        found = {*self._tests, *(entry for entry in waiting if entry.name == "conftest.py")}
        text = ""
        while found:
            waiting -= found | self._work
            files = [file for each in found for file in (each, *each.glob("**/*.py"))]
            for file in sorted(file for file in files if file.suffix == ".py" and file.is_file()):
                text += decode_text(file.read_bytes())[0] + "\n"
            imported = language_named("python").files.uses(text)
            found = {entry for entry in waiting if entry.stem in imported}
        return text


def _words(text: str) -> set[str]:
    quoted = re.findall(r"""(?<=["'/])[^"'/\n]+(?=["'/])""", text)
    return {*re.findall(r"\w+", text), *re.findall(r"[\w.-]+", text), *quoted}
