"""NumPy's arrays, scalars and random generators are real objects on both sides.

An array that owns its memory is linked, as a list is. Any other is a view of such an array, so
what shares memory on one side does on the other. Only numbers and text cross, never addresses.
The frames and series of pandas are linked here too, each by itself. Neither library is a
dependency: nothing here runs until a test has imported one.
"""

from __future__ import annotations

import json
import re
import sys
from binascii import a2b_base64, b2a_base64
from math import prod
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import MAX_BYTES, TOO_LARGE, WireError
from grader.wire.libraries import pandas_values

if TYPE_CHECKING:
    from grader.wire.encoding import Encoder
    from grader.wire.object_table import ObjectTable

__builtins__ = OWN_BUILTINS

_MOST_BYTES = MAX_BYTES * 3 // 4
_PLAIN_TYPE = re.compile(r"[<>|][biufcmMSU]\d+(\[\w+\])?")
_BITS = ("PCG64", "MT19937")
_TWISTER_WORDS = 624

State = tuple[Any, bytes]
"""An object's settings, as JSON has them, and the memory that it owns."""


class Excerpt:
    """The memory of an array of which a test has passed only views. The rest may be the answers."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.shown = _numpy().zeros(owner.nbytes, bool)

    def marks(self, view: Any) -> Any:
        """The part of `shown` for each byte of a view."""
        shape, strides = (*view.shape, view.itemsize), (*view.strides, 1)
        return _numpy().ndarray(shape, bool, self.shown, _offset(view, self.owner), strides)


_excerpts: WeakValueDictionary[int, Excerpt] = WeakValueDictionary()
"""By the owner's `id`."""


def _numpy() -> Any:
    return sys.modules["numpy"]


def library_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _text(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def _write_type(dtype: Any) -> Any:
    """None for a type that holds objects, and so addresses."""
    if dtype.names is None:
        return dtype.str if _PLAIN_TYPE.fullmatch(dtype.str) else None
    kinds, offsets = zip(*(dtype.fields[name][:2] for name in dtype.names), strict=True)
    forms = [*map(_write_type, kinds)]
    return None if None in forms else [list(dtype.names), forms, list(offsets), dtype.itemsize]


def _read_type(form: Any) -> Any:
    if type(form) is str and _PLAIN_TYPE.fullmatch(form):
        return _numpy().dtype(form)
    names, forms, offsets, size = form
    fields = {"names": names, "formats": [*map(_read_type, forms)], "offsets": offsets}
    return _numpy().dtype(fields | {"itemsize": size})


def _owner(array: Any) -> Any:
    """The array that holds all of this one's memory."""
    link = array
    while (link := getattr(link, "base", None)) is not None:
        array = link if isinstance(link, _numpy().ndarray) else array
    return array


def _memory(owner: Any) -> Any:
    """Its bytes, in place. None if there are gaps between them."""
    flat = _numpy().ndarray.view(owner, _numpy().ndarray).ravel("K")
    return flat.view("u1") if not flat.size or _offset(flat, owner) == 0 else None


def _offset(view: Any, owner: Any) -> int:
    start: int = view.ctypes.data - owner.ctypes.data
    return start


def _layout(array: Any) -> list[Any]:
    return [_write_type(array.dtype), list(array.shape), list(array.strides), array.flags.writeable]


def generator_state(generator: Any) -> Any:
    if hasattr(generator, "get_state"):
        state = generator.get_state(legacy=False)
    else:
        state = generator.bit_generator.state
    if state["bit_generator"] == "MT19937":
        state["state"]["key"] = _text(state["state"]["key"].tobytes())
    return state


def set_generator(generator: Any, state: Any) -> None:
    if state["bit_generator"] not in _BITS:
        raise ValueError("unknown kind of generator")
    if state["bit_generator"] == "MT19937":
        key, place = state["state"]["key"], state["state"]["pos"]
        if not 0 <= place <= _TWISTER_WORDS:  # NumPy would read outside the key
            raise ValueError("not a state of the generator")
        state = state | {"state": {"key": _numpy().frombuffer(a2b_base64(key), "u4"), "pos": place}}
    if hasattr(generator, "set_state"):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state


class SharedGenerator:
    """The one behind `numpy.random.seed`. Both sides keep it alike once a test has loaded it."""

    def __init__(self) -> None:
        self.known: Any = None
        """Its state as the other side has it."""

    def news(self) -> Any:
        if (state := generator_state(sys.modules["numpy.random"])) == self.known:
            return None
        self.known = state
        return state

    def follow(self, state: Any) -> None:
        set_generator(sys.modules["numpy.random"], state)
        self.known = state


def state_of(value: Any, *, with_memory: bool) -> State:
    if type(value) is Excerpt:
        return None, (_memory(value.owner) * value.shown).tobytes()
    if type(value) is _numpy().ndarray:
        return _layout(value), _memory(value).tobytes() if with_memory else b""
    if library_of(type(value)) == "pandas":
        try:
            return json.dumps(pandas_values.write(value)), b""  # as text, NaN equals itself
        except LookupError as error:
            raise WireError(f"a table that the test also holds was given a `{error}`") from None
    return generator_state(value), b""


def encode(encoder: Encoder, table: ObjectTable, value: Any) -> Any:
    """The form of a value of either library, if it has one."""
    numpy, kind = _numpy(), type(value)
    if library_of(kind) == "pandas":
        return _encode_pandas(encoder, table, value)
    if kind is numpy.ndarray and _write_type(value.dtype):
        return _encode_array(encoder, table, value)
    if issubclass(kind, numpy.generic) and (form := _write_type((one := numpy.array(value)).dtype)):
        return ["numpy", form, _text(one.tobytes())]
    if issubclass(kind, numpy.dtype) and (form := _write_type(value)):
        return ["numpy", form]
    random = sys.modules.get("numpy.random")
    if random and kind in (random.Generator, random.RandomState):
        state = generator_state(value)
        if state["bit_generator"] in _BITS:
            reference = encoder.define("numpy", value, kind.__name__, state, loose=True)
            table.states[reference[0]] = state, b""
            return reference
    return None


def _encode_pandas(encoder: Encoder, table: ObjectTable, value: Any) -> Any:
    try:
        form = pandas_values.write(value)
    except LookupError:
        return None
    if form[0] not in ("frame", "series"):
        return ["pandas", form]
    text = json.dumps(form)
    reference = encoder.define("pandas", value, "table", text, loose=True)
    table.states[reference[0]] = text, b""
    return reference


def _encode_array(encoder: Encoder, table: ObjectTable, array: Any) -> Any:
    owner = _owner(array) if array.size else array
    is_trusted = table.next % 2 == 1
    if owner.nbytes > _MOST_BYTES or owner.dtype.hasobject or _memory(owner) is None:
        if is_trusted or array.nbytes > _MOST_BYTES:
            raise WireError(TOO_LARGE + ", or is a view of such an array")
        return encoder.value(array.copy())
    source = _excerpts.get(id(owner))
    if id(source) not in table.numbers or source is None:
        if owner is array:
            return _define_owner(encoder, table, array, _layout(array))
        may_cross = not is_trusted and type(owner) is type(array) and _write_type(owner.dtype)
        if may_cross or table.numbers.get(id(owner)) in table.states:
            source = owner
        else:
            source = _excerpts[id(owner)] = Excerpt(owner)
    if type(source) is Excerpt:
        source.marks(array)[...] = True
        if id(source) not in table.numbers:
            _define_owner(encoder, table, source, ["|u1", [owner.nbytes], [1], True])
    parts = "view", _layout(array), encoder.value(source), _offset(array, owner)
    reference = encoder.define("numpy", array, *parts, loose=True)
    table.states[reference[0]] = parts[1], b""
    return reference


def _define_owner(encoder: Encoder, table: ObjectTable, owner: Any, layout: list[Any]) -> Any:
    state = state_of(owner, with_memory=True)
    # Nothing but the table holds an excerpt, so only the other side can tell when it may go.
    loose = type(owner) is not Excerpt
    reference = encoder.define("numpy", owner, "array", layout, _text(state[1]), loose=loose)
    table.states[reference[0]] = state
    return reference


def read_value(form: Any, *data: str) -> Any:
    """A type, or with `data` a scalar."""
    dtype = _read_type(form)
    return _numpy().frombuffer(bytearray(a2b_base64(data[0])), dtype)[0] if data else dtype


def build(table: ObjectTable, kind: str, settings: Any, *more: Any) -> tuple[Any, State]:
    """What a definition describes, and its state."""
    numpy = _numpy()
    if kind == "table":
        value = _read_table(settings)
        return value, state_of(value, with_memory=False)
    if kind in ("Generator", "RandomState"):
        bits = getattr(numpy.random, _BITS[_BITS.index(settings["bit_generator"])])
        generator = getattr(numpy.random, kind)(bits(0))
        set_generator(generator, settings)
        return generator, (generator_state(generator), b"")
    form, shape, strides, writeable = settings
    dtype = _read_type(form)
    size = prod(each + 0 for each in shape) * max(dtype.itemsize, 1)
    if size > _MOST_BYTES:
        raise WireError(TOO_LARGE)
    if kind == "array":
        data = a2b_base64(more[0])
        if len(data) != size:
            raise ValueError("the data does not fill the array")
        array = numpy.ndarray(shape, dtype, strides=strides if size else None)
        _memory(array)[:] = numpy.frombuffer(data, "u1")
    else:
        data, array = b"", _view(table, more[0][0], shape, dtype, more[1], strides)
    if not writeable:
        array.setflags(write=False)
    return array, (_layout(array), data)


def _read_table(text: str) -> Any:
    form = json.loads(text)
    if form[0] not in ("frame", "series"):
        raise ValueError("not a frame or a series")
    return pandas_values.read(form)


def _view(
    table: ObjectTable, number: int, shape: Any, dtype: Any, offset: int, strides: Any
) -> Any:
    if not table.states[number][1]:
        raise ValueError("not an array that owns memory")
    source = table.objects[number]
    owner = source.owner if type(source) is Excerpt else source
    view = _numpy().ndarray(shape, dtype, _memory(owner), offset, strides)  # checks the bounds
    if type(source) is Excerpt and not source.marks(view).all():
        raise WireError("your code reached outside the part of an array that it was given")
    return view


def changes(table: ObjectTable) -> list[list[Any]]:
    """What has changed since the other side last heard."""
    found = []
    for number, (settings, data) in list(table.states.items()):
        now = state_of(table.objects[number], with_memory=bool(data))
        if now != (settings, data):
            table.states[number] = now
            if len(now[1]) != len(data):
                raise WireError("an array that the test also holds was resized in place")
            patch = None
            if now[1] != data:
                before, after = (_numpy().frombuffer(each, "u1") for each in (data, now[1]))
                differs = before != after
                start, stop = int(differs.argmax()), len(data) - int(differs[::-1].argmax())
                patch = [start, _text(now[1][start:stop])]
            found.append(["state", number, None if now[0] == settings else now[0], patch])
    return found


def change(table: ObjectTable, number: int, settings: Any, patch: Any) -> None:
    """Make one change that the other side's `changes` found."""
    value, owns = table.objects[number], bool(table.states[number][1])
    if patch is not None:
        if not owns:
            raise ValueError("not an array that owns memory")
        _write(value, patch[0], a2b_base64(patch[1]))
    if settings is not None:
        _set(value, settings)
    table.states[number] = state_of(value, with_memory=owns)


def restore(table: ObjectTable) -> None:
    """Give each object the state that the table has for it."""
    for number, (settings, data) in table.states.items():
        value = table.objects[number]
        if data:
            _write(value, 0, data)
        if settings is not None:
            _set(value, settings)


def _write(target: Any, start: int, data: bytes) -> None:
    owner = target.owner if type(target) is Excerpt else target
    stretch = slice(start, start + len(data))
    allowed = target.shown[stretch] if type(target) is Excerpt else True
    arriving = _numpy().frombuffer(data, "u1")
    if not ((_memory(owner)[stretch] != arriving) & allowed).any():
        return
    writeable = owner.flags.writeable
    owner.setflags(write=True)  # an earlier view may be writeable though its owner is not
    try:
        _numpy().copyto(_memory(owner)[stretch], arriving, where=allowed)
    finally:
        owner.setflags(write=writeable)


def _set(value: Any, settings: Any) -> None:
    if library_of(type(value)) == "pandas":
        value.__init__(_read_table(settings))
        return
    if type(value) is not _numpy().ndarray:
        set_generator(value, settings)
        return
    form, shape, _, writeable = settings
    if form != _write_type(value.dtype):
        raise WireError("the type of an array that the test also holds was changed in place")
    if list(value.shape) != shape:
        value.shape = shape
    if value.flags.writeable != writeable:
        value.setflags(write=writeable)
