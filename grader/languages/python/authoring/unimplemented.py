"""What a template cannot compute while it is imported, because that is left to the student."""

import ast
from collections.abc import Iterable

from grader.languages.python.authoring.syntax import Function, is_hollow, last_name, names_read

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_ONLY_KEEP = ("field", "property", "partial", "partialmethod", "staticmethod", "classmethod")
_ACTIONS = ("input", "print", "exit")


class Unwritten:
    """Known by name alone, across all of a program's files."""

    def __init__(self, trees: Iterable[ast.Module], provided: set[str]) -> None:
        self.values: set[str] = set()
        """Constants that have lost their values."""
        nodes = [node for tree in trees for node in ast.walk(tree)]
        functions = [node for node in nodes if isinstance(node, Function) and not is_hollow(node)]
        classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        self._own = {node.name for node in classes} | {
            (alias.asname or alias.name)
            for node in nodes
            if isinstance(node, ast.Import)
            for alias in node.names
        }
        whole = {id(part) for node in classes if node.name in provided for part in ast.walk(node)}
        stubs = {id(f) for f in functions if f.name not in provided and id(f) not in whole}
        self._functions: set[str] = set()
        self._classes: set[str] = set()
        while True:
            before = len(self._functions) + len(self._classes)
            stubs |= {id(f) for f in functions if names_read(f) & (self._functions | self._classes)}
            self._functions = {f.name for f in functions if id(f) in stubs}
            self._classes |= {
                node.name
                for node in classes
                if any(
                    id(f) in stubs and getattr(f, "name", "") in _CONSTRUCTORS for f in node.body
                )
                or any(last_name(base) in self._classes for base in node.bases)
            }
            if len(self._functions) + len(self._classes) == before:
                break

    def is_called(self, decorator: ast.expr) -> bool:
        return self.spoils(ast.Call(decorator, [], []))

    def spoils_default(self, default: ast.expr) -> bool:
        """A bare name can stay: a module's constant that has lost its value is still bound."""
        return not isinstance(default, ast.Name) and self.spoils(default)

    def spoils(self, expression: ast.AST) -> bool:
        """Whether evaluating this would reach a stub, a missing value or the console."""
        calls = (node for node in ast.walk(expression) if isinstance(node, ast.Call))
        return bool(names_read(expression) & self.values) or any(map(self._fails, calls))

    def _fails(self, call: ast.Call) -> bool:
        name = last_name(call.func)
        if isinstance(call.func, ast.Name) and name in _ACTIONS:
            return True
        is_ours = not isinstance(call.func, ast.Attribute) or names_read(call.func) & self._own
        if is_ours and (name in self._functions or name in self._classes):
            return True
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        passed = {each.id for each in given if isinstance(each, ast.Name)}
        return name not in _ONLY_KEEP and bool(passed & self._functions)
