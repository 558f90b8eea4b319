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
from grader.rubric.table import DeductionTable
from grader.suggestions import nearest, suggestion

_LARGEST_NUMBER = 10**15
_KINDS: dict[type[inspect.Type], str] = {
    inspect.BoolType: "true or false",
    inspect.DateTimeType: "a date and time, such as 2030-03-04T23:59:00",
    inspect.DateType: "a date, such as 2030-03-04",
    inspect.TimeType: "a time, such as 23:59:00",
    inspect.DictType: "a table",
    inspect.StructType: "a table",
}
_LIST_KINDS: dict[type[inspect.Type], str] = {
    inspect.StructType: "a list of tables",
    inspect.StrType: "a list of texts in quotes",
}


def key_path(where: str, key: str) -> str:
    """Return the dotted name of a key, as TOML would write it."""
    if not re.fullmatch(r"[\w-]+", key):
        key = json.dumps(key, ensure_ascii=False)
    return f"{where}.{key}" if where else key


def faults_in(value: Any, annotation: Any, where: str = "") -> list[str]:
    """Return each way in which the value does not fit the type, as a sentence.

    `where` is the value's dotted key, with which each sentence starts.
    """
    # Written with `not` so that it catches NaN too.
    if isinstance(value, int | float) and not abs(value) < _LARGEST_NUMBER:
        return [f"{where} must be {_describe(inspect.type_info(annotation))}, not {_show(value)}."]
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        inner_faults = list(_faults_within(value, annotation, where))
        return inner_faults or [_explain(value, annotation, where, error)]
    return list(_faults_within(value, annotation, where))


def _alternatives(annotation: Any) -> Iterator[Any]:
    """Yield each member of a union, or the type itself, without `Annotated`."""
    origin = typing.get_origin(annotation)
    arguments = typing.get_args(annotation)
    if origin is typing.Annotated:
        yield from _alternatives(arguments[0])
    elif origin in (typing.Union, types.UnionType):
        for argument in arguments:
            yield from _alternatives(argument)
    else:
        yield annotation


def _is_table(option: Any) -> bool:
    return typing.get_origin(option) is None and hasattr(option, "__struct_fields__")


def _faults_within(value: Any, annotation: Any, where: str) -> Iterator[str]:
    """Yield the faults of the items of a table or a list."""
    for option in _alternatives(annotation):
        origin = typing.get_origin(option)
        arguments = typing.get_args(option)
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
    misspelt = set()  # A misspelt key is one fault, so it is not reported as missing too.
    for key, value in values.items():
        if key in fields:
            yield from faults_in(value, fields[key].type, key_path(where, key))
        else:
            misspelt.add(nearest(key, fields))
            yield f"{subject} has no key `{key}`.{_unknown_key_advice(key, list(fields))}"
    for key, field in fields.items():
        if field.required and key not in values and key not in misspelt:
            yield f"{subject} needs the key `{key}`: {_describe(inspect.type_info(field.type))}."
    if issubclass(table, DeductionTable) and isinstance(values.get("rules"), dict):
        known = getattr(table, "RULES", ())
        for rule in values["rules"]:
            if rule not in known:
                yield f"{where}.rules has no rule `{rule}`.{suggestion(rule, known)}"


def _unknown_key_advice(key: str, valid: list[str]) -> str:
    """Return sentences, each after a space, on what was meant or where the key belongs."""
    other_tables = list(dict.fromkeys(_tables_with_key(key, RubricTable, "")))
    has_close_key = bool(nearest(key, valid))
    advice = ""
    if has_close_key or not other_tables:
        advice += suggestion(key, valid)
    if len(other_tables) == 1 or (other_tables and not has_close_key):
        advice += f" `{key}` belongs in {' or '.join(other_tables)}."
    return advice


@functools.cache
def _fields(table: Any) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(table)


def _tables_with_key(key: str, annotation: Any, where: str) -> Iterator[str]:
    """Yield the tables that have the key: in TOML it is easily put under the wrong header."""
    for option in _alternatives(annotation):
        if _is_table(option):
            for field in _fields(option):
                if field.encode_name == key:
                    yield where or "the top level"
                yield from _tables_with_key(key, field.type, key_path(where, field.encode_name))
        elif typing.get_origin(option) is dict:
            yield from _tables_with_key(key, typing.get_args(option)[1], f"{where}.NAME")
        elif typing.get_origin(option) in (tuple, list):
            yield from _tables_with_key(key, typing.get_args(option)[0], where)


def _explain(value: Any, annotation: Any, where: str, error: msgspec.ValidationError) -> str:
    """Word the fault of a value that is wrong as a whole, with a hint if there is one."""
    options = list(_alternatives(annotation))
    if isinstance(value, dict) and any(map(_is_table, options)):
        # Every key is sound by itself, so the table's own `__post_init__` objected.
        return f"{where}: {str(error).removesuffix('.')}."
    info = inspect.type_info(annotation)
    fault = f"{where} must be {_describe(info)}, not {_show(value)}."
    if isinstance(value, str):
        meant = nearest(value, _literal_choices(options))
        if meant:
            return f"{fault} Did you mean `{meant}`?"
    if _fits([value], annotation) or (isinstance(value, dict) and "a list of tables" in fault):
        if isinstance(value, dict):
            return f"{fault} Write its header with two pairs of brackets: [[{where}]]."
        return f"{fault} Write [{_show(value)}]."
    return fault


def _literal_choices(options: list[Any]) -> list[str]:
    choices: list[str] = []
    for option in options:
        if typing.get_origin(option) is typing.Literal:
            choices.extend(map(str, typing.get_args(option)))
    return choices


def _fits(value: Any, annotation: Any) -> bool:
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        return False
    return True


def _describe(info: inspect.Type) -> str:
    """Name a type in an instructor's words, such as "a whole number (at least 1)"."""
    match info:
        case inspect.Metadata():
            return _describe(info.type)
        case inspect.UnionType():
            return _describe_union(info)
        case inspect.LiteralType():
            return " or ".join(map(_show, info.values))
        case inspect.IntType():
            return "a whole number" + _describe_bounds(info)
        case inspect.FloatType():
            return "a number" + _describe_bounds(info)
        case inspect.StrType():
            text = "some text in quotes" if info.min_length else "text in quotes"
            return f"{text} that matches {info.pattern}" if info.pattern else text
        case inspect.CollectionType():
            kind = _LIST_KINDS.get(type(info.item_type), "a list")
            return f"{kind} (at least {info.min_length})" if info.min_length else kind
        case inspect.DictType() if info.min_length:
            return "a table with at least one entry"
    return _KINDS.get(type(info), "another kind of value")


def _describe_union(info: inspect.UnionType) -> str:
    left_out: list[type] = [inspect.NoneType]  # TOML has no null.
    if any(isinstance(each, inspect.FloatType) for each in info.types):
        left_out.append(inspect.IntType)  # "A number" covers whole numbers.
    return " or ".join(_describe(each) for each in info.types if type(each) not in left_out)


def _describe_bounds(info: inspect.IntType | inspect.FloatType) -> str:
    bounds = {"above": info.gt, "at least": info.ge, "below": info.lt, "at most": info.le}
    phrases = [f"{word} {bound:,.15g}" for word, bound in bounds.items() if bound is not None]
    return f" ({', '.join(phrases)})" if phrases else ""


def _show(value: Any) -> str:
    """Write a value as TOML would. Of a table or a list, give only its kind."""
    if isinstance(value, dict):
        return "a table" if value else "an empty table"
    if isinstance(value, list):
        return "a list" if value else "an empty list"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return str(value)
