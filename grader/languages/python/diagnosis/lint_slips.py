"""The classic mistakes for which Ruff has a rule, in a beginner's words and with their repairs."""

import ast
from collections.abc import Iterator, Mapping

from grader.languages.diagnosis import Slip
from grader.languages.python.diagnosis.code import Code, inside
from grader.languages.python.diagnosis.name_slips import Members, undefined_name
from grader.languages.python.inspection.linting import lint

_UNDEFINED_NAME = "F821"
_UNUSED_COMPARISON = "B015"
_IS_WITH_A_LITERAL = "F632"
_MUTABLE_DEFAULT = "B006"
_NOT_RAISED = "PLW0133"
_SHADOWED_BUILTIN = ("A001", "A002")
_SET_BEFORE_GLOBAL = "F823"
_CODES = (
    *(_UNDEFINED_NAME, _UNUSED_COMPARISON, _IS_WITH_A_LITERAL, _MUTABLE_DEFAULT, _NOT_RAISED),
    *(*_SHADOWED_BUILTIN, _SET_BEFORE_GLOBAL),
)
_MOST_LINTS = 50


def lint_slips(codes: Mapping[str, Code], members: Members) -> Iterator[Slip]:
    lints = lint([code.source for code in codes.values()], codes=_CODES) or []
    for each in lints[:_MOST_LINTS]:
        code = codes[each.file]
        column = len(code.source.line(each.line)[: each.column - 1].encode())
        for node in code.source.scope_of:
            place = (getattr(node, "lineno", 0), getattr(node, "col_offset", 0))
            slip = place == (each.line, column) and _slip(each.code, code, node, members)
            if slip:
                yield slip
                break


def _slip(rule: str, code: Code, node: ast.AST, members: Members) -> Slip | None:
    """Word one of Ruff's reports, if this is the node that it is about. Others begin there too."""
    match node:
        case ast.Name() if rule == _UNDEFINED_NAME:
            return undefined_name(code, node, members)
        case ast.Compare(left, [ast.Eq()], [right]) if rule == _UNUSED_COMPARISON:
            message = f"{code.quote(node)} compares, and changes nothing.\nTo assign, use one `=`."
            return code.slip(node, message, code.operator(left, right, "="), symptom="")
        case ast.Compare(left, [operator], [right]) if rule == _IS_WITH_A_LITERAL:
            meant = "==" if isinstance(operator, ast.Is) else "!="
            message = (
                f"{code.quote(node)} asks whether these are the same object, not whether they are "
                f"equal.\nUse `{meant}`."
            )
            return code.slip(node, message, code.operator(left, right, meant))
        case ast.expr() if rule == _MUTABLE_DEFAULT:
            return _mutable_default(code, node)
        case ast.Expr() if rule == _NOT_RAISED:
            message = f"{code.quote(node)} makes an exception, but `raise` is missing."
            return code.slip(node, message, code.before(node, "raise "), symptom="")
        case ast.Name(name) | ast.arg(name) if rule in _SHADOWED_BUILTIN:
            message = (
                f"Your variable `{name}` hides Python's built-in `{name}`, which can then not be "
                "called.\nGive the variable another name."
            )
            calls = inside(code.source.scope_of[node].node, ast.Call)
            if isinstance(node, ast.arg):
                calls = inside(code.parent[code.parent[node]], ast.Call)
            repairs = [
                code.before(call, "__import__('builtins').")
                for call in calls
                if code.of(call.func) == name
            ]
            if repairs:
                symptom = f"is not callable|local variable '{name}'"
                return Slip(code.file, node.lineno, message, tuple(repairs), symptom, True)
        case ast.Name(name) if rule == _SET_BEFORE_GLOBAL:
            message = (
                f"`{name}` is assigned in this function, so it is a local variable here, and has "
                "no value yet."
            )
            return code.slip(node, message, symptom=f"local variable '{name}'")
    return None


def _mutable_default(code: Code, default: ast.expr) -> Slip | None:
    function = code.function_of(default)
    if function is None or default not in function.args.defaults:
        return None
    arguments = function.args
    position = arguments.defaults.index(default) - len(arguments.defaults)
    name = [*arguments.posonlyargs, *arguments.args][position].arg
    message = (
        f"The default value of `{name}` is made only once, so every call shares it.\n"
        "Use None as the default, and make a new one inside the function."
    )
    first = function.body[0]
    afresh = f"if {name} is None: {name} = {code.of(default)}\n{code.margin(first)}"
    repair = (code.replace(default, "None"), code.before(first, afresh))
    return Slip(code.file, default.lineno, message, repair, is_declaration=True)
