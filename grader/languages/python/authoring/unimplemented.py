"""Find the expressions that would fail while a template is imported.

In the reference, `TABLE = build_table()` is fine. In the template, `build_table` is a stub that
raises, so that line would stop the whole file from loading.
"""

import ast
from collections.abc import Iterable

from grader.languages.python.authoring.syntax import (
    Function,
    has_empty_body,
    last_name,
    names_read,
    nodes_of,
)

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_WRAPPERS = ("field", "property", "partial", "partialmethod", "staticmethod", "classmethod")
"""These store the function that they are given, and do not call it."""
_CONSOLE_CALLS = ("input", "print", "exit")


class Unimplemented:
    """The functions, classes and constants that do not work until the student writes them.

    They are matched by name alone, across all of a program's files. The functions and classes are
    fixed on construction. `constants` only grows: `Stubber` adds each one whose value it removes.
    """

    def __init__(self, trees: Iterable[ast.Module], provided: set[str]) -> None:
        self.constants: set[str] = set()
        self._function_names: set[str] = set()
        self._class_names: set[str] = set()
        self._qualifiers: set[str] = set()
        """The classes and imported modules through which a call may reach the program's code."""

        functions: list[Function] = []
        classes: list[ast.ClassDef] = []
        for tree in trees:
            for node in ast.walk(tree):
                if isinstance(node, Function) and not has_empty_body(node):
                    functions.append(node)
                elif isinstance(node, ast.ClassDef):
                    classes.append(node)
                    self._qualifiers.add(node.name)
                elif isinstance(node, ast.Import):
                    for alias in node.names:
                        self._qualifiers.add(alias.asname or alias.name)
        self._find_failing(functions, classes, _stubbed(functions, classes, provided))

    def _find_failing(
        self, functions: list[Function], classes: list[ast.ClassDef], failing: set[Function]
    ) -> None:
        """Start from the stubs, and add whatever uses one, until nothing more is found."""
        while True:
            count = len(self._function_names) + len(self._class_names)
            known = self._function_names | self._class_names
            for function in functions:
                if names_read(function) & known:
                    failing.add(function)
            self._function_names = {function.name for function in failing}
            self._class_names |= {cls.name for cls in classes if self._cannot_build(cls, failing)}
            if len(self._function_names) + len(self._class_names) == count:
                return

    def _cannot_build(self, cls: ast.ClassDef, failing: set[Function]) -> bool:
        for member in cls.body:
            if isinstance(member, Function) and member in failing and member.name in _CONSTRUCTORS:
                return True
        return not self._class_names.isdisjoint(map(last_name, cls.bases))

    def breaks_decorator(self, decorator: ast.expr) -> bool:
        return self.breaks(ast.Call(decorator, [], []))

    def breaks_default(self, default: ast.expr) -> bool:
        """A bare name can stay, because a constant that has lost its value is still bound."""
        return not isinstance(default, ast.Name) and self.breaks(default)

    def breaks(self, expression: ast.AST) -> bool:
        """Whether evaluating this would reach a stub, a missing value or the console."""
        if names_read(expression) & self.constants:
            return True
        return any(map(self._breaks_call, nodes_of(expression, ast.Call)))

    def _breaks_call(self, call: ast.Call) -> bool:
        name = last_name(call.func)
        if isinstance(call.func, ast.Name) and name in _CONSOLE_CALLS:
            return True
        is_bare = not isinstance(call.func, ast.Attribute)
        is_own_code = is_bare or names_read(call.func) & self._qualifiers
        if is_own_code and (name in self._function_names or name in self._class_names):
            return True
        if name in _WRAPPERS:
            return False
        # A function that is passed as an argument, as in `sorted(key=stub)`, may be called.
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
            if isinstance(argument, ast.Name) and argument.id in self._function_names:
                return True
        return False


def _stubbed(
    functions: list[Function], classes: list[ast.ClassDef], provided: set[str]
) -> set[Function]:
    """The functions that are neither provided nor inside a provided class."""
    stubs = {function for function in functions if function.name not in provided}
    for cls in classes:
        if cls.name in provided:
            stubs.difference_update(ast.walk(cls))
    return stubs
