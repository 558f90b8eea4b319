"""Turn a template's annotation into what the observer can check without running any code.

An annotation becomes a list of alternatives, which is empty if anything fits. Each is one of

    {"any": names}                    these builtin types and their subclasses
    {"not": names}                    an abstract type: anything but these builtin types
    {"module": module, "name": name}  a class of the template, and its subclasses

and may have the alternatives of its `items` and `values`.
"""

import ast
import collections
import collections.abc
from typing import Any

from grader.languages.python.child.observer import Declared
from grader.languages.python.inspection.program import Program
from grader.languages.python.inspection.source import Source

_TYPES = (bool, int, float, complex, str, bytes, bytearray, list, tuple, set, frozenset, dict)
_MAPPINGS = {"dict", "Mapping", "MutableMapping"}
_CONCRETE = {
    **{cls.__name__: [cls.__name__] for cls in (*_TYPES, collections.deque)},
    "float": ["float", "int"],
    "complex": ["complex", "float", "int"],
}
_READ_ONLY = {"list": "tuple", "set": "frozenset", "dict": "mappingproxy"}
_ABSTRACT = {
    name: [cls.__name__ for cls in _TYPES if not issubclass(cls, getattr(collections.abc, name))]
    for name in (
        *("Iterable", "Collection", "Sequence", "MutableSequence"),
        *("Set", "MutableSet", "Mapping", "MutableMapping"),
    )
}
_TYPING_NAMES = {
    **{name: name.lower() for name in ("List", "Tuple", "Set", "FrozenSet", "Dict", "Deque")},
    **dict.fromkeys(("DefaultDict", "defaultdict", "OrderedDict", "Counter"), "dict"),
}


def declared(
    program: Program, source: Source, annotation: ast.AST | None, *, constant: bool = False
) -> Declared:
    """The alternatives of an annotation. A constant may be the read-only twin of its type."""
    options = _options(program, source, annotation, 0) if annotation else None
    for option in options or []:
        if constant and option.get("any", [""])[0] in _READ_ONLY:
            option["any"] = [*option["any"], _READ_ONLY[option["any"][0]]]
    return options or []


def _options(program: Program, source: Source, node: ast.AST, depth: int) -> Declared | None:
    """None if anything fits."""

    def union(*parts: ast.AST) -> Declared | None:
        found = [_options(program, source, part, depth + 1) for part in parts]
        return None if None in found else [option for each in found for option in each or []]

    if depth > 12:  # an alias that mentions itself
        return None
    match node:
        case ast.Constant(value=None):
            return []
        case ast.Constant(value=str(text)):
            try:
                return union(ast.parse(text.strip(), mode="eval").body)
            except SyntaxError:
                return None
        case ast.BinOp(op=ast.BitOr()):
            return union(node.left, node.right)
    arguments: list[ast.expr] = []
    if isinstance(node, ast.Subscript):
        arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        node = node.value
    meaning = _meaning(program, source, node)
    if not isinstance(meaning, str):
        home, definition = meaning
        if isinstance(definition, ast.ClassDef):
            structural = any(
                word in ast.unparse(base)
                for base in definition.bases
                for word in ("Protocol", "TypedDict")
            )
            return None if structural else [{"module": home.module, "name": definition.name}]
        is_alias = isinstance(definition, ast.Subscript | ast.BinOp)
        return _options(program, home, definition, depth + 1) if is_alias and definition else None
    module, _, name = meaning.rpartition(".")
    if module not in ("builtins", "typing", "collections", "collections.abc"):
        return None
    if name in ("Optional", "Union", "ClassVar", "Final", "Annotated") and arguments:
        return union(*(arguments if name == "Union" else arguments[:1]))
    if module != "collections.abc":
        name = _TYPING_NAMES.get(name, name)
    option: dict[str, Any]
    if name in _CONCRETE:
        option = {"any": _CONCRETE[name]}
    elif name in _ABSTRACT:
        option = {"not": _ABSTRACT[name]}
    else:
        return None
    if arguments and (name != "tuple" or ast.unparse(arguments[-1]) == "..."):
        option["items"] = union(arguments[0]) or []
    if name in _MAPPINGS and len(arguments) == 2:
        option["values"] = union(arguments[1]) or []
    return [option]


def _meaning(
    program: Program, source: Source, node: ast.AST
) -> str | tuple[Source, ast.AST | None]:
    """Annotations may name what is defined later, or come from a string, so position is ignored."""
    if isinstance(node, ast.Name):
        found = program.exported(source, node.id)
        if not found:
            return f"builtins.{node.id}"
    elif isinstance(node, ast.Attribute) and node in source.scope_of:
        found = program.meanings(source, node)
    else:
        found = []
    return found[0] if len(found) == 1 else (source, None)


def literal_type(program: Program, source: Source, value: ast.AST | None) -> str | None:
    """The builtin type that an expression plainly has."""
    match value:
        case ast.List() | ast.ListComp():
            return "list"
        case ast.Dict() | ast.DictComp():
            return "dict"
        case ast.Set() | ast.SetComp():
            return "set"
        case ast.Tuple():
            return "tuple"
        case ast.Constant(value=constant) if isinstance(constant, _TYPES):
            return type(constant).__name__
        case ast.Call():
            called = program.meanings(source, value.func)
            return next((t.__name__ for t in _TYPES if called == [f"builtins.{t.__name__}"]), None)
    return None


def admits(options: Declared, builtin: str) -> bool:
    """Whether a value of this builtin type may fit."""
    names = {builtin, "int"} if builtin == "bool" else {builtin}
    return not options or any(
        builtin not in option["not"] if "not" in option else names & set(option.get("any", ()))
        for option in options
    )
