"""Proxies, which stand in for the other side's objects, and the metaclass of their classes.

Each remote object has one proxy, and each remote class has one proxy class, which
`class_descriptions.py` builds. Several methods here look at their caller with `_getframe(1)`,
because a test must see the remote class while the grader must see the truth. Do not move those
checks into helpers.
"""

from __future__ import annotations

import copy
import types
from dataclasses import dataclass, field
from sys import _getframe
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.operations import OPERATIONS

if TYPE_CHECKING:
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_own = type.__getattribute__
"""Read an attribute of a proxy class itself, without asking the other side."""
# Bits of a class's `__flags__`. With each of the two, an instance has two words in front of it.
_HAS_GC_HEADER = 1 << 14
_HAS_MANAGED_DICT_OR_WEAKREF = 0b11000
_WORD = tuple.__itemsize__
_LOCAL_TO_CLASSES = frozenset(
    {"__name__", "__qualname__", "__module__", "__mro__", "__bases__", "__base__", "mro"}
    | {"__copy__", "__deepcopy__", "__instancecheck__", "__subclasscheck__", "_descriptor_"}
)
_ANCESTRY = frozenset({"__mro__", "__bases__", "__base__", "mro"})
_LOCAL_TO_OBJECTS = frozenset(
    {"__deepcopy__", "__reduce_ex__", "__getattribute__", "__setattr__", "__delattr__"}
)
_LOCAL_TO_ERRORS = frozenset(
    {"__traceback__", "__cause__", "__context__", "__suppress_context__", "with_traceback"}
)
# pytest obeys the first ones, and NumPy would read memory at an address found in the last.
_WITHHELD = ("__test__", "pytestmark", "_pytest", "__pytest", "__tracebackhide__", "__array")


@dataclass
class ClassDescriptor:
    """What a proxy class knows about the remote class. It is kept in `_descriptor_`."""

    peer: Peer
    library: type | None = None
    """The same class on this side, if it belongs to a library."""
    metaclass: type | None = None
    operations: frozenset[str] = frozenset()
    ancestors: tuple[type, ...] = ()
    """`library`, if it is safe to inherit from."""
    virtual_base: type | None = None
    """An ancestor, such as `date` or `Thread`, that a proxy class cannot or must not have.

    `isinstance` is told of it.
    """
    members: dict[str, Any] = field(default_factory=dict)
    """The members of an enumeration. They cannot be rebound, so they are fetched only once."""
    methods: dict[str, object] = field(default_factory=dict)
    """Names seen to be methods, each with its `cache_generation`. A call needs no look-up."""


def descriptor_of(proxy: Any) -> ClassDescriptor:
    descriptor: ClassDescriptor = _own(type(proxy), "_descriptor_")
    return descriptor


class ProxyClass(type):
    """The metaclass of proxy classes. Calling one, or using its attributes, asks the other side.

    A class with a `_descriptor_` in its body is being built from a description. Any other comes
    from a `class` statement that extends a proxy class, and is made on the other side instead.
    """

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **keys: Any) -> Any:
        if "_descriptor_" in body:
            return super().__new__(cls, name, bases, body)
        parent = next(base for base in bases if issubclass(type(base), ProxyClass))
        return _own(parent, "_descriptor_").peer.subclass(name, bases, body, keys)

    def __init__(cls, *arguments: Any, **keys: Any) -> None:
        pass

    def mro(cls) -> list[type]:
        """Also name `Enum` and the abstract classes, for `isinstance`, without their metaclass."""
        line: list[type] = [cls]
        for base in _own(cls, "__bases__"):
            line += _own(base, "__mro__")
        line += _own(cls, "__dict__")["_descriptor_"].ancestors
        # Of a class that occurs twice, the last place counts.
        backwards = {id(each): each for each in reversed(line)}
        unique = list(reversed(backwards.values()))
        return sorted(unique, key=_mro_rank)

    def __getattribute__(cls, name: str) -> Any:
        if name in _ANCESTRY and not _is_ours(_getframe(1)):
            return _ancestry(cls, name)
        if name in _LOCAL_TO_CLASSES or cls is Proxy:
            return _own(cls, name)
        descriptor = _own(cls, "_descriptor_")
        if name == "__class__":
            return descriptor.metaclass or type
        if id(cls) not in descriptor.peer.table.numbers or (
            name == "__dict__" and _getframe(1).f_code.co_name == "_check_methods"  # of an ABC
        ):
            return _own(cls, name)
        if name in descriptor.members:
            return descriptor.members[name]
        return _get(descriptor.peer, cls, name)

    def __eq__(cls, other: object) -> bool:
        """`type(result) == GeneratorType` holds for a test, but must not mislead the grader."""
        library = _own(cls, "_descriptor_").library
        if library is not None and library is other and not _is_ours(_getframe(1)):
            return True
        return NotImplemented

    def __hash__(cls) -> int:
        """Agree with `==`. A union such as `Path | None` compares its members as a set."""
        library = _own(cls, "_descriptor_").library
        # `copy` and `pickle` have tables of builtin classes, in which a proxy's must not be found.
        if library is None or library.__module__ == "builtins":
            return type.__hash__(cls)
        return type.__hash__(library)

    def __setattr__(cls, name: str, value: Any) -> None:
        cls._descriptor_.peer.assign(cls, name, value)

    def __delattr__(cls, name: str) -> None:
        cls._descriptor_.peer.request("delete", cls, name)

    def __call__(cls, /, *arguments: Any, **keys: Any) -> Any:
        return cls._descriptor_.peer.call(cls, None, arguments, keys)

    def __dir__(cls) -> Any:
        return cls._descriptor_.peer.request("names", cls)

    def __instancecheck__(cls, value: Any) -> bool:
        is_mock = type(value).__module__ == "unittest.mock"  # it poses as its `spec`
        return ProxyClass.__subclasscheck__(cls, value.__class__ if is_mock else type(value))

    def __subclasscheck__(cls, other: type) -> bool:
        if type.__subclasscheck__(cls, other):
            return True
        descriptor = _own(cls, "_descriptor_")
        if descriptor.metaclass is None or descriptor.metaclass.__module__ not in ("abc", "typing"):
            return False
        if not issubclass(type(other), ProxyClass) and id(other) not in known_types.TYPE_NAMES:
            return False
        try:  # it may be registered, or fit a protocol
            return descriptor.peer.call(issubclass, None, (other, cls), {}) is True
        except TypeError:
            return False


class IterableProxyClass(ProxyClass):
    """The metaclass for a class that can itself be iterated, such as an enumeration."""

    def __iter__(cls) -> Any:
        return iter(cls._descriptor_.peer.operate("iterate", cls))

    def __reversed__(cls) -> Any:
        return reversed(list(cls))

    def __len__(cls) -> Any:
        return cls._descriptor_.peer.operate("length", cls)

    def __bool__(cls) -> bool:
        return True

    def __getitem__(cls, key: Any) -> Any:
        return cls._descriptor_.peer.operate("get-item", cls, key)

    def __contains__(cls, member: Any) -> Any:
        return cls._descriptor_.peer.operate("contains", cls, member)


def _mro_rank(kind: type) -> int:
    """Order an MRO: proxy classes, `Proxy`, builtins, ancestors that are only named, `object`."""
    if kind is Proxy:
        return 1
    if issubclass(type(kind), ProxyClass):
        return 0
    if kind is object:
        return 4
    if id(kind) in known_types.TYPE_NAMES or issubclass(kind, BaseException):
        return 2
    return 3


def _is_ours(frame: types.FrameType) -> bool:
    """Whether a frame runs the grader's code, rather than a test's or a submission's."""
    return str(frame.f_globals.get("__name__")).startswith("grader.")


def _ancestry(cls: type, name: str) -> Any:
    """Answer `__mro__`, `__bases__` and the like as the remote class would, without our bases."""
    line: list[type] = []
    for each in _own(cls, "__bases__" if "base" in name else "__mro__"):
        if issubclass(type(each), ProxyClass) and each is not cls:
            descriptor = _own(each, "_descriptor_")
            if each is Proxy or _own(each, "__module__") == __name__:
                continue
            if descriptor.ancestors:
                each = descriptor.ancestors[0]
        if not any(each is other for other in line):
            line.append(each)
    line = line or [object]
    if name == "__base__":
        return line[0]
    if name == "mro":
        return line.copy  # `mro` is a method
    return tuple(line)


def _get(peer: Peer, target: Any, name: str) -> Any:
    if name.startswith(_WITHHELD):
        raise AttributeError(name)
    return peer.get(target, name)


Proxy: Any = None  # `ProxyClass` refers to it while it is being made


class _Proxy:
    """The methods of `Proxy`, the base of all proxy classes, which is made from them below."""

    def __getattribute__(self, name: str) -> Any:
        kind = type(self)
        descriptor = _own(kind, "_descriptor_")
        if (
            name in descriptor.methods
            and descriptor.methods[name] is descriptor.peer.cache_generation
        ):
            return Method(descriptor.peer, self, name)
        if name == "__class__":
            if (
                descriptor.virtual_base
                and not _names_class(_getframe(1))
                and not descriptor.library
            ):
                return descriptor.virtual_base
            is_mock = _own(kind, "__module__") == "unittest.mock" and not _is_ours(_getframe(1))
            return descriptor.library or (is_mock and descriptor.peer.spec_of(self)) or kind
        if (
            name in _LOCAL_TO_OBJECTS
            or (name in _LOCAL_TO_ERRORS and issubclass(kind, BaseException))
            or OPERATIONS.get(name)
            in descriptor.operations  # so `x.__eq__(1)` is guarded as `==` is
        ):
            return object.__getattribute__(self, name)
        value = _get(descriptor.peer, self, name)
        if type(value) is Method and Method.parts(value)[0] is self:
            descriptor.methods[name] = descriptor.peer.cache_generation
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
        return _own(cls, "_descriptor_").peer.operate("get-item", cls, key)

    def __init_subclass__(cls) -> None:
        pass

    def __copy__(self) -> Any:
        return descriptor_of(self).peer.copy(copy.copy, self)

    def __deepcopy__(self, memo: Any) -> Any:
        return descriptor_of(self).peer.copy(copy.deepcopy, self)

    def __sizeof__(self) -> int:
        flags = _own(type(self), "__flags__")
        front = 0  # `sys.getsizeof` will add what lies in front of the proxy
        if flags & _HAS_GC_HEADER:
            front += 2 * _WORD
        if flags & _HAS_MANAGED_DICT_OR_WEAKREF:
            front += 2 * _WORD
        return max(0, descriptor_of(self).peer.size_of(self) - front)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return descriptor_of(self).peer.reduce(self)


_BODY = dict(vars(_Proxy), __slots__=(), _descriptor_=ClassDescriptor(None))  # type: ignore[arg-type]
del _BODY["__dict__"], _BODY["__weakref__"]
Proxy = ProxyClass("Proxy", (object,), _BODY)


class Method:
    """A method of the other side's object, which is called in one round trip."""

    __slots__ = ("__weakref__", "_parts")

    def __init__(self, peer: Peer, target: Any, name: str) -> None:
        _PARTS.__set__(self, (peer, target, name))

    def parts(self) -> tuple[Any, str]:
        """Return the object and the method's name. Call it as `Method.parts(method)`."""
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
        target, name = Method.parts(self)
        other_target, other_name = Method.parts(other)
        return target is other_target and name == other_name

    def __hash__(self) -> int:
        return hash(Method.parts(self)[1])

    def __repr__(self) -> str:
        return f"<bound method {Method.parts(self)[1]}>"


_PARTS = vars(Method)["_parts"]


def is_subclass(cls: Any, ancestors: Any, /) -> bool:
    """Like `issubclass`, but a proxy class also counts as the library class that it stands for."""
    if issubclass(cls, ancestors):
        return True
    if not issubclass(type(cls), ProxyClass):
        return False
    for each in _own(cls, "__mro__"):
        if issubclass(type(each), ProxyClass):
            library = _own(each, "_descriptor_").library
            if library and issubclass(library, ancestors):
                return True
    return False


def _names_class(frame: types.FrameType) -> bool:
    """Whether the code asks for `__class__` itself, rather than through `isinstance`."""
    return "__class__" in frame.f_code.co_names
