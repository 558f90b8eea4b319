"""A function or method as its callers see it."""

import ast
from dataclasses import dataclass
from typing import Literal

from grader.languages.python.inspection.program import Meaning, Program
from grader.languages.python.inspection.source import Function, Source

Kind = Literal["instance", "class", "static", "property", "unknown"]

_KINDS: dict[str, Kind] = {
    "builtins.staticmethod": "static",
    "builtins.classmethod": "class",
    "builtins.property": "property",
    "functools.cached_property": "property",
}
_TRANSPARENT = {
    *("abc.abstractmethod", "functools.cache", "functools.lru_cache"),
    *("typing.final", "typing.overload", "typing.override", "typing_extensions.override"),
}
_MAKERS = {"functools.partialmethod", "functools.singledispatchmethod"}


@dataclass(frozen=True)
class Method:
    file: str
    line: int
    kind: Kind
    """Unknown if a decorator or an expression may have changed how it is called."""
    node: Function | ast.Lambda | None = None
    cached: bool = False
    """It is a `cached_property`, which keeps its value in a field."""

    @property
    def parameters(self) -> list[ast.arg]:
        """Those that a caller can fill by position."""
        if self.node is None:
            return []
        skipped = self.kind in ("instance", "class", "property")
        return [*self.node.args.posonlyargs, *self.node.args.args][skipped:]

    @property
    def required(self) -> int:
        return max(0, len(self.parameters) - len(self.node.args.defaults)) if self.node else 0

    @property
    def lacks_self(self) -> bool:
        if self.node is None or self.kind not in ("instance", "class"):
            return False
        return not (self.node.args.posonlyargs or self.node.args.args or self.node.args.vararg)

    def takes_calls_of(self, wanted: "Method") -> bool:
        """Whether every call that `wanted` takes by position, or must take by name, works."""
        if not self.node or not wanted.node or "unknown" in (self.kind, wanted.kind):
            return True
        mine, theirs = self.node.args, wanted.node.args
        keywords = {each.arg for each in theirs.kwonlyargs}
        always = _required_keywords(theirs)
        needed = [each for each in self.parameters[: self.required] if each.arg not in always]
        by_name = {each.arg for each in (*mine.args, *mine.kwonlyargs)}
        room = len(self.parameters) >= len(wanted.parameters) and not theirs.vararg
        return (
            not self.lacks_self
            and len(needed) <= wanted.required
            and bool(room or mine.vararg)
            and _required_keywords(mine) <= always
            and bool(mine.kwarg or (keywords <= by_name and not theirs.kwarg))
        )

    def heading(self, name: str) -> str:
        """Such as `draw(self, count=None)`. Only for the template: `unparse` recurses."""
        if self.node is None:
            return name
        given = self.node.args
        bare = ast.arguments(
            posonlyargs=[ast.arg(each.arg) for each in given.posonlyargs],
            args=[ast.arg(each.arg) for each in given.args],
            vararg=given.vararg and ast.arg(given.vararg.arg),
            kwonlyargs=[ast.arg(each.arg) for each in given.kwonlyargs],
            kw_defaults=given.kw_defaults,
            kwarg=given.kwarg and ast.arg(given.kwarg.arg),
            defaults=given.defaults,
        )
        return f"{name}({ast.unparse(bare)})"

    @property
    def stub(self) -> str | None:
        """Empty if the body does no work, the value if it only returns a blank one, else None."""
        if not isinstance(self.node, Function):
            return None
        body = [each for each in self.node.body if not _does_nothing(each)]
        match body[-1:]:
            case [ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name)))]:
                return "" if name == "NotImplementedError" else None
            case [ast.Return(value=ast.expr() as value)] if len(body) == 1 and _is_blank(value):
                return ast.dump(value)
        return None if body else ""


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


def decorators(program: Program, source: Source, node: Function | ast.ClassDef) -> list[str]:
    """Each decorator's dotted name, or an empty string for one of the program's own."""
    found = []
    for decorator in node.decorator_list:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if isinstance(named, ast.Attribute) and named.attr in ("setter", "getter", "deleter"):
            found.append("builtins.property")
        else:
            found.append(next(reversed(program.names(source, named)), ""))
    return found


def as_method(program: Program, meaning: Meaning, file: str, line: int) -> Method | None:
    """The method that a class has if this is in its body. None for anything else."""
    if isinstance(meaning, str):
        return None
    source, node = meaning
    if isinstance(node, Function):
        names = [name for name in decorators(program, source, node) if name not in _TRANSPARENT]
        kind: Kind = _KINDS.get(names[0], "unknown") if names else "instance"
        # Under `staticmethod` the kind is known, but another decorator hides the parameters.
        shown = node if len(names) < 2 else None
        return Method(file, line, kind, shown, "functools.cached_property" in names)
    if isinstance(node, ast.Lambda):
        return Method(file, line, "instance", node)
    if isinstance(node, ast.Call):
        for name in program.names(source, node.func):
            if name in _KINDS or name in _MAKERS:
                return Method(file, line, _KINDS.get(name, "unknown"))
    return None
