"""pandas' frames, series, indexes and scalars as JSON, and back. `arrays` keeps them linked.

Each is rebuilt by a public constructor from numbers and text. Writing raises `LookupError` for what
has no such form, such as a column of the submission's objects.
"""

import re
import sys
from binascii import a2b_base64, b2a_base64
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.scalars import READERS, write_atom

__builtins__ = OWN_BUILTINS

_PACKED = re.compile(r"[<>|][biufcmM]\d+(\[\w+\])?")
_LISTED = re.compile(r"object|str|string|boolean|(U?Int|Float)\d+")
_PERIOD = re.compile(r"period\[[\w-]+\]")
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "list": list, "set": set, "dict": dict}
_SCALARS = ("Timestamp", "Timedelta", "Period", "Interval")


def _pandas() -> Any:
    return sys.modules["pandas"]


def write(value: Any) -> Any:
    pandas, kind = _pandas(), type(value)
    if kind is pandas.DataFrame:
        columns = [_write_column(column) for _, column in value.items()]
        return ["frame", write(value.index), write(value.columns), columns]
    if kind is pandas.Series:
        return ["series", write(value.index), write(value.name), _write_column(value)]
    if kind is pandas.RangeIndex:
        return ["numbering", value.start, value.stop, value.step, write(value.name)]
    if kind is pandas.MultiIndex:
        return ["levels", *(write(value.get_level_values(at)) for at in range(value.nlevels))]
    if issubclass(kind, pandas.Index):
        step = value.freqstr if value.dtype.kind in "mM" else None
        return ["index", _write_column(value), write(value.name), step]
    return _write_cell(value)


def _write_cell(value: Any) -> Any:
    pandas, kind = _pandas(), type(value)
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
    if atom := write_atom(value):
        return ["atom", *atom]
    raise LookupError(kind.__name__)


def _write_column(column: Any) -> Any:
    pandas, dtype = _pandas(), column.dtype
    if isinstance(dtype, sys.modules["numpy"].dtype) and _PACKED.fullmatch(dtype.str):
        data = sys.modules["numpy"].asarray(column).tobytes()
        return ["packed", dtype.str, b2a_base64(data, newline=False).decode()]
    if _LISTED.fullmatch(dtype.name):
        return ["listed", dtype.name, *map(_write_cell, column.tolist())]
    array: Any = getattr(column, "array", None)
    if type(dtype) is pandas.CategoricalDtype:
        return ["category", _write_column(array.codes), write(dtype.categories), dtype.ordered]
    if type(dtype) is pandas.DatetimeTZDtype:
        zone = getattr(dtype.tz, "zone", None) or getattr(dtype.tz, "key", None)
        offset = None if zone else _write_cell(dtype.tz)
        return [
            "zoned",
            _write_column(array.tz_convert(None)),
            offset or ["atom", "timezone", zone],
        ]
    if type(dtype) is pandas.IntervalDtype:
        return ["interval", _write_column(array.left), _write_column(array.right), array.closed]
    if _PERIOD.fullmatch(dtype.name):
        return ["period", _write_column(array.asi8), dtype.name]
    raise LookupError(dtype.name)


def read(form: Any) -> Any:
    if type(form) is not list:
        return form
    pandas, (tag, *parts) = _pandas(), form
    if tag == "frame":
        columns = [_keep_type(pandas.Series, each) for each in parts[2]]
        index = _index(parts[0], len(columns[0]) if columns else None)
        frame = pandas.DataFrame(dict(enumerate(columns)), index=pandas.RangeIndex(len(index)))
        frame.index, frame.columns = index, _index(parts[1], len(columns))
        return frame
    if tag == "series":
        series = _keep_type(pandas.Series, parts[2], name=read(parts[1]))
        series.index = _index(parts[0], len(series))
        return series
    if tag == "numbering":
        return pandas.RangeIndex(*parts[:3], name=read(parts[3]))
    if tag == "levels":
        return pandas.MultiIndex.from_arrays([*map(read, parts)])
    if tag == "index":
        index = _keep_type(pandas.Index, parts[0], name=read(parts[1]), tupleize_cols=False)
        return type(index)(index, freq=parts[2] + "") if parts[2] else index
    if tag == "missing":
        return pandas.NA if parts[0] else pandas.NaT
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](map(read, parts))
    if tag == "numpy":
        return _read_column(*parts[0])[0]
    if tag == "scalar":
        return pandas.Series(_read_column(*parts[0])).iloc[0]
    return READERS[parts[0]](*parts[1:])


def _index(form: Any, length: int | None) -> Any:
    index = read(form)
    if not isinstance(index, _pandas().Index) or length not in (None, len(index)):
        raise ValueError("the index does not fit")
    return index


def _keep_type(maker: Any, form: Any, **more: Any) -> Any:
    column = _read_column(*form)
    return maker(column, dtype=column.dtype, **more)


def _read_column(tag: str, first: Any, *parts: Any) -> Any:
    pandas, numpy = _pandas(), sys.modules["numpy"]
    if tag == "packed" and _PACKED.fullmatch(first):
        return numpy.frombuffer(a2b_base64(parts[0]), first).copy()
    if tag == "listed" and _LISTED.fullmatch(first):
        cells = numpy.fromiter(map(read, parts), object, len(parts))
        return cells if first == "object" else pandas.array(cells, dtype=first)
    inner = _read_column(*first)
    if tag == "category":
        return pandas.Categorical.from_codes(inner, _index(parts[0], None), parts[1])
    if tag == "zoned":
        zone = READERS["timezone"](parts[0][2])  # never a name, which could be a file's
        return pandas.DatetimeIndex(inner).tz_localize("UTC").tz_convert(zone).array
    if tag == "interval":
        return pandas.arrays.IntervalArray.from_arrays(inner, _read_column(*parts[0]), parts[1])
    if tag == "period" and _PERIOD.fullmatch(parts[0]):
        return pandas.arrays.PeriodArray(inner, dtype=pandas.api.types.pandas_dtype(parts[0]))
    raise ValueError("unknown kind of column")
