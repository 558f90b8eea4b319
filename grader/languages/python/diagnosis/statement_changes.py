"""The small changes to whole statements that may undo a mistake: moves, copies and keywords."""

import ast
from collections.abc import Iterator

from grader.languages import mistakes
from grader.languages.diagnosis import Change
from grader.languages.python.diagnosis.code import Code, Loop, inside
from grader.languages.python.inspection.source import Function

_COPY = "__import__('copy').copy({})"
_DEEP_COPY = "__import__('copy').deepcopy({})"
_STEP = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.Delete
_OTHER_ASSIGNMENTS: dict[type, tuple[str, ...]] = {
    ast.Add: ("=", "-="),
    ast.Sub: ("+=",),
    ast.Mult: ("+=",),
}


def statement_changes(code: Code) -> Iterator[Change]:
    for owner, block in code.source.blocks:
        if isinstance(owner, ast.Module | ast.ClassDef):
            continue
        statements = [each for each in block if not _is_docstring(each)]
        for index, statement in enumerate(statements):
            previous = statements[index - 1] if index else None
            following = statements[index + 1] if index + 1 < len(statements) else None
            yield from _assignments(code, statement)
            yield from _copies(code, statement)
            yield from _keywords(code, statement, previous)
            yield from _moves(code, statement, previous, following)
            if isinstance(statement, Loop):
                yield from _forgotten_steps(code, statement, statements[:index])


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _assignments(code: Code, node: ast.stmt) -> Iterator[Change]:
    match node:
        case ast.Assign([target], value) if not isinstance(target, ast.Tuple):
            is_repeated = code.loop_of(node) or not isinstance(target, ast.Name)
            if is_repeated or _is_set_earlier(code, target):
                edit = code.operator(target, value, "+=")
                yield code.change(node, mistakes.OVERWRITES.format(code.quote(node)), 0.7, edit)
            if isinstance(target, ast.Subscript):
                table, key = code.of(target.value), code.of(target.slice)
                edit = code.replace(value, f"{table}.get({key}, 0) + ({code.of(value)})")
                yield code.change(node, mistakes.OVERWRITES.format(code.quote(node)), 0.7, edit)
            elif code.loop_of(node) and isinstance(value, ast.Compare | ast.BoolOp):
                edit = code.replace(value, f"{code.of(target)} or ({code.of(value)})")
                message = f"{code.quote(node)} overwrites the earlier value: only the last counts."
                yield code.change(node, message, 0.9, edit)
            elif code.loop_of(node):
                edit = code.replace(value, f"max({code.of(target)}, {code.of(value)})")
                message = f"{code.quote(node)} overwrites the largest value so far."
                yield code.change(node, message, 0.45, edit)
        case ast.AugAssign(target, operator, value):
            message = mistakes.WRONG_OPERATOR.format(code.quote(node))
            for other in _OTHER_ASSIGNMENTS.get(type(operator), ()):
                yield code.change(node, message, 0.45, code.operator(target, value, other))
    if isinstance(node, _STEP | ast.Return | ast.Raise) and _is_optional(code, node):
        message = mistakes.EXTRA_STATEMENT.format(code.quote(node))
        yield code.change(node, message, 0.25, code.replace(node, "pass"))


def _is_set_earlier(code: Code, target: ast.expr) -> bool:
    return isinstance(target, ast.Name) and any(
        binding.holds_from < (target.lineno, 0) for binding in code.source.lookup(target)
    )


def _is_optional(code: Code, node: ast.stmt) -> bool:
    """Whether the function could work without the statement."""
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        return _is_set_earlier(code, node.targets[0])
    return not (isinstance(node, ast.Return) and isinstance(code.parent[node], Function))


def _copies(code: Code, node: ast.stmt) -> Iterator[Change]:
    def copied(value: ast.expr, form: str, message: str, likelihood: float) -> Change:
        edit = code.replace(value, form.format(code.of(value)))
        return code.change(node, message.format(code.quote(node)), likelihood, edit)

    match node:
        case ast.Return(ast.Attribute() | ast.Subscript() as value):
            yield copied(value, _COPY, mistakes.SHARED_RESULT, 0.9)
            yield copied(value, _DEEP_COPY, mistakes.SHARED_RESULT, 0.7)
        case ast.Return(ast.Call() | ast.DictComp() | ast.Name() as value):
            is_copy = ast.unparse(value).startswith(("dict(", "list(")) or "copy" in code.of(value)
            yield copied(value, _DEEP_COPY, mistakes.SHALLOW_COPY, 0.9 if is_copy else 0.2)
        case (
            ast.Assign(value=ast.Name() | ast.Attribute() | ast.Subscript() as value)
            | ast.AnnAssign(value=ast.Name() | ast.Attribute() as value)
        ):
            yield copied(value, _COPY, mistakes.SHARED_VALUE, 0.6)


def _keywords(code: Code, node: ast.stmt, previous: ast.stmt | None) -> Iterator[Change]:
    match node:
        case ast.If() if code.is_elif(node):
            message = "This `elif` is skipped when an earlier branch runs. It must be an `if`."
            edits = (code.keyword(node, "elif", "if"),)
            first = getattr(code.parent[node], "lineno", None)
            yield Change(code.file, node.lineno, message, edits, 0.6, reached_at=first)
        case ast.If(test, body, orelse):
            if isinstance(previous, ast.If) and not previous.orelse:
                message = "This `if` also runs after the one before it. It must be an `elif`."
                yield code.change(node, message, 0.5, code.keyword(node, "if", "elif"))
            tested = {name.id for name in inside(test, ast.Name)}
            changed = {each.id for each in inside(node, ast.Name) if type(each.ctx) is ast.Store}
            if not orelse and tested & changed:
                edit = code.keyword(node, "if", "while")
                yield code.change(node, mistakes.IF_FOR_WHILE, 0.7, edit)
            if code.loop_of(node) and isinstance(body[-1], _STEP):
                message = mistakes.MISSING_BREAK.format(code.quote(body[-1]))
                yield code.change(body[-1], message, 0.3, code.add_after(body[-1], "break"))
        case ast.Break():
            for other in ("continue", "pass"):
                yield code.change(node, mistakes.STOPS_EARLY, 0.8, code.replace(node, other))
        case ast.Continue():
            message = "This `continue` goes on with the loop, where `break` must stop it."
            yield code.change(node, message, 0.5, code.replace(node, "break"))
        case ast.Return() if code.loop_of(node):
            message = "This `return` inside the loop ends the function too early."
            yield code.change(node, message, 0.5, code.replace(node, "continue"))


def _moves(
    code: Code, node: ast.stmt, previous: ast.stmt | None, following: ast.stmt | None
) -> Iterator[Change]:
    parent, whole = code.parent[node], code.quote(node)
    if code.is_elif(node):
        return
    if following is None and previous and isinstance(parent, Loop | ast.If | ast.With):
        outer: ast.stmt = parent
        while code.is_elif(outer):
            outer = code.parent[outer]  # type: ignore[assignment]
        block = "loop" if isinstance(parent, Loop) else f"`{type(parent).__name__.lower()}`"
        message = f"{whole} is indented too far: it is inside the {block}, and belongs after it."
        edits = code.move_after(node, outer)
        yield Change(code.file, node.lineno, message, edits, 0.8, reached_at=outer.lineno)
    if isinstance(previous, Loop | ast.If) and isinstance(node, _STEP | ast.If):
        block = "loop" if isinstance(previous, Loop) else "`if`"
        message = f"{whole} is not indented enough: it is outside the {block}, and belongs in it."
        likelihood = 0.7 if isinstance(previous, Loop) else 0.45
        yield code.change(node, message, likelihood, *code.move_after(node, previous.body[-1]))
    if _starts_afresh(node):
        if isinstance(parent, Loop):
            message = mistakes.RESET_IN_LOOP.format(whole)
            yield code.change(node, message, 0.8, *code.move_before(node, parent))
        later = [each for each in getattr(parent, "body", []) if each.lineno > node.lineno]
        for loop in [each for each in later if isinstance(each, Loop)][:1]:
            message = mistakes.NEVER_RESET.format(whole)
            yield code.change(node, message, 0.55, *code.move_before(node, loop.body[0]))
    if isinstance(node, _STEP | ast.If) and isinstance(following, _STEP | ast.If):
        message = mistakes.WRONG_ORDER.format(whole)
        likelihood = 0.1 if _starts_afresh(node) else 0.45
        yield code.change(node, message, likelihood, *code.move_after(node, following))


def _forgotten_steps(code: Code, loop: Loop, earlier: list[ast.stmt]) -> Iterator[Change]:
    """Add a step that loops over groups need: a reset between two, or a step for the last."""
    branches = [each for each in inside(loop, ast.If) if code.loop_of(each) is loop]
    changed = {code.of(each.target) for each in inside(loop, ast.AugAssign)}
    for start in earlier:
        if not (isinstance(start, ast.Assign) and code.of(start.targets[0]) in changed):
            continue
        message = mistakes.MISSING_RESET.format(code.quote(start.targets[0]))
        for branch in branches:
            edits = [code.add_after(branch.body[-1], code.of(start))]
            if not branch.orelse:
                edits.append(code.add_after(branch, f"else: {code.of(start)}"))
            elif not code.is_elif(branch.orelse[0]):
                edits.append(code.add_after(branch.orelse[-1], code.of(start)))
            for edit in edits:
                yield code.change(branch, message, 0.5, edit)
    for branch in branches:
        for block in (branch.body, branch.orelse):
            if any(map(_starts_afresh, block[1:])):
                edit = code.add_after(loop, code.rewritten(block[0], code.margin(loop)))
                message = mistakes.LAST_GROUP.format(code.quote(block[0]))
                yield Change(
                    code.file, block[0].lineno, message, (edit,), 0.7, reached_at=loop.lineno
                )


def _starts_afresh(node: ast.stmt) -> bool:
    """Whether it gives a variable a first value, such as 0, `[]` or `Set()`."""
    match node:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            match value:
                case ast.Constant() | ast.List([]) | ast.Dict([]):
                    return True
                case ast.Call(ast.Name() | ast.Subscript(), []):
                    return True
    return False
