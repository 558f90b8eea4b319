"""The signature of a Python function or method: its kind, and the calls that it takes."""

import ast
from dataclasses import dataclass
from typing import Literal

from grader.languages.python.inspection.program import Meaning, ParsedProgram
from grader.languages.python.inspection.source import Function, Source

MethodKind = Literal["instance", "class", "static", "property", "unknown"]

_KINDS: dict[str, MethodKind] = {
    "builtins.staticmethod": "static",
    "builtins.classmethod": "class",
    "builtins.property": "property",
    "functools.cached_property": "property",
}
_SIGNATURE_KEEPING_DECORATORS = {
    *("abc.abstractmethod", "functools.cache", "functools.lru_cache"),
    *("typing.final", "typing.overload", "typing.override", "typing_extensions.override"),
}
_MAX_DECORATORS = 16  # more than these count as one that is not known
_METHOD_FACTORIES = {"functools.partialmethod", "functools.singledispatchmethod"}


@dataclass(frozen=True)
class DeclaredMethod:
    """A function or method as its callers see it."""

    file: str
    line: int
    kind: MethodKind
    """Unknown if a decorator or an expression may have changed how it is called."""
    node: Function | ast.Lambda | None = None
    """None if its parameters cannot be told."""
    cached: bool = False
    """It is a `cached_property`, which keeps its value in a field."""

    @property
    def place(self) -> tuple[str, int]:
        return self.file, self.line

    @property
    def parameters(self) -> list[ast.arg]:
        """The parameters that a caller can fill by position, and so not `self` or `cls`."""
        if self.node is None:
            return []
        positional = [*self.node.args.posonlyargs, *self.node.args.args]
        if self.kind in ("instance", "class", "property"):
            return positional[1:]
        return positional

    @property
    def required(self) -> int:
        """How many of `parameters` have no default."""
        if self.node is None:
            return 0
        return max(0, len(self.parameters) - len(self.node.args.defaults))

    @property
    def lacks_self(self) -> bool:
        if self.node is None or self.kind not in ("instance", "class"):
            return False
        return not (self.node.args.posonlyargs or self.node.args.args or self.node.args.vararg)

    def takes_calls_of(self, wanted: "DeclaredMethod") -> bool:
        """Return whether every call works that `wanted` takes by position, or must take by name."""
        if not self.node or not wanted.node or "unknown" in (self.kind, wanted.kind):
            return True
        if self.lacks_self:
            return False
        mine = self.node.args
        theirs = wanted.node.args

        # It must not require anything that a caller may leave out.
        always_named = _required_keywords(theirs)
        needed = [each for each in self.parameters[: self.required] if each.arg not in always_named]
        if len(needed) > wanted.required or not _required_keywords(mine) <= always_named:
            return False

        # It must accept everything that a caller may pass.
        if not mine.vararg and (theirs.vararg or len(self.parameters) < len(wanted.parameters)):
            return False
        if mine.kwarg:
            return True
        return not theirs.kwarg and _names(theirs.kwonlyargs) <= _names(mine.args + mine.kwonlyargs)

    def heading(self, name: str) -> str:
        """Return text such as `draw(self, count=None)`.

        Use it only for the template: `ast.unparse` recurses, and a student's tree may be deep.
        """
        if self.node is None:
            return name
        given = self.node.args
        bare = ast.arguments(
            posonlyargs=_without_annotations(given.posonlyargs),
            args=_without_annotations(given.args),
            vararg=given.vararg and ast.arg(given.vararg.arg),
            kwonlyargs=_without_annotations(given.kwonlyargs),
            kw_defaults=given.kw_defaults,
            kwarg=given.kwarg and ast.arg(given.kwarg.arg),
            defaults=given.defaults,
        )
        return f"{name}({ast.unparse(bare)})"

    @property
    def stub(self) -> str | None:
        """None if the body does real work. Otherwise a text that is equal for stubs of one form.

        The text is empty unless the body only returns a blank value, such as 0 or `[]`.
        """
        if not isinstance(self.node, Function):
            return None
        body = [each for each in self.node.body if not _does_nothing(each)]
        match body[-1:]:
            case [ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name)))]:
                return "" if name == "NotImplementedError" else None
            case [ast.Return(value=ast.expr() as value)] if len(body) == 1 and _is_blank(value):
                return ast.dump(value)
        return None if body else ""


def _names(parameters: list[ast.arg]) -> set[str]:
    return {parameter.arg for parameter in parameters}


def _without_annotations(parameters: list[ast.arg]) -> list[ast.arg]:
    return [ast.arg(parameter.arg) for parameter in parameters]


def _is_blank(value: ast.expr) -> bool:
    match value:
        case ast.Constant():
            return not value.value
        case ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]):
            return True
    return False


def _required_keywords(arguments: ast.arguments) -> set[str]:
    pairs = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {each.arg for each, default in pairs if default is None}


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Return(value=None | ast.Constant(value=None)):
            return True
    return False


def decorators(program: ParsedProgram, source: Source, node: Function | ast.ClassDef) -> list[str]:
    """Return each decorator's dotted name, or an empty string for one of the program's own."""
    if len(node.decorator_list) > _MAX_DECORATORS:
        return [""]
    found = []
    for decorator in node.decorator_list:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if isinstance(named, ast.Attribute) and named.attr in ("setter", "getter", "deleter"):
            found.append("builtins.property")
        else:
            found.append(next(reversed(program.names(source, named)), ""))
    return found


def as_method(
    program: ParsedProgram, meaning: Meaning, file: str, line: int
) -> DeclaredMethod | None:
    """Return the method that a class gains by having this in its body, if it is a method."""
    if isinstance(meaning, str):
        return None
    source, node = meaning
    if isinstance(node, Function):
        names = [
            name
            for name in decorators(program, source, node)
            if name not in _SIGNATURE_KEEPING_DECORATORS
        ]
        kind: MethodKind = _KINDS.get(names[0], "unknown") if names else "instance"
        # Under `staticmethod` the kind is known, but another decorator hides the parameters.
        shown = node if len(names) < 2 else None
        return DeclaredMethod(file, line, kind, shown, "functools.cached_property" in names)
    if isinstance(node, ast.Lambda):
        return DeclaredMethod(file, line, "instance", node)
    if isinstance(node, ast.Call):
        for name in program.names(source, node.func):
            if name in _KINDS or name in _METHOD_FACTORIES:
                return DeclaredMethod(file, line, _KINDS.get(name, "unknown"))
    return None
