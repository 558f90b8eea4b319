"""The classic mistakes with results and calls, for which Ruff has no rule."""

import ast
from collections.abc import Iterator, Mapping
from itertools import pairwise

from grader.languages import mistakes
from grader.languages.diagnosis import Slip, quoted
from grader.languages.python.diagnosis.code import Code, inside, parameters, result_types
from grader.languages.python.diagnosis.name_slips import Members
from grader.languages.python.inspection.source import Function, is_self

_GIVE_NONE = ("sort", "reverse", "append", "extend", "insert", "shuffle", "update", "clear", "add")
_GIVE_A_NEW_VALUE = ("strip", "rstrip", "lstrip", "upper", "lower", "replace", "union", "split")
_NONE = r"\bNone|NoneType"


def result_slips(code: Code, stubs: Mapping[str, Function]) -> Iterator[Slip]:
    """Find functions that are declared to give a result, by the template if it has them."""
    for name, function in code.functions.items():
        declaration = stubs.get(name, function)
        allowed = result_types(declaration)
        if declaration.returns is None and not name.endswith("__init__"):
            yield from _lost_results(code, function, f"`{function.name}` returns None", None)
        elif declaration.returns and allowed - {"None"}:
            declared = quoted(f"-> {ast.unparse(declaration.returns)}")
            opening = f"`{function.name}` returns None, but it is declared {declared}"
            yield from _lost_results(code, function, opening, None if "None" in allowed else _NONE)


def _lost_results(
    code: Code, function: Function, opening: str, symptom: str | None
) -> Iterator[Slip]:
    never_returns = not any(each.value for each in inside(function, ast.Return))
    if never_returns and symptom:
        symptom = ""  # whatever uses the result fails
    for last in _last_statements(function.body):
        match last:
            case ast.Expr(ast.Call(ast.Name("print"), [value])):
                message = f"{opening}: it prints the result.\nUse `return` in place of `print`."
                repair = code.replace(last, f"return ({code.of(value)})")
                yield code.slip(last, message, repair, symptom=symptom)
            case ast.Expr(value) if not isinstance(value, ast.Constant):
                message = f"{opening}: `return` is missing before {code.quote(value)}."
                yield code.slip(last, message, code.before(last, "return "), symptom=symptom)
    last = function.body[-1]
    if never_returns and symptom is not None and not isinstance(last, ast.Raise):
        variables = list(code.source.scopes[function].bindings)[len(function.args.args) :]
        repairs = [code.add_after(last, f"return {name}") for name in variables[:1]]
        message = f"{opening}: it ends without a `return`."
        line = last.end_lineno or last.lineno
        yield Slip(code.file, line, message, tuple(repairs), symptom, is_declaration=True)


def _last_statements(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the simple statements with which a block can end."""
    last = block[-1]
    if isinstance(last, ast.If | ast.With):
        yield from _last_statements(last.body)
        if isinstance(last, ast.If) and last.orelse:
            yield from _last_statements(last.orelse)
    else:
        yield last


def call_slips(code: Code, members: Members) -> Iterator[Slip]:
    methods = members.methods
    # A name such as `lower` or `union` may be the program's own field or method.
    give_a_new_value = set(_GIVE_A_NEW_VALUE) - members.defined
    for node in code.source.scope_of:
        parent = code.parent.get(node)
        match node:
            case ast.Attribute(_, name, ast.Load()) if name in methods or name in give_a_new_value:
                is_called = isinstance(parent, ast.Call) and parent.func is node
                if not is_called and not isinstance(parent, ast.keyword):
                    message = (
                        f"{code.quote(node)} lacks its brackets, so the method is never called.\n"
                        f"Write `{name}()`."
                    )
                    is_passed = isinstance(parent, ast.Call | ast.Assign | ast.Tuple | ast.Dict)
                    symptom = "method" if is_passed else ""
                    yield code.slip(node, message, code.after(node, "()"), symptom=symptom)
            case ast.Call(ast.Attribute(owner, name), arguments) if name in _GIVE_NONE:
                if isinstance(parent, ast.Assign | ast.Return) and name not in methods:
                    changed = arguments[0] if name == "shuffle" and arguments else owner
                    message = (
                        f"`{name}` works in place and returns None, so {code.quote(parent)} loses "
                        "the value.\nCall it on a line of its own."
                    )
                    repair = code.replace(node, f"({code.of(node)} or {code.of(changed)})")
                    yield code.slip(node, message, repair, symptom=_NONE)
            case ast.BoolOp(
                ast.Or(), [ast.Compare(left, [ast.Eq()]), *_, ast.Constant(str() | int())]
            ):
                message = (
                    f"{code.quote(node)} is always true: each side of `or` needs a comparison of "
                    "its own."
                )
                repairs = [
                    code.before(value, f"{code.of(left)} == ")
                    for value in node.values
                    if isinstance(value, ast.Constant)
                ]
                yield code.slip(node, message, *repairs, symptom="")
            # In a `try`, a statement such as `int(text)` is run only to see whether it raises.
            case ast.Expr(value) if not isinstance(parent, ast.Try):
                yield from _unused_result(code, node, value, give_a_new_value)


def _unused_result(
    code: Code, statement: ast.Expr, value: ast.expr, give_a_new_value: set[str]
) -> Iterator[Slip]:
    symptom: str | None = ""
    match value:
        case ast.BinOp(target) | ast.Call(
            ast.Name("sorted" | "int" | "float" | "round"), [target, *_]
        ):
            pass
        case ast.Call(ast.Attribute(_, "sample"), [target, *_]):
            pass
        case ast.Call(ast.Attribute(target, name)) if name in give_a_new_value:
            if name == "replace" and code.of(target) == "os":
                return
        case ast.Call(ast.Attribute(target, name)) if name.startswith("get_"):
            symptom = "^timeout"
        case _:
            return
    message = (
        f"The result of {code.quote(value)} is thrown away, so {code.quote(target)} never changes."
        "\nAssign the result to it."
    )
    repair = code.before(statement, f"{code.of(target)} = ")
    yield code.slip(statement, message, repair, symptom=symptom)


def link_slips(code: Code) -> Iterator[Slip]:
    """Find a method that makes a node the head of a list, and never looks at the old head."""
    for function in code.functions.values():
        fields = [each for each in inside(function, ast.Attribute) if is_self(each.value)]
        makes_a_node = any("Node" in code.of(call.func) for call in inside(function, ast.Call))
        takes_an_item = len(parameters(function)) > 1  # `clear` may well start a new list
        if makes_a_node and takes_an_item and len(fields) == 1 and function.name != "__init__":
            statement = code.parent[fields[0]]
            if isinstance(statement, ast.Assign) and fields[0] in statement.targets:
                message = mistakes.NODES_LOST.format(code.quote(statement))
                yield code.slip(statement, message, symptom="")


def swap_slips(code: Code) -> Iterator[Slip]:
    for _, block in code.source.blocks:
        for first, second in pairwise(block):
            if isinstance(first, ast.Assign) and isinstance(second, ast.Assign):
                one, other = code.of(first.targets[0]), code.of(first.value)
                if (code.of(second.value), code.of(second.targets[0])) == (one, other):
                    swap = code.replace(first, f"{one}, {other} = {other}, {one}")
                    message = mistakes.LOST_IN_SWAP.format(quoted(one))
                    yield code.slip(first, message, swap, code.replace(second, "pass"), symptom="")


def shared_field_slips(code: Code) -> Iterator[Slip]:
    """Find a list, set or dictionary that is made once for a class, where each object needs one."""
    for owner in code.nodes(ast.ClassDef):
        constructor = code.functions.get(f"{owner.name}.__init__")
        for statement in owner.body:
            match statement:
                case ast.Assign([ast.Name(field)], value) | ast.AnnAssign(
                    ast.Name(field), _, value
                ) if value and code.of(value) in ("[]", "{}", "set()", "list()", "dict()"):
                    made = f"self.{field} = {code.of(value)}"
                case _:
                    continue
            if constructor:
                first = constructor.body[0]
                repair = code.before(first, f"{made}\n{code.margin(first)}")
            else:
                repair = code.add_after(statement, f"def __init__(self): {made}")
            message = (
                f"`{field}` belongs to the class, so all its objects share the same one.\n"
                f"Make `self.{field}` in `__init__`."
            )
            yield Slip(code.file, statement.lineno, message, (repair,), None, True)
