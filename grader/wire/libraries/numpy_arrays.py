"""The types, layout and memory of NumPy's arrays. Only numbers and text are sent, no addresses."""

import re
import sys
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import WireError
from grader.wire.scalars import to_base64

__builtins__ = OWN_BUILTINS

_PLAIN_DTYPE = re.compile(r"[<>|][biufcmMSU]\d+(\[\w+\])?")


def loaded_numpy() -> Any:
    return sys.modules["numpy"]


class Excerpt:
    """The memory of an array of which a test has passed only views.

    The rest of the array may hold the answers. So the child sees zeros there, and cannot change it.
    """

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.shown = loaded_numpy().zeros(owner.nbytes, bool)
        """For each byte of the owner, whether some view that was passed includes it."""

    def shown_for(self, view: Any) -> Any:
        """Return the part of `shown` that stands for the bytes of a view."""
        shape = (*view.shape, view.itemsize)
        strides = (*view.strides, 1)
        return loaded_numpy().ndarray(shape, bool, self.shown, offset_in(view, self.owner), strides)

    def visible_bytes(self) -> bytes:
        data: bytes = (memory_of(self.owner) * self.shown).tobytes()
        return data


def write_dtype(dtype: Any) -> Any:
    """Return a dtype as JSON, or None if it holds Python objects, and so addresses."""
    if dtype.names is None:
        return dtype.str if _PLAIN_DTYPE.fullmatch(dtype.str) else None
    kinds, offsets = zip(*(dtype.fields[name][:2] for name in dtype.names), strict=True)
    forms = list(map(write_dtype, kinds))
    if None in forms:
        return None
    return [list(dtype.names), forms, list(offsets), dtype.itemsize]


def read_dtype(form: Any) -> Any:
    if type(form) is str and _PLAIN_DTYPE.fullmatch(form):
        return loaded_numpy().dtype(form)
    names, forms, offsets, size = form
    formats = list(map(read_dtype, forms))
    fields = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    return loaded_numpy().dtype(fields)


def owner_of(array: Any) -> Any:
    """Return the array that holds all of this one's memory."""
    base = getattr(array, "base", None)
    while base is not None:
        if isinstance(base, loaded_numpy().ndarray):
            array = base
        base = getattr(base, "base", None)
    return array


def memory_of(owner: Any) -> Any:
    """Return a view of an array's bytes, or None if there are gaps between them."""
    ndarray = loaded_numpy().ndarray
    flat = ndarray.view(owner, ndarray).ravel("K")
    if flat.size and offset_in(flat, owner) != 0:  # `ravel` had to copy
        return None
    return flat.view("u1")


def offset_in(view: Any, owner: Any) -> int:
    start: int = view.ctypes.data - owner.ctypes.data
    return start


def layout_of(array: Any) -> list[Any]:
    """Return the dtype, the shape, the strides and whether the array is writeable, as JSON."""
    return [write_dtype(array.dtype), list(array.shape), list(array.strides), array.flags.writeable]


def set_layout(array: Any, layout: Any) -> None:
    form, shape, _, writeable = layout
    if form != write_dtype(array.dtype):
        raise WireError("the type of an array that the test also holds was changed in place")
    if list(array.shape) != shape:
        array.shape = shape
    if array.flags.writeable != writeable:
        array.setflags(write=writeable)


def memory_patch(old: bytes, new: bytes) -> list[Any]:
    """Return where the first changed byte is, and the bytes from there to the last changed one."""
    numpy = loaded_numpy()
    differs = numpy.frombuffer(old, "u1") != numpy.frombuffer(new, "u1")
    start = int(differs.argmax())
    stop = len(old) - int(differs[::-1].argmax())
    return [start, to_base64(new[start:stop])]


def write_memory(target: Any, start: int, data: bytes) -> None:
    """Write into an array that owns its memory, or into the shown part of an excerpt."""
    stretch = slice(start, start + len(data))
    if type(target) is Excerpt:
        owner = target.owner
        allowed = target.shown[stretch]
    else:
        owner = target
        allowed = True
    arriving = loaded_numpy().frombuffer(data, "u1")
    if not ((memory_of(owner)[stretch] != arriving) & allowed).any():
        return
    writeable = owner.flags.writeable
    owner.setflags(write=True)  # an earlier view may be writeable though its owner is not
    try:
        loaded_numpy().copyto(memory_of(owner)[stretch], arriving, where=allowed)
    finally:
        owner.setflags(write=writeable)
