"""Immutable values that JSON lacks, such as dates and bytes. Each is sent as `[tag, *parts]`."""

import datetime
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from grader.unpatched import OWN_BUILTINS
from grader.wire.checks import require_str
from grader.wire.frames import WireError

__builtins__ = OWN_BUILTINS

SMALL = 1 << 63
"""Integers between minus this and this are JSON numbers. Others are sent in hexadecimal."""
MAX_DIGITS = 1 << 20
"""Hexadecimal digits in an integer. Arithmetic on more could stall the trusted side."""

# Bound now, because tests replace `datetime.date` with a fake.
_date = datetime.date
_time = datetime.time
_datetime = datetime.datetime
_timedelta = datetime.timedelta
_timezone = datetime.timezone
LocalPath = type(Path())


def to_base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def _write_int(number: int) -> str:
    return _bounded(hex(number))


def _read_int(digits: str) -> int:
    return int(_bounded(digits), 16)


def _bounded(digits: str) -> str:
    if len(digits) > MAX_DIGITS:
        raise WireError("an integer is too long to pass between your code and the test")
    return digits


def _write_zone(zone: Any) -> Any:
    """Return a fixed offset's parts or a zone's name. Raise `LookupError` for any other zone."""
    if zone is None:
        return None
    if type(zone) is _timezone:
        offset, *name = zone.__getinitargs__()  # type: ignore[attr-defined]
        return [offset.days, offset.seconds, offset.microseconds, *name]
    if type(zone).__module__ == "zoneinfo" and zone.key:
        return zone.key
    raise LookupError


def _read_zone(parts: Any) -> Any:
    if parts is None:
        return None
    if type(parts) is str:
        from zoneinfo import ZoneInfo

        return ZoneInfo(parts)
    return _timezone(_timedelta(*parts[:3]), *parts[3:])


def _clock(value: Any) -> list[Any]:
    return [value.hour, value.minute, value.second, value.microsecond]


def _read_time(kind: Any, parts: list[int], zone: Any, fold: int) -> Any:
    return kind(*parts).replace(tzinfo=_read_zone(zone), fold=fold)


def _read_uuid(digits: str) -> Any:
    from uuid import UUID

    return UUID(digits)


def _write_range(value: range) -> list[str]:
    return [_write_int(value.start), _write_int(value.stop), _write_int(value.step)]


def _read_range(*parts: str) -> range:
    return range(*map(_read_int, parts))


def _write_fraction(value: Fraction) -> list[str]:
    return [_write_int(value.numerator), _write_int(value.denominator)]


def _read_fraction(numerator: str, denominator: str) -> Fraction:
    return Fraction(_read_int(numerator), _read_int(denominator))


def _read_decimal(text: str) -> Decimal:
    return Decimal(_bounded(text))


def _write_date(value: Any) -> list[Any]:
    return [value.year, value.month, value.day]


def _write_time(value: Any) -> list[Any]:
    return [_clock(value), _write_zone(value.tzinfo), value.fold]


def _write_datetime(value: Any) -> list[Any]:
    return [_write_date(value) + _clock(value), _write_zone(value.tzinfo), value.fold]


def _write_timedelta(value: Any) -> list[int]:
    return [value.days, value.seconds, value.microseconds]


def _write_as_text(value: Any) -> list[str]:
    return [str(value)]


def _write_pattern(value: Any) -> list[Any]:
    return [require_str(value.pattern), value.flags]


def _read_pattern(text: str, flags: int) -> Any:
    return re.compile(require_str(text), flags & ~re.DEBUG)


class _Codec(NamedTuple):
    """How the values of one type are sent. `read` is called with the parts that `write` returns."""

    kind: Any
    tag: str
    write: Callable[[Any], list[Any]]
    read: Callable[..., Any]


_CODECS = [
    _Codec(int, "int", lambda value: [_write_int(value)], _read_int),
    _Codec(complex, "complex", lambda value: [value.real, value.imag], complex),
    _Codec(bytes, "bytes", lambda value: [to_base64(value)], a2b_base64),
    _Codec(range, "range", _write_range, _read_range),
    _Codec(Decimal, "decimal", _write_as_text, _read_decimal),
    _Codec(Fraction, "fraction", _write_fraction, _read_fraction),
    _Codec(_date, "date", _write_date, _date),
    _Codec(_time, "time", _write_time, partial(_read_time, _time)),
    _Codec(_datetime, "datetime", _write_datetime, partial(_read_time, _datetime)),
    _Codec(_timedelta, "timedelta", _write_timedelta, _timedelta),
    _Codec(_timezone, "timezone", lambda value: [_write_zone(value)], _read_zone),
    _Codec(LocalPath, "path", _write_as_text, LocalPath),
    _Codec(PurePosixPath, "posix-path", _write_as_text, PurePosixPath),
    _Codec(PureWindowsPath, "windows-path", _write_as_text, PureWindowsPath),
    _Codec(re.Pattern, "pattern", _write_pattern, _read_pattern),
]
_CODEC_BY_TYPE_ID = {id(codec.kind): codec for codec in _CODECS}
READERS = {codec.tag: codec.read for codec in _CODECS} | {"uuid": _read_uuid}
TYPES = tuple(codec.kind for codec in _CODECS)


def write_scalar(value: Any) -> list[Any] | None:
    """Return `[tag, *parts]`, or None if the value is not one of these scalars."""
    kind = type(value)
    if codec := _CODEC_BY_TYPE_ID.get(id(kind)):
        try:
            return [codec.tag, *codec.write(value)]
        except (LookupError, TypeError):  # a time in a home-made zone, or a pattern of bytes
            return None
    if kind.__name__ == "UUID" and kind.__module__ == "uuid":
        return ["uuid", value.hex]
    return None
