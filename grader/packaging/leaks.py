"""Look through the student kit for hidden tests and for the reference's answers.

Files are compared line by line, without spaces or comment signs, so it works in any language, and
on a copy that was renamed, commented out or pasted into the handout.
"""

import ast
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.languages.authoring import Toolkit
from grader.languages.python.authoring.syntax import (
    Function,
    last_name,
    names_bound,
    parse_or_empty,
    shape,
    tests_in,
)
from grader.packaging.kit import kit_files
from grader.rubric.model import Assignment
from grader.rubric.problems import Problem, in_rubric
from grader.running.messages import ReferenceRun

_COMMENT = re.compile(r"\s*(#|//|/?\*|>>>|\.\.\. )+")
_REMARK = re.compile(r"\s(#|//)[^\"']*$")
_IMPORT = re.compile(r"\s*(import|from|package)\s")
_CONTROL = re.compile(
    r"\W*(for|while|if|elif|else|with|except|try|catch|switch|match|case|return)\b"
)
_SHORT, _LONG = 10, 70
"""Characters of an answer that count: as a whole function, and in any three lines."""


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    indent: int
    is_comment: bool
    is_definition: bool


def _lines(data: bytes) -> list[_Line]:
    found = []
    for number, line in enumerate(decode_text(data)[0].split("\n"), 1):
        comment = _COMMENT.match(line)
        code = _REMARK.sub("", line[comment.end() if comment else 0 :])
        text = "".join(code.split())
        if re.search(r"\w", text) and not _IMPORT.match(code):
            indent = len(line) - len(line.lstrip())
            defines = "(" in code and not _CONTROL.match(code)
            found.append(_Line(number, text, indent, bool(comment), defines))
    return found


class _Kit:
    """The kit's files, each by the path of the course's file that it came from."""

    def __init__(self, files: Mapping[Path, bytes]) -> None:
        self._lines = {path: _lines(data) for path, data in files.items()}
        self._texts = {
            path: "".join(f"\n{line.text}" for line in lines) + "\n"
            for path, lines in self._lines.items()
        }

    def find(self, passage: list[_Line]) -> Iterator[tuple[Path, _Line]]:
        wanted = "".join(f"\n{line.text}" for line in passage) + "\n"
        for path, text in self._texts.items():
            if (start := text.find(wanted)) >= 0:
                yield path, self._lines[path][text.count("\n", 0, start)]


def check_kit(
    assignment: Assignment,
    baseline: ReferenceRun,
    sources: Mapping[str, bytes],
    toolkit: Toolkit | None,
) -> Iterator[Problem]:
    root, table, reference = assignment.root, assignment.table, assignment.reference or {}
    folder = root / table.template
    try:
        files = kit_files(assignment, baseline, install=["grader"])
    except AssignmentError as error:
        yield in_rubric(assignment, "hidden-in-kit", "", str(error))
        files = assignment.support | assignment.data
    origins = {root / name: data for name, data in files.items() if name in sources}
    origins |= {folder / name: data for name, data in assignment.template.items()}
    for entry in (*table.support, *table.data):
        for name, data in (assignment.support | assignment.data).items():
            if name.partition("/")[0] == Path(entry).name:
                origins[(root / entry).parent / name] = data
    # What the kit has moved or rewritten is shown under its name there.
    known = set(origins.values())
    others = files.keys() - assignment.template.keys()
    origins |= {Path("kit", name): files[name] for name in others if files[name] not in known}
    kit = _Kit(origins)
    yield from _hidden_tests(assignment, kit)
    copies = [name for name in table.submit if reference[name] == assignment.template[name]]
    if len(copies) == len(table.submit):
        words = "The template is a copy of the reference, so the kit gives every answer away."
        words += " Run `grader template`." if toolkit else ""
        yield Problem("answer-in-kit", folder / copies[0], 1, words)
        return
    for name in table.submit:
        yield from _answers(assignment, name, kit)
        given = toolkit and toolkit.unmarked_answers(
            name, reference[name], assignment.template[name]
        )
        for line, function in given or ():
            words = (
                f"The template has the reference's answer for `{function}`. Make it a stub, or "
                "mark it `# grader: provided` in the reference."
            )
            yield Problem("unmarked-answer", folder / name, line, words)


def _hidden_tests(assignment: Assignment, kit: _Kit) -> Iterator[Problem]:
    said = set()
    hidden = [suite for suite in assignment.table.suites if suite.visibility == "hidden"]
    visible = {
        path: parse_or_empty(path.read_bytes())
        for suite in assignment.table.suites
        if suite not in hidden
        for path in assignment.test_files[suite.name]
    }
    for source in (path for suite in hidden for path in assignment.test_files[suite.name]):
        data = source.read_bytes()
        lines = _lines(data)
        tree = parse_or_empty(data)
        for name, test in tests_in(tree):
            # With its decorators: the same function over other cases is another test.
            first = min(each.lineno for each in (test, *test.decorator_list))
            passage = [line for line in lines if first <= line.number <= (test.end_lineno or 0)]
            for path, line in kit.find(passage):
                # So is one that its own file gives other data.
                differs = path in visible and not _has_twin(visible[path], tree, test)
                if (path, source) not in said and not differs:
                    said.add((path, source))
                    words = (
                        f"This goes into the student kit, and has the hidden test {name} of "
                        f"{source.name}. Remove the copy."
                    )
                    yield Problem("hidden-in-kit", path, line.number, words)


def _has_twin(visible: ast.Module, hidden: ast.Module, test: Function) -> bool:
    """Whether a visible file has all that the hidden test rests on in its own."""
    return _footing(hidden, test) <= {shape(node) for node in _definitions(visible)}


def _definitions(scope: ast.Module | ast.ClassDef) -> Iterator[ast.stmt]:
    for node in scope.body:
        if isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node)
        else:
            yield node


def _footing(tree: ast.Module, test: Function) -> set[str]:
    """The test, and the constants, helpers, fixtures and set-up of its file that it leads to."""
    words, reached = {"setUp", "setUpClass", "setup_method", "setup_class"}, set()
    found: list[ast.AST] = [test]
    while found:
        reached |= {shape(node) for node in found}
        parts = (part for node in found for part in ast.walk(node))
        words |= {part.arg if isinstance(part, ast.arg) else last_name(part) for part in parts}
        found = [n for n in _definitions(tree) if _bound(n) & words and shape(n) not in reached]
    return reached


def _bound(node: ast.AST) -> set[str]:
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name for alias in node.names}
    return {node.name} if isinstance(node, Function) else names_bound(node)


def _answers(assignment: Assignment, name: str, kit: _Kit) -> Iterator[Problem]:
    """An answer is what the reference has, and the template does not have as code."""
    reference, folder = assignment.reference or {}, assignment.root / assignment.table.template
    given = {line.text for line in _lines(assignment.template[name]) if not line.is_comment}
    lines = [line for line in _lines(reference[name]) if not line.is_comment]
    # A provided class may well have a short method in common with the student's.
    meant = {folder / other for other in assignment.provided if other in reference}
    places: list[tuple[Path, _Line]] = []
    for start, heading in enumerate(lines):
        three = lines[start : start + 3]
        if _length(three) >= _LONG and not any(line.text in given for line in three):
            places += kit.find(three)
        body = _block_under(heading, lines[start + 1 :])
        answer = [line for line in body if line.text not in given]
        if heading.is_definition and _length(answer) >= _SHORT:
            whole = [*kit.find([heading, *body]), *kit.find([heading, *answer])]
            places += (place for place in whole if place[0] not in meant)
            places += (place for place in kit.find(answer) if place[0] == folder / name)
    for path in dict.fromkeys(path for path, _ in places):
        number = min(line.number for other, line in places if other == path)
        words = f"This goes into the student kit, and has an answer from the reference's {name}."
        yield Problem("answer-in-kit", path, number, f"{words} Remove it.")


def _block_under(heading: _Line, rest: list[_Line]) -> list[_Line]:
    return list(itertools.takewhile(lambda line: line.indent > heading.indent, rest))


def _length(lines: list[_Line]) -> int:
    return sum(len(line.text) for line in lines)
