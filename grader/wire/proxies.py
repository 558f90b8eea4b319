"""Stand-ins for the other side's objects: one proxy for each, one mirror for each class."""

from __future__ import annotations

import copy
import types
from dataclasses import dataclass, field
from sys import _getframe
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types as names
from grader.wire.operations import METHODS, OPERATIONS

if TYPE_CHECKING:
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_own = type.__getattribute__
_COLLECTED, _MANAGED = 1 << 14, 0b11000
_ALWAYS = ("__repr__", "__str__", "__format__")
_COMPARABLE = (*names.VALUE_BASES, *names.CONTAINERS)
_LOCAL_TO_CLASSES = frozenset(
    {"__name__", "__qualname__", "__module__", "__mro__", "__bases__", "__base__", "mro"}
    | {"__copy__", "__deepcopy__", "__instancecheck__", "__subclasscheck__", "_shape_"}
)
_LINEAGE = frozenset({"__mro__", "__bases__", "__base__", "mro"})
_LOCAL_TO_OBJECTS = frozenset(
    {"__deepcopy__", "__reduce_ex__", "__getattribute__", "__setattr__", "__delattr__"}
)
_LOCAL_TO_ERRORS = frozenset(
    {"__traceback__", "__cause__", "__context__", "__suppress_context__", "with_traceback"}
)
# pytest obeys the first ones, and NumPy would read memory at an address found in the last.
_WITHHELD = ("__test__", "pytestmark", "_pytest", "__pytest", "__tracebackhide__", "__array")


@dataclass
class Shape:
    """What a mirror knows of its class."""

    peer: Peer
    library: type | None = None
    """The same class on this side, if it belongs to a library."""
    metaclass: type | None = None
    operations: frozenset[str] = frozenset()
    ancestors: tuple[type, ...] = ()
    """`library`, if it is safe to inherit from."""
    foster: type | None = None
    """An ancestor, such as `date` or `Thread`, that a mirror cannot or must not have.

    `isinstance` is told of it.
    """
    members: dict[str, Any] = field(default_factory=dict)
    """Of an enumeration that the tests imported. They cannot be rebound, so are asked for once."""
    methods: dict[str, object] = field(default_factory=dict)
    """Names seen to be methods, each with its `cache_generation`. A call needs no look-up."""


def descriptor_of(proxy: Any) -> Shape:
    shape: Shape = _own(type(proxy), "_shape_")
    return shape


def describe(kind: type) -> dict[str, Any]:
    """The name of a class, and the special methods that it adds to its builtin base."""
    found: dict[str, Any] = {}
    builtin = False
    for base in kind.__mro__[-2::-1]:
        builtin_here = id(base) in names.TYPE_NAMES
        builtin |= builtin_here
        for name, method in vars(base).items():
            if name in OPERATIONS:
                found[name] = method
                if builtin_here:
                    del found[name]
    if not builtin or issubclass(kind, BaseException):
        found = dict.fromkeys(_ALWAYS, True) | found
    meta = type(kind)
    return {
        "name": kind.__name__,
        "qualname": kind.__qualname__,
        "module": str(getattr(kind, "__module__", "")),
        "operations": sorted(OPERATIONS[name] for name in found if found[name] is not None),
        "lacks": sorted(OPERATIONS[name] for name in found if found[name] is None),
        "meta": [meta.__module__, meta.__qualname__],
        "iterable": hasattr(meta, "__iter__"),
    }


class ProxyClass(type):
    """The class of mirrors."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **keys: Any) -> Any:
        if "_shape_" in body:
            return super().__new__(cls, name, bases, body)
        parent = next(base for base in bases if issubclass(type(base), ProxyClass))
        return _own(parent, "_shape_").peer.subclass(name, bases, body, keys)

    def __init__(cls, *arguments: Any, **keys: Any) -> None:
        pass

    def mro(cls) -> list[type]:
        """Also name `Enum` and the abstract classes, for `isinstance`, without their metaclass."""
        line: list[type] = [cls]
        for base in _own(cls, "__bases__"):
            line += _own(base, "__mro__")
        line += _own(cls, "__dict__")["_shape_"].ancestors
        unique = list({id(each): each for each in reversed(line)}.values())[::-1]
        return sorted(unique, key=_rank)

    def __getattribute__(cls, name: str) -> Any:
        if name in _LINEAGE and not _is_ours(_getframe(1)):
            return _lineage(cls, name)
        if name in _LOCAL_TO_CLASSES or cls is Proxy:
            return _own(cls, name)
        shape = _own(cls, "_shape_")
        if name == "__class__":
            return shape.metaclass or type
        if id(cls) not in shape.peer.table.numbers or (
            name == "__dict__" and _getframe(1).f_code.co_name == "_check_methods"  # of an ABC
        ):
            return _own(cls, name)
        return shape.members[name] if name in shape.members else _get(shape.peer, cls, name)

    def __eq__(cls, other: object) -> bool:
        """`type(result) == GeneratorType` holds for a test, but must not mislead the grader."""
        library = _own(cls, "_shape_").library
        if library is not None and library is other and not _is_ours(_getframe(1)):
            return True
        return NotImplemented

    __hash__ = type.__hash__

    def __setattr__(cls, name: str, value: Any) -> None:
        cls._shape_.peer.assign(cls, name, value)

    def __delattr__(cls, name: str) -> None:
        cls._shape_.peer.request("delete", cls, name)

    def __call__(cls, /, *arguments: Any, **keys: Any) -> Any:
        return cls._shape_.peer.call(cls, None, arguments, keys)

    def __dir__(cls) -> Any:
        return cls._shape_.peer.request("names", cls)

    def __instancecheck__(cls, value: Any) -> bool:
        is_mock = type(value).__module__ == "unittest.mock"  # it poses as its `spec`
        return ProxyClass.__subclasscheck__(cls, value.__class__ if is_mock else type(value))

    def __subclasscheck__(cls, other: type) -> bool:
        if type.__subclasscheck__(cls, other):
            return True
        shape = _own(cls, "_shape_")
        if shape.metaclass is None or shape.metaclass.__module__ not in ("abc", "typing"):
            return False
        if not issubclass(type(other), ProxyClass) and id(other) not in names.TYPE_NAMES:
            return False
        try:  # it may be registered, or fit a protocol
            return shape.peer.call(issubclass, None, (other, cls), {}) is True
        except TypeError:
            return False


class IterableProxyClass(ProxyClass):
    """The class of an enumeration's mirror."""

    def __iter__(cls) -> Any:
        return iter(cls._shape_.peer.operate("iterate", cls))

    def __reversed__(cls) -> Any:
        return reversed(list(cls))

    def __len__(cls) -> Any:
        return cls._shape_.peer.operate("length", cls)

    def __bool__(cls) -> bool:
        return True

    def __getitem__(cls, key: Any) -> Any:
        return cls._shape_.peer.operate("get-item", cls, key)

    def __contains__(cls, member: Any) -> Any:
        return cls._shape_.peer.operate("contains", cls, member)


def _rank(kind: type) -> int:
    """Mirrors come first in a class's line, then builtins, then what is only named."""
    if issubclass(type(kind), ProxyClass):
        return kind is Proxy
    if kind is object:
        return 4
    return 2 if id(kind) in names.TYPE_NAMES or issubclass(kind, BaseException) else 3


def _is_ours(frame: types.FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("grader.")


def _lineage(cls: type, name: str) -> Any:
    """A class's ancestors as its own side has them, without what only makes a mirror work."""
    line: list[type] = []
    for each in _own(cls, "__bases__" if "base" in name else "__mro__"):
        if issubclass(type(each), ProxyClass) and each is not cls:
            shape = _own(each, "_shape_")
            if each is Proxy or _own(each, "__module__") == __name__:
                continue
            each = shape.ancestors[0] if shape.ancestors else each
        if not any(each is other for other in line):
            line.append(each)
    line = line or [object]
    return line[0] if name == "__base__" else line.copy if name == "mro" else tuple(line)


def _get(peer: Peer, target: Any, name: str) -> Any:
    if name.startswith(_WITHHELD):
        raise AttributeError(name)
    return peer.get(target, name)


Proxy: Any = None  # `ProxyClass` refers to it while it is being made


class _Proxy:
    def __getattribute__(self, name: str) -> Any:
        kind = type(self)
        shape = _own(kind, "_shape_")
        if name in shape.methods and shape.methods[name] is shape.peer.cache_generation:
            return Method(shape.peer, self, name)
        if name == "__class__":
            if shape.foster and not _names_class(_getframe(1)) and not shape.library:
                return shape.foster
            is_mock = _own(kind, "__module__") == "unittest.mock" and not _is_ours(_getframe(1))
            return shape.library or (is_mock and shape.peer.spec_of(self)) or kind
        if (
            name in _LOCAL_TO_OBJECTS
            or (name in _LOCAL_TO_ERRORS and issubclass(kind, BaseException))
            or OPERATIONS.get(name) in shape.operations  # so `x.__eq__(1)` is guarded as `==` is
        ):
            return object.__getattribute__(self, name)
        value = _get(shape.peer, self, name)
        if type(value) is Method and Method.parts(value)[0] is self:
            shape.methods[name] = shape.peer.cache_generation
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _LOCAL_TO_ERRORS and issubclass(type(self), BaseException):
            vars(BaseException)[name].__set__(self, value)
        else:
            descriptor_of(self).peer.assign(self, name, value)

    def __delattr__(self, name: str) -> None:
        descriptor_of(self).peer.request("delete", self, name)

    def __dir__(self) -> Any:
        return descriptor_of(self).peer.request("names", self)

    def __class_getitem__(cls, key: Any) -> Any:
        return _own(cls, "_shape_").peer.operate("get-item", cls, key)

    def __init_subclass__(cls) -> None:
        pass

    def __copy__(self) -> Any:
        return descriptor_of(self).peer.copy(copy.copy, self)

    def __deepcopy__(self, memo: Any) -> Any:
        return descriptor_of(self).peer.copy(copy.deepcopy, self)

    def __sizeof__(self) -> int:
        flags = _own(type(self), "__flags__")
        # `sys.getsizeof` adds what lies in front of this object: two words for each of these.
        front = 2 * tuple.__itemsize__ * (bool(flags & _COLLECTED) + bool(flags & _MANAGED))
        return max(0, descriptor_of(self).peer.size_of(self) - front)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return descriptor_of(self).peer.reduce(self)


_BODY = {
    name: each for name, each in vars(_Proxy).items() if name not in ("__dict__", "__weakref__")
}
Proxy = ProxyClass("Proxy", (object,), _BODY | {"__slots__": (), "_shape_": Shape(None)})  # type: ignore[arg-type]


class Method:
    """A method of the other side's object, which is called in one round trip."""

    __slots__ = ("__weakref__", "_parts")

    def __init__(self, peer: Peer, target: Any, name: str) -> None:
        _PARTS.__set__(self, (peer, target, name))

    def parts(self) -> tuple[Any, str]:
        return _PARTS.__get__(self)[1:]  # type: ignore[no-any-return]

    def __call__(self, /, *arguments: Any, **keys: Any) -> Any:
        peer, target, name = _PARTS.__get__(self)
        return peer.call(target, name, arguments, keys)

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return types.MethodType
        if name == "__name__":
            return _PARTS.__get__(self)[2]
        return _get(_PARTS.__get__(self)[0], self, name)

    def __eq__(self, other: object) -> bool:
        if type(other) is not Method:
            return NotImplemented
        (one, name), (two, other_name) = Method.parts(self), Method.parts(other)
        return one is two and name == other_name

    def __hash__(self) -> int:
        return hash(Method.parts(self)[1])

    def __repr__(self) -> str:
        return f"<bound method {Method.parts(self)[1]}>"


_PARTS = vars(Method)["_parts"]


def _forwarder(operation: str) -> Any:
    def forward(self: Any, /, *arguments: Any) -> Any:
        return _own(type(self), "_shape_").peer.operate(operation, self, *arguments)

    def call(self: Any, /, *arguments: Any, **keys: Any) -> Any:
        return _own(type(self), "_shape_").peer.call(self, None, arguments, keys)

    return call if operation == "call" else forward


_FORWARDERS = {operation: _forwarder(operation) for operation in METHODS}


class _Inherited:
    """What `super()` finds in a test's own subclass."""

    def __init__(self, name: str, heir: list[Any]) -> None:
        self._name, self._heir = name, heir

    def __get__(self, instance: Any, owner: type) -> Any:
        (heir,) = self._heir
        target = owner if instance is None else instance
        return heir._shape_.peer.request("super", heir, target, self._name)


def build_mirror(
    peer: Peer, description: dict[str, Any], bases: list[type], library: type | None
) -> type:
    operations = frozenset(description["operations"])
    body = {METHODS[operation]: _FORWARDERS[operation] for operation in operations}
    body |= {METHODS[operation]: None for operation in description.get("lacks", ())}
    bases = [base for base in bases if base is not object]
    if "equals" not in operations and not any(_among(each, bases) for each in _COMPARABLE):
        body["__eq__"] = lambda self, other: peer.compared_by_identity(other)
    if "__eq__" in body and "__hash__" not in body:
        body["__hash__"] = next((b for b in names.VALUE_BASES if _among(b, bases)), object).__hash__
    if library is types.FunctionType:
        body["__get__"] = lambda self, owner, kind=None: (
            self if owner is None else types.MethodType(self, owner)
        )
    heir: list[Any] = []
    if inherited := description.get("inherits"):
        safe = [n for n in inherited if n in body or n.endswith("init__") or n[:2] != "__"]
        layer: dict[str, Any] = {name: _Inherited(name, heir) for name in safe}
        bases.insert(0, ProxyClass("Inherited", (Proxy,), layer | {"_shape_": Shape(peer)}))
    elif not _among(Proxy, bases):
        bases.insert(0, Proxy)
    meta = description.get("meta")
    shape = Shape(peer, library, peer.library_class(*meta) if meta else None, operations)
    body |= {
        "_shape_": shape,
        "__module__": description["module"],
        "__qualname__": description["qualname"],
    }
    maker = IterableProxyClass if description.get("iterable") else ProxyClass
    shape.ancestors = (library,) if library and names.is_inert(library) else ()
    inherited_shapes = (
        _own(base, "_shape_") for base in bases if issubclass(type(base), ProxyClass)
    )
    shape.foster = next((each.foster for each in inherited_shapes if each.foster), None)
    if library and library.__module__ != "builtins" and not shape.ancestors:
        shape.foster = library
    try:
        mirror: type = maker(description["name"], tuple(bases), body)
    except TypeError:  # its instances are laid out otherwise in memory
        shape.ancestors, shape.foster = (), library
        mirror = maker(description["name"], tuple(bases), body)
    heir.append(mirror)
    return mirror


def is_subclass(cls: Any, ancestors: Any, /) -> bool:
    """`issubclass`, which also knows of the libraries' classes that mirrors stand for."""
    if issubclass(cls, ancestors):
        return True
    line = _own(cls, "__mro__") if issubclass(type(cls), ProxyClass) else ()
    shapes = (_own(each, "_shape_") for each in line if issubclass(type(each), ProxyClass))
    return any(shape.library and issubclass(shape.library, ancestors) for shape in shapes)


def _names_class(frame: types.FrameType) -> bool:
    """Whether the code asks for `__class__` itself, rather than through `isinstance`."""
    return "__class__" in frame.f_code.co_names


def _among(kind: type, bases: list[type]) -> bool:
    return any(type.__subclasscheck__(kind, base) for base in bases)
