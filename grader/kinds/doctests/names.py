"""Find the names that examples use. Both the grader and the test process ask."""

import ast
import contextlib
import doctest
import warnings
from collections.abc import Sequence


def parse_quietly(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def names_in(examples: Sequence[doctest.Example], use: type[ast.expr_context]) -> set[str]:
    """The variables that the examples read, or those that they assign."""
    names = set()
    for example in examples:
        with contextlib.suppress(SyntaxError, ValueError):  # which the example may expect
            for node in ast.walk(parse_quietly(example.source)):
                if isinstance(node, ast.Name) and isinstance(node.ctx, use):
                    names.add(node.id)
    return names
