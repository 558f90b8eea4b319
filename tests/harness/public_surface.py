"""List what a user's program can rely on: names, arguments, attributes, flags and rubric keys.

Each fact is one line. To record a release, run this in its checkout:

    python tests/harness/public_surface.py > tests/harness/compatibility/samples/RELEASE/surface.txt
"""

import inspect
import typing

import click

import grader
from grader.cli import COMMANDS


def public_surface():
    lines = set()
    for name in grader.__all__:
        lines.add(f"name {name}")
        found = getattr(grader, name)
        if inspect.isclass(found):
            lines.update(f"base {name} {base.__name__}" for base in _public_bases(found))
            if not issubclass(found, Exception):
                lines.update(_arguments(name, found))
                lines.update(_attributes(name, found, ()))
        else:
            lines.update(_function(name, found, ()))
    for name in COMMANDS:
        lines.update(_command(name))
    for document in ("rubric", "results"):
        schema = grader.json_schema(document)
        lines.update(_keys(f"key {document}", schema, schema))
    return lines


def _public_bases(cls):
    return [base for base in cls.__mro__[1:] if issubclass(base, Exception)]


def _arguments(path, function):
    """The `required` lines let a test see an argument that old callers would not pass."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name == "self" or parameter.name.startswith("_"):
            continue
        yield f"argument {path}({parameter.name})"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"position {path}({parameter.name}) {place}"
        if parameter.default is parameter.empty:
            yield f"required {path}({parameter.name})"
        elif isinstance(parameter.default, str | int | float | None):
            yield f"default {path}({parameter.name}) {parameter.default!r}"


def _function(path, function, parents):
    yield from _arguments(path, function)
    for cls in _own_classes(typing.get_type_hints(function).get("return")):
        yield from _reached(f"{path}()", cls, parents)


def _reached(path, cls, parents):
    """A class that is not exported may change its name, so it is known by the way to it."""
    if cls.__name__ in grader.__all__:
        yield f"type {path} {cls.__name__}"
    elif cls not in parents:
        yield from _attributes(path, cls, parents)


def _attributes(path, cls, parents):
    parents = (*parents, cls)
    hints = typing.get_type_hints(cls)
    for name in {*hints, *dir(cls)}:
        member = inspect.getattr_static(cls, name, None)
        is_context_manager = name in ("__enter__", "__exit__")
        if name.startswith("_") and not is_context_manager:
            continue
        yield f"attribute {path}.{name}"
        if inspect.isfunction(member):
            yield from _function(f"{path}.{name}", member, parents)
            continue
        if isinstance(member, property):
            hints[name] = typing.get_type_hints(member.fget).get("return")
        for inner in _own_classes(hints.get(name)):
            yield from _reached(f"{path}.{name}", inner, parents)


def _own_classes(hint):
    """The grader's classes in a type such as `dict[str, Suite] | None`."""
    if typing.get_origin(hint) is not None:
        return [cls for inner in typing.get_args(hint) for cls in _own_classes(inner)]
    return [hint] if inspect.isclass(hint) and hint.__module__.startswith("grader.") else []


def _command(name):
    yield f"command {name}"
    command = __import__(f"grader.cli.{name}", fromlist=["command"]).command
    for place, parameter in enumerate(command.params):
        spellings = [*parameter.opts, *parameter.secondary_opts]
        if isinstance(parameter, click.Argument):
            spellings = [f"#{place}"]
        for spelling in spellings:
            takes = "switch" if getattr(parameter, "is_flag", False) else "value"
            yield f"flag {name} {spelling} {takes}"
            if parameter.required:
                yield f"required {name} {spelling}"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"choice {name} {spelling} {choice}"


def _keys(path, schema, root):
    if "$ref" in schema:
        yield from _keys(path, root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _keys(f"{path}.{key}", inner, root)
    for value in schema.get("enum", ()):
        yield f"{path} = {value}"
    nested = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", ())]
    for inner in nested:
        if isinstance(inner, dict):
            yield from _keys(path, inner, root)


if __name__ == "__main__":
    print("\n".join(sorted(public_surface())))
