"""One parsed Python file, and where each of its names is bound.

Trees may be thousands of levels deep, so nothing here recurses.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_OPENS_SCOPE = Definition | ast.Lambda | Comprehension

MAX_DOTTED_NAME = 500
"""A longer dotted name is cut, because every name that is taken from it would repeat it."""
_MAX_SCOPE_DEPTH = 100  # each use of a name is looked up in the scopes around it


@dataclass(frozen=True)
class Binding:
    """One place where a name gets a value."""

    node: ast.AST
    """What binds the name: a target, a parameter, a definition or an import."""
    value: str | ast.AST | None
    """The dotted name imported, the definition or the expression assigned. None if unknown."""
    holds_from: tuple[int, int] = (0, 0)
    """The line and column from which the name has this value."""


@dataclass(eq=False)
class Scope:
    """The names that a module, class, function, lambda or comprehension binds."""

    node: ast.AST
    parent: Scope | None
    depth: int = 0
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    declared_outside: dict[str, Scope | None] = field(default_factory=dict)
    """Names declared `global`, with the module's scope, or `nonlocal`, with None."""


class Source:
    """A file that parsed, with indexes of its syntax tree.

    The constructor builds the indexes in one walk, and they do not change afterwards. A template's
    `Source` is shared by all submissions.
    """

    def __init__(self, file: str, data: bytes, tree: ast.Module) -> None:
        self.file = file
        self.data = data
        self.tree = tree
        self.module = module_name(file)
        self.top = Scope(tree, None)
        self.scopes: dict[ast.AST, Scope] = {tree: self.top}
        """The scope that a module, class, function or comprehension opens."""
        self.scope_of: dict[ast.AST, Scope] = {}
        """The scope in which each node is evaluated, in the order of the source."""
        self.parent: dict[ast.AST, ast.AST] = {}
        self.owner: dict[ast.AST, Definition | None] = {}
        """The outermost function around each node, or else the innermost class."""
        self.in_annotation: set[ast.AST] = set()
        self.imports: list[tuple[ast.alias, str]] = []
        """Each name imported, dotted and absolute. It may end in `.*`."""
        self.attributes: defaultdict[str, list[ast.Attribute]] = defaultdict(list)
        """Each expression of the form `x.name`, by that name."""
        self.calls: list[ast.Call] = []
        self._index()
        modules = [dotted[: -len(".*")] for _, dotted in self.imports if dotted.endswith("*")]
        self.star_imports = list(dict.fromkeys(modules))
        """The modules named in a `from module import *`."""

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", self.data.decode("utf-8-sig", "replace"))

    @cached_property
    def docstring_lines(self) -> frozenset[int]:
        """The lines of docstrings, and of other strings that stand alone as comments."""
        lines: set[int] = set()
        for _, block in self.blocks:
            for statement in block:
                match statement:
                    case ast.Expr(value=ast.Constant(value=str(text))) if text.strip():
                        last_line = statement.end_lineno or statement.lineno
                        lines.update(range(statement.lineno, last_line + 1))
        return frozenset(lines)

    @cached_property
    def blocks(self) -> list[tuple[ast.AST, list[ast.stmt]]]:
        """Each sequence of statements, with the node that it belongs to."""
        blocks = []
        for node in self.scope_of:
            if not isinstance(node, ast.expr):
                for part in ("body", "orelse", "finalbody"):
                    block = getattr(node, part, None)
                    if block:
                        blocks.append((node, block))
        return blocks

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word of the text, including those in strings and comments."""
        return frozenset(re.findall(r"\w+", self.data.decode(errors="replace")))

    @cached_property
    def bound(self) -> set[str]:
        """The names that are bound in any scope."""
        names: set[str] = set()
        for scope in self.scopes.values():
            names.update(scope.bindings)
        return names

    def line(self, number: int) -> str:
        """Return the text of a line, counted from 1, or nothing if there is no such line."""
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def lookup(self, name: ast.Name) -> list[Binding]:
        """Return the bindings that a use of a name may refer to. A builtin has none."""
        start = self.scope_of[name]
        scope: Scope | None = self.top if start.declared_outside.get(name.id) else start
        while scope:
            found = scope.bindings.get(name.id)
            is_class = isinstance(scope.node, ast.ClassDef)
            if found and scope is start and (is_class or scope is self.top):
                # Such a body runs from the top: `sum = sum(items)` calls the builtin.
                if found[0].holds_from <= (name.lineno, name.col_offset):
                    return found
            elif found and not is_class:
                return found
            scope = scope.parent
        return []

    def _index(self) -> None:
        """Walk the tree in the order of the source, and fill in the indexes."""
        stack: list[tuple[ast.AST, Scope, Definition | None]] = [(self.tree, self.top, None)]
        while stack:
            node, scope, owner = stack.pop()
            self.scope_of[node] = scope
            self.owner[node] = owner
            self._record(node, scope)
            if isinstance(node, _OPENS_SCOPE):
                if scope.depth == _MAX_SCOPE_DEPTH:
                    raise RecursionError("The scopes are nested too deeply.")
                self.scopes[node] = Scope(node, scope, scope.depth + 1)
            if isinstance(node, Definition) and not isinstance(owner, Function):
                owner = node
            children = []
            for part, value in ast.iter_fields(node):
                values = value if isinstance(value, list) else [value]
                for child in values:
                    # Operators and contexts have no fields, and are shared. `pass` has none either.
                    if isinstance(child, ast.AST) and (child._fields or part == "body"):
                        self.parent[child] = node
                        if part in ("annotation", "returns") or node in self.in_annotation:
                            self.in_annotation.add(child)
                        children.append((child, self._scope_of_part(node, part, scope), owner))
            stack += reversed(children)

    def _scope_of_part(self, node: ast.AST, part: str, scope: Scope) -> Scope:
        """Return the scope in which one part of a node is evaluated. `scope` is the node's own."""
        if node in self.scopes:
            # Decorators, defaults and bases are evaluated outside their definition.
            if part == "body" or isinstance(node, Comprehension):
                return self.scopes[node]
        elif part == "iter" and isinstance(node, ast.comprehension):
            # So is the first iterable of a comprehension.
            whole = self.parent[node]
            if isinstance(whole, Comprehension) and whole.generators[0] is node:
                return self.scope_of[whole]
        return scope

    def _record(self, node: ast.AST, scope: Scope) -> None:
        """Add a node to the index for its kind, and note any name that it binds."""
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):
                self._record_target(node, scope)
        elif isinstance(node, ast.Attribute):
            self.attributes[node.attr].append(node)
        elif isinstance(node, ast.Call):
            self.calls.append(node)
        elif isinstance(node, ast.arg):
            function = self.parent[self.parent[node]]
            self._bind(self.scopes[function], node.arg, Binding(node, None))
        elif isinstance(node, Definition):
            self._bind(scope, node.name, Binding(node, node, (node.lineno, 0)))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self._record_import(node, scope)
        elif isinstance(node, ast.Global | ast.Nonlocal) and scope is not self.top:
            home = self.top if isinstance(node, ast.Global) else None
            scope.declared_outside.update(dict.fromkeys(node.names, home))
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
            self._bind(scope, node.name, Binding(node, None))

    def _record_target(self, name: ast.Name, scope: Scope) -> None:
        statement = self.parent[name]
        holds_from = (name.lineno, name.col_offset)
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            if statement.value is None:
                return
            holds_from = (statement.end_lineno or 0, statement.end_col_offset or 0)
        if isinstance(statement, ast.NamedExpr):
            while isinstance(scope.node, Comprehension) and scope.parent:
                scope = scope.parent
        self._bind(scope, name.id, Binding(name, self.assigned(name), holds_from))

    def _record_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        package = []
        if isinstance(node, ast.ImportFrom):
            if node.level:
                package = self.file.split("/")[: -node.level]
            if node.module:
                package.append(node.module[:MAX_DOTTED_NAME])
        for alias in node.names:
            dotted = ".".join([*package, alias.name[:MAX_DOTTED_NAME]])
            self.imports.append((alias, dotted))
            name = alias.asname or alias.name.partition(".")[0]
            if isinstance(node, ast.Import) and not alias.asname:
                dotted = dotted.partition(".")[0]  # `import a.b` binds `a` to `a`
            self._bind(scope, name, Binding(node, dotted))

    def _bind(self, scope: Scope, name: str, binding: Binding) -> None:
        home = scope.declared_outside.get(name, scope)
        if home is None:
            return  # a `nonlocal` name is bound in an enclosing function already
        if home is not scope:
            # A function may set a `global` name at any time, so the position means nothing.
            binding = Binding(binding.node, binding.value)
        home.bindings.setdefault(name, []).append(binding)

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """Return the expression that a plain assignment gives to this target, if any."""
        statement = self.parent[target]
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return statement.value
        return None


def module_name(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".").removesuffix(".__init__")


def line_of(node: ast.AST) -> int:
    return getattr(node, "lineno", 1)


def first_line(statement: ast.stmt) -> int:
    """Return the line on which a statement begins, counting its decorators."""
    line = statement.lineno
    for decorator in getattr(statement, "decorator_list", ()):
        line = min(line, decorator.lineno)
    return line


def is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"
