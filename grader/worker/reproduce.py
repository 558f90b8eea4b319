"""Chooses what the reproduction of a failure prints. `boundary/reproduction.py` writes its calls.

It prints the first of these that can be had:

1. the call that raised, or whose result the test compared;
2. the test's own expression, with the small helper functions that it uses;
3. every result that the test looked at in its last statement.
"""

import ast
import os
from types import FrameType
from typing import Any, NamedTuple

from grader.boundary.call_log import CallLog, RemoteNote, Sample, Step, contents
from grader.boundary.call_writer import CallWriter
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.reproduction import Script
from grader.boundary.script_values import holds_objects, number_of, numbers_used, places_in, scalar
from grader.code_wrapping import wrap_statement
from grader.results import Failure
from grader.unpatched import OWN_BUILTINS
from grader.worker.checked_code import (
    Helpers,
    assignment_before,
    free_names,
    last_name,
    sides,
    statement_at,
    statements_around,
)

__builtins__ = OWN_BUILTINS

_LONGEST_REMARK = 50
_LONGEST = 4000
_BUILTINS = {"text": "str", "length": "len", "show": "repr", "get-item": "[]"}
"""What a test writes for an operation, where that is not the operation's name."""


class Actual(NamedTuple):
    """The value that a test compared with what it expected."""

    value: Any


class Reproducer:
    """Writes the reproduction of one failure. Make it before the child is asked anything more."""

    def __init__(
        self, log: CallLog, origin: CodeOrigin, frames: list[tuple[FrameType, int]], root: str
    ) -> None:
        """`frames` are the traceback's frames in the tests' code. `root` is the rubric's folder."""
        self._log = log
        self._origin = origin
        self._root = root
        self._is_python = True
        self._is_cut = len(log.history) == log.history.maxlen
        self._frames = frames
        self._frame, self._line = frames[0]
        text, self._node = statement_at(self._frame.f_code.co_filename, self._line)
        self._steps = [step for step in log.history if not _is_pytests(step, text)]
        self._locals = dict(self._frame.f_locals)
        self._names = log.names_of(self._locals)

    def write(self, failure: Failure, actual: Actual | None, *, is_python: bool) -> str | None:
        """Return the script, or None if the test called nothing. Java's gets no test's code."""
        self._is_python = is_python
        if not self._steps:
            return None
        last = self._steps[-1]
        if not last.done and actual is None:
            return self._calls(self._steps, {last: "this call goes wrong"})
        if failure.actual == "no exception":
            return self._calls(self._steps, {last: f"should raise {failure.expected}"})
        step = actual and self._step_that_gave(actual.value)
        if step:
            steps = self._steps[: self._steps.index(step) + 1]
            return self._calls(steps, {step: _verdict(failure)})
        script = self._own_expression(failure, actual) if is_python else None
        return script or self._calls(self._steps, self._observations())

    def _calls(self, steps: list[Step], shown: dict[Step, str]) -> str | None:
        script = Script(steps, self._names)
        lines = script.write(shown)
        if not lines:
            return None
        last = steps[-1]
        if last.kind == "get" and not last.done:
            lines[-1] = self._with_its_call(lines[-1], str(last.name))
        return self._text(script.imports, [], lines)

    def _with_its_call(self, line: str, name: str) -> str:
        """Complete the failed look-up of a method with the call that the test was about to make."""
        frame, number = self._frames[-1]
        statement = statement_at(frame.f_code.co_filename, number)[1]
        for node in ast.walk(statement) if statement else ():
            if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == name:
                given = [*node.args, *node.keywords]
                arguments = ", ".join(map(ast.unparse, given))
                if any(isinstance(part, ast.Name) for each in given for part in ast.walk(each)):
                    return f"# Left out: the arguments of `{name}`, which was not found.\n{line}"
                return line.replace(f".{name})  #", f".{name}({arguments}))  #")
        return line

    def _text(self, imports: set[str], definitions: list[str], lines: list[str]) -> str:
        if self._is_cut:
            lines = ["# Left out: the test's first calls, of which there are too many.", *lines]
        if self._log.random_seed is not None:
            imports = imports | {"import random"}
            lines = [f"random.seed({self._log.random_seed})", *lines]
        if self._log.typed:
            imports = imports | {"from unittest.mock import patch"}
            typed = self._log.typed + self._log.unread
            lines = [f"patch('builtins.input', side_effect={typed!r}).start()", *lines]
        # A kit has the tests' data at the same place in its own folder.
        lines = [line.replace(repr(self._root + os.sep)[:-1], "'") for line in lines]
        if self._is_python:  # Java's lines are wrapped once they are Java
            lines = [wrap_statement(line) for line in lines]
        definitions = ["\n".join(map(wrap_statement, each.split("\n"))) for each in definitions]
        parts = ["\n".join(sorted(filter(None, imports))), *definitions, "\n".join(lines)]
        text = "\n\n".join(filter(None, parts))
        if len(text) > _LONGEST:
            kept = text[-_LONGEST:].partition("\n")[2] or text[-_LONGEST:]
            return f"# Left out: the start, which is too long to show.\n{kept}"
        return text

    def _step_that_gave(self, value: Any) -> Step | None:
        """Find the step whose result the test compared as it came."""
        frame, line = self._frames[-1]
        compared = sides(statement_at(frame.f_code.co_filename, line)[1])
        if compared is None:
            return None
        name = last_name(compared[0], frame.f_globals)
        wanted = contents(self._log.note(value))
        is_variable = isinstance(compared[0], ast.Name)
        for step in reversed(self._steps):
            if step.kind != "call" and _name_of(step) != name:
                continue  # the comparison itself, or a look-up of what was expected
            is_named = is_variable or _name_of(step) == name
            if step.done and is_named and contents(step.result) == wanted:
                return step
            if step.kind != "get":
                break
        return None

    def _own_expression(self, failure: Failure, actual: Actual | None) -> str | None:
        """Print the test's own expression, after the calls of the statements before it."""
        node = self._node
        around = statements_around(self._frame.f_code.co_filename, self._line)
        if node is None or len(self._frames) > 1 or any(map(_is_loop, around)):
            return None
        compared = sides(node)
        if compared and actual and not self._calls_submission(compared[1]):
            code = ast.unparse(compared[0])
            code = f"repr({code})" if type(actual.value) is str else code
            if holds_objects(self._log.note(actual.value)):
                return None
            checked, remark = compared[0], _verdict(failure)
        elif isinstance(node, ast.Assert) and failure.traceback == ():
            checked, remark = node.test, "the test expects True"
            code = ast.unparse(checked)
        else:
            return None

        return self._printing(checked, f"print({code})  # {remark}", node)

    def _printing(self, checked: ast.expr, last_line: str, node: ast.stmt) -> str | None:
        """Write all that `checked` needs before `last_line`, if that can be done exactly."""
        needed = free_names(checked)
        closing = [last_line]
        first_line = node.lineno
        earlier = assignment_before(self._frame.f_code.co_filename, node)
        name = ast.unparse(earlier.targets[0]) if earlier else ""
        if earlier and name in needed and name not in self._names.values():
            # The test worked this value out from the submission's answers.
            needed = [*free_names(earlier.value), *(each for each in needed if each != name)]
            closing.insert(0, ast.unparse(earlier))
            first_line = earlier.lineno

        helpers = Helpers(self._origin.has_file, self._import_of)
        variables = []
        for name in dict.fromkeys(needed):
            if name not in self._locals:
                if not helpers.add(name, self._frame.f_globals):
                    return None
                continue
            noted = self._log.note(self._locals[name])
            if self._names.get(number_of(noted) or 0) == name:
                variables.append(noted)
            elif self._is_parameter(name) and _literal(noted):
                closing.insert(0, f"{name} = {_literal(noted)}")
            else:
                return None
        before = [step for step in self._steps if step.kind == "change" or step.line < first_line]
        script = Script(before, self._names)
        lines = script.write({}, variables)
        if not script.is_whole or not script.defines(variables) or script.clashes(helpers.names):
            return None
        return self._text(script.imports | helpers.imports, helpers.definitions, lines + closing)

    def _calls_submission(self, node: ast.expr) -> bool:
        """Whether the expected side of a comparison depends on the submission too."""
        for name in free_names(node):
            value = self._locals.get(name, self._frame.f_globals.get(name))
            if holds_objects(self._log.note(value)):
                return True
        return False

    def _is_parameter(self, name: str) -> bool:
        code = self._frame.f_code
        return name in code.co_varnames[: code.co_argcount]

    def _import_of(self, name: str, value: Any) -> str | None:
        noted = self._log.note(value)
        if type(noted) is not RemoteNote or noted.number is None:
            return None
        if noted.code == name:
            return noted.needs
        maker = noted.made_by
        if maker and maker.kind == "get" and maker.name == name and not maker.target.label:
            return f"from {maker.target.code} import {name}"
        return None

    def _is_in_statement(self, step: Step) -> bool:
        node = self._node
        if node is None or step.kind == "change":
            return False
        return node.lineno <= step.line <= (node.end_lineno or node.lineno)

    def _observations(self) -> dict[Step, str]:
        """Choose the last statement's steps whose results the test read, and did not pass on."""
        steps = [step for step in self._steps if self._is_in_statement(step)]
        steps = steps or [step for step in self._steps if step.line == self._steps[-1].line]
        passed_on = {number for step in steps for number in numbers_used(step)}
        items = {number for step in steps for number, _ in places_in(step.result)}
        shown = {}
        for step in steps:
            is_of_an_item = step.kind == "operate" and number_of(step.target) in items
            if step.done and step.result is not None and not is_of_an_item:
                is_object = type(step.result) is RemoteNote
                if not is_object or (step.kind == "call" and step.result.number not in passed_on):
                    shown[step] = _gives(step.result)
        calls = [step for step in steps if step.kind == "call"]
        if calls and (not shown or calls[-1].name is not None) and calls[-1].result is None:
            shown[calls[-1]] = ""
        return shown


def _is_pytests(step: Step, statement: str) -> bool:
    """Whether pytest made a step, as it does to show the operands of a failed `assert`."""
    if step.kind == "operate" and step.name == "show":
        return "repr" not in statement
    return step.kind == "get" and step.name.startswith("__")


def _is_loop(node: ast.stmt) -> bool:
    return isinstance(node, ast.For | ast.While)


def _name_of(step: Step) -> str | None:
    """Return the name by which a test's source makes this step."""
    if step.kind == "operate":
        return str(_BUILTINS.get(step.name, step.name))
    if step.name is None and type(step.target) is RemoteNote:
        maker = step.target.made_by
        return maker.name if maker and maker.kind == "get" else step.target.label
    return str(step.name)


def _literal(noted: Any) -> str | None:
    """Write plain data whole, or not at all."""
    if type(noted) is RemoteNote:
        return None
    if type(noted) is not Sample:
        return scalar(noted)
    script = Script([], {})
    code = script.literal(noted)
    return code if script.is_whole and not script.imports else None


def _gives(noted: Any) -> str:
    if holds_objects(noted):
        return ""
    remark = f"gives {CallWriter({}).value(noted)}"
    return remark if len(remark) <= _LONGEST_REMARK else ""


def _verdict(failure: Failure) -> str:
    remark = f"gives {failure.actual}, expected {failure.expected}"
    if len(remark) > _LONGEST_REMARK or not remark.isprintable():
        return "gives the wrong result"
    return remark
