"""The adapter for pandas: frames, series, indexes and scalars are real objects on both sides.

Each is rebuilt by a public constructor from numbers and text. Writing raises `LookupError` for what
has no such form, such as a column of the submission's objects.
"""

from __future__ import annotations

import json
import re
import sys
from binascii import a2b_base64
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.checks import require_str
from grader.wire.frames import WireError
from grader.wire.libraries.adapter import Adapter, ObjectState
from grader.wire.scalars import READERS, to_base64, write_scalar

if TYPE_CHECKING:
    from grader.wire.encoding import Encoder
    from grader.wire.object_table import ObjectTable

__builtins__ = OWN_BUILTINS

_PACKED_DTYPE = re.compile(r"[<>|][biufcmM]\d+(\[\w+\])?")
_LISTED_DTYPE = re.compile(r"object|str|string|boolean|(U?Int|Float)\d+")
_PERIOD_DTYPE = re.compile(r"period\[[\w-]+\]")
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "list": list, "set": set, "dict": dict}
_SCALARS = ("Timestamp", "Timedelta", "Period", "Interval")
_MUTABLE_TAGS = ("frame", "series")


class PandasAdapter(Adapter):
    """Frames and series are synchronised, each by itself, and are sent whole when they change.

    Their settings are their whole JSON form as text, because in text NaN equals itself.
    """

    name = "pandas"
    copies_values = True

    def encode(self, encoder: Encoder, value: Any) -> Any:
        try:
            form = _write(value)
        except LookupError:
            return None
        if form[0] not in _MUTABLE_TAGS:
            return ["pandas", form]
        text = json.dumps(form)
        return encoder.define_with_state(value, ObjectState(self, text), "table", text)

    def decode(self, parts: list[Any]) -> Any:
        return _read(parts[0])

    def define(self, table: ObjectTable, parts: list[Any]) -> tuple[Any, ObjectState]:
        kind, text = parts
        if kind != "table":
            raise ValueError("not a frame or a series")
        value = _read_table(text)
        return value, self._state_of(value)

    def find_change(self, table: ObjectTable, number: int) -> tuple[Any, Any] | None:
        now = self._state_of(table.objects[number])
        if now == table.states[number]:
            return None
        table.states[number] = now
        return now.settings, None

    def apply_change(self, table: ObjectTable, number: int, settings: Any, patch: Any) -> None:
        if patch is not None:
            raise ValueError("not an array that owns memory")
        value = table.objects[number]
        if settings is not None:
            value.__init__(_read_table(settings))
        table.states[number] = self._state_of(value)

    def restore(self, value: Any, state: ObjectState) -> None:
        value.__init__(_read_table(state.settings))

    def _state_of(self, value: Any) -> ObjectState:
        try:
            return ObjectState(self, json.dumps(_write(value)))
        except LookupError as error:
            raise WireError(f"a table that the test also holds was given a `{error}`") from None


def _pandas() -> Any:
    return sys.modules["pandas"]


def _write(value: Any) -> Any:
    pandas = _pandas()
    kind = type(value)
    if kind is pandas.DataFrame:
        columns = [_write_column(column) for _, column in value.items()]
        return ["frame", _write(value.index), _write(value.columns), columns]
    if kind is pandas.Series:
        return ["series", _write(value.index), _write(value.name), _write_column(value)]
    if kind is pandas.RangeIndex:
        return ["numbering", value.start, value.stop, value.step, _write(value.name)]
    if kind is pandas.MultiIndex:
        return ["levels", *(_write(value.get_level_values(at)) for at in range(value.nlevels))]
    if issubclass(kind, pandas.Index):
        step = value.freqstr if value.dtype.kind in "mM" else None
        return ["index", _write_column(value), _write(value.name), step]
    return _write_cell(value)


def _write_cell(value: Any) -> Any:
    pandas = _pandas()
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if value is pandas.NA or value is pandas.NaT:
        return ["missing", value is pandas.NA]
    if kind in _CONTAINERS.values():
        return [kind.__name__, *map(_write_cell, value.items() if kind is dict else value)]
    if issubclass(kind, sys.modules["numpy"].str_):
        return str(value)
    if issubclass(kind, sys.modules["numpy"].generic):
        return ["numpy", _write_column(sys.modules["numpy"].array([value]))]
    if any(kind is getattr(pandas, name) for name in _SCALARS):
        return ["scalar", _write_column(pandas.Series([value]))]
    if scalar := write_scalar(value):
        return ["atom", *scalar]
    raise LookupError(kind.__name__)


def _write_column(column: Any) -> Any:
    pandas = _pandas()
    dtype = column.dtype
    if isinstance(dtype, sys.modules["numpy"].dtype) and _PACKED_DTYPE.fullmatch(dtype.str):
        data = sys.modules["numpy"].asarray(column).tobytes()
        return ["packed", dtype.str, to_base64(data)]
    if _LISTED_DTYPE.fullmatch(dtype.name):
        return ["listed", dtype.name, *map(_write_cell, column.tolist())]
    array: Any = getattr(column, "array", None)
    if type(dtype) is pandas.CategoricalDtype:
        return ["category", _write_column(array.codes), _write(dtype.categories), dtype.ordered]
    if type(dtype) is pandas.DatetimeTZDtype:
        zone = _write_zone(dtype.tz)
        return ["zoned", _write_column(array.tz_convert(None)), zone]
    if type(dtype) is pandas.IntervalDtype:
        return ["interval", _write_column(array.left), _write_column(array.right), array.closed]
    if _PERIOD_DTYPE.fullmatch(dtype.name):
        return ["period", _write_column(array.asi8), dtype.name]
    raise LookupError(dtype.name)


def _write_zone(zone: Any) -> Any:
    name = getattr(zone, "zone", None) or getattr(zone, "key", None)
    if name:
        return ["atom", "timezone", name]
    return _write_cell(zone)


def _read_table(text: str) -> Any:
    form = json.loads(text)
    if form[0] not in _MUTABLE_TAGS:
        raise ValueError("not a frame or a series")
    return _read(form)


def _read(form: Any) -> Any:
    if type(form) is not list:
        return form
    pandas = _pandas()
    tag, *parts = form
    if tag == "frame":
        columns = [_build_from_column(pandas.Series, each) for each in parts[2]]
        index = _read_index(parts[0], len(columns[0]) if columns else None)
        frame = pandas.DataFrame(dict(enumerate(columns)), index=pandas.RangeIndex(len(index)))
        frame.index = index
        frame.columns = _read_index(parts[1], len(columns))
        return frame
    if tag == "series":
        series = _build_from_column(pandas.Series, parts[2], name=_read(parts[1]))
        series.index = _read_index(parts[0], len(series))
        return series
    if tag == "numbering":
        return pandas.RangeIndex(*parts[:3], name=_read(parts[3]))
    if tag == "levels":
        return pandas.MultiIndex.from_arrays([*map(_read, parts)])
    if tag == "index":
        index = _build_from_column(
            pandas.Index, parts[0], name=_read(parts[1]), tupleize_cols=False
        )
        if parts[2]:
            return type(index)(index, freq=require_str(parts[2]))
        return index
    if tag == "missing":
        return pandas.NA if parts[0] else pandas.NaT
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](map(_read, parts))
    if tag == "numpy":
        return _read_column(*parts[0])[0]
    if tag == "scalar":
        return pandas.Series(_read_column(*parts[0])).iloc[0]
    return READERS[parts[0]](*parts[1:])


def _read_index(form: Any, length: int | None) -> Any:
    index = _read(form)
    if not isinstance(index, _pandas().Index) or length not in (None, len(index)):
        raise ValueError("the index does not fit")
    return index


def _build_from_column(maker: Any, form: Any, **more: Any) -> Any:
    """Make a series or an index of a column, without letting pandas guess its dtype."""
    column = _read_column(*form)
    return maker(column, dtype=column.dtype, **more)


def _read_column(tag: str, first: Any, *parts: Any) -> Any:
    pandas = _pandas()
    numpy = sys.modules["numpy"]
    if tag == "packed" and _PACKED_DTYPE.fullmatch(first):
        return numpy.frombuffer(a2b_base64(parts[0]), first).copy()
    if tag == "listed" and _LISTED_DTYPE.fullmatch(first):
        cells = numpy.fromiter(map(_read, parts), object, len(parts))
        return cells if first == "object" else pandas.array(cells, dtype=first)
    inner = _read_column(*first)
    if tag == "category":
        return pandas.Categorical.from_codes(inner, _read_index(parts[0], None), parts[1])
    if tag == "zoned":
        zone = READERS["timezone"](parts[0][2])  # never a name, which could be a file's
        return pandas.DatetimeIndex(inner).tz_localize("UTC").tz_convert(zone).array
    if tag == "interval":
        return pandas.arrays.IntervalArray.from_arrays(inner, _read_column(*parts[0]), parts[1])
    if tag == "period" and _PERIOD_DTYPE.fullmatch(parts[0]):
        return pandas.arrays.PeriodArray(inner, dtype=pandas.api.types.pandas_dtype(parts[0]))
    raise ValueError("unknown kind of column")
