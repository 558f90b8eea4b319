"""Find out whether a second try could hand a student the answer to the judged files.

In a second try, the judged files run beside the reference's copies of other files, and can use
whatever those hold. That is safe only if the reference keeps the answer in the judged files, and
the student's judged files ask for nothing that only the reference has.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from grader.languages.interface import language_named
from grader.rubric.model import Assignment

_GLOBAL_VARIABLE = re.compile(r"^(\w+) *[:=]", re.MULTILINE)
# A name that is imported, or is taken from something other than the code's own object.
_FOREIGN_NAMES = re.compile(r"\bimport\b(?: *\([^()]*\)|.*)|(?<!\bself)(?<!\bthis)\.\w+")


class Leak(NamedTuple):
    """A part of a judged file's answer that the reference keeps outside the judged files."""

    judged: str
    holder: str
    """The reference's file that has it."""
    name: str = ""
    """Its definition there, or nothing if it is the whole file."""


class _Names(NamedTuple):
    """The names in one source file."""

    defined: frozenset[str]
    used: frozenset[str]
    """Those that it may get from another file."""


def find_leak(assignment: Assignment, judges: Collection[str]) -> Leak | None:
    """Return why a suite that judges these files gets no second tries, or None if it does."""
    reference = assignment.reference or {}
    others = [file for file in assignment.table.submit if file not in judges]
    if not reference or not judges or not others:
        return None
    for judged in sorted(judges):
        helpers = reference_helpers(assignment, [judged])
        if helpers:
            return Leak(judged, min(helpers))
        used = _names(judged, reference[judged]).used
        for other in others:
            stated = _stated_names(assignment, other, judged)
            for holder in [other, *sorted(reference_helpers(assignment, [other]))]:
                unstated = _names(holder, reference[holder]).defined - stated
                if used & unstated:
                    return Leak(judged, holder, min(used & unstated))
    return None


def relies_on_reference(
    assignment: Assignment, files: Mapping[str, bytes], judges: Collection[str], replaced: str
) -> bool:
    """Whether a student's judged file names a private part of the reference's file `replaced`.

    Nobody was asked to write that part, so the judged file fails beside any right work that
    lacks it. That is its own bug, which the reference's copy would hide.
    """
    reference = (assignment.reference or {})[replaced]
    module = posixpath.splitext(posixpath.basename(replaced))[0]
    others = [data for name, data in files.items() if name not in judges]
    available = _words([*others, *assignment.template.values(), *assignment.support.values()])
    for judged in judges:
        names = _names(judged, files[judged])
        only_there = (names.used - names.defined) & _words([reference])
        for name in only_there - available - _stated_names(assignment, replaced, judged):
            # Any other name could be a library's, such as the `append` of a list.
            is_private = name.startswith("_") and not name.endswith("__")
            is_own_field = re.search(rf"\bself\.{name}\b".encode(), files[judged])
            through_module = rf"\b{re.escape(module)}(\.| +import\b.*\b){name}\b"
            of_module = re.search(through_module.encode(), files[judged])
            is_defined = name in _names(replaced, reference).defined
            if (is_private and not is_own_field) or (of_module and is_defined):
                return True
    return False


def _words(sources: Iterable[bytes]) -> set[str]:
    return set(re.findall(r"\w+", b" ".join(sources).decode(errors="replace")))


def reference_helpers(assignment: Assignment, files: Iterable[str]) -> set[str]:
    """Return what these files of the reference need that students neither get nor hand in."""
    reference = assignment.reference or {}
    known = {*assignment.template, *assignment.support, *assignment.data}
    private = {name: data for name, data in reference.items() if name not in known}
    conventions = language_named(assignment.table.language).files
    return conventions.needed({file: reference[file] for file in files}, private)


def _stated_names(assignment: Assignment, file: str, judged: str) -> set[str]:
    """Return the names that `file` is asked to have: by its template, or by its own tests."""
    stated: set[str] = set()
    for suite in assignment.table.suites:
        if not suite.judges or file in suite.judges:
            for path in assignment.test_files[suite.name]:
                stated |= _names(path.name, path.read_bytes()).used
    stated -= _names(judged, assignment.template[judged]).defined
    in_template = _names(file, assignment.template[file])
    return stated | in_template.defined | in_template.used


@lru_cache(maxsize=256)
def _names(file: str, data: bytes) -> _Names:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(posixpath.splitext(file)[1].removeprefix("."))
    except ClassNotFound:
        return _Names(frozenset(), frozenset())  # a data file
    text = data.decode(errors="replace")
    defined = set(_GLOBAL_VARIABLE.findall(text))
    mentioned = set()
    for kind, word in lexer.get_tokens(text):
        if kind is Name.Function or kind is Name.Class:
            defined.add(word)
        elif kind[:1] == ("Name",):
            mentioned.add(word)
    foreign = set(re.findall(r"\w+", " ".join(_FOREIGN_NAMES.findall(text))))
    used = (mentioned - defined) | (mentioned & foreign)
    return _Names(frozenset(defined), frozenset(used))
