"""The mutation operators: the edits that put one small fault into one node.

They cover the usual faults of mutation testing, and the mistakes that students make. An edit's kind
and variant go into the mutant's ID, and of two edits with the same result only the first is kept.
So rewording a kind or reordering the operators changes IDs that rubrics store.
"""

import ast
import copy
from collections.abc import Iterator

from grader.languages.python.authoring.edits import Edit, SourceText
from grader.languages.python.authoring.syntax import (
    Function,
    last_name,
    names_bound,
    nodes_of,
    normalized,
)

_BOUND = "a bound off by one"
_BRANCH = "a dropped branch"
_COPY = "a copy not made"
_EARLY_RETURN = "an early return"
_RESET = "a missing reset"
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
_OFF_BY_ONE: dict[type, str] = {ast.Lt: "<=", ast.LtE: "<", ast.Gt: ">=", ast.GtE: ">"}
_OTHER_FUNCTION = {"min": "max", "max": "min", "any": "all", "all": "any"}
_STRING_CLEANUPS = (
    "lower",
    "upper",
    "casefold",
    "strip",
    "lstrip",
    "rstrip",
    "title",
    "capitalize",
)
_COPIERS = ("list", "dict", "set", "copy", "deepcopy", "deque", "bytearray")
_STORED_VALUE = ast.Name | ast.Attribute | ast.Subscript


def edits_at(node: ast.AST, parents: list[ast.AST], text: SourceText) -> Iterator[Edit]:
    """Every edit of this node. `parents` holds the nodes around it, outermost first."""
    if isinstance(node, ast.stmt):
        yield from _dropped_statements(node, parents, text)
        yield from _early_exits(node, parents[-1], text)
        yield from _dropped_cases(node, text)
    elif isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", None), ast.Load | None):
        yield from _operators(node, text)
        yield from _constants(node, parents[-1], text)
        yield from _calls(node, text)
        yield from _bounds(node, parents[-1], text)
        yield from _copies(node, parents[-1], text)
        yield from _branches(node, parents[-1], text)


def _operators(node: ast.expr, text: SourceText) -> Iterator[Edit]:
    """Swap or drop an arithmetic, comparison or logical operator."""
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OTHER_OPERATOR:
            yield text.operator(left, right, _ARITHMETIC, _OTHER_OPERATOR[type(op)])
        case ast.Compare(first, ops, others):
            for left, comparison, right in zip([first, *others], ops, others, strict=False):
                if type(comparison) in _OFF_BY_ONE:
                    yield text.operator(left, right, _BOUND, _OFF_BY_ONE[type(comparison)])
                yield text.operator(left, right, _COMPARISON, _OPPOSITE[type(comparison)])
        case ast.BoolOp(joint, values):
            other = "or" if isinstance(joint, ast.And) else "and"
            yield text.operator(values[0], values[1], _CONDITION, other)
            for value in values:
                rest = [text.operand(each) for each in values if each is not value]
                kept = f" {type(joint).__name__.lower()} ".join(rest)
                yield text.replace(node, _CONDITION, kept, normalized(value))
        case ast.UnaryOp(ast.Not(), operand):
            yield text.replace(node, _CONDITION, text.operand(operand))
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.Constant):
            yield text.replace(node, _ARITHMETIC, text.operand(operand))


def _constants(node: ast.expr, parent: ast.AST, text: SourceText) -> Iterator[Edit]:
    """Flip a boolean, move a number by one, or add a character to a string."""
    match node:
        case ast.Constant(bool(value)):
            yield text.replace(node, _CONSTANT, str(not value))
        case ast.Constant(int(number) | float(number)):
            is_bound = isinstance(parent, ast.Compare | ast.Slice) or last_name(parent) == "range"
            yield text.replace(node, _BOUND if is_bound else _CONSTANT, repr(number + 1), "+")
            if is_bound:
                yield text.replace(node, _BOUND, repr(number - 1), "-")
        case ast.Constant(str()) | ast.JoinedStr():
            old = text.of(node)
            quotes = 3 if len(old) > 5 and old[-3:] in ('"""', "'''") else 1
            yield text.replace(node, _CONSTANT, f"{old[:-quotes]}?{old[-quotes:]}")


def _calls(node: ast.expr, text: SourceText) -> Iterator[Edit]:
    """Call the opposite function, or skip a call such as `abs` or `strip`."""
    match node:
        case ast.Call(ast.Name(name) as function) if name in _OTHER_FUNCTION:
            yield text.replace(function, _FUNCTION, _OTHER_FUNCTION[name])
        case ast.Call(ast.Name("abs" | "reversed" | "round"), [value, *_]):
            yield text.replace(node, _STEP, text.operand(value))
        case ast.Call(ast.Attribute(value, name), []) if name in _STRING_CLEANUPS:
            yield text.replace(node, _STEP, text.operand(value))
        case ast.Call(ast.Name("sorted"), [value], keywords):
            inner = text.of(value)
            listed = f"list{inner}" if isinstance(value, ast.GeneratorExp) else f"list({inner})"
            yield text.replace(node, _STEP, listed)
            if isinstance(value, _STORED_VALUE):
                options = ", ".join(map(ast.unparse, keywords))
                yield text.replace(node, _COPY, f"({inner}.sort({options}) or {inner})")


def _bounds(node: ast.expr, parent: ast.AST, text: SourceText) -> Iterator[Edit]:
    """Move a bound of a range or a slice by one, or skip a loop's first or last item."""

    def shifted(bound: ast.expr | None, variant: str) -> Iterator[Edit]:
        if bound is not None and not isinstance(bound, ast.Constant):
            for sign in "+-":
                yield text.replace(bound, _BOUND, f"{text.operand(bound)} {sign} 1", variant + sign)

    match node:
        case ast.Call(ast.Name("range"), [stop]):
            yield from shifted(stop, "stop")
            yield text.replace(stop, _BOUND, f"1, {text.of(stop)}", "start")
        case ast.Call(ast.Name("range"), [start, stop, *_]) | ast.Slice(start, stop):
            yield from shifted(start, "start")
            yield from shifted(stop, "stop")
        case _ if isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
            items = f"({text.of(node)})" if isinstance(node, ast.Tuple) else text.of(node)
            yield text.replace(node, _BOUND, f"list({items})[:-1]", "last")
            if isinstance(parent, ast.For):
                yield text.replace(node, _BOUND, f"list({items})[1:]", "first")


def _copies(node: ast.expr, parent: ast.AST, text: SourceText) -> Iterator[Edit]:
    """Use the original in place of a copy, or a shallow copy in place of a deep one."""
    source = _copied(node)
    # A list that is only indexed or walked is a conversion, which nobody could change anyway.
    is_read = isinstance(parent, ast.Subscript | ast.Attribute | ast.Compare | ast.BinOp)
    if isinstance(source, _STORED_VALUE) and not is_read:
        yield text.replace(node, _COPY, text.of(source))
        if last_name(node) == "deepcopy":
            yield text.replace(node, _COPY, f"{text.of(source)}.copy()", "shallow")


def _copied(node: ast.expr) -> ast.expr | None:
    """The expression that this one copies, such as `x` in `list(x)` or `x[:]`."""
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


def _branches(node: ast.expr, parent: ast.AST, text: SourceText) -> Iterator[Edit]:
    """Make a condition always false, or always true."""
    if isinstance(parent, ast.If | ast.IfExp) and node is parent.test:
        yield text.replace(node, _BRANCH, "False", "never")
        yield text.replace(node, _BRANCH, "True", "always")
    elif isinstance(parent, ast.comprehension) and node in parent.ifs:
        yield text.replace(node, _BRANCH, "True", "always")
    elif isinstance(parent, ast.match_case):
        yield text.replace(node, _BRANCH, "False", "never")


def _is_empty_container(value: ast.expr | None) -> bool:
    match value:
        case ast.List([]) | ast.Dict([]) | ast.Call(ast.Name(), [], []):
            return not isinstance(value, ast.Call) or last_name(value) in _COPIERS
    return False


def _dropped_statements(node: ast.stmt, parents: list[ast.AST], text: SourceText) -> Iterator[Edit]:
    """Leave out a statement, or change the operator of one such as `x += 1`."""
    match node:
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            yield text.replace(node, _RESET if last_name(value) == "clear" else _STEP, "pass")
        case ast.Delete() | ast.Raise():
            yield text.replace(node, _STEP, "pass")
        case ast.AugAssign(target, op, value):
            yield text.replace(node, _STEP, "pass")
            yield text.operator(target, value, _ARITHMETIC, "=")
            if type(op) in _OTHER_OPERATOR:
                yield text.operator(target, value, _ARITHMETIC, f"{_OTHER_OPERATOR[type(op)]}=")
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            functions = [parent for parent in parents if isinstance(parent, Function)]
            if functions:
                yield from _dropped_assignment(node, target, value, functions[-1], parents, text)


def _dropped_assignment(
    node: ast.stmt,
    target: ast.expr,
    value: ast.expr,
    function: Function,
    parents: list[ast.AST],
    text: SourceText,
) -> Iterator[Edit]:
    """Leave out an assignment in a function, or make it keep the value from last time.

    A variable's first assignment is never left out: that is only a NameError, which tells nothing.
    """
    is_reset = _is_empty_container(value) or (isinstance(value, ast.Constant) and not value.value)
    is_field = not isinstance(target, ast.Name | ast.Tuple)
    if isinstance(target, ast.Name):
        has_earlier_value = target.id in _names_bound_before(node, function)
    else:
        has_earlier_value = is_field and function.name != "__init__"
    enclosing = parents[parents.index(function) :]
    in_loop = any(isinstance(each, ast.For | ast.While) for each in enclosing)

    if has_earlier_value:
        yield text.replace(node, _RESET if is_reset else _STEP, "pass")
    elif is_reset and in_loop and not is_field:
        yield text.replace(value, _RESET, f'locals().get("{last_name(target)}", {text.of(value)})')
    elif _is_empty_container(value):
        # Shared between calls, as a default argument or a variable of the class would be.
        yield text.replace(value, _RESET, f'globals().setdefault("_shared", {text.of(value)})')


def _names_bound_before(statement: ast.stmt, function: Function) -> set[str]:
    """The function's parameters, its globals, and the variables that it sets on earlier lines."""
    names = {parameter.arg for parameter in nodes_of(function.args, ast.arg)}
    for node in ast.walk(function):
        if isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
        elif isinstance(node, ast.stmt) and node.lineno < statement.lineno:
            names |= names_bound(node)
    return names


def _early_exits(node: ast.stmt, parent: ast.AST, text: SourceText) -> Iterator[Edit]:
    """Leave a function or a loop too early, fail to leave it, or leave without the result."""
    block = getattr(parent, "body", [])
    match node:
        case ast.Return(ast.expr() as value) if not isinstance(value, ast.Constant):
            yield text.replace(value, _RESULT, "None")
        case ast.If(body=[*_, last], orelse=[]) if _skips_steps(node, last, parent):
            yield text.after(last, _EARLY_RETURN, _return_like(block[-1]) or "return")
        case ast.Return(None) | ast.Break() if not isinstance(parent, Function):
            yield text.replace(node, _STEP, "pass")
        case ast.Continue():
            yield text.replace(node, _EARLY_RETURN, "break")
        case ast.For(body=[*_, last]) | ast.While(body=[*_, last]):
            if not isinstance(last, ast.Return | ast.Break | ast.Raise):
                following = _statement_after(node, block)
                yield text.after(last, _EARLY_RETURN, _return_like(following) or "break")


def _statement_after(node: ast.stmt, block: list[ast.stmt]) -> ast.stmt | None:
    if node in block[:-1]:
        return block[block.index(node) + 1]
    return None


def _return_like(statement: ast.stmt | None) -> str | None:
    """The statement's text if it is a `return`. Students often indent one too far."""
    if isinstance(statement, ast.Return):
        return ast.unparse(statement)
    return None


def _dropped_cases(node: ast.stmt, text: SourceText) -> Iterator[Edit]:
    """Make an `except` clause, or a `case` that has no guard, match nothing."""
    if isinstance(node, ast.Try):
        for handler in node.handlers:
            if handler.type:
                yield text.replace(handler.type, _BRANCH, "()", normalized(handler.type))
    elif isinstance(node, ast.Match):
        for case in node.cases:
            if case.guard is None:
                end = text.end(case.pattern)  # type: ignore[arg-type]
                yield Edit(_BRANCH, normalized(case.pattern), end, end, " if False")


def _skips_steps(branch: ast.If, last: ast.stmt, function: ast.AST) -> bool:
    """Whether a `return` at the end of this branch would leave some of its function undone."""
    if not isinstance(function, Function) or isinstance(last, ast.Return | ast.Raise):
        return False
    rest = function.body[function.body.index(branch) + 1 :]
    return any(not isinstance(each, ast.Return) for each in rest)


def without_blocks(statement: ast.AST) -> ast.AST:
    """A copy of a statement without the blocks under it, such as `if x:` alone."""
    head = copy.copy(statement)
    for block in ("body", "orelse", "finalbody", "handlers", "cases", "decorator_list"):
        if hasattr(head, block):
            setattr(head, block, [])
    return head
