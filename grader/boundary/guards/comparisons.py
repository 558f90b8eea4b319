"""Guards operators between a proxy and plain data, where an always-true `__eq__` could earn points.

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
from grader.boundary.guards.policy import Policy
from grader.permits import Comparison
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.operations import ARITHMETIC, METHODS, ORDER
from grader.wire.proxies import Method, Proxy, ProxyClass, descriptor_of

__builtins__ = OWN_BUILTINS


def _families() -> dict[str, str]:
    """Group the guarded operations. A permit covers a family."""
    families = {"equals": "equals", "differs": "equals", "contains": "contains"}
    for name in ORDER.values():
        families[name] = "order"
    for name in ARITHMETIC.values():
        for prefix in ("", "reflected-", "in-place-"):
            families[prefix + name] = "arithmetic"
    return families


_FAMILIES = _families()
_KEYS_VIEW, _, _ITEMS_VIEW = known_types.VIEWS
_BUILTINS = (*known_types.VALUE_BASES, *known_types.CONTAINERS)
_NOTHING: Any = object()


class ComparisonGuard:
    """Decides, for each operator that a test applies to a proxy, whether the child may answer it.

    `forward` asks the child, and `refuse` fails the test. For the reference, everything is
    forwarded, and the policy's permits grow.
    """

    def __init__(
        self, policy: Policy, forward: Callable[..., Any], refuse: Callable[[Fault], Any]
    ) -> None:
        self.policy = policy
        self._forward = forward
        self._refuse = refuse

    def operate(self, operation: str, target: Any, arguments: tuple[Any, ...]) -> Any:
        """Return the result of an operator whose first operand, `target`, is a proxy."""
        family = _FAMILIES.get(operation)
        if family is None or not arguments:
            return self._forward(operation, target, *arguments)
        other = arguments[0]
        if family != "contains" and _is_remote(other):
            return self._forward(operation, target, *arguments)
        if (
            family == "equals"
            and type(other).__module__.partition(".")[0] in known_types.FRAMEWORKS
        ):
            return NotImplemented  # `approx` and `mock.ANY` do the comparing
        if type(other) in (_KEYS_VIEW, _ITEMS_VIEW):
            view = _real_view(target)
            if view is not None:
                method = getattr(view, METHODS[operation], None)
                return method(other) if method else NotImplemented
        permit = Comparison(family, _kind(other))
        if self.policy.allows(permit):
            return self._forward(operation, target, *arguments)
        if self.policy.recording:
            return self._learn(operation, permit, target, arguments)
        if family == "equals":
            return self._equality(operation, target, other)
        answer = _on_plain_value(operation, target, other)
        if answer is _NOTHING:
            return self._no_plain_value(target, other)
        return answer

    def note_unequal(self, other: Any) -> None:
        """Record that the reference was unequal to such a value, so a submission may say so too."""
        if self.policy.recording and not _is_remote(other):
            self.policy.record(Comparison("unequal", _kind(other)))

    def _learn(
        self, operation: str, permit: Comparison, target: Any, arguments: tuple[Any, ...]
    ) -> Any:
        """Ask the reference, and record a permit unless its plain value gives the same answer."""
        other = arguments[0]
        try:
            answer = self._forward(operation, target, *arguments)
        except Exception:
            self.policy.record(permit)
            raise
        if permit.family == "equals" and _says_unequal(operation, answer):
            self.note_unequal(other)
        elif (
            issubclass(type(target), ProxyClass)
            or descriptor_of(target).library is None
            or type(answer) is not bool
            or answer is not _on_plain_value(operation, target, other)
        ):
            self.policy.record(permit)
        return answer

    def _equality(self, operation: str, target: Any, other: Any) -> Any:
        """Answer `==` or `!=` without a permit. "Equal" needs the plain value to agree."""
        if other is None or self.policy.allows(Comparison("unequal", _kind(other))):
            answer = self._forward(operation, target, other)
            if _says_unequal(operation, answer) or _on_plain_value("equals", target, other) is True:
                return answer
            return self._no_plain_value(target, other)
        equal = _on_plain_value("equals", target, other)
        if equal is _NOTHING:
            return self._no_plain_value(target, other)
        if equal is True:
            return self._forward(operation, target, other)
        if equal is NotImplemented:
            return NotImplemented
        return operation == "differs"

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
    """Copy a remote `keys()` or `items()` view into this process, or return None for other things.

    A view compares only with real views and sets, and the test's own view stays in this process.
    """
    if not issubclass(type(target), Proxy):
        return None
    library = descriptor_of(target).library
    if library is _KEYS_VIEW:
        return dict.fromkeys(target).keys()
    if library is _ITEMS_VIEW:
        return dict(iter(target)).items()
    return None


def _says_unequal(operation: str, answer: Any) -> bool:
    return answer is NotImplemented or answer is (operation == "differs")


def _kind(other: Any) -> str:
    """Classify the other operand, for the second half of a permit."""
    if other is None:
        return "none"
    if _is_remote(other):
        return "object"
    if isinstance(other, numbers.Number):
        return "number"
    if isinstance(other, str | bytes):
        return "text"
    return "data"


def _on_plain_value(operation: str, target: Any, other: Any) -> Any:
    """The operator's answer without the object's own version of it, or `_NOTHING`."""
    method = METHODS[operation]
    if issubclass(type(target), _BUILTINS):
        builtin = getattr(super(Proxy, target), method, None)
        if builtin is None:
            return _NOTHING
        return builtin(other)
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
        plain, other = other, plain
        method = "__" + method[len("__r") :]
    return getattr(operator, method, divmod)(plain, other)  # `operator` has no `__divmod__`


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
