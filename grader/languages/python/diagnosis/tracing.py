"""Put a call of `probes.py` before each statement, in each loop, and round each result."""

import ast
from collections.abc import Iterable, Mapping
from importlib.resources import files

from grader.languages.diagnosis import (
    MOST_TURNS,
    MOST_TURNS_OF_ONE_LOOP,
    Edit,
    Probe,
    Tracing,
    quoted,
)
from grader.languages.python.diagnosis.code import Code, Loop, inside, result_types
from grader.languages.python.diagnosis.probes import FITTING
from grader.languages.python.inspection.source import Definition, Function

_MODULE = "_grader_probes"  # `child/server.py` looks for this name


def tracing(codes: Iterable[Code], template: Mapping[str, Code]) -> Tracing:
    probes: list[Probe] = []
    edits: list[Edit] = []
    for code in codes:
        tracer = _FileTracer(code, probes)
        tracer.trace_statements()
        stubs = template[code.file].functions if code.file in template else {}
        for name, function in code.functions.items():
            tracer.trace_results(function, stubs.get(name, function))
        edits += tracer.edits
    limits = f"MOST_TURNS = {MOST_TURNS}\nMOST_TURNS_OF_ONE_LOOP = {MOST_TURNS_OF_ONE_LOOP}\n"
    module = files(__package__).joinpath("probes.py").read_bytes() + limits.encode()
    return Tracing(probes, edits, {f"{_MODULE}.py": module})


class _FileTracer:
    """Collects the edits to one file, and adds their probes to the program's list."""

    def __init__(self, code: Code, probes: list[Probe]) -> None:
        self._code = code
        self._probes = probes
        self.edits: list[Edit] = []

    def _number(self, line: int, wrong_result: str = "") -> int:
        self._probes.append(Probe(self._code.file, line, wrong_result))
        return len(self._probes) - 1

    def trace_statements(self) -> None:
        code = self._code
        first = next(filter(_may_follow_an_import, code.source.tree.body), None)
        if first is None:
            return
        self._put_before(first, f"import {_MODULE}")
        for statement in code.nodes(ast.stmt):
            is_declared = isinstance(code.source.owner[statement], ast.ClassDef)
            is_traced = _may_follow_an_import(statement) and not isinstance(statement, Definition)
            if is_declared or not is_traced:
                continue
            number = self._number(statement.lineno)
            if isinstance(statement, ast.If) and code.is_elif(statement):
                self._wrap(statement.test, f"{_MODULE}.ran({number}) or (", ")")
            else:
                self._put_before(statement, f"{_MODULE}.ran({number})")
            if isinstance(statement, Loop):
                self._put_before(statement.body[0], f"{_MODULE}.turned({number})")

    def trace_results(self, function: Function, declaration: Function) -> None:
        """Check what a function gives against the annotation in its `declaration`."""
        code = self._code
        allowed = result_types(declaration)
        if not allowed or allowed == {"None"} or declaration.returns is None:
            return
        declared = quoted(f"-> {ast.unparse(declaration.returns)}")
        declared = declared.replace("{", "{{").replace("}", "}}")
        message = f"`{function.name}` returned {{}}, but it is declared {declared}."
        if allowed <= FITTING.keys():
            for statement in inside(function, ast.Return):
                if statement.value and code.function_of(statement) is function:
                    number = self._number(statement.lineno, message)
                    self._wrap(statement.value, f"{_MODULE}.gave({number}, {[*allowed]}, (", "))")
        last = function.body[-1]
        if "None" not in allowed and last.lineno > function.lineno:
            message += "\nIt can reach its end without a `return`."
            number = self._number(last.end_lineno or last.lineno, message)
            self.edits.append(code.add_after(last, f"{_MODULE}.gave({number}, [], None)"))

    def _put_before(self, statement: ast.stmt, call: str) -> None:
        code = self._code
        is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
        if not is_compound:
            self.edits.append(code.before(statement, f"{call}; "))
            return
        edit = code.before(statement, f"{call}\n{code.margin(statement)}")
        for decorator in getattr(statement, "decorator_list", [])[:1]:
            at_sign = code.source.data.rindex(b"@", 0, code.text.start(decorator))
            edit = edit._replace(start=at_sign, end=at_sign)
        self.edits.append(edit)

    def _wrap(self, expression: ast.expr, opening: str, closing: str) -> None:
        self.edits.append(self._code.before(expression, opening))
        self.edits.append(self._code.after(expression, closing))


def _may_follow_an_import(statement: ast.stmt) -> bool:
    """A docstring, and an import from `__future__`, must come first."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
            return False
    return True
