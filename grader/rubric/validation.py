"""Check parsed TOML against the rubric's types, and say all that is wrong with it.

msgspec stops at its first fault and suggests nothing. So this walks the same types, and asks
msgspec about one value at a time. A new key or table needs no change here.
"""

import functools
import json
import re
import types
import typing
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect

from grader.rubric.model import RubricTable
from grader.rubric.table import Charges
from grader.suggestions import nearest, suggestion

_LARGEST = 10**15
_KINDS: dict[type[inspect.Type], str] = {
    inspect.BoolType: "true or false",
    inspect.DateTimeType: "a date and time, such as 2030-03-04T23:59:00",
    inspect.DateType: "a date, such as 2030-03-04",
    inspect.TimeType: "a time, such as 23:59:00",
    inspect.DictType: "a table",
    inspect.StructType: "a table",
}


def key_path(where: str, key: str) -> str:
    """The dotted name of a key, as TOML would write it."""
    key = key if re.fullmatch(r"[\w-]+", key) else json.dumps(key, ensure_ascii=False)
    return f"{where}.{key}" if where else key


def faults_in(value: Any, annotation: Any, where: str = "") -> list[str]:
    """Each way in which the value does not fit the type, as a sentence that starts with its key."""
    if isinstance(value, int | float) and not abs(value) < _LARGEST:
        return [f"{where} must be {_describe(inspect.type_info(annotation))}, not {_show(value)}."]
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        return list(_faults_within(value, annotation, where)) or [
            _explain(value, annotation, where, error)
        ]
    return list(_faults_within(value, annotation, where))


def _options(annotation: Any) -> Iterator[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        yield from _options(arguments[0])
    elif origin in (typing.Union, types.UnionType):
        for argument in arguments:
            yield from _options(argument)
    else:
        yield annotation


def _is_table(option: Any) -> bool:
    return typing.get_origin(option) is None and hasattr(option, "__struct_fields__")


def _faults_within(value: Any, annotation: Any, where: str) -> Iterator[str]:
    for option in _options(annotation):
        origin, arguments = typing.get_origin(option), typing.get_args(option)
        if isinstance(value, dict) and _is_table(option):
            yield from _faults_in_table(value, option, where)
        elif isinstance(value, dict) and origin is dict:
            for key, item in value.items():
                yield from faults_in(item, arguments[1], key_path(where, key))
        elif isinstance(value, list) and (origin in (list, set, frozenset) or ... in arguments):
            for index, item in enumerate(value):
                yield from faults_in(item, arguments[0], f"{where}[{index}]")


def _faults_in_table(values: dict[str, Any], table: Any, where: str) -> Iterator[str]:
    fields = {field.encode_name: field for field in _fields(table)}
    subject = where or "the top level"
    meant = set()
    for key, value in values.items():
        if key in fields:
            yield from faults_in(value, fields[key].type, key_path(where, key))
            continue
        homes = list(dict.fromkeys(_homes(key, RubricTable, "")))
        close = nearest(key, fields)
        meant.add(close)
        advice = suggestion(key, fields) if close or not homes else ""
        if len(homes) == 1 or (homes and not close):
            advice += f" `{key}` belongs in {' or '.join(homes)}."
        yield f"{subject} has no key `{key}`.{advice}"
    for key, field in fields.items():
        if field.required and key not in values and key not in meant:
            yield f"{subject} needs the key `{key}`: {_describe(inspect.type_info(field.type))}."
    if issubclass(table, Charges) and isinstance(values.get("rules"), dict):
        known = getattr(table, "RULES", ())
        for rule in values["rules"]:
            if rule not in known:
                yield f"{where}.rules has no rule `{rule}`.{suggestion(rule, known)}"


@functools.cache
def _fields(table: Any) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(table)


def _homes(key: str, annotation: Any, where: str) -> Iterator[str]:
    """The tables that do have the key: in TOML it is easily written under the wrong header."""
    for option in _options(annotation):
        if _is_table(option):
            for field in _fields(option):
                if field.encode_name == key:
                    yield where or "the top level"
                yield from _homes(key, field.type, key_path(where, field.encode_name))
        elif typing.get_origin(option) is dict:
            yield from _homes(key, typing.get_args(option)[1], f"{where}.NAME")
        elif typing.get_origin(option) in (tuple, list):
            yield from _homes(key, typing.get_args(option)[0], where)


def _explain(value: Any, annotation: Any, where: str, error: msgspec.ValidationError) -> str:
    options = list(_options(annotation))
    if isinstance(value, dict) and any(map(_is_table, options)):
        # Every key is sound by itself, so the table's own `__post_init__` objected.
        return f"{where}: {str(error).removesuffix('.')}."
    info = inspect.type_info(annotation)
    fault = f"{where} must be {_describe(info)}, not {_show(value)}."
    choices = [
        str(choice)
        for option in options
        if typing.get_origin(option) is typing.Literal
        for choice in typing.get_args(option)
    ]
    if isinstance(value, str) and (meant := nearest(value, choices)):
        return f"{fault} Did you mean `{meant}`?"
    if _fits([value], annotation) or (isinstance(value, dict) and "a list of tables" in fault):
        if isinstance(value, dict):
            return f"{fault} Write its header with two pairs of brackets: [[{where}]]."
        return f"{fault} Write [{_show(value)}]."
    return fault


def _fits(value: Any, annotation: Any) -> bool:
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        return False
    return True


def _describe(info: inspect.Type) -> str:
    match info:
        case inspect.Metadata():
            return _describe(info.type)
        case inspect.UnionType():
            left_out: list[type] = [inspect.NoneType]
            if any(isinstance(each, inspect.FloatType) for each in info.types):
                left_out.append(inspect.IntType)
            return " or ".join(_describe(each) for each in info.types if type(each) not in left_out)
        case inspect.LiteralType():
            return " or ".join(map(_show, info.values))
        case inspect.IntType() | inspect.FloatType():
            kind = "a whole number" if isinstance(info, inspect.IntType) else "a number"
            bounds = {"above": info.gt, "at least": info.ge, "below": info.lt, "at most": info.le}
            said = [f"{word} {bound:,.15g}" for word, bound in bounds.items() if bound is not None]
            return f"{kind} ({', '.join(said)})" if said else kind
        case inspect.StrType():
            form = f" that matches {info.pattern}" if info.pattern else ""
            return f"{'some ' if info.min_length else ''}text in quotes{form}"
        case inspect.CollectionType():
            items = {inspect.StructType: " of tables", inspect.StrType: " of texts in quotes"}
            least = f" (at least {info.min_length})" if info.min_length else ""
            return f"a list{items.get(type(info.item_type), '')}{least}"
        case inspect.DictType() if info.min_length:
            return "a table with at least one entry"
    return _KINDS.get(type(info), "another kind of value")


def _show(value: Any) -> str:
    if isinstance(value, dict | list):
        return f"{'a' if value else 'an empty'} {'table' if isinstance(value, dict) else 'list'}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
