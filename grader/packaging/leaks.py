"""Look through the student kit for hidden tests and for the reference's answers.

Files are compared line by line, without spaces or comment signs, so it works in any language, and
on a copy that was renamed, commented out or pasted into the handout.
"""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.kinds.doctests.reading import doctest_files
from grader.kinds.io_cases.cases import OUTPUT_SUFFIXES
from grader.languages.authoring import Toolkit
from grader.languages.python.authoring.syntax import (
    Function,
    last_name,
    names_bound,
    normalized,
    parse_or_empty,
    tests_in,
)
from grader.packaging.kit import kit_files
from grader.rubric.model import Assignment
from grader.rubric.problems import Problem, in_rubric
from grader.rubric.student_tests import files_handed_in
from grader.running.messages import ReferenceRun
from grader.running.reference_run import suite_files
from grader.test_id import TestId

_COMMENT_START = re.compile(r"\s*(#|//|/?\*|>>>|\.\.\. )+")
_TRAILING_COMMENT = re.compile(r"\s(#|//)[^\"']*$")
_IMPORT = re.compile(r"\s*(import|from|package)\s")
_CONTROL_FLOW = re.compile(
    r"\W*(for|while|if|elif|else|with|except|try|catch|switch|match|case|return)\b"
)
_SETUP_METHODS = ("setUp", "setUpClass", "setup_method", "setup_class")

# Shorter matches happen by chance. Lengths are in characters, without spaces.
_SHORTEST_FUNCTION_BODY = 10
_SHORTEST_PASSAGE = 70
_PASSAGE_LINES = 3


@dataclass(frozen=True)
class _Line:
    """A line as it is compared: `text` has no spaces, comment signs or trailing comment."""

    number: int
    text: str
    indent: int
    is_comment: bool
    is_definition: bool


class _Match(NamedTuple):
    """The place in the kit where a passage begins."""

    path: Path
    line: int


def _lines(data: bytes) -> list[_Line]:
    """The lines worth comparing, which excludes imports and lines without a word."""
    found = []
    for number, line in enumerate(decode_text(data)[0].split("\n"), 1):
        comment = _COMMENT_START.match(line)
        uncommented = line[comment.end() :] if comment else line
        code = _TRAILING_COMMENT.sub("", uncommented)
        text = "".join(code.split())
        if re.search(r"\w", text) and not _IMPORT.match(code):
            indent = len(line) - len(line.lstrip())
            is_definition = "(" in code and not _CONTROL_FLOW.match(code)
            found.append(_Line(number, text, indent, bool(comment), is_definition))
    return found


def _searchable(lines: list[_Line]) -> str:
    """The lines as one text, with a line end on each side so that only whole lines match."""
    return "".join(f"\n{line.text}" for line in lines) + "\n"


class _KitIndex:
    """Finds passages in the kit's files."""

    def __init__(self, files: Mapping[Path, bytes]) -> None:
        self._lines = {path: _lines(data) for path, data in files.items()}
        self._texts = {path: _searchable(lines) for path, lines in self._lines.items()}

    def find(self, passage: list[_Line]) -> Iterator[_Match]:
        """The first match in each file that has these lines in a row."""
        wanted = _searchable(passage)
        for path, text in self._texts.items():
            start = text.find(wanted)
            if start >= 0:
                index = text.count("\n", 0, start)
                yield _Match(path, self._lines[path][index].number)


def check_kit(
    assignment: Assignment,
    baseline: ReferenceRun,
    sources: Mapping[str, bytes],
    toolkit: Toolkit | None,
) -> Iterator[Problem]:
    """Build the kit in memory, and report what it gives away. `sources` are the tests' files."""
    try:
        files = kit_files(assignment, baseline, install=["grader"])
    except AssignmentError as error:
        yield in_rubric(assignment, "hidden-in-kit", "", str(error))
        files = assignment.support | assignment.data
    kit = _KitIndex(_by_origin(assignment, files, sources))
    yield from _hidden_tests(assignment, baseline, kit)
    yield from _hidden_passages(assignment, kit, sources)

    solved = solved_files(assignment)
    if len(solved) == len(assignment.table.submit):
        message = "The template is a copy of the reference, so the kit gives every answer away."
        if toolkit:
            message += " Run `grader template`."
        yield Problem("answer-in-kit", _template_folder(assignment) / solved[0], 1, message)
        return
    for name in assignment.table.submit:
        yield from _answers(assignment, name, kit)
        if toolkit and name not in files_handed_in(assignment):
            yield from _unmarked_answers(assignment, name, toolkit)


def solved_files(assignment: Assignment) -> list[str]:
    """The files to hand in that are the same in the template as in the reference."""
    reference = assignment.reference or {}
    return [
        name for name in assignment.table.submit if reference[name] == assignment.template[name]
    ]


def _template_folder(assignment: Assignment) -> Path:
    return assignment.root / assignment.table.template


def _by_origin(
    assignment: Assignment, files: Mapping[str, bytes], sources: Mapping[str, bytes]
) -> dict[Path, bytes]:
    """The kit's files, each by the path of the course's file that the instructor should fix."""
    root = assignment.root
    origins = {root / name: data for name, data in files.items() if name in sources}
    for name, data in assignment.template.items():
        origins[_template_folder(assignment) / name] = data
    for entry in (*assignment.table.support, *assignment.table.data):
        for name, data in (assignment.support | assignment.data).items():
            if name.partition("/")[0] == Path(entry).name:
                origins[(root / entry).parent / name] = data
    # What the kit has moved or rewritten is shown under its name there.
    known = set(origins.values())
    for name in files.keys() - assignment.template.keys():
        if files[name] not in known:
            origins[Path("kit", name)] = files[name]
    return origins


def _hidden_tests(
    assignment: Assignment, baseline: ReferenceRun, kit: _KitIndex
) -> Iterator[Problem]:
    """Report each file of the kit that has a hidden test, once for each hidden file."""
    hidden_files: list[Path] = []
    visible_trees = {}
    for suite in assignment.table.suites:
        if suite.kind != "pytest":
            continue
        for path in assignment.test_files[suite.name]:
            if suite.visibility == "hidden":
                hidden_files.append(path)
            else:
                visible_trees[path] = parse_or_empty(path.read_bytes())

    secret: defaultdict[Path, set[str]] = defaultdict(set)
    for group in baseline.groups.values():
        for test_id in map(TestId.parse, group.profile.set_aside):
            secret[assignment.root / test_id.file].add(test_id.function_name)

    reported = set()
    for source in (*hidden_files, *secret):
        data = source.read_bytes()
        lines = _lines(data)
        tree = parse_or_empty(data)
        for name, test in tests_in(tree):
            if source in secret and name not in secret[source]:
                continue
            for path, line in kit.find(_lines_of_test(test, lines)):
                # The same function is another test if its own file gives it other data.
                if path in visible_trees and not _has_same_test(visible_trees[path], tree, test):
                    continue
                if (path, source) not in reported:
                    reported.add((path, source))
                    message = (
                        f"This goes into the student kit, and has the hidden test {name} of "
                        f"{source.name}. Remove the copy."
                    )
                    yield Problem("hidden-in-kit", path, line, message)


def _hidden_passages(
    assignment: Assignment, kit: _KitIndex, sources: Mapping[str, bytes]
) -> Iterator[Problem]:
    """The same for the other kinds: look for each hidden docstring, or else for each whole file."""
    hidden = [suite for suite in assignment.table.suites if suite.visibility == "hidden"]
    passages = []
    for name, file in doctest_files(assignment, hidden, sources).items():
        for docstring in file.docstrings:
            examples = docstring.text[docstring.text.index(">>>") :]
            passages.append((name, _lines(examples.encode())))
    for suite in hidden:
        if suite.kind not in ("pytest", "doctest"):
            for name in suite_files(assignment, suite):
                lines = _lines(sources[name])
                # Many inputs may have one output.
                if _length(lines) >= _SHORTEST_PASSAGE and not name.endswith(OUTPUT_SUFFIXES):
                    passages.append((name, lines))
    found = {}
    for name, lines in reversed(passages):
        for path, line in kit.find(lines):
            found[path, name] = line
    for (path, name), line in found.items():
        message = (
            f"This goes into the student kit, and has a hidden test of {name}. Remove the copy."
        )
        yield Problem("hidden-in-kit", path, line, message)


def _lines_of_test(test: Function, lines: list[_Line]) -> list[_Line]:
    """Its decorators are included, because the same function over other cases is another test."""
    first = min(node.lineno for node in (test, *test.decorator_list))
    return [line for line in lines if first <= line.number <= (test.end_lineno or 0)]


def _has_same_test(visible: ast.Module, hidden: ast.Module, test: Function) -> bool:
    """Whether a visible file has the hidden test, and all that it depends on in its own file."""
    return _test_with_dependencies(hidden, test) <= {
        normalized(node) for node in _definitions(visible)
    }


def _definitions(scope: ast.Module | ast.ClassDef) -> Iterator[ast.stmt]:
    """The statements of a file and of its classes, with a separate import for each name."""
    for node in scope.body:
        if isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node)
        else:
            yield node


def _test_with_dependencies(tree: ast.Module, test: Function) -> set[str]:
    """The code of the test, and of the constants, helpers, fixtures and set-up that it uses."""
    names = set(_SETUP_METHODS)
    reached = set()
    found: list[ast.AST] = [test]
    while found:
        for node in found:
            reached.add(normalized(node))
            for part in ast.walk(node):
                names.add(part.arg if isinstance(part, ast.arg) else last_name(part))
        found = []
        for node in _definitions(tree):
            if _names_defined(node) & names and normalized(node) not in reached:
                found.append(node)
    return reached


def _names_defined(node: ast.AST) -> set[str]:
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name for alias in node.names}
    if isinstance(node, Function):
        return {node.name}
    return names_bound(node)


def _unmarked_answers(assignment: Assignment, name: str, toolkit: Toolkit) -> Iterator[Problem]:
    solution = (assignment.reference or {})[name]
    for line, function in toolkit.unmarked_answers(name, solution, assignment.template[name]):
        message = (
            f"The template has the reference's answer for `{function}`. Make it a stub, or "
            "mark it `# grader: provided` in the reference."
        )
        yield Problem("unmarked-answer", _template_folder(assignment) / name, line, message)


def _answers(assignment: Assignment, name: str, kit: _KitIndex) -> Iterator[Problem]:
    """Report each file of the kit that has an answer from the reference's file `name`."""
    first_lines: dict[Path, int] = {}
    for path, line in _find_answers(assignment, name, kit):
        first_lines[path] = min(line, first_lines.get(path, line))
    for path, line in first_lines.items():
        message = f"This goes into the student kit, and has an answer from the reference's {name}."
        yield Problem("answer-in-kit", path, line, f"{message} Remove it.")


def _find_answers(assignment: Assignment, name: str, kit: _KitIndex) -> Iterator[_Match]:
    """An answer is code that the reference has, and that the template does not have as code."""
    reference = assignment.reference or {}
    template = _template_folder(assignment)
    in_template = {line.text for line in _code_lines(assignment.template[name])}
    lines = _code_lines(reference[name])
    provided = {template / other for other in assignment.provided if other in reference}
    for start, heading in enumerate(lines):
        passage = lines[start : start + _PASSAGE_LINES]
        is_all_answer = not any(line.text in in_template for line in passage)
        if is_all_answer and _length(passage) >= _SHORTEST_PASSAGE:
            yield from kit.find(passage)

        body = _block_under(heading, lines[start + 1 :])
        answer = [line for line in body if line.text not in in_template]
        if not heading.is_definition or _length(answer) < _SHORTEST_FUNCTION_BODY:
            continue
        for match in [*kit.find([heading, *body]), *kit.find([heading, *answer])]:
            # A provided class may well have a short method in common with the student's.
            if match.path not in provided:
                yield match
        # A body without its heading counts only in its own stub, where it may be commented out.
        for match in kit.find(answer):
            if match.path == template / name:
                yield match


def _code_lines(data: bytes) -> list[_Line]:
    return [line for line in _lines(data) if not line.is_comment]


def _block_under(heading: _Line, rest: list[_Line]) -> list[_Line]:
    return list(itertools.takewhile(lambda line: line.indent > heading.indent, rest))


def _length(lines: list[_Line]) -> int:
    return sum(len(line.text) for line in lines)
