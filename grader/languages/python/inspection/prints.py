"""Find the calls of `print` in a Python file's functions."""

import ast
from collections.abc import Iterator

from grader.inspection.facts import PrintFacts
from grader.languages.python.inspection.source import Function, Source


def prints(source: Source) -> Iterator[PrintFacts]:
    """Leave out those that write to a file, and those in a function that reads input."""
    printing = []
    asking = set()
    for call in source.calls:
        if isinstance(call.func, ast.Name) and not source.lookup(call.func):
            if call.func.id == "input":
                asking.add(source.owner[call])
            elif call.func.id == "print" and all(each.arg != "file" for each in call.keywords):
                printing.append(call)
    returning = set()
    for node, owner in source.owner.items():
        if isinstance(node, ast.Return) and node.value is not None:
            returning.add(owner)
    for call in printing:
        function = source.owner[call]
        if isinstance(function, Function) and function not in asking:
            yield PrintFacts(call.lineno, function.name, function in returning)
