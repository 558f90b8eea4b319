"""Recognise the tests of an existing project, of whatever kind."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from grader.kinds.table import KINDS
from grader.languages.authoring import folder_role
from grader.languages.java.authoring.discovery import is_abstract, is_tester
from grader.languages.python.authoring.discovery import is_test

_EXAMPLE = re.compile(rb"^[ \t]*>>> \S", re.MULTILINE)
_IMPORTING_EXAMPLE = re.compile(rb"^[ \t]*>>> (?:import|from) ", re.MULTILINE)
_NOT_A_CASE = re.compile(r"(MANIFEST|Makefile|.*requirements.*|.*\.[a-z]+)\.in")
_INPUT_WORD = re.compile(r"(?<![a-z])(?:input|in)(s?)(?![a-z])", re.IGNORECASE)
_OUTPUT_WORDS = ("output", "out", "expected", "expected_output", "answer", "ans")


@dataclass(frozen=True, kw_only=True)
class FoundTests:
    """The test files of a project, by their names in it."""

    pytest: list[str]
    junit: list[str]
    cases: list[str]
    """The input of each case whose files are named as an `io` suite needs."""
    misnamed_cases: dict[str, str]
    """The expected output of each other case, by its input: `output1.txt` for `input1.txt`."""
    unpaired: list[str]
    """Expected outputs that lie among the cases, and have no input."""
    testers: list[str]
    """Java programs that try the solution and print what they find."""
    transcripts: list[str]
    """Text files of doctests."""

    def __bool__(self) -> bool:
        return any(vars(self).values())


def find_tests(files: Mapping[str, bytes]) -> FoundTests:
    originals = _without_starters_copies(files)
    pytest = [name for name in originals if name.endswith(".py") and is_test(name, files[name])]
    java = [name for name in originals if name.endswith(".java")]
    junit = [name for name in java if _is_junit_test(name, files[name])]
    test_code = b"\n".join(files[name] for name in pytest + junit).decode()

    def is_read_by_tests(name: str) -> bool:
        folder, _, file = name.rpartition("/")
        words = filter(None, (file, posixpath.splitext(file)[1], posixpath.basename(folder)))
        return any(re.search(rf"""{re.escape(word)}["'/]""", test_code) for word in words)

    names = set(files)
    misnamed = {}
    cases = []
    for name in originals:
        if not name.endswith((".in", ".txt")) or is_read_by_tests(name):
            continue
        is_input = name.endswith(".in") and not _NOT_A_CASE.fullmatch(posixpath.basename(name))
        has_pair = is_input and not names.isdisjoint({f"{name[:-3]}.out", f"{name[:-3]}.ans"})
        output = None if has_pair else next(_outputs_for(name, names), None)
        if output:
            misnamed[name] = output
        elif is_input:
            cases.append(name)
    transcripts = []
    for name in originals:
        is_text = name.endswith((".txt", ".rst", ".md", ".doctest")) and not is_read_by_tests(name)
        is_for_readers = posixpath.basename(name).lower().startswith(("readme", "handout"))
        may_be_test = is_text and not is_for_readers and ("test" in name.lower() or not pytest)
        if may_be_test and _IMPORTING_EXAMPLE.search(files[name]):
            transcripts.append(name)
    return FoundTests(
        pytest=pytest,
        junit=junit,
        cases=cases,
        misnamed_cases=misnamed,
        unpaired=_without_input(originals, cases, misnamed),
        testers=[name for name in java if is_tester(name, files[name])],
        transcripts=transcripts,
    )


def _without_input(names: list[str], cases: list[str], misnamed: Mapping[str, str]) -> list[str]:
    paired = {posixpath.splitext(name)[0] for name in (*cases, *misnamed.values())}
    folders = set(map(posixpath.dirname, paired))
    outputs = [name for name in names if name.endswith((".out", ".ans", ".expected"))]
    return [
        name
        for name in outputs
        if posixpath.dirname(name) in folders and posixpath.splitext(name)[0] not in paired
    ]


def has_examples(source: bytes) -> bool:
    """Whether Python source has doctests."""
    return bool(_EXAMPLE.search(source))


def _without_starters_copies(names: Collection[str]) -> list[str]:
    """Starter code often comes with a copy of the visible tests, which must not count twice."""
    in_starter = {name for name in names if folder_role(posixpath.dirname(name)) == "starter"}
    elsewhere = {posixpath.basename(name) for name in names if name not in in_starter}
    copies = {name for name in in_starter if posixpath.basename(name) in elsewhere}
    return [name for name in names if name not in copies]


def _is_junit_test(name: str, source: bytes) -> bool:
    sign = KINDS["junit"].sign
    return bool(sign and re.search(sign, source)) and not is_abstract(name, source)


def _outputs_for(name: str, names: Collection[str]) -> Iterator[str]:
    """Yield the files that are named as this one is, but for a word that means output."""
    for word in _OUTPUT_WORDS:
        for plural in (r"\1", ""):
            output = _INPUT_WORD.sub(word + plural, name)
            for spelling in (output, re.sub(r"\.\w+\Z", ".out", output)):
                if output != name and spelling in names:
                    yield spelling
