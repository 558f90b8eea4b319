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

from grader.languages.python.child.observer import DeclaredType
from grader.languages.python.inspection.program import Meaning, ParsedProgram
from grader.languages.python.inspection.source import Source

_BUILTIN_TYPES = (
    bool,
    int,
    float,
    complex,
    str,
    bytes,
    bytearray,
    list,
    tuple,
    set,
    frozenset,
    dict,
)
_MAPPINGS = {"dict", "Mapping", "MutableMapping"}
_MAX_DEPTH = 12  # ends the expansion of an alias that mentions itself
_WRAPPERS = ("Optional", "ClassVar", "Final", "Annotated")
# For each concrete type, the builtin types that are accepted for it.
_CONCRETE = {
    **{cls.__name__: [cls.__name__] for cls in (*_BUILTIN_TYPES, collections.deque)},
    "float": ["float", "int"],
    "complex": ["complex", "float", "int"],
}
_READ_ONLY = {"list": "tuple", "set": "frozenset", "dict": "mappingproxy"}
_ABSTRACT = {
    *("Iterable", "Collection", "Sequence", "MutableSequence"),
    *("Set", "MutableSet", "Mapping", "MutableMapping"),
}
_TYPING_NAMES = {
    "List": "list",
    "Tuple": "tuple",
    "Set": "set",
    "FrozenSet": "frozenset",
    "Dict": "dict",
    "Deque": "deque",
    "DefaultDict": "dict",
    "defaultdict": "dict",
    "OrderedDict": "dict",
    "Counter": "dict",
}


def declared_type(
    program: ParsedProgram, source: Source, annotation: ast.AST | None, *, constant: bool = False
) -> DeclaredType:
    """Return the alternatives of an annotation. A constant may be its type's read-only form."""
    if annotation is None:
        return []
    alternatives = _alternatives(program, source, annotation, 0) or []
    if constant:
        for alternative in alternatives:
            names = alternative.get("any")
            if names and names[0] in _READ_ONLY:
                alternative["any"] = [*names, _READ_ONLY[names[0]]]
    return alternatives


def _alternatives(
    program: ParsedProgram, source: Source, node: ast.AST, depth: int
) -> DeclaredType | None:
    """Return None if anything fits. The annotation `None` adds no alternative: it always fits."""
    if depth > _MAX_DEPTH:
        return None
    match node:
        case ast.Constant(value=None):
            return []
        case ast.Constant(value=str(text)):
            try:
                return _union(program, source, [ast.parse(text.strip(), mode="eval").body], depth)
            except SyntaxError:
                return None
        case ast.BinOp(op=ast.BitOr()):
            return _union(program, source, [node.left, node.right], depth)
    arguments: list[ast.expr] = []
    if isinstance(node, ast.Subscript):
        arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        node = node.value
    meaning = _meaning(program, source, node)
    if isinstance(meaning, str):
        return _library_type(program, source, meaning, arguments, depth)
    home, definition = meaning
    if isinstance(definition, ast.ClassDef) and not _is_structural(definition):
        return [{"module": home.module, "name": definition.name}]
    if isinstance(definition, ast.Subscript | ast.BinOp):  # an alias
        return _alternatives(program, home, definition, depth + 1)
    return None


def _union(
    program: ParsedProgram, source: Source, parts: list[ast.expr], depth: int
) -> DeclaredType | None:
    union = []
    for part in parts:
        alternatives = _alternatives(program, source, part, depth + 1)
        if alternatives is None:
            return None
        union += alternatives
    return union


def _is_structural(cls: ast.ClassDef) -> bool:
    """Return whether an object can have this type without inheriting from it."""
    bases = " ".join(map(ast.unparse, cls.bases))
    return "Protocol" in bases or "TypedDict" in bases


def _library_type(
    program: ParsedProgram, source: Source, dotted: str, arguments: list[ast.expr], depth: int
) -> DeclaredType | None:
    """Return the alternatives of a type from outside the program, such as `list[int]`."""
    module, _, name = dotted.rpartition(".")
    if module not in ("builtins", "typing", "collections", "collections.abc"):
        return None
    if name == "Union" and arguments:
        return _union(program, source, arguments, depth)
    if name in _WRAPPERS and arguments:
        return _union(program, source, arguments[:1], depth)
    if module != "collections.abc":
        name = _TYPING_NAMES.get(name, name)
    alternative: dict[str, Any]
    if name in _CONCRETE:
        alternative = {"any": _CONCRETE[name]}
    elif name in _ABSTRACT:
        alternative = {"not": _builtins_that_are_not(getattr(collections.abc, name))}
    else:
        return None
    # The items of `tuple[int, str]` have no one type, but those of `tuple[int, ...]` have.
    if arguments and (name != "tuple" or ast.unparse(arguments[-1]) == "..."):
        alternative["items"] = _union(program, source, arguments[:1], depth) or []
    if name in _MAPPINGS and len(arguments) == 2:
        alternative["values"] = _union(program, source, arguments[1:], depth) or []
    return [alternative]


def _builtins_that_are_not(abstract_class: type) -> list[str]:
    return [cls.__name__ for cls in _BUILTIN_TYPES if not issubclass(cls, abstract_class)]


def _meaning(program: ParsedProgram, source: Source, node: ast.AST) -> Meaning:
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


def literal_type(program: ParsedProgram, source: Source, value: ast.AST | None) -> str | None:
    """Return the name of the builtin type that an expression plainly has, if it has one."""
    match value:
        case ast.List() | ast.ListComp():
            return "list"
        case ast.Dict() | ast.DictComp():
            return "dict"
        case ast.Set() | ast.SetComp():
            return "set"
        case ast.Tuple():
            return "tuple"
        case ast.Constant(value=constant) if isinstance(constant, _BUILTIN_TYPES):
            return type(constant).__name__
        case ast.Call():
            called = program.meanings(source, value.func)
            for cls in _BUILTIN_TYPES:
                if called == [f"builtins.{cls.__name__}"]:
                    return cls.__name__
    return None


def admits(alternatives: DeclaredType, builtin: str) -> bool:
    """Return whether a value of this builtin type may fit."""
    for alternative in alternatives:
        if "not" in alternative and builtin not in alternative["not"]:
            return True
        accepted = alternative.get("any", ())
        if builtin in accepted or (builtin == "bool" and "int" in accepted):
            return True
    return not alternatives
