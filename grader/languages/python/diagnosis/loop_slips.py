"""The classic mistakes in loops."""

import ast
from collections.abc import Iterator

from grader.languages import mistakes
from grader.languages.diagnosis import Slip
from grader.languages.python.diagnosis.code import Code, Loop, inside

_SHRINK_OR_GROW = ("remove", "pop", "append", "insert", "add", "discard", "clear", "extend")
_CHANGE_NOTHING = ("len", "str", "print", "int", "isinstance", "abs", "range")


def loop_slips(code: Code) -> Iterator[Slip]:
    for node in code.nodes(ast.stmt):
        if isinstance(node, Loop):
            yield from _early_returns(code, node)
        if isinstance(node, ast.While):
            yield from _stuck(code, node)
        if isinstance(node, ast.For):
            yield from _changed_while_walked(code, node)


def _early_returns(code: Code, loop: Loop) -> Iterator[Slip]:
    """Find a loop that returns on every path of its first turn."""
    if any(isinstance(each, ast.Continue | ast.Break) for each in ast.walk(loop)):
        return
    for statement in loop.body:
        match statement:
            case ast.Return():
                returned = statement
            case ast.If(body=[*_, ast.Return()], orelse=[ast.Return() as returned]):
                pass
            case _:
                continue
        repair = code.move_after(returned, loop)
        # `for item in items: return item` is also a right way to take the first.
        symptom = None if loop.body == [returned] else ""
        # It also harms a call in which the loop never starts, which then returns nothing.
        yield Slip(code.file, returned.lineno, mistakes.RETURN_IN_LOOP, repair, symptom, True)


def _stuck(code: Code, loop: ast.While) -> Iterator[Slip]:
    """Find a loop in which nothing gives a new value to what the condition reads."""
    called = {call.func for call in inside(loop.test, ast.Call)}
    tested = [each.id for each in inside(loop.test, ast.Name) if each not in called]
    if not tested:
        return
    steps = [each for each in loop.body if _may_change(each, tested)]
    variable = f"`{next((name for name in tested if name != 'self'), 'self')}`"
    if not steps and not inside(loop.test, ast.NamedExpr):
        message = mistakes.STUCK_LOOP.format(variable)
        yield code.slip(loop, message, symptom=mistakes.NEVER_ENDS)
    for skip in inside(loop, ast.Continue):
        if steps and skip.lineno < steps[0].lineno and code.loop_of(skip) is loop:
            message = mistakes.STUCK_AT_CONTINUE.format(variable)
            yield code.slip(skip, message, symptom=mistakes.NEVER_ENDS)


def _may_change(statement: ast.stmt, names: list[str]) -> bool:
    def is_about_them(node: ast.AST) -> bool:
        return any(each.id in names for each in inside(node, ast.Name))

    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()) if name in names:
                return True
            case ast.Attribute(owner, _, context) | ast.Subscript(owner, _, context):
                if not isinstance(context, ast.Load) and is_about_them(owner):
                    return True
            case ast.Call(ast.Attribute(owner, method)) if is_about_them(owner):
                if not method.startswith(("get", "is_", "has_")):
                    return True
            case ast.Call(ast.Name(name), arguments) if name not in _CHANGE_NOTHING:
                if any(isinstance(each, ast.Name) and each.id in names for each in arguments):
                    return True
    return False


def _changed_while_walked(code: Code, loop: ast.For) -> Iterator[Slip]:
    walked = loop.iter
    match walked:
        case ast.Call(ast.Attribute(owner, "items" | "keys" | "values"), []):
            walked = owner
    for node in ast.walk(loop):
        match node:
            case ast.Call(ast.Attribute(changed, method)) if method in _SHRINK_OR_GROW:
                pass
            case ast.Delete([ast.Subscript(changed)]):
                pass
            case _:
                continue
        if code.of(changed) == code.of(walked):
            message = mistakes.CHANGED_IN_LOOP.format(code.quote(walked))
            repair = code.replace(loop.iter, f"[*{code.of(loop.iter)}]")
            yield code.slip(loop, message, repair, symptom="changed size during iteration")
            return
