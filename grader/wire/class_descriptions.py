"""Describe a class on the side that has it, and build its proxy class on the other.

A description lists the special methods of the class, because the interpreter looks those up on the
class without asking `__getattribute__`. All other attributes are fetched when they are used.
"""

from __future__ import annotations

import types
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.operations import METHODS, OPERATIONS
from grader.wire.proxies import ClassDescriptor, IterableProxyClass, Proxy, ProxyClass

if TYPE_CHECKING:
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_own = type.__getattribute__
_TEXT_METHODS = ("__repr__", "__str__", "__format__")
"""Forwarded even if inherited from `object`, or the text would describe the proxy."""
_COMPARED_BY_VALUE = (*known_types.VALUE_BASES, *known_types.CONTAINERS)


def describe(kind: type) -> dict[str, Any]:
    """Return the names of a class, and the special methods that it adds to its builtin base."""
    operations = []
    lacks = []  # set to None, as in `__hash__ = None`
    for name, method in _special_methods(kind).items():
        if method is None:
            lacks.append(OPERATIONS[name])
        else:
            operations.append(OPERATIONS[name])
    meta = type(kind)
    return {
        "name": kind.__name__,
        "qualname": kind.__qualname__,
        "module": str(getattr(kind, "__module__", "")),
        "operations": sorted(operations),
        "lacks": sorted(lacks),
        "meta": [meta.__module__, meta.__qualname__],
        "iterable": hasattr(meta, "__iter__"),
    }


def _special_methods(kind: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    has_builtin_base = False
    for base in reversed(kind.__mro__[:-1]):
        is_builtin = id(base) in known_types.TYPE_NAMES
        has_builtin_base |= is_builtin
        for name, method in vars(base).items():
            if name not in OPERATIONS:
                continue
            if is_builtin:  # the proxy class inherits it too
                found.pop(name, None)
            else:
                found[name] = method
    if not has_builtin_base or issubclass(kind, BaseException):
        return dict.fromkeys(_TEXT_METHODS, True) | found
    return found


def build_proxy_class(
    peer: Peer, description: dict[str, Any], bases: list[type], library: type | None
) -> type:
    """Build the proxy class for an untrusted description.

    `library` is this side's own copy of the class, if the class belongs to a library.
    """
    operations = frozenset(description["operations"])
    bases = [base for base in bases if base is not object]
    body = _forwarding_methods(peer, operations, description.get("lacks", ()), bases)
    if library is types.FunctionType:
        body["__get__"] = _bind_function
    finished: list[type] = []  # will hold the new class
    if inherited := description.get("inherits"):
        bases.insert(0, _super_layer(peer, inherited, body, finished))
    elif not _any_extends(bases, Proxy):
        bases.insert(0, Proxy)

    descriptor = ClassDescriptor(peer, library, operations=operations)
    if meta := description.get("meta"):
        descriptor.metaclass = peer.library_class(*meta)
    descriptor.virtual_base = _inherited_virtual_base(bases)
    if library and known_types.is_harmless(library):
        descriptor.ancestors = (library,)
    elif library and library.__module__ != "builtins":
        descriptor.virtual_base = library
    body["_descriptor_"] = descriptor
    body["__annotations__"] = _Annotations()
    body["__module__"] = description["module"]
    body["__qualname__"] = description["qualname"]

    metaclass = IterableProxyClass if description.get("iterable") else ProxyClass
    try:
        proxy_class: type = metaclass(description["name"], tuple(bases), body)
    except TypeError:  # the library's instances are laid out otherwise in memory
        descriptor.ancestors = ()
        descriptor.virtual_base = library
        proxy_class = metaclass(description["name"], tuple(bases), body)
    finished.append(proxy_class)
    return proxy_class


def _forwarding_methods(
    peer: Peer, operations: frozenset[str], lacks: list[str], bases: list[type]
) -> dict[str, Any]:
    """Return the special methods of a proxy class."""
    body = {METHODS[operation]: _FORWARDERS[operation] for operation in operations}
    for operation in lacks:
        body[METHODS[operation]] = None
    if "equals" not in operations and not _first_extended(bases, _COMPARED_BY_VALUE):
        body["__eq__"] = lambda self, other: peer.compared_by_identity(other)
    if "__eq__" in body and "__hash__" not in body:  # or Python would make the class unhashable
        body["__hash__"] = (_first_extended(bases, known_types.VALUE_BASES) or object).__hash__
    return body


def _forwarder(operation: str) -> Any:
    def forward(self: Any, /, *arguments: Any) -> Any:
        return _own(type(self), "_descriptor_").peer.operate(operation, self, *arguments)

    def call(self: Any, /, *arguments: Any, **keys: Any) -> Any:
        return _own(type(self), "_descriptor_").peer.call(self, None, arguments, keys)

    return call if operation == "call" else forward


_FORWARDERS = {operation: _forwarder(operation) for operation in METHODS}


def _bind_function(function: Any, instance: Any, owner: type | None = None) -> Any:
    """Serve as `__get__`, so that a function's proxy becomes a method when put in a class."""
    if instance is None:
        return function
    return types.MethodType(function, instance)


class _Annotations:
    """Fetches the annotations of a remote class, each time that they are read.

    Python 3.14 reads them past the metaclass, and would keep the first answer in the proxy class.
    """

    def __get__(self, instance: Any, owner: type) -> Any:
        peer = _own(owner, "_descriptor_").peer
        if id(owner) not in peer.table.numbers:
            return {}
        return peer.get(owner, "__annotations__")


class _Inherited:
    """An attribute that `super()` finds in a test's own subclass. It asks the child's `super()`."""

    def __init__(self, name: str, finished: list[Any]) -> None:
        self._name = name
        self._finished = finished

    def __get__(self, instance: Any, owner: type) -> Any:
        (subclass,) = self._finished
        target = owner if instance is None else instance
        return subclass._descriptor_.peer.request("super", subclass, target, self._name)


def _super_layer(peer: Peer, names: list[str], body: dict[str, Any], finished: list[type]) -> type:
    """Make the base that `super()` searches first, for a class that a test has derived."""
    layer: dict[str, Any] = {}
    for name in names:
        if name in body or name.endswith("init__") or name[:2] != "__":
            layer[name] = _Inherited(name, finished)
    layer["_descriptor_"] = ClassDescriptor(peer)
    return ProxyClass("Inherited", (Proxy,), layer)


def _inherited_virtual_base(bases: list[type]) -> type | None:
    for base in bases:
        if issubclass(type(base), ProxyClass):
            descriptor: ClassDescriptor = _own(base, "_descriptor_")
            if descriptor.virtual_base:
                return descriptor.virtual_base
    return None


def _any_extends(bases: list[type], kind: type) -> bool:
    return any(type.__subclasscheck__(kind, base) for base in bases)


def _first_extended(bases: list[type], builtins: tuple[type, ...]) -> type | None:
    """Return the first of `builtins` that one of the bases extends."""
    for builtin in builtins:
        if _any_extends(bases, builtin):
            return builtin
    return None
