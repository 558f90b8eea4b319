"""Refuse to grade unfinished work if the rest of it may lie in a file that is not graded.

A required file that is missing, blank or still the template earns nothing. That is right only if
every other file is known to be harmless. A file of any other kind needs a person.
"""

import posixpath
import re
from collections.abc import Collection, Mapping

from grader.errors import InputError
from grader.files.archives import OPENED_KINDS, archive_kind
from grader.files.decoding import decode_text
from grader.files.ignored import is_tool_output
from grader.files.own_outputs import is_report
from grader.files.trees import TreeLimits, open_archives, passed_over_in
from grader.intake.allowed_files import FreeFiles, is_tool_file
from grader.intake.required_files import RequiredFiles, has_own_code
from grader.languages.interface import language_named
from grader.rubric.model import Assignment
from grader.rubric.paths import is_test_name
from grader.suggestions import listing

_TEXT = (
    *(".txt", ".md", ".rst", ".csv", ".tsv", ".json", ".log", ".in", ".out"),
    *(".toml", ".yml", ".yaml", ".ini", ".cfg", ".xml", ".properties"),
)
_PICTURES_AND_PDF = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".heic", ".svg", ".pdf")
_OFFICE_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pages", ".xlsx", ".pptx")
# What stands before a line of code that is quoted, indented, or part of a notebook's JSON.
_BEFORE_CODE = re.compile(r'^[ \t>]+|"|\\n', re.MULTILINE)


def refuse_unread_work(
    name: str,
    tree: Mapping[str, bytes],
    assignment: Assignment,
    required: RequiredFiles,
    explained: Collection[str],
) -> None:
    """Raise `InputError` if a required file is unfinished, and another file may hold its work.

    `tree` is what was handed in. The paths in `explained` have a known use, and are not in doubt.
    """
    unfinished = _unfinished_files(tree, assignment, required)
    if not unfinished:
        return
    read = {*required.copies, *(match.path for match in required.chosen.values())}
    read.update(_without_stand_ins(explained, tree, assignment, required))
    others = _OtherFiles(assignment, required, unfinished, [tree[path] for path in read])
    suspects = others.suspects(name, tree)
    if not suspects:
        return
    states = []
    for wanted in unfinished:
        state = "is blank or still the template" if wanted in required.chosen else "is missing"
        states.append(f"`{wanted}` {state}")
    raise InputError(
        f"In {name}, {', '.join(states)}, and the work may lie in "
        f"{listing(sorted(suspects), 'or')}. So nothing was graded. Put the work in "
        f"{listing(unfinished)}, or take out what is no part of it."
    )


def _without_stand_ins(
    paths: Collection[str],
    tree: Mapping[str, bytes],
    assignment: Assignment,
    required: RequiredFiles,
) -> list[str]:
    """Leave out source that defines a missing file's names, as `bag/__init__.py` may for `bag.py`.

    The work imports it, but the tests look for the missing file.
    """
    conventions = language_named(assignment.table.language).files
    names: set[str] = set()
    for wanted in assignment.table.submit:
        if wanted not in required.chosen:
            names |= conventions.defines(assignment.template[wanted]) - {"main"}
    if not required.chosen:  # It is another assignment's work, if it is anything.
        return list(paths)
    kept = []
    for path in paths:
        if not conventions.is_source(path) or names.isdisjoint(conventions.defines(tree[path])):
            kept.append(path)
    return kept


def _unfinished_files(
    tree: Mapping[str, bytes], assignment: Assignment, required: RequiredFiles
) -> list[str]:
    unfinished = []
    for wanted in assignment.table.submit:
        match = required.chosen.get(wanted)
        if match is None:
            unfinished.append(wanted)
        elif posixpath.basename(wanted) == "__init__.py":  # It is usually meant to be blank.
            continue
        elif not has_own_code(tree[match.path], wanted, assignment):
            unfinished.append(wanted)
    return unfinished


class _OtherFiles:
    """Tells which of the files that are not graded cannot hold the unfinished files' work."""

    def __init__(
        self,
        assignment: Assignment,
        required: RequiredFiles,
        unfinished: list[str],
        harmless_contents: list[bytes],
    ) -> None:
        self._free = FreeFiles(assignment)
        self._conventions = language_named(assignment.table.language).files
        self._has_required_file = bool(required.chosen)
        self._unfinished = {posixpath.basename(wanted) for wanted in unfinished}
        self._missing_stems = {_stem(each) for each in unfinished if each not in required.chosen}
        self._template_names = set(map(posixpath.basename, assignment.template))
        handed_out = assignment.support | assignment.data | assignment.template
        self._known = set(map(_without_space, [b"", *handed_out.values(), *harmless_contents]))
        self._definitions: set[str] = set()
        self._is_script = False
        for wanted in unfinished:
            definitions = self._conventions.defines(assignment.template[wanted]) - {"main"}
            self._definitions |= definitions
            if not definitions:
                self._is_script = True

    def suspects(self, name: str, tree: Mapping[str, bytes], depth: int = 0) -> set[str]:
        """Return the paths that may hold work. A zip is judged by the files within it."""
        suspects = {path for path, data in tree.items() if not self._is_harmless(path, data)}
        file_names = set(map(posixpath.basename, tree))
        for path in passed_over_in(tree):
            if not is_tool_output(path) and not self._is_backup_of_other_file(path, file_names):
                suspects.add(path)
        archives = {}
        for path in suspects & tree.keys():
            if archive_kind(path, tree[path]) in OPENED_KINDS and not path.lower().endswith(".jar"):
                archives[path] = tree[path]
        if archives and depth < TreeLimits().nesting:
            try:
                unpacked = open_archives(dict(sorted(archives.items())), name)
            except InputError:
                if any(archive_kind(path, data) == "zip" for path, data in archives.items()):
                    raise
                return suspects  # What is named as a tar may be any file that gzip packed.
            suspects -= archives.keys()
            suspects |= self.suspects(name, unpacked, depth + 1)
        return suspects

    def _is_harmless(self, path: str, data: bytes) -> bool:
        if _without_space(data) in self._known or is_report(data) or self._is_from_the_kit(path):
            return True
        name = posixpath.basename(path)
        suffix = posixpath.splitext(name)[1].lower()
        if suffix == ".jar":  # A zip spells out the names of its files.
            return not any(self._is_packed(wanted, data) for wanted in self._unfinished)
        if suffix == ".class":
            return _stem(name) not in self._missing_stems
        if archive_kind(path, data):
            return False
        if suffix == ".whl" or name == ".coverage":
            return True
        if suffix in _PICTURES_AND_PDF or (suffix in _OFFICE_DOCUMENTS and path in self._free):
            is_printout = posixpath.splitext(name)[0] in self._unfinished
            return self._has_required_file and not is_printout
        if self._conventions.is_source(name):
            return self._is_other_source(name, data)
        if suffix in _TEXT or is_tool_file(name):
            return self._is_other_text(name, data)
        return False

    def _is_backup_of_other_file(self, path: str, file_names: set[str]) -> bool:
        """Whether an ignored file is an editor's copy of a file that is judged in its own right."""
        # As in `a.py~`, `#a.py#`, `.a.py.swp` and `a.py.bak`.
        name = posixpath.basename(path).strip(".#~")
        originals = {name, posixpath.splitext(name)[0]} & file_names
        return bool(originals - self._unfinished)

    def _is_from_the_kit(self, path: str) -> bool:
        """Whether it came with the kit's tests. A file of the template may have been worked in."""
        parts = path.split("/")
        if parts[-1] in self._template_names:
            return False
        return any(self._free.is_ours("/".join(parts[start:])) for start in range(len(parts)))

    def _is_other_source(self, name: str, data: bytes) -> bool:
        if not self._definitions.isdisjoint(self._conventions.defines(data)):
            return False
        if not self._is_script:
            return True
        # A script defines no name to know it by, so only a file's own name can clear it.
        is_other_file = name in self._template_names - self._unfinished
        return is_other_file or is_test_name(name) or is_tool_file(name)

    def _is_other_text(self, name: str, data: bytes) -> bool:
        if name.lower().startswith("readme") and self._has_required_file:
            return True  # It may well quote the template.
        text = decode_text(data)[0]
        if "\0" in text:
            return False
        if self._is_script and _stem(name) in map(_stem, self._unfinished):
            return False
        code = _BEFORE_CODE.sub("\n", text)
        return self._definitions.isdisjoint(self._conventions.definition.findall(code))

    def _is_packed(self, wanted: str, jar: bytes) -> bool:
        stem = _stem(wanted)
        is_compiled = stem in self._missing_stems and f"{stem}.class".encode() in jar
        return is_compiled or wanted.encode() in jar


def _without_space(data: bytes) -> bytes:
    return data.translate(None, b" \t\r\n")


def _stem(path: str) -> str:
    return posixpath.basename(path).lstrip(".").partition(".")[0]
