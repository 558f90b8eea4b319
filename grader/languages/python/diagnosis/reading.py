"""Python's `Reading`: a submission beside the template and the reference."""

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache

from grader.languages.diagnosis import Change, Edit, Function, Slip, Tracing
from grader.languages.python.diagnosis import exceptions
from grader.languages.python.diagnosis.code import Code, parameters
from grader.languages.python.diagnosis.expression_changes import Vocabulary, expression_changes
from grader.languages.python.diagnosis.lint_slips import lint_slips
from grader.languages.python.diagnosis.loop_slips import loop_slips
from grader.languages.python.diagnosis.name_slips import Members, name_slips
from grader.languages.python.diagnosis.slips import (
    call_slips,
    link_slips,
    result_slips,
    shared_field_slips,
    swap_slips,
)
from grader.languages.python.diagnosis.statement_changes import statement_changes
from grader.languages.python.diagnosis.tracing import tracing
from grader.languages.python.diagnosis.transplant import mentioned_names, transplant
from grader.languages.python.inspection.parser_process import PARSER_PROCESS
from grader.languages.python.inspection.program import read_submission, read_template
from grader.results import Failure
from grader.rubric.model import Assignment

_MOST_BORROWED_VALUES = 4


class PythonReading:
    """Parses the files once. `grader.languages.diagnosis.Reading` says what each method gives."""

    def __init__(self, assignment: Assignment, files: Mapping[str, bytes]) -> None:
        submit = assignment.table.submit
        program, _ = read_submission(files, submit, assignment.provided)
        if not assignment.table.is_inspected:
            PARSER_PROCESS.close()  # otherwise inspection keeps it warm, and ends it
        self._own = {each.file: Code(each) for each in program.read_all(program.reachable(submit))}
        self._template = _instructors(tuple(assignment.template.items()))
        self._reference = _instructors(tuple((assignment.reference or {}).items()))
        self._provided = [code for file, code in self._template.items() if file not in submit]
        self.functions = _functions(self._own)
        self.required = [each for each in _functions(self._template) if each.file in self._own]

    def slips(self) -> Iterator[Slip]:
        members = Members([*self._own.values(), *self._provided], self._template.values())
        yield from lint_slips(self._own, members)
        for file, code in self._own.items():
            stubs = self._template[file].functions if file in self._template else {}
            yield from name_slips(code, members)
            yield from call_slips(code, members)
            yield from result_slips(code, stubs)
            yield from loop_slips(code)
            yield from swap_slips(code)
            yield from link_slips(code)
            yield from shared_field_slips(code)

    def changes(self, file: str) -> Iterator[Change]:
        if file in self._own:
            yield from expression_changes(self._own[file], self._vocabulary(file))
            yield from statement_changes(self._own[file])

    def tracing(self) -> Tracing:
        return tracing(self._own.values(), self._template)

    def reference_version(self, function: Function) -> tuple[Edit, ...]:
        file = function.file
        if file not in self._reference or file not in self._template:
            return ()
        return transplant(
            function.name, self._own[file], self._reference[file], self._template[file]
        )

    def explain(self, failure: Failure) -> Slip | None:
        return exceptions.explain(failure, self._own)

    def _vocabulary(self, file: str) -> Vocabulary:
        groups: dict[tuple[str, int], list[str]] = {}
        for code in [*self._own.values(), *self._provided]:
            for name, function in code.functions.items():
                if not function.name.startswith("__"):
                    owner = name.rpartition(".")[0]
                    groups.setdefault((owner, len(parameters(function))), []).append(function.name)
        siblings: dict[str, list[str]] = {}
        for group in groups.values():
            for name in group:
                siblings.setdefault(name, []).extend(group[:8])
        ours = _values(self._own[file])
        theirs = _values(self._reference[file]) if file in self._reference else []
        absent = [value for value in theirs if value not in ours]
        numbers = [value for value in absent if not isinstance(value, str)]
        texts = [value for value in absent if isinstance(value, str)]
        return Vocabulary(siblings, numbers[:_MOST_BORROWED_VALUES], texts[:_MOST_BORROWED_VALUES])


@lru_cache(maxsize=4)
def _instructors(files: tuple[tuple[str, bytes], ...]) -> dict[str, Code]:
    program = read_template(dict(files))
    return {source.file: Code(source) for source in program.read_all(sorted(program.own))}


def _functions(codes: Mapping[str, Code]) -> list[Function]:
    found = []
    for file, code in codes.items():
        on_loading = _called_on_loading(code)
        for name, node in code.functions.items():
            last_line = node.end_lineno or node.lineno
            mentions = frozenset(mentioned_names(node))
            found.append(Function(file, name, node.lineno, last_line, mentions, name in on_loading))
    return found


def _called_on_loading(code: Code) -> set[str]:
    """Return the functions whose results the file keeps, in a variable of its own or a class's."""
    names: set[str] = set()
    for statement in code.nodes(ast.stmt):
        is_kept = isinstance(statement, ast.Assign | ast.AnnAssign)
        if is_kept and isinstance(code.parent[statement], ast.Module | ast.ClassDef):
            names |= mentioned_names(statement)
    return names


def _values(code: Code) -> list[float | str]:
    """Return the numbers and texts that a file computes with, each once."""
    values: dict[float | str, None] = {}
    for node in code.nodes(ast.Constant):
        is_prose = any(isinstance(each, ast.Raise) for each in code.ancestors(node))
        is_prose = is_prose or isinstance(code.parent[node], ast.Expr)
        value = node.value
        if isinstance(value, int | float | str) and not isinstance(value, bool) and not is_prose:
            values[value] = None
    return list(values)
