"""Guards `eval` and `exec` in tests, as in `eval(repr(card)) == card`.

The text may come from the submission, and it runs in the trusted process. So it may use what the
reference's text used in that test, and otherwise only plain values and the submission's classes.
"""

import typing
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from dis import get_instructions, hasname
from fractions import Fraction
from types import CodeType, FrameType
from typing import Any

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.boundary.guards.policy import Policy
from grader.boundary.importer import ModuleProxy
from grader.permits import Evaluation
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.annotation_readers import NAMESPACES
from grader.wire.proxies import ProxyClass
from grader.wire.type_hints import split_hint

__builtins__ = OWN_BUILTINS

_ANNOTATION_READERS = ("typing", "annotationlib", "inspect")
_HARMLESS = {
    *known_types.TYPE_NAMES,
    *map(id, (Decimal, Fraction, range, abs, divmod, len, max, min, pow, round, sum)),
}
_VERBS = {
    "LOAD_NAME": "name",
    "LOAD_GLOBAL": "name",
    "LOAD_ATTR": "attribute",
    "LOAD_METHOD": "attribute",
}


def vet(
    origin: CodeOrigin,
    policy: Policy,
    refuse: Callable[[Fault], Any],
    code: CodeType,
    caller: FrameType,
) -> None:
    """Fail the test if `caller` is about to run text that could do more than build a value."""
    reads_annotations = caller.f_globals.get("__name__") in _ANNOTATION_READERS
    # The submission chooses the text if a test spies on it with `patch("lab.eval", wraps=eval)`.
    is_spy = caller.f_code.co_name == "_execute_mock_call"
    if not (reads_annotations or is_spy or origin.has_file(caller.f_code.co_filename)):
        return
    uses = list(_uses(code))
    if policy.recording:
        for verb, name in uses:
            policy.record(Evaluation(verb, name))
        return

    scopes: list[Mapping[str, Any]] = [caller.f_locals, caller.f_globals, caller.f_builtins]
    given = _namespaces_given(caller) if reads_annotations else []

    def harmless(verb: str, name: str) -> bool:
        if verb == "attribute":
            return not name.startswith("_")
        if verb != "name" or name.startswith("__"):
            return False
        for namespace in given:
            if name in namespace and not _may_annotate(namespace[name], code):
                return False
        if reads_annotations and name in typing.__all__:
            return True
        # This must hold in every scope that has the name: the test may have given any of them.
        return all(_is_harmless(scope[name]) for scope in scopes if name in scope)

    # From anything else, such as the module `datetime`, even public attributes lead everywhere.
    if all(harmless(*use) for use in uses):
        return
    for verb, name in uses:
        known = policy.allows(Evaluation(verb, name))
        if not known and not (verb == "name" and harmless(verb, name)):
            message = (
                f"The test evaluates text that your code gave it, and that text uses `{name:.60}`. "
                "It may only build a value from plain data and your own classes."
            )
            refuse(Fault("failed", message))


def _uses(code: CodeType) -> Iterator[tuple[str, str]]:
    """Yield each name in the bytecode with how it is used, such as `("attribute", "rank")`."""
    for step in get_instructions(code):
        if step.opcode in hasname:
            yield _VERBS.get(step.opname, "change"), step.argval
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield "function", constant.co_name
            yield from _uses(constant)


def _is_harmless(value: Any) -> bool:
    """Whether a value is a plain type or function, or a class or module of the submission's."""
    return id(value) in _HARMLESS or issubclass(type(value), ProxyClass | ModuleProxy)


def _namespaces_given(reader: FrameType) -> list[Mapping[str, Any]]:
    """Return the namespaces in which a reader evaluates annotations, such as a test's `localns`."""
    variables = reader.f_locals
    return [variables[name] for name in NAMESPACES if isinstance(variables.get(name), Mapping)]


def _may_annotate(value: Any, code: CodeType) -> bool:
    """Whether an annotation may name this value of such a namespace.

    Any class or hint will do, as long as the text calls nothing and looks only into `typing`.
    """
    if _is_harmless(value) or issubclass(type(type(value)), ProxyClass):
        return True
    if any(step.opname.startswith("CALL") for step in get_instructions(code)):
        return False
    if any(verb == "attribute" and name not in typing.__all__ for verb, name in _uses(code)):
        return False
    is_hint = issubclass(type(value), type | typing.TypeVar) or split_hint(value) is not None
    return is_hint or value is typing
