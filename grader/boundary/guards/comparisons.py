"""Operators between a proxy and plain data, where an always-true `__eq__` could earn points.

The reference run notes, as *permits*, which of them a test really needs. Without one, the
object's plain value is compared here, and the child is asked only to confirm a match.
"""

import numbers
import operator
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from grader.boundary.faults import Fault
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types as names
from grader.wire.operations import ARITHMETIC, METHODS, ORDER
from grader.wire.proxies import Method, Proxy, ProxyClass, descriptor_of

__builtins__ = OWN_BUILTINS

_FAMILIES = {
    "equals": "equals",
    "differs": "equals",
    "contains": "contains",
    **dict.fromkeys(ORDER.values(), "order"),
    **{
        f"{prefix}{name}": "arithmetic"
        for name in ARITHMETIC.values()
        for prefix in ("", "reflected-", "in-place-")
    },
}
_BUILTINS = (*names.VALUE_BASES, *names.CONTAINERS)
_NOTHING: Any = object()


class ComparisonGuard:
    def __init__(self, forward: Callable[..., Any], refuse: Callable[[Fault], Any]) -> None:
        self._forward = forward
        self._refuse = refuse
        self.recording = False
        """This is the reference: everything is forwarded, and `permits` grows."""
        self.permits: set[str] = set()

    def operate(self, operation: str, target: Any, arguments: tuple[Any, ...]) -> Any:
        family = _FAMILIES.get(operation)
        if family is None or not arguments:
            return self._forward(operation, target, *arguments)
        other = arguments[0]
        if family != "contains" and _is_remote(other):
            return self._forward(operation, target, *arguments)
        if family == "equals" and type(other).__module__.partition(".")[0] in names.FRAMEWORKS:
            return NotImplemented  # `approx` and `mock.ANY` do the comparing
        if type(other) in names.VIEWS[::2] and (view := _real_view(target)) is not None:
            return getattr(view, METHODS[operation], lambda _: NotImplemented)(other)
        permit = f"{family}:{_kind(other)}"
        if permit in self.permits:
            return self._forward(operation, target, *arguments)
        if self.recording:
            return self._learn(operation, permit, target, arguments)
        if family == "equals":
            return self._equality(operation, target, other)
        answer = _on_plain_value(operation, target, other)
        return self._no_plain_value(target, other) if answer is _NOTHING else answer

    def note_unequal(self, other: Any) -> None:
        if self.recording and not _is_remote(other):
            self.permits.add(f"unequal:{_kind(other)}")

    def _learn(self, operation: str, permit: str, target: Any, arguments: tuple[Any, ...]) -> Any:
        other = arguments[0]
        try:
            answer = self._forward(operation, target, *arguments)
        except Exception:
            self.permits.add(permit)
            raise
        if permit.startswith("equals") and _says_unequal(operation, answer):
            self.note_unequal(other)
        elif (
            issubclass(type(target), ProxyClass)
            or descriptor_of(target).library is None
            or type(answer) is not bool
            or answer is not _on_plain_value(operation, target, other)
        ):
            self.permits.add(permit)
        return answer

    def _equality(self, operation: str, target: Any, other: Any) -> Any:
        if other is None or f"unequal:{_kind(other)}" in self.permits:
            answer = self._forward(operation, target, other)
            if _says_unequal(operation, answer) or _on_plain_value("equals", target, other) is True:
                return answer
            return self._no_plain_value(target, other)
        equal = _on_plain_value("equals", target, other)
        if equal is _NOTHING:
            return self._no_plain_value(target, other)
        if equal is True:
            return self._forward(operation, target, other)
        return NotImplemented if equal is NotImplemented else operation == "differs"

    def _no_plain_value(self, target: Any, other: Any) -> Any:
        wanted = "`None`" if other is None else f"a plain `{type(other).__name__}`"
        return self._refuse(
            Fault(
                "failed",
                f"The test compares your result with {wanted}, but your code gave a "
                f"`{type(target).__name__}` object that does not hold such a value. "
                "Return the plain value that the handout asks for.",
            )
        )


def _is_remote(value: Any) -> bool:
    return type(value) is Method or issubclass(type(value), Proxy | ProxyClass)


def _real_view(target: Any) -> Any:
    """A dictionary's keys or items know only their own kind, and the test's stay here."""
    keys, _, items = names.VIEWS
    library = descriptor_of(target).library if issubclass(type(target), Proxy) else None
    if library is keys:
        return dict.fromkeys(target).keys()
    return dict(iter(target)).items() if library is items else None


def _says_unequal(operation: str, answer: Any) -> bool:
    return answer is NotImplemented or answer is (operation == "differs")


def _kind(other: Any) -> str:
    if other is None:
        return "none"
    if _is_remote(other):
        return "object"
    if isinstance(other, numbers.Number):
        return "number"
    return "text" if isinstance(other, str | bytes) else "data"


def _on_plain_value(operation: str, target: Any, other: Any) -> Any:
    """The operator's answer without the object's own version of it, or `_NOTHING`."""
    method = METHODS[operation]
    if issubclass(type(target), _BUILTINS):
        builtin = getattr(super(Proxy, target), method, None)
        return _NOTHING if builtin is None else builtin(other)
    is_enumeration = issubclass(type(target), ProxyClass)
    offered = frozenset({"iterate"}) if is_enumeration else descriptor_of(target).operations
    if operation == "contains":
        if not offered & {"iterate", "get-item"}:
            return _NOTHING
        return any(each is other or each == other for each in target)
    plain = _plain_value(target, offered, other)
    if plain is _NOTHING:
        return plain
    if type(plain) is float and not isinstance(other, int | complex):
        other = float(other)
    if operation.startswith("reflected-"):
        plain, other, method = other, plain, f"__{method[3:]}"
    return getattr(operator, method, divmod)(plain, other)


def _plain_value(target: Any, offered: frozenset[str], other: Any) -> Any:
    """The object's value in the same form as `other`."""
    if isinstance(other, numbers.Number):
        for operation, convert in (("index", int), ("float", float), ("int", int)):
            if operation in offered:
                return convert(target)
    elif isinstance(other, str):
        return str.__str__(str(target))
    elif type(other) in (date, datetime, time):
        with suppress(AttributeError, TypeError, ValueError):
            return type(other).fromisoformat(target.isoformat())
    elif isinstance(other, Mapping):
        if "get-item" in offered and hasattr(target, "keys"):
            return dict(target)
    elif isinstance(other, Iterable) and offered & {"iterate", "get-item"}:
        if isinstance(other, Set):
            return set(target)
        if type(other) in _BUILTINS:
            return type(other)(target)  # type: ignore[call-arg]
    return _NOTHING
