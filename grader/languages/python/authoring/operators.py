"""The faults that can be planted at one node: the usual ones, and those that students make."""

import ast
import copy
from collections.abc import Iterator

from grader.languages.python.authoring.edits import Edit, Text
from grader.languages.python.authoring.syntax import Function, last_name, names_bound, shape

BOUND = "a bound off by one"
BRANCH = "a dropped branch"
COPY = "a copy not made"
EARLY = "an early return"
RESET = "a missing reset"
_ARITHMETIC = "a wrong operator"
_COMPARISON = "a wrong comparison"
_CONDITION = "a wrong condition"
_CONSTANT = "a wrong constant"
_FUNCTION = "a wrong function"
_RESULT = "a lost result"
_STEP = "a dropped step"

_OTHER_OPERATOR: dict[type, str] = {
    ast.Add: "-",
    ast.Sub: "+",
    ast.Mult: "+",
    ast.Div: "//",
    ast.FloorDiv: "/",
    ast.Mod: "//",
    ast.Pow: "*",
    ast.BitAnd: "|",
    ast.BitOr: "&",
    ast.BitXor: "|",
    ast.LShift: ">>",
    ast.RShift: "<<",
}
_OPPOSITE: dict[type, str] = {
    ast.Eq: "!=",
    ast.NotEq: "==",
    ast.Is: "is not",
    ast.IsNot: "is",
    ast.In: "not in",
    ast.NotIn: "in",
    ast.Lt: ">=",
    ast.LtE: ">",
    ast.Gt: "<=",
    ast.GtE: "<",
}
_NEIGHBOUR: dict[type, str] = {ast.Lt: "<=", ast.LtE: "<", ast.Gt: ">=", ast.GtE: ">"}
_TWINS = {"min": "max", "max": "min", "any": "all", "all": "any"}
_TIDYING = ("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "title", "capitalize")
_COPIERS = ("list", "dict", "set", "copy", "deepcopy", "deque", "bytearray")
_HELD = ast.Name | ast.Attribute | ast.Subscript


def faults_at(node: ast.AST, parents: list[ast.AST], text: Text) -> Iterator[Edit]:
    """`parents` holds the nodes around this one, outermost first."""
    if isinstance(node, ast.stmt):
        yield from _dropped(node, parents, text)
        yield from _control(node, parents, text)
    elif isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", None), ast.Load | None):
        yield from _operators(node, text)
        yield from _constants(node, parents[-1], text)
        yield from _calls(node, text)
        yield from _bounds(node, parents[-1], text)
        yield from _copies(node, parents[-1], text)
        yield from _branches(node, parents[-1], text)


def _operators(node: ast.expr, text: Text) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OTHER_OPERATOR:
            yield text.operator(left, right, _ARITHMETIC, _OTHER_OPERATOR[type(op)])
        case ast.Compare(first, ops, others):
            for left, comparison, right in zip([first, *others], ops, others, strict=False):
                if type(comparison) in _NEIGHBOUR:
                    yield text.operator(left, right, BOUND, _NEIGHBOUR[type(comparison)])
                yield text.operator(left, right, _COMPARISON, _OPPOSITE[type(comparison)])
        case ast.BoolOp(joint, values):
            other = "or" if isinstance(joint, ast.And) else "and"
            yield text.operator(values[0], values[1], _CONDITION, other)
            for value in values:
                rest = [text.operand(each) for each in values if each is not value]
                kept = f" {type(joint).__name__.lower()} ".join(rest)
                yield text.replace(node, _CONDITION, kept, shape(value))
        case ast.UnaryOp(ast.Not(), operand):
            yield text.replace(node, _CONDITION, text.operand(operand))
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.Constant):
            yield text.replace(node, _ARITHMETIC, text.operand(operand))


def _constants(node: ast.expr, parent: ast.AST, text: Text) -> Iterator[Edit]:
    match node:
        case ast.Constant(bool(value)):
            yield text.replace(node, _CONSTANT, str(not value))
        case ast.Constant(int(number) | float(number)):
            is_bound = isinstance(parent, ast.Compare | ast.Slice) or last_name(parent) == "range"
            yield text.replace(node, BOUND if is_bound else _CONSTANT, repr(number + 1), "+")
            if is_bound:
                yield text.replace(node, BOUND, repr(number - 1), "-")
        case ast.Constant(str()) | ast.JoinedStr():
            old = text.of(node)
            quotes = 3 if len(old) > 5 and old[-3:] in ('"""', "'''") else 1
            yield text.replace(node, _CONSTANT, f"{old[:-quotes]}?{old[-quotes:]}")


def _calls(node: ast.expr, text: Text) -> Iterator[Edit]:
    match node:
        case ast.Call(ast.Name(name) as function) if name in _TWINS:
            yield text.replace(function, _FUNCTION, _TWINS[name])
        case ast.Call(ast.Name("abs" | "reversed" | "round"), [value, *_]):
            yield text.replace(node, _STEP, text.operand(value))
        case ast.Call(ast.Attribute(value, name), []) if name in _TIDYING:
            yield text.replace(node, _STEP, text.operand(value))
        case ast.Call(ast.Name("sorted"), [value], keywords):
            inner = text.of(value)
            listed = f"list{inner}" if isinstance(value, ast.GeneratorExp) else f"list({inner})"
            yield text.replace(node, _STEP, listed)
            if isinstance(value, _HELD):
                options = ", ".join(map(ast.unparse, keywords))
                yield text.replace(node, COPY, f"({inner}.sort({options}) or {inner})")


def _bounds(node: ast.expr, parent: ast.AST, text: Text) -> Iterator[Edit]:
    def shifted(bound: ast.expr | None, way: str) -> Iterator[Edit]:
        if bound is not None and not isinstance(bound, ast.Constant):
            for sign in "+-":
                yield text.replace(bound, BOUND, f"{text.operand(bound)} {sign} 1", way + sign)

    match node:
        case ast.Call(ast.Name("range"), [stop]):
            yield from shifted(stop, "stop")
            yield text.replace(stop, BOUND, f"1, {text.of(stop)}", "start")
        case ast.Call(ast.Name("range"), [start, stop, *_]) | ast.Slice(start, stop):
            yield from shifted(start, "start")
            yield from shifted(stop, "stop")
        case _ if isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
            items = f"({text.of(node)})" if isinstance(node, ast.Tuple) else text.of(node)
            yield text.replace(node, BOUND, f"list({items})[:-1]", "last")
            if isinstance(parent, ast.For):
                yield text.replace(node, BOUND, f"list({items})[1:]", "first")


def _copies(node: ast.expr, parent: ast.AST, text: Text) -> Iterator[Edit]:
    source = _copied(node)
    # A list that is only indexed or walked is a conversion, which nobody could change anyway.
    is_read = isinstance(parent, ast.Subscript | ast.Attribute | ast.Compare | ast.BinOp)
    if isinstance(source, _HELD) and not is_read:
        yield text.replace(node, COPY, text.of(source))
        if last_name(node) == "deepcopy":
            yield text.replace(node, COPY, f"{text.of(source)}.copy()", "shallow")


def _copied(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Call(function, [source], []) if last_name(function) in _COPIERS:
            return source
        case ast.Call(ast.Attribute(source, "copy"), []):
            return source
        case ast.Subscript(source, ast.Slice(None, None, None)):
            return source
        case ast.List([ast.Starred(source)]) | ast.Set([ast.Starred(source)]):
            return source
        case ast.Dict([None], [source]):
            return source
        case ast.ListComp(item, [loop]) | ast.SetComp(item, [loop]) if not loop.ifs:
            same = last_name(_copied(item) or item) == last_name(loop.target) != ""
            return loop.iter if same else None
        case ast.DictComp(
            key, value, [ast.comprehension(ast.Tuple([k, v]), ast.Call(ast.Attribute(source)), [])]
        ):
            pair = [last_name(key), last_name(_copied(value) or value)]
            return source if pair == [last_name(k), last_name(v)] else None
    return None


def _branches(node: ast.expr, parent: ast.AST, text: Text) -> Iterator[Edit]:
    if isinstance(parent, ast.If | ast.IfExp) and node is parent.test:
        yield text.replace(node, BRANCH, "False", "never")
        yield text.replace(node, BRANCH, "True", "always")
    elif isinstance(parent, ast.comprehension) and node in parent.ifs:
        yield text.replace(node, BRANCH, "True", "always")
    elif isinstance(parent, ast.match_case):
        yield text.replace(node, BRANCH, "False", "never")


def _is_empty(value: ast.expr | None) -> bool:
    match value:
        case ast.List([]) | ast.Dict([]) | ast.Call(ast.Name(), [], []):
            return not isinstance(value, ast.Call) or last_name(value) in _COPIERS
    return False


def _dropped(node: ast.stmt, parents: list[ast.AST], text: Text) -> Iterator[Edit]:
    match node:
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            yield text.replace(node, RESET if last_name(value) == "clear" else _STEP, "pass")
        case ast.Delete() | ast.Raise():
            yield text.replace(node, _STEP, "pass")
        case ast.AugAssign(target, op, value):
            yield text.replace(node, _STEP, "pass")
            yield text.operator(target, value, _ARITHMETIC, "=")
            if type(op) in _OTHER_OPERATOR:
                yield text.operator(target, value, _ARITHMETIC, f"{_OTHER_OPERATOR[type(op)]}=")
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            if scope := next((p for p in parents[::-1] if isinstance(p, Function)), None):
                yield from _unassigned(node, target, value, scope, parents, text)


def _unassigned(
    node: ast.stmt,
    target: ast.expr,
    value: ast.expr,
    scope: Function,
    parents: list[ast.AST],
    text: Text,
) -> Iterator[Edit]:
    """Dropping a variable's first assignment is only a NameError, which tells nothing."""
    is_blank = _is_empty(value) or (isinstance(value, ast.Constant) and not value.value)
    name = last_name(target)
    earlier = {each.arg for each in ast.walk(scope.args) if isinstance(each, ast.arg)}
    for each in ast.walk(scope):
        if isinstance(each, ast.Global | ast.Nonlocal):
            earlier.update(each.names)
        elif isinstance(each, ast.stmt) and each.lineno < node.lineno:
            earlier |= names_bound(each)
    is_field = not isinstance(target, ast.Name | ast.Tuple)
    in_loop = any(isinstance(each, ast.For | ast.While) for each in parents[parents.index(scope) :])
    if (is_field and scope.name != "__init__") or (
        isinstance(target, ast.Name) and name in earlier
    ):
        yield text.replace(node, RESET if is_blank else _STEP, "pass")
    elif is_blank and in_loop and not is_field:
        yield text.replace(value, RESET, f'locals().get("{name}", {text.of(value)})')
    elif _is_empty(value):  # as a default argument or a variable of the class would be
        yield text.replace(value, RESET, f'globals().setdefault("_shared", {text.of(value)})')


def _control(node: ast.stmt, parents: list[ast.AST], text: Text) -> Iterator[Edit]:
    match node:
        case ast.Return(ast.expr() as value) if not isinstance(value, ast.Constant):
            yield text.replace(value, _RESULT, "None")
        case ast.If(body=[*_, last], orelse=[]) if _skips_steps(node, last, parents[-1]):
            end = getattr(parents[-1], "body", [])[-1]
            yield text.after(last, EARLY, ast.unparse(end) if type(end) is ast.Return else "return")
        case ast.Return(None) | ast.Break() if not isinstance(parents[-1], Function):
            yield text.replace(node, _STEP, "pass")
        case ast.Continue():
            yield text.replace(node, EARLY, "break")
        case ast.For(body=[*_, last]) | ast.While(body=[*_, last]):
            block = getattr(parents[-1], "body", [])
            following = block[block.index(node) + 1 :][:1] if node in block else []
            ends = following and isinstance(following[0], ast.Return)
            if not isinstance(last, ast.Return | ast.Break | ast.Raise):
                yield text.after(last, EARLY, ast.unparse(following[0]) if ends else "break")
        case ast.Try(handlers=handlers):
            for caught in filter(None, (handler.type for handler in handlers)):
                yield text.replace(caught, BRANCH, "()", shape(caught))
        case ast.Match(cases=cases):
            for pattern in (case.pattern for case in cases if case.guard is None):
                end = text.end(pattern)  # type: ignore[arg-type]
                yield Edit(BRANCH, shape(pattern), end, end, " if False")


def _skips_steps(branch: ast.If, last: ast.stmt, function: ast.AST) -> bool:
    """Whether a `return` at the end of this branch would leave some of its function undone."""
    if not isinstance(function, Function) or isinstance(last, ast.Return | ast.Raise):
        return False
    rest = function.body[function.body.index(branch) + 1 :]
    return any(not isinstance(each, ast.Return) for each in rest)


def bare_head(statement: ast.AST) -> ast.AST:
    """A statement without the blocks under it."""
    head = copy.copy(statement)
    for block in ("body", "orelse", "finalbody", "handlers", "cases", "decorator_list"):
        if hasattr(head, block):
            setattr(head, block, [])
    return head
