"""Writes a difference as Python: a script to paste and run, and a test for the suite."""

import ast
import builtins
import keyword
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from grader.boundary.script_values import bracketed
from grader.code_wrapping import wrap_statement
from grader.gap_search.outcomes import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE, RESULT, Outcome
from grader.gap_search.polls import Difference
from grader.gap_search.scripts import (
    OPERATIONS,
    Call,
    Collection,
    Constant,
    Made,
    Named,
    Value,
    Variable,
    constant,
    imports_of,
    walk,
)

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TEST_FILE = '''\
"""Inputs on which submissions that passed the other suites went wrong. `grader gaps` found them.

Each test expects what the reference does. Before you add this file to the rubric as a suite, make
sure that the handout asks for that.
"""
'''
_NEAR = f"""\
def near(number):
    return pytest.approx(number, rel={RELATIVE_TOLERANCE}, abs={ABSOLUTE_TOLERANCE}, nan_ok=True)
"""


class _Writer:
    """Writes the lines of one difference, once. `last` is the code of the last call."""

    def __init__(self, difference: Difference, *, is_test: bool) -> None:
        script = difference.script
        self._is_test = is_test
        self.imports = imports_of(script)
        self.lines: list[str] = []
        self._names: dict[Value, str] = {}
        self._taken = {statement.split()[-1] for statement in self.imports} | {"near", "before"}
        self._uses = Counter(value for call in script for value in call.values())
        for index, call in enumerate(script[:-1]):
            code = self._call(call)
            outcome = difference.reference[index, RESULT]
            if outcome.kind == "raised":
                self.add_refused(code, outcome)
            elif call.result and self._uses[call.result]:
                self._define(call.result, call.result.label, code)
            else:
                self.lines.append(code)
        self.argument_code = ""
        self.argument = ""
        """The name of the argument that differs, if one does."""
        self.last = self._call(script[-1], difference.argument)
        if "islice(" in difference.expected.view:
            self.imports.add("from itertools import islice")

    def exception(self, outcome: Outcome) -> str:
        module, _, name = outcome.caught_as.rpartition(".")
        if module:
            self.imports.add(f"from {module} import {name}")
        return name

    def add_refused(self, code: str, outcome: Outcome) -> None:
        """Add a call that raises. The kind of exception is not what the difference is about."""
        kind = "Exception" if "Exception" in outcome.value else "BaseException"
        if self._is_test:
            self.lines += [f"with pytest.raises({kind}):", f"    {code}"]
        else:
            self.lines += ["try:", f"    {code}", f"except {kind}:", "    pass"]

    def _call(self, call: Call, named: int = RESULT) -> str:
        target = self._value(call.target)
        arguments = [self._value(each) for each in call.arguments]
        if named != RESULT:
            self.argument_code = arguments[named]
            self.argument = arguments[named] = self._define(None, "argument", arguments[named])
        if call.kind == "operate":
            return OPERATIONS[call.name or ""].format(target, *arguments)
        code = f"{target}.{call.name}" if call.name else target
        if call.kind == "get":
            return code
        if call.kind == "set":
            return f"{code} = {arguments[0]}"
        for index, name in enumerate(call.keywords, len(arguments) - len(call.keywords)):
            arguments[index] = f"{name}={arguments[index]}"
        return f"{code}({', '.join(arguments)})"

    def _value(self, value: Value) -> str:
        if isinstance(value, Constant | Named):
            return value.code
        if isinstance(value, Variable) or value in self._names:
            return self._names[value]
        if isinstance(value, Made):
            code = f"{value.maker.code}({', '.join(map(self._value, value.arguments))})"
            if self._uses[value] > 1:
                return self._define(value, value.maker.code.rpartition(".")[2], code)
            return code
        if value.kind is dict:
            pairs = [item.items for item in value.items if isinstance(item, Collection)]
            return bracketed(dict, [": ".join(map(self._value, pair)) for pair in pairs])
        return bracketed(value.kind, [self._value(item) for item in value.items])

    def _define(self, value: Value | None, label: str, code: str) -> str:
        stem = _snake_case(label) or "value"
        if keyword.iskeyword(stem) or hasattr(builtins, stem):
            stem = f"my_{stem}"
        name = stem
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}{count}"
        self._taken.add(name)
        if value:
            self._names[value] = name
        self.lines.append(f"{name} = {code}")
        return name


def reproduction(difference: Difference) -> str:
    """Return a script whose last line prints what differs, or raises it. Its lines are whole."""
    writer = _Writer(difference, is_test=False)
    expected = difference.expected
    shown = _viewed(expected.view, writer.argument or writer.last)
    if writer.argument:
        _add_last(writer, difference)
    values = [expected.value, *(each.value for each in difference.actual.values())]
    kinds = [expected.kind, *(each.kind for each in difference.actual.values())]
    if any(
        kind == "value" and type(value) is str for kind, value in zip(kinds, values, strict=True)
    ):
        shown = f"repr({shown})"
    is_printed = writer.argument or "value" in kinds
    writer.lines.append(f"print({shown})" if is_printed else shown)
    return "\n".join([*sorted(writer.imports), "", *writer.lines])


def described(outcome: Outcome, difference: Difference) -> str:
    """Word an outcome. A value is written as the `reproduction` prints it."""
    if outcome.kind == "value":
        return repr(outcome.value)
    if outcome.kind == "raised":
        return f"raises {outcome.value[0]}"
    if outcome.kind == "halted":
        return str(outcome.value)
    if outcome.kind == "unchanged":
        return _Writer(difference, is_test=False).argument_code
    return "no exception"


def suite_file(differences: Sequence[Difference]) -> tuple[str, list[str]]:
    """Return `test_gaps.py`, and the name of each difference's test in it."""
    tests = [_test(difference) for difference in differences]
    imports = {statement for needed, _ in tests for statement in needed}
    # Two modules may each have a `main`.
    has_clash = len({statement.split()[-1] for statement in imports}) < len(imports)
    names: list[str] = []
    functions = []
    for difference, (needed, lines) in zip(differences, tests, strict=True):
        function = difference.script[-1].function
        stem = f"test_{_snake_case(function)}"
        names.append(f"{stem}_{len(names) + 1}")
        body = [*(sorted(needed) if has_clash else ()), *lines]
        title = f'"""{function} handles an input that the other suites leave out."""'
        text = "\n".join([title, *map(wrap_statement, body)]).replace("\n", "\n    ")
        functions.append(f"def {names[-1]}():\n    {text}\n")
    if any("near(" in function for function in functions):
        functions.insert(0, _NEAR)
    shared = imports & {"import pytest"} if has_clash else imports
    ordered = sorted(shared, key=lambda statement: (statement.startswith("from"), statement))
    head = "\n".join([_TEST_FILE, *ordered, ""]) if ordered else _TEST_FILE
    return "\n\n".join([head, *functions]), names


def _test(difference: Difference) -> tuple[set[str], list[str]]:
    """Return the imports and the lines of a test that expects what the reference does."""
    writer = _Writer(difference, is_test=True)
    expected = difference.expected
    lines = writer.lines
    if expected.kind == "raised":
        lines += [f"with pytest.raises({writer.exception(expected)}):", f"    {writer.last}"]
    elif expected.kind == "returned":
        lines.append(f"{writer.last}  # must end, without an exception")
    elif expected.kind == "unchanged":
        argument = difference.script[-1].arguments[difference.argument]
        has_objects = any(isinstance(each, Made | Variable | Named) for each in walk(argument))
        writer.imports.add("import copy")
        lines.append(f"before = copy.{'copy' if has_objects else 'deepcopy'}({writer.argument})")
        _add_last(writer, difference)
        lines.append(f"assert {writer.argument} == before")
    else:
        if writer.argument:
            _add_last(writer, difference)
        shown = _viewed(expected.view, writer.argument or writer.last)
        lines.append(f"assert {_comparison(shown, expected)}")
    if any("pytest." in line or "near(" in line for line in lines):
        writer.imports.add("import pytest")
    return writer.imports, lines


def _add_last(writer: _Writer, difference: Difference) -> None:
    outcome = difference.reference[len(difference.script) - 1, RESULT]
    if outcome.kind == "raised":
        writer.add_refused(writer.last, outcome)
    else:
        writer.lines.append(writer.last)


def _comparison(code: str, expected: Outcome) -> str:
    if expected.view == "bool($)":
        inner = code.removeprefix("bool(").removesuffix(")")
        return inner if expected.value else f"not ({inner})"
    if expected.value is None:
        return f"{_operand(code)} is None"
    return f"{_operand(code)} == {_literal(expected.value)}"


def _viewed(view: str, code: str) -> str:
    return view.replace("$", _operand(code) if "$." in view else code)


def _operand(code: str) -> str:
    """Put brackets round code that has an operator, such as `a in b`."""
    node = ast.parse(code, mode="eval").body
    return f"({code})" if isinstance(node, ast.Compare | ast.BinOp | ast.UnaryOp) else code


def _literal(value: Any, is_near: bool = True) -> str:
    kind = type(value)
    if kind is dict:
        pairs = [
            f"{_literal(key, False)}: {_literal(each, is_near)}" for key, each in value.items()
        ]
        return bracketed(dict, pairs)
    if kind in (list, tuple):
        return bracketed(kind, [_literal(each, is_near) for each in value])
    if kind in (set, frozenset):
        items = bracketed(set, sorted(_literal(each, False) for each in value))
        return items if kind is set else f"frozenset({items})"
    code = constant(value).code
    return f"near({code})" if kind is float and is_near and not math.isinf(value) else code


def _snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", _WORD_BOUNDARY.sub("_", name)).lower().strip("_")
