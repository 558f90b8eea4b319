"""Java's `Reading`: a submission beside the template and the reference."""

import functools
import re
from collections.abc import Iterator, Mapping

from grader.languages.diagnosis import Change, Edit, Function, Slip, Tracing
from grader.languages.java.compiler import COMPILER
from grader.languages.java.diagnosis.changes import Vocabulary, changes
from grader.languages.java.diagnosis.code import Code
from grader.languages.java.diagnosis.slips import slips
from grader.languages.java.diagnosis.tracing import tracing
from grader.languages.java.inspection.review import MAX_BYTES
from grader.languages.java.inspection.source import Source
from grader.languages.mistakes import NO_SUCH_INDEX
from grader.results import Failure
from grader.rubric.model import Assignment

_MOST_BORROWED_VALUES = 2
_ADVICE = {
    "NullPointerException": "A value on this line is null.",
    "ClassCastException": "Check the object with `instanceof` before you cast it.",
    "IndexOutOfBounds": NO_SUCH_INDEX,
}


class JavaReading:
    """Parses the files once. `grader.languages.diagnosis.Reading` says what each method gives."""

    def __init__(self, assignment: Assignment, files: Mapping[str, bytes]) -> None:
        own = {file: data for file, data in files.items() if file not in assignment.provided}
        self._own = _parse(own)
        self._template = _parse_instructors(tuple(assignment.template.items()))
        self._reference = _parse_instructors(tuple((assignment.reference or {}).items()))
        self.functions = _functions(self._own)
        self.required = [each for each in _functions(self._template) if each.file in self._own]
        self._results: dict[str, str] = {}
        self._siblings: dict[str, list[str]] = {}
        alike: dict[tuple[str, ...], list[str]] = {}
        for code in {**self._template, **self._own}.values():
            for _, method in code.methods:
                if method.type:  # a constructor has none
                    self._results[method.name] = method.type
                    taken = [each.type for each in method.of_kind("VARIABLE")]
                    group = alike.setdefault((code.file, method.type, *taken), [])
                    if method.name not in ("toString", "hashCode"):
                        group.append(method.name)
                        self._siblings[method.name] = group

    def slips(self) -> Iterator[Slip]:
        for code in self._own.values():
            yield from slips(code, self._results)

    def changes(self, file: str) -> Iterator[Change]:
        if file not in self._own:
            return
        ours = _values(self._own[file])
        theirs = _values(self._reference[file]) if file in self._reference else []
        absent = [value for value in theirs if value not in ours]
        numbers = [int(value) for value in absent if value.isdigit()][:_MOST_BORROWED_VALUES]
        texts = [value[1:-1] for value in absent if value[0] == '"'][:_MOST_BORROWED_VALUES]
        yield from changes(
            self._own[file], Vocabulary(self._results, self._siblings, numbers, texts)
        )

    def tracing(self) -> Tracing:
        return tracing(self._own.values())

    def reference_version(self, function: Function) -> tuple[Edit, ...]:
        """Each trial needs a compiler and a new JVM, so only whole files are tried."""
        return ()

    def explain(self, failure: Failure) -> Slip | None:
        own = [frame for frame in failure.traceback if frame.file in self._own]
        if not own:
            return None
        file, line = own[-1].file, own[-1].line
        if re.search("no input left|No line found", failure.message):
            message = (
                "Your code asked for more input than the test gives.\n"
                "Look for a read too many, or a loop that asks again when it should stop."
            )
            return Slip(file, line, message, symptom="")
        first_line = failure.message.partition("\n")[0]
        for name, advice in _ADVICE.items():
            if name in first_line:
                return Slip(file, line, f"{first_line}\n{advice}")
        return None


def _parse(files: Mapping[str, bytes]) -> dict[str, Code]:
    sources = {file: data for file, data in files.items() if file.endswith(".java")}
    if not sources:
        return {}
    outlines = COMPILER.ask("outline", sources, {}, MAX_BYTES, (), packages={}).result
    parsed = [file for file in sources if file in outlines]
    return {file: Code(Source(file, sources[file], outlines[file])) for file in parsed}


@functools.lru_cache(maxsize=4)
def _parse_instructors(files: tuple[tuple[str, bytes], ...]) -> dict[str, Code]:
    return _parse(dict(files))


def _functions(codes: Mapping[str, Code]) -> list[Function]:
    found = []
    for file, code in codes.items():
        for name, method in code.methods:
            first, last = code.source.line_of(method), code.source.line_at(method.end - 1)
            mentions = frozenset(each.name for each in method.walk() if each is not method)
            found.append(Function(file, name, first, last, mentions))
    return found


def _values(code: Code) -> list[str]:
    """Return the numbers and texts that a file computes with, as they are written."""
    values = []
    for node in code.of_kind("INT_LITERAL", "STRING_LITERAL"):
        if not any(each.kind == "THROW" for each in node.ancestors()):
            values.append(code.of(node))
    return list(dict.fromkeys(values))
