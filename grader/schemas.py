"""Generate the JSON Schemas of the rubric and the results from their types."""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, Literal

import msgspec

from grader.results import Results
from grader.rubric.model import RubricTable
from grader.rubric.table import Table

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def json_schema(document: Literal["rubric", "results"]) -> dict[str, Any]:
    """Return the schema of `rubric.toml` or `results.json`, described by the types' docstrings."""
    root = {"rubric": RubricTable, "results": Results}[document]
    definitions = msgspec.json.schema(root)["$defs"]
    for struct in _structs(msgspec.inspect.type_info(root)):
        _describe(definitions[struct.__name__], struct)
    whole = {"$schema": _DIALECT, **definitions.pop(root.__name__), "$defs": definitions}
    whole["title"] = "rubric.toml" if document == "rubric" else "results.json"
    # Defaults are tuples and structs until they have been through JSON.
    schema: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(whole))
    return schema


def _structs(node: object) -> Iterator[type]:
    """Yield every struct that a type mentions, at any depth."""
    if isinstance(node, msgspec.inspect.StructType):
        yield node.cls
    if isinstance(node, msgspec.Struct):
        node = msgspec.structs.astuple(node)
    if isinstance(node, tuple):
        for part in node:
            yield from _structs(part)


def _describe(definition: dict[str, Any], struct: type) -> None:
    """Add what msgspec leaves out of a struct's definition: descriptions and rule names."""
    properties = definition["properties"]
    for base in reversed(struct.__mro__):
        if base.__module__.startswith("grader."):
            for name, text in _docstrings(base.__module__).get(base.__name__, {}).items():
                if name in properties:
                    properties[name]["description"] = text
    rules = getattr(struct, "RULES", None)
    if rules:
        # As properties, because that is what editors complete.
        rule_schema = properties["rules"]["additionalProperties"]
        properties["rules"].update(
            properties=dict.fromkeys(rules, rule_schema), additionalProperties=False
        )
    if issubclass(struct, Table):
        for schema in properties.values():
            _drop_null(schema)


def _drop_null(schema: dict[str, Any]) -> None:
    """Remove null from a schema: TOML has no null, so an editor must not offer it."""
    if schema.get("default", "") is None:
        del schema["default"]
    if {"type": "null"} in schema.get("anyOf", ()):
        schema["anyOf"].remove({"type": "null"})


@cache
def _docstrings(module: str) -> dict[str, dict[str, str]]:
    """Return a module's attribute docstrings by class and name. Python does not keep them."""
    found: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found.setdefault(node.name, {})[name] = " ".join(text.split())
    return found
