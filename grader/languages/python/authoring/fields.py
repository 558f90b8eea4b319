"""The fields that a constructor sets, as declarations that outlive its body."""

import ast

from grader.languages.python.authoring.syntax import MARK, Function, last_name, names_bound

_DISPLAYS = {
    **dict.fromkeys((ast.List, ast.ListComp), "list"),
    **dict.fromkeys((ast.Dict, ast.DictComp), "dict"),
    **dict.fromkeys((ast.Set, ast.SetComp), "set"),
    ast.Tuple: "tuple",
    ast.JoinedStr: "str",
}
_BUILT = ("list", "dict", "set", "tuple", "str", "int", "float", "bool")
_Setting = ast.Assign | ast.AnnAssign | ast.AugAssign


def undeclared_fields(cls: ast.ClassDef, source: str) -> dict[str, str]:
    """Their annotations by name. `source` is the text that `cls` was parsed from."""
    methods = [each for each in cls.body if isinstance(each, Function) and each.args.args]
    taken = {name for each in cls.body for name in names_bound(each)} | {m.name for m in methods}
    lines = source.split("\n")
    declared: dict[str, str] = {}
    guesses: dict[str, list[str]] = {}
    wanted = []
    for method in methods:
        for node in sorted(ast.walk(method), key=lambda each: getattr(each, "lineno", 0)):
            if not isinstance(node, _Setting):
                continue
            for name, value in _settings(node, method.args.args[0].arg):
                guesses.setdefault(name, []).append(_type_of(value, method))
                if isinstance(node, ast.AnnAssign):
                    declared.setdefault(name, ast.unparse(node.annotation))
                if MARK.search("\n".join(lines[node.lineno - 1 : node.end_lineno])):
                    taken.add(name)
                elif method.name == "__init__":
                    wanted.append(name)
    return {
        name: declared.get(name) or _union(guesses[name]) for name in wanted if name not in taken
    }


def _settings(node: _Setting, owner: str) -> list[tuple[str, ast.expr | None]]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    divides = isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Div)
    return [
        (part.attr, node.value if part is target and not divides else None)
        for target in targets
        for part in ast.walk(target)
        if isinstance(part, ast.Attribute)
        and isinstance(part.ctx, ast.Store)
        and isinstance(part.value, ast.Name)
        and part.value.id == owner
    ]


def _type_of(value: ast.expr | None, method: Function) -> str:
    match value:
        case ast.Constant(value=constant):
            return "None" if constant is None else type(constant).__name__
        case ast.Call(func=ast.Name(id=name)) if name in _BUILT:
            return name
        case ast.Name(id=name):
            for parameter in (*method.args.args, *method.args.kwonlyargs):
                quoted = isinstance(parameter.annotation, ast.Constant)
                if parameter.arg == name and last_name(parameter.annotation) and not quoted:
                    return ast.unparse(parameter.annotation or value)
    return _DISPLAYS.get(type(value), "object")


def _union(types: list[str]) -> str:
    """A wrong guess would charge students, so anything in doubt is `object`."""
    kinds = set(types) - {"None"}
    if len(kinds) != 1 or "object" in kinds:
        return "object"
    return kinds.pop() + " | None" * ("None" in types)
