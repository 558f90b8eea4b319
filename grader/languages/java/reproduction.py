"""Turns a failure's reproduction, which the test process wrote in Python, into Java statements.

Only the template says whether a list is passed as an array, so this is done in the grader.
"""

import ast
import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from grader.code_wrapping import wrap_statement

_METHODS = {"str": "toString", "repr": "toString", "len": "size", "hash": "hashCode"}
_METHODS |= {"iter": "iterator", "next": "next"}
_COLLECTION_METHODS = {"append": "add"}
_ORDER = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_CONSTANTS = {"None": "null", "True": "true", "False": "false", "Ellipsis": "..."}
_ELEMENT_TYPES = {str: "String", int: "Integer", float: "Double", bool: "Boolean"}
_LARGEST_INT = 2**31 - 1
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_DECLARATION = re.compile(r"\b(\w+)\s*\(([^()]*)\)\s*(?:throws [\w\s,.]+)?\{")
_GENERIC_CLASS = re.compile(r"\b(?:class|record)\s+(\w+)\s*<")
_VOID_METHOD = re.compile(r"\bvoid\s+(\w+)\s*\(")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>")
_TYPED_INPUT = "patch('builtins.input', side_effect="


class Declarations(NamedTuple):
    """What the template declares."""

    parameters: dict[tuple[str, int], list[str]]
    """The parameters' types, by a method's or a constructor's name and their number."""
    generic_classes: frozenset[str]
    void_methods: frozenset[str]


def declarations_in(source: str) -> Declarations:
    source = _COMMENT.sub(" ", source)
    parameters = {}
    for name, listed in _DECLARATION.findall(source):
        while _TYPE_ARGUMENTS.search(listed):
            listed = _TYPE_ARGUMENTS.sub("", listed)
        words = [each.split() for each in listed.split(",")]
        types = [each[-2] for each in words if len(each) > 1]
        parameters[name, len(types)] = types
    generic_classes = frozenset(_GENERIC_CLASS.findall(source))
    return Declarations(parameters, generic_classes, frozenset(_VOID_METHOD.findall(source)))


def as_java(script: str, names: Mapping[str, str], declared: Declarations) -> str | None:
    """Return statements for `jshell` or a `main` method, or None if Java cannot say the same."""
    try:
        return _Translation(names, declared).script(script)
    except (SyntaxError, ValueError, RecursionError):
        return None


class _Translation:
    """Writes the few forms that a reproduction has. Any other raises `ValueError`."""

    def __init__(self, names: Mapping[str, str], declared: Declarations) -> None:
        self._names = names
        self._declared = declared
        self._imports: set[str] = set()
        self._classes: dict[str, str] = {}
        """The class of each variable that a constructor made."""
        self._wanted: dict[str, str] = {}
        """The type of the parameter as which each variable is passed."""

    def script(self, script: str) -> str:
        for call in ast.walk(ast.parse(script)):
            if isinstance(call, ast.Call):
                for argument, wanted in zip(call.args, self._parameters(call), strict=True):
                    if isinstance(argument, ast.Name) and wanted:
                        self._wanted[argument.id] = wanted
        lines = []
        for line in script.split("\n"):
            if line and not line.startswith(("import ", "from ")):
                lines.append(wrap_statement(self._line(line)))
        imports = [f"import java.util.{name};" for name in sorted(self._imports)]
        return "\n\n".join(filter(None, ["\n".join(imports), "\n".join(lines)]))

    def _line(self, line: str) -> str:
        if line.startswith("#"):
            return f"//{line[1:]}"
        if line.startswith(_TYPED_INPUT):
            typed = ast.literal_eval(line.removeprefix(_TYPED_INPUT).removesuffix(").start()"))
            text = json.dumps("".join(f"{each}\n" for each in typed))
            return f"System.setIn(new java.io.ByteArrayInputStream({text}.getBytes()));"
        loop = re.fullmatch(r"for _ in range\((\d+)\):", line)
        if loop:
            return f"for (int i = 0; i < {loop[1]}; i++)"
        code = line.lstrip()
        (statement,) = ast.parse(code).body
        comment = code.encode()[statement.end_col_offset :].decode().strip("# ")
        java = " " * (len(line) - len(code)) + self._statement(statement) + ";"
        return f"{java}  // {self._remark(comment)}" if comment else java

    def _remark(self, comment: str) -> str:
        def respell(token: re.Match[str]) -> str:
            if token[0][0] in "'\"":
                return json.dumps(token[0][1:-1], ensure_ascii=False)
            is_python = token[0][0].isupper()
            return self._names.get(token[0], token[0]) if is_python else token[0]

        comment = comment.replace("should raise", "should throw")
        comment = re.sub(r"""'[^'\\]*'|"[^"\\]*"|\w+""", respell, comment)
        return comment.replace("\\u", "\\\\u")  # Java reads these escapes in comments too

    def _statement(self, node: ast.stmt) -> str:
        if isinstance(node, ast.Expr):
            return self._code(node.value)
        if not isinstance(node, ast.Assign):
            raise ValueError(node)
        (target,) = node.targets
        if isinstance(target, ast.Subscript):
            key = self._code(target.slice)
            return f"{self._code(target.value)}.put({key}, {self._code(node.value)})"
        if not isinstance(target, ast.Name):
            return f"{self._code(target)} = {self._code(node.value)}"
        self._classes[target.id] = self._type_of(node.value)
        value = self._code(node.value, self._wanted.get(target.id, ""))
        return f"var {self._code(target)} = {value}"

    def _code(self, node: ast.expr, wanted: str = "") -> str:
        """Write an expression. `wanted` is the type of the parameter that takes it."""
        if isinstance(node, ast.Constant):
            return _constant(node.value, wanted)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return f"-{self._code(node.operand)}"
        if isinstance(node, ast.Name):
            return _variable(node.id)
        if isinstance(node, ast.Attribute):
            return f"{self._code(node.value)}.{self._names.get(node.attr, node.attr)}"
        if isinstance(node, ast.Subscript):
            return f"{self._code(node.value)}.get({self._code(node.slice)})"
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.Compare):
            return self._comparison(node)
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return self._collection(node, wanted)
        if isinstance(node, ast.Dict):
            self._imports |= {"HashMap", "Map"}
            pairs = zip(node.keys, node.values, strict=True)
            entries = [f"Map.entry({self._code(k)}, {self._code(v)})" for k, v in pairs if k]
            return f"new HashMap<>(Map.ofEntries({', '.join(entries)}))"
        raise ValueError(node)

    def _call(self, node: ast.Call) -> str:
        function = node.func
        name = function.id if isinstance(function, ast.Name) else ""
        if name == "print":
            shown = _as_it_came(node.args[0])
            called = self._method(shown.func) if isinstance(shown, ast.Call) else None
            if called in self._declared.void_methods:
                return self._code(shown)
            return f"System.out.println({self._code(shown)})"
        if name in _METHODS:
            return f"{self._code(node.args[0])}.{_METHODS[name]}()"
        if name in ("list", "set"):
            kind = "ArrayList" if name == "list" else "HashSet"
            self._imports.add(kind)
            return f"new {kind}<>({', '.join(map(self._code, node.args))})"
        if node.keywords or name[:1].islower():
            raise ValueError(node)
        arguments = ", ".join(map(self._code, node.args, self._parameters(node)))
        if isinstance(function, ast.Attribute) and not function.attr[0].isupper():
            return f"{self._code(function.value)}.{self._method(function)}({arguments})"
        made = self._method(function)
        diamond = "<>" if made in self._declared.generic_classes else ""
        return f"new {made}{diamond}({arguments})"

    def _method(self, function: ast.expr) -> str:
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        return self._names.get(name) or _COLLECTION_METHODS.get(name) or _variable(name)

    def _parameters(self, call: ast.Call) -> list[str]:
        count = len(call.args)
        return self._declared.parameters.get((self._method(call.func), count), [""] * count)

    def _comparison(self, node: ast.Compare) -> str:
        left, right = self._code(node.left), self._code(node.comparators[0])
        operator = type(node.ops[0])
        if operator in _ORDER:
            return f"{left}.compareTo({right}) {_ORDER[operator]} 0"
        if operator is ast.In:
            return f"{right}.contains({left})"
        negation = "!" if operator is ast.NotEq else ""
        return f"{negation}{left}.equals({right})"

    def _collection(self, node: ast.List | ast.Tuple | ast.Set, wanted: str) -> str:
        element = wanted.removesuffix("[]")
        items = ", ".join(self._code(each, element) for each in node.elts)
        if wanted.endswith("[]"):
            if len(element) == 1:  # a type parameter
                types = {self._type_of(each) for each in node.elts}
                element = types.pop() if len(types) == 1 else "Object"
            return f"new {element}[] {{{items}}}"
        kind = "HashSet" if isinstance(node, ast.Set) or wanted == "Set" else "ArrayList"
        self._imports.add(kind)
        if not node.elts:
            return f"new {kind}<>()"
        self._imports.add("Arrays")
        return f"new {kind}<>(Arrays.asList({items}))"

    def _type_of(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant):
            return _ELEMENT_TYPES.get(type(node.value), "Object")
        if isinstance(node, ast.Name):
            return self._classes.get(node.id, "Object")
        if isinstance(node, ast.Call) and getattr(node.func, "id", "a")[0].isupper():
            return self._method(node.func)
        return "Object"


def _as_it_came(node: ast.expr) -> ast.expr:
    """Undo what Python needs to print a value readably. Java's collections print well."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("repr", "sorted"):
        return _as_it_came(node.args[0])
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        return node.generators[0].iter
    if isinstance(node, ast.DictComp):
        items = node.generators[0].iter
        if isinstance(items, ast.Call) and isinstance(items.func, ast.Attribute):
            return items.func.value
    return node


def _variable(name: str) -> str:
    if not name.islower():
        return name
    first, *others = name.strip("_").split("_")
    return first + "".join(word.capitalize() for word in others)


def _constant(value: object, wanted: str) -> str:
    if isinstance(value, str):
        if wanted == "char" and len(value) == 1:
            return "'" + json.dumps(value)[1:-1].replace("'", "\\'") + "'"
        return json.dumps(value, ensure_ascii=not value.isprintable())
    if type(value) is int and abs(value) > _LARGEST_INT:
        return f"{value}L"
    return _CONSTANTS.get(repr(value), repr(value))
