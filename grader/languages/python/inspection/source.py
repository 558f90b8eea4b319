"""One parsed file, and where each of its names is bound.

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


@dataclass(frozen=True)
class Binding:
    node: ast.AST
    """What binds the name: a target, a parameter, a definition or an import."""
    value: str | ast.AST | None
    """The dotted name imported, the definition or the expression assigned. None if unknown."""
    after: tuple[int, int] = (0, 0)
    """The position from which it holds."""


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: Scope | None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    passed_on: dict[str, Scope | None] = field(default_factory=dict)
    """Names declared `global`, with the module's scope, or `nonlocal`, with None."""


class Source:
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
        self.calls: list[ast.Call] = []
        self._index()
        self.stars = list(dict.fromkeys(name[:-2] for _, name in self.imports if name[-1] == "*"))

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", self.data.decode("utf-8-sig", "replace"))

    @cached_property
    def prose(self) -> frozenset[int]:
        """The lines of docstrings, and of other strings that stand alone as comments."""
        return frozenset(
            number
            for node in self.scope_of
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if isinstance(node.value.value, str) and node.value.value.strip()
            for number in range(node.lineno, (node.end_lineno or node.lineno) + 1)
        )

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.data.decode(errors="replace")))

    @cached_property
    def bound(self) -> set[str]:
        """The names that are bound in any scope."""
        return {name for scope in self.scopes.values() for name in scope.bindings}

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def lookup(self, name: ast.Name) -> list[Binding]:
        """The bindings that a use of a name may refer to. There are none for a builtin."""
        start = self.scope_of[name]
        scope: Scope | None = self.top if start.passed_on.get(name.id) else start
        while scope:
            found = scope.bindings.get(name.id)
            is_class = isinstance(scope.node, ast.ClassDef)
            if found and scope is start and (is_class or scope is self.top):
                # Such a body runs from the top: `sum = sum(items)` calls the builtin.
                if found[0].after <= (name.lineno, name.col_offset):
                    return found
            elif found and not is_class:
                return found
            scope = scope.parent
        return []

    def _index(self) -> None:
        stack: list[tuple[ast.AST, Scope, Definition | None]] = [(self.tree, self.top, None)]
        while stack:
            node, scope, owner = stack.pop()
            self.scope_of[node] = scope
            self.owner[node] = owner
            self._record(node, scope)
            inner = scope
            if isinstance(node, Definition | ast.Lambda | Comprehension):
                inner = self.scopes[node] = Scope(node, scope)
            if isinstance(node, Definition) and not isinstance(owner, Function):
                owner = node
            children = []
            for name, value in ast.iter_fields(node):
                where = inner if name == "body" or isinstance(node, Comprehension) else scope
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST) and (child._fields or name == "body"):
                        self.parent[child] = node
                        if name in ("annotation", "returns") or node in self.in_annotation:
                            self.in_annotation.add(child)
                        first = isinstance(node, ast.comprehension) and name == "iter"
                        children.append((child, self._of_loop(node) if first else where, owner))
            stack += reversed(children)

    def _of_loop(self, loop: ast.AST) -> Scope:
        """A comprehension's first iterable is evaluated outside it."""
        whole = self.parent[loop]
        is_first = isinstance(whole, Comprehension) and whole.generators[0] is loop
        return self.scope_of[whole if is_first else loop]

    def _record(self, node: ast.AST, scope: Scope) -> None:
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
            scope.passed_on.update(dict.fromkeys(node.names, home))
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
            self._bind(scope, node.name, Binding(node, None))

    def _record_target(self, name: ast.Name, scope: Scope) -> None:
        statement = self.parent[name]
        after = (name.lineno, name.col_offset)
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            if statement.value is None:
                return
            after = (statement.end_lineno or 0, statement.end_col_offset or 0)
        if isinstance(statement, ast.NamedExpr):
            while isinstance(scope.node, Comprehension) and scope.parent:
                scope = scope.parent
        self._bind(scope, name.id, Binding(name, self.assigned(name), after))

    def _record_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        prefix = []
        if isinstance(node, ast.ImportFrom):
            prefix = self.file.split("/")[: -node.level] if node.level else []
            prefix += [node.module] if node.module else []
        for alias in node.names:
            dotted = ".".join([*prefix, alias.name])
            self.imports.append((alias, dotted))
            name = alias.asname or alias.name.partition(".")[0]
            plain = isinstance(node, ast.Import) and not alias.asname
            self._bind(scope, name, Binding(node, name if plain else dotted))

    def _bind(self, scope: Scope, name: str, binding: Binding) -> None:
        if home := scope.passed_on.get(name, scope):
            held = binding if home is scope else Binding(binding.node, binding.value)
            home.bindings.setdefault(name, []).append(held)

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """The expression that a plain assignment gives to this target."""
        statement = self.parent[target]
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return statement.value
        return None


def module_name(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".").removesuffix(".__init__")


def line_of(node: ast.AST) -> int:
    return getattr(node, "lineno", 1)
