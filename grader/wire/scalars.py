"""Immutable values that JSON lacks. Each crosses by value, as `[tag, *parts]`."""

import datetime
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import WireError

__builtins__ = OWN_BUILTINS

SMALL = 1 << 63
"""Integers within this are JSON numbers."""
MAX_DIGITS = 1 << 20
"""Hexadecimal digits in an integer. Arithmetic on more could stall the trusted side."""

# Bound now, because tests replace `datetime.date` with a fake.
_date, _time, _datetime = datetime.date, datetime.time, datetime.datetime
_timedelta, _timezone = datetime.timedelta, datetime.timezone
LocalPath = type(Path())


def _hex(number: int) -> str:
    return _bounded(hex(number))


def _int(digits: str) -> int:
    return int(_bounded(digits), 16)


def _bounded(digits: str) -> str:
    if len(digits) > MAX_DIGITS:
        raise WireError("an integer is too long to pass between your code and the test")
    return digits


def _zone(zone: Any) -> Any:
    if zone is None:
        return None
    if type(zone) is _timezone:
        offset, *name = zone.__getinitargs__()  # type: ignore[attr-defined]
        return [offset.days, offset.seconds, offset.microseconds, *name]
    if type(zone).__module__ == "zoneinfo" and zone.key:
        return zone.key
    raise LookupError


def _rezone(parts: Any) -> Any:
    if parts is None:
        return None
    if type(parts) is str:
        from zoneinfo import ZoneInfo

        return ZoneInfo(parts)
    return _timezone(_timedelta(*parts[:3]), *parts[3:])


def _clock(value: Any) -> list[Any]:
    return [value.hour, value.minute, value.second, value.microsecond]


def _moment(kind: Any, parts: list[int], zone: Any, fold: int) -> Any:
    return kind(*parts).replace(tzinfo=_rezone(zone), fold=fold)


def _uuid(digits: str) -> Any:
    from uuid import UUID

    return UUID(digits)


_KINDS: list[tuple[Any, str, Callable[[Any], list[Any]], Callable[..., Any]]] = [
    (int, "int", lambda v: [_hex(v)], _int),
    (complex, "complex", lambda v: [v.real, v.imag], complex),
    (bytes, "bytes", lambda v: [b2a_base64(v, newline=False).decode()], a2b_base64),
    (
        range,
        "range",
        lambda v: [_hex(v.start), _hex(v.stop), _hex(v.step)],
        lambda *parts: range(*map(_int, parts)),
    ),
    (Decimal, "decimal", lambda v: [str(v)], lambda text: Decimal(_bounded(text))),
    (
        Fraction,
        "fraction",
        lambda v: [_hex(v.numerator), _hex(v.denominator)],
        lambda top, bottom: Fraction(_int(top), _int(bottom)),
    ),
    (_date, "date", lambda v: [v.year, v.month, v.day], _date),
    (
        _time,
        "time",
        lambda v: [_clock(v), _zone(v.tzinfo), v.fold],
        partial(_moment, _time),
    ),
    (
        _datetime,
        "datetime",
        lambda v: [[v.year, v.month, v.day, *_clock(v)], _zone(v.tzinfo), v.fold],
        partial(_moment, _datetime),
    ),
    (_timedelta, "timedelta", lambda v: [v.days, v.seconds, v.microseconds], _timedelta),
    (_timezone, "timezone", lambda v: [_zone(v)], _rezone),
    (LocalPath, "path", lambda v: [str(v)], LocalPath),
    (PurePosixPath, "posix-path", lambda v: [str(v)], PurePosixPath),
    (PureWindowsPath, "windows-path", lambda v: [str(v)], PureWindowsPath),
    (
        re.Pattern,
        "pattern",
        lambda v: [v.pattern + "", v.flags],
        lambda text, flags: re.compile(text + "", flags & ~re.DEBUG),
    ),
]
_WRITERS = {id(kind): (tag, write) for kind, tag, write, _ in _KINDS}
READERS = {tag: read for _, tag, _, read in _KINDS} | {"uuid": _uuid}
TYPES = tuple(kind for kind, *_ in _KINDS)


def write_atom(value: Any) -> list[Any] | None:
    """The tagged form, if the value has one."""
    kind = type(value)
    if entry := _WRITERS.get(id(kind)):
        try:
            return [entry[0], *entry[1](value)]
        except (LookupError, TypeError):  # a time in a home-made zone, or a pattern of bytes
            return None
    if kind.__name__ == "UUID" and kind.__module__ == "uuid":
        return ["uuid", value.hex]
    return None
