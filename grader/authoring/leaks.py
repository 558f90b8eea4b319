"""Look through the student kit for hidden tests and for the reference's answers.

Files are compared line by line, without spaces or comment signs, so it works in any language, and
on a copy that was renamed, commented out or pasted into the handout.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.problems import Problem, in_rubric
from grader.authoring.reading import tests_in
from grader.authoring.toolkit import Toolkit
from grader.errors import AssignmentError
from grader.intake.text import decode_text
from grader.languages.python.authoring.syntax import parse_or_empty
from grader.packaging.kit import kit_files
from grader.rubric.model import Assignment
from grader.running.records import Baseline

_COMMENT = re.compile(r"\s*(#|//|/?\*|>>>|\.\.\. )+")
_REMARK = re.compile(r"\s(#|//)[^\"']*$")
_IMPORT = re.compile(r"\s*(import|from|package)\s")
_SHORT, _LONG = 10, 80
"""Characters of an answer that count: under its own heading, and anywhere."""


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    is_comment: bool


def _lines(data: bytes) -> list[_Line]:
    found = []
    for number, line in enumerate(decode_text(data)[0].split("\n"), 1):
        comment = _COMMENT.match(line)
        code = _REMARK.sub("", line[comment.end() if comment else 0 :])
        text = "".join(code.split())
        if re.search(r"\w", text) and not _IMPORT.match(code):
            found.append(_Line(number, text, bool(comment)))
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
    baseline: Baseline,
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
    origins |= {Path("kit", name): data for name, data in files.items() if data not in known}
    kit = _Kit(origins)
    yield from _hidden_tests(assignment, kit)
    copies = [name for name in table.submit if reference[name] == assignment.template[name]]
    if len(copies) == len(table.submit):
        words = "The template is a copy of the reference, so the kit gives every answer away."
        words += " Run `grader template`." if toolkit else ""
        yield Problem("answer-in-kit", folder / copies[0], 1, words)
        return
    for name in table.submit:
        yield from _answers(name, reference[name], folder / name, assignment.template[name], kit)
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
    for source in (path for suite in hidden for path in assignment.test_files[suite.name]):
        data = source.read_bytes()
        lines = _lines(data)
        for name, test in tests_in(parse_or_empty(data)):
            # With its decorators: the same function over other cases is another test.
            first = min(each.lineno for each in (test, *test.decorator_list))
            passage = [line for line in lines if first <= line.number <= (test.end_lineno or 0)]
            for path, line in kit.find(passage):
                if (path, source) not in said:
                    said.add((path, source))
                    words = (
                        f"This goes into the student kit, and has the hidden test {name} of "
                        f"{source.name}. Remove the copy."
                    )
                    yield Problem("hidden-in-kit", path, line.number, words)


def _answers(
    name: str, solution: bytes, stub_path: Path, stub: bytes, kit: _Kit
) -> Iterator[Problem]:
    """An answer is a run of the reference's lines that the template does not have as code."""
    given = {line.text for line in _lines(stub) if not line.is_comment}
    lines = [line for line in _lines(solution) if not line.is_comment]
    found: dict[Path, int] = {}
    heading: list[_Line] = []
    for is_given, group in itertools.groupby(lines, lambda line: line.text in given):
        run = list(group)
        if is_given:
            heading = run[-1:]
            continue
        places: list[tuple[Path, _Line]] = []
        if _length(run) >= _SHORT:
            places += kit.find([*heading, *run])
            places += (place for place in kit.find(run) if place[0] == stub_path)
        for start in range(len(run) - 2):
            if _length(passage := run[start : start + 3]) >= _LONG:
                places += kit.find(passage)
        for path, line in places:
            found.setdefault(path, line.number)
    for path, number in found.items():
        words = f"This goes into the student kit, and has an answer from the reference's {name}."
        yield Problem("answer-in-kit", path, number, f"{words} Remove it.")


def _length(lines: list[_Line]) -> int:
    return sum(len(line.text) for line in lines)
