"""The adapter for NumPy: arrays, scalars and random generators are real objects on both sides.

An array that owns its memory is synchronised, as a list is. Any other array is sent as a view of
such an owner, so arrays that share memory on one side also share it on the other.
"""

from __future__ import annotations

import sys
from binascii import a2b_base64
from math import prod
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from grader.unpatched import OWN_BUILTINS
from grader.wire.checks import require_int
from grader.wire.frames import MAX_BYTES, TOO_LARGE, WireError
from grader.wire.libraries import numpy_arrays, numpy_random
from grader.wire.libraries.adapter import Adapter, ObjectState, ProgramNeeds, SharedState
from grader.wire.libraries.numpy_arrays import (
    Excerpt,
    layout_of,
    loaded_numpy,
    memory_of,
    write_dtype,
)
from grader.wire.scalars import to_base64

if TYPE_CHECKING:
    from grader.wire.encoding import Encoder
    from grader.wire.object_table import ObjectTable

__builtins__ = OWN_BUILTINS

_MAX_ARRAY_BYTES = MAX_BYTES * 3 // 4  # base 64 takes four characters for three bytes

_excerpts: WeakValueDictionary[int, Excerpt] = WeakValueDictionary()
"""By the owner's `id`."""


class NumpyAdapter(Adapter):
    """An array's settings are its layout, and a generator's settings are its state."""

    name = "numpy"
    copies_values = True

    def share_state(self, needs: ProgramNeeds) -> SharedState:
        return numpy_random.SharedNumpyState(needs)

    def locate_function(self, value: Any) -> tuple[str, str] | None:
        if type(value).__module__.startswith("numpy") and callable(value):
            return getattr(value, "__module__", "numpy"), getattr(value, "__name__", "?")
        return None

    def _state_of(self, value: Any, *, with_memory: bool) -> ObjectState:
        if type(value) is Excerpt:
            return ObjectState(self, None, value.visible_bytes())
        if type(value) is not loaded_numpy().ndarray:
            return ObjectState(self, numpy_random.generator_state(value))
        if with_memory:
            return ObjectState(self, layout_of(value), memory_of(value).tobytes())
        return ObjectState(self, layout_of(value))

    # Sending.

    def encode(self, encoder: Encoder, value: Any) -> Any:
        numpy = loaded_numpy()
        kind = type(value)
        if kind is numpy.ndarray and write_dtype(value.dtype):
            return self._encode_array(encoder, value)
        if issubclass(kind, numpy.generic):
            scalar = numpy.array(value)
            if form := write_dtype(scalar.dtype):
                return ["numpy", form, to_base64(scalar.tobytes())]
        if issubclass(kind, numpy.dtype) and (form := write_dtype(value)):
            return ["numpy", form]
        random = sys.modules.get("numpy.random")
        if random and kind in (random.Generator, random.RandomState):
            state = ObjectState(self, numpy_random.generator_state(value))
            if state.settings["bit_generator"] in numpy_random.BIT_GENERATORS:
                return encoder.define_with_state(value, state, kind.__name__, state.settings)
        return None

    def _encode_array(self, encoder: Encoder, array: Any) -> Any:
        table = encoder.table
        owner = numpy_arrays.owner_of(array) if array.size else array
        if owner.nbytes > _MAX_ARRAY_BYTES or owner.dtype.hasobject or memory_of(owner) is None:
            if table.is_trusted_side or array.nbytes > _MAX_ARRAY_BYTES:
                raise WireError(TOO_LARGE + ", or is a view of such an array")
            return encoder.value(array.copy())
        source = _excerpts.get(id(owner))
        if source is None or id(source) not in table.numbers:
            if owner is array:
                return self._define_owner(encoder, array, layout_of(array))
            if _may_send_whole(table, owner):
                source = owner
            else:
                source = _excerpts[id(owner)] = Excerpt(owner)
        if type(source) is Excerpt:
            source.shown_for(array)[...] = True
            if id(source) not in table.numbers:
                self._define_owner(encoder, source, ["|u1", [owner.nbytes], [1], True])
        layout = layout_of(array)
        parts = ("view", layout, encoder.value(source), numpy_arrays.offset_in(array, owner))
        return encoder.define_with_state(array, ObjectState(self, layout), *parts)

    def _define_owner(self, encoder: Encoder, owner: Any, layout: list[Any]) -> Any:
        state = self._state_of(owner, with_memory=True)
        parts = ("array", layout, to_base64(state.memory))
        # Nothing but the table holds an excerpt, so only the other side can tell when it may go.
        releasable = type(owner) is not Excerpt
        return encoder.define_with_state(owner, state, *parts, releasable=releasable)

    # Receiving.

    def decode(self, parts: list[Any]) -> Any:
        """Read a dtype or, if data follows it, a scalar."""
        form, *data = parts
        dtype = numpy_arrays.read_dtype(form)
        if not data:
            return dtype
        return loaded_numpy().frombuffer(bytearray(a2b_base64(data[0])), dtype)[0]

    def define(self, table: ObjectTable, parts: list[Any]) -> tuple[Any, ObjectState]:
        kind, settings, *more = parts
        if kind in ("Generator", "RandomState"):
            generator = numpy_random.build_generator(kind, settings)
            return generator, self._state_of(generator, with_memory=False)
        numpy = loaded_numpy()
        form, shape, strides, writeable = settings
        dtype = numpy_arrays.read_dtype(form)
        size = prod(map(require_int, shape)) * max(dtype.itemsize, 1)
        if size > _MAX_ARRAY_BYTES:
            raise WireError(TOO_LARGE)
        data = b""
        if kind == "array":
            data = a2b_base64(more[0])
            if len(data) != size:
                raise ValueError("the data does not fill the array")
            array = numpy.ndarray(shape, dtype, strides=strides if size else None)
            memory_of(array)[:] = numpy.frombuffer(data, "u1")
        else:
            owner_reference, offset = more[:2]
            array = _build_view(table, owner_reference[0], shape, dtype, offset, strides)
        if not writeable:
            array.setflags(write=False)
        return array, ObjectState(self, layout_of(array), data)

    # Changes.

    def find_change(self, table: ObjectTable, number: int) -> tuple[Any, Any] | None:
        known = table.states[number]
        now = self._state_of(table.objects[number], with_memory=bool(known.memory))
        if now == known:
            return None
        table.states[number] = now
        if len(now.memory) != len(known.memory):
            raise WireError("an array that the test also holds was resized in place")
        settings = patch = None
        if now.settings != known.settings:
            settings = now.settings
        if now.memory != known.memory:
            patch = numpy_arrays.memory_patch(known.memory, now.memory)
        return settings, patch

    def apply_change(self, table: ObjectTable, number: int, settings: Any, patch: Any) -> None:
        value = table.objects[number]
        owns_memory = bool(table.states[number].memory)
        if patch is not None:
            if not owns_memory:
                raise ValueError("not an array that owns memory")
            numpy_arrays.write_memory(value, patch[0], a2b_base64(patch[1]))
        if settings is not None:
            _apply_settings(value, settings)
        table.states[number] = self._state_of(value, with_memory=owns_memory)

    def restore(self, value: Any, state: ObjectState) -> None:
        if state.memory:
            numpy_arrays.write_memory(value, 0, state.memory)
        if state.settings is not None:
            _apply_settings(value, state.settings)


def _may_send_whole(table: ObjectTable, owner: Any) -> bool:
    """Whether the other side may see all of a view's owner. Only the tests have secrets."""
    is_plain = type(owner) is loaded_numpy().ndarray
    if not table.is_trusted_side and is_plain and write_dtype(owner.dtype):
        return True
    return table.numbers.get(id(owner)) in table.states  # it has been sent already


def _build_view(
    table: ObjectTable, owner_number: int, shape: Any, dtype: Any, offset: int, strides: Any
) -> Any:
    if not table.states[owner_number].memory:
        raise ValueError("not an array that owns memory")
    source = table.objects[owner_number]
    owner = source.owner if type(source) is Excerpt else source
    # NumPy checks that the view stays within the owner's memory.
    view = loaded_numpy().ndarray(shape, dtype, memory_of(owner), offset, strides)
    if type(source) is Excerpt and not source.shown_for(view).all():
        raise WireError("your code reached outside the part of an array that it was given")
    return view


def _apply_settings(value: Any, settings: Any) -> None:
    if type(value) is loaded_numpy().ndarray:
        numpy_arrays.set_layout(value, settings)
    else:
        numpy_random.set_generator(value, settings)
