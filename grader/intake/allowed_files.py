"""Decide which further files a submission may hold without an `extra-file` deduction.

These are the files of the student kit, of tools and of CI, and those that the rubric allows.
"""

import functools
import json
import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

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
_IN_BUILD_FOLDER = re.compile(r"(\A|/)(bin|build|classes|out|target)/")


def copies_made_by_builds(paths: Collection[str]) -> set[str]:
    """Return the files that an IDE copied to its output folder, as `src/notes.txt` to `bin/`.

    They go by name alone, because the original may have changed since the last build.
    """
    built = set(filter(_IN_BUILD_FOLDER.search, paths))
    originals = {posixpath.basename(path) for path in paths if path not in built}
    return {path for path in built if posixpath.basename(path) in originals}


def is_tool_file(name: str) -> bool:
    """Whether a kit, an editor or a build tool has a file of this name.

    A dot makes any name free, but `.hw.ipynb` is still of the kind that its suffix says.
    """
    if name.startswith(".") and posixpath.splitext(name)[1]:
        return False
    return bool(_FREE_FILE.fullmatch(name))


class FreeFiles:
    """The files that cost nothing in one assignment. Ask with `path in free`.

    Paths are relative to the student's own folder. The visible tests and the kit's manifest are
    read from disk only if a question needs them, and then only once.
    """

    def __init__(self, assignment: Assignment) -> None:
        table = assignment.table
        self._root = assignment.root
        self._manifest = table.manifest
        self._submitted = {assignment.root / name for name in table.submit}
        self._visible_tests: list[Path] = []
        for suite in table.suites:
            if suite.visibility == "visible":
                self._visible_tests += assignment.test_files[suite.name]
        self._kit_names = {test.name for test in self._visible_tests}
        for name in (*assignment.provided, *assignment.support, *assignment.data):
            self._kit_names.add(posixpath.basename(name))
        self._allow_patterns = table.files.allow if table.files else ()

    def __contains__(self, path: str) -> bool:
        name = posixpath.basename(path)
        return bool(_FREE_FILE.fullmatch(name)) or self.is_allowed(path) or self.is_ours(path)

    def is_ours(self, path: str) -> bool:
        """Whether the student kit has it for the tests or for the work to use."""
        return posixpath.basename(path) in self._kit_names or self._serves_the_tests(path)

    def is_allowed(self, path: str) -> bool:
        """Whether the rubric's `allow` names it."""
        parts = path.lower().split("/")
        # A pattern may mean the file, or any folder around it.
        prefixes = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
        for written in self._allow_patterns:
            pattern = posixpath.normpath(written.replace("\\", "/")).lower()
            if any(fnmatchcase(candidate, pattern) for candidate in prefixes + parts):
                return True
        return False

    def _serves_the_tests(self, path: str) -> bool:
        """Whether it lies with the visible tests, or they or their helpers import or name it."""
        top, slash, _ = path.partition("/")
        if slash and top in self._test_folders:
            return True
        if self._manifest is not None:  # a kit's folder also holds the student's own files
            return path in self._manifest_paths
        if not (self._root / top).exists():
            return False
        return top.removesuffix(".py") in self._test_words or may_name(self._test_text, path)

    @functools.cached_property
    def _manifest_paths(self) -> set[str]:
        try:
            return set(json.loads((self._root / str(self._manifest)).read_bytes())["digests"])
        except (OSError, ValueError, LookupError, TypeError):
            return set()  # running the tests reports a damaged manifest

    @functools.cached_property
    def _test_folders(self) -> set[str]:
        """The top-level folders that hold visible tests."""
        folders = {MOVED_TESTS}
        for test in self._visible_tests:
            if test.parent.is_relative_to(self._root):
                folders.update(test.parent.relative_to(self._root).parts[:1])
        return folders

    @functools.cached_property
    def _test_words(self) -> set[str]:
        return _words(self._test_text)

    @functools.cached_property
    def _test_text(self) -> str:
        """The source of the visible tests, and of the modules around them that they name."""
        unread = self._entries_near_tests()
        reached = {entry for entry in unread if entry.name == "conftest.py"}
        reached.update(self._visible_tests)
        text = ""
        while reached:
            unread -= reached | self._submitted
            for file in _python_files(reached):
                text += decode_text(file.read_bytes())[0] + "\n"
            imported = language_named("python").files.uses(text)
            reached = {entry for entry in unread if entry.stem in imported}
        return text

    def _entries_near_tests(self) -> set[Path]:
        """Return what a visible test could import: the entries beside it and above it."""
        ancestors: set[Path] = set()
        folders = {self._root}
        for test in self._visible_tests:
            ancestors.update(test.parents)
            folders.add(test.parent)
        folders.update(folder for folder in ancestors if folder.is_relative_to(self._root))
        entries: set[Path] = set()
        for folder in folders:
            entries.update(folder.glob("*"))
        return entries - ancestors


def _python_files(entries: set[Path]) -> list[Path]:
    """Return the Python files that are among these entries, or under them."""
    paths = []
    for entry in entries:
        paths.append(entry)
        paths.extend(entry.glob("**/*.py"))
    return sorted(path for path in paths if path.suffix == ".py" and path.is_file())


def _words(text: str) -> set[str]:
    """Return all that could be the name of a module, a file or a folder in this source."""
    quoted = re.findall(r"""(?<=["'/])[^"'/\n]+(?=["'/])""", text)
    return {*re.findall(r"\w+", text), *re.findall(r"[\w.-]+", text), *quoted}
