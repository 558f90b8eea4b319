"""Have the child evaluate its own annotations when a test asks for them.

An annotation may be text, or since Python 3.14 code that runs on demand. It needs the names of the
submission's module, and the test process must not run what a submission wrote.
"""

from __future__ import annotations

import functools
import inspect
import sys
import typing
from collections.abc import Callable
from importlib import import_module
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.peer import Peer
from grader.wire.proxies import Method

__builtins__ = OWN_BUILTINS

NAMESPACES = ("globalns", "localns", "globals", "locals")
_VALUE_FORMAT = 1
"""`annotationlib.Format.VALUE`, the default."""


def forward_annotation_readers(peer: Peer) -> None:
    """Replace `get_type_hints` and `get_annotations`. Call this before the tests import them."""
    vars(typing)["get_type_hints"] = _forwarding(peer, typing.get_type_hints, lambda options: True)
    get_annotations = _forwarding(peer, inspect.get_annotations, _evaluates)
    vars(inspect)["get_annotations"] = get_annotations
    if "annotationlib" in sys.modules:  # since Python 3.14, `inspect` has it from there
        vars(sys.modules["annotationlib"])["get_annotations"] = get_annotations


def _evaluates(options: dict[str, Any]) -> bool:
    """Whether `get_annotations` will do more than fetch `__annotations__`."""
    return bool(options.get("eval_str")) or options.get("format", _VALUE_FORMAT) != _VALUE_FORMAT


def _forwarding(peer: Peer, reader: Any, evaluates: Callable[[dict[str, Any]], bool]) -> Any:
    """Wrap a reader so that, for an object of the child's, the child's own reader answers."""
    signature = inspect.signature(reader)

    @functools.wraps(reader)
    def forward(obj: Any, *arguments: Any, **keys: Any) -> Any:
        if not _is_remote(peer, obj):
            return reader(obj, *arguments, **keys)
        given = signature.bind(obj, *arguments, **keys).arguments
        options = {name: value for name, value in list(given.items())[1:] if value is not None}
        # A namespace that the test gives stays here: it may hold the expected answers.
        if not evaluates(options) or any(name in options for name in NAMESPACES):
            return reader(obj, *arguments, **keys)
        if "format" in options:
            options["format"] = int(options["format"])
        return peer.request("call", forward, None, tuple(options) or None, obj, *options.values())

    return forward


def _is_remote(peer: Peer, value: Any) -> bool:
    number = peer.table.numbers.get(id(value))
    return type(value) is Method or (number is not None and not peer.table.is_own(number))


def evaluate_annotations(class_body: dict[str, Any]) -> None:
    """Replace the function that Python 3.14 makes of a class's annotations with its result.

    `annotationlib` takes such a function's code apart, which the child cannot do to a test's.
    """
    if annotate := class_body.pop("__annotate_func__", None):
        library = import_module("annotationlib")
        hints = library.call_annotate_function(annotate, library.Format.FORWARDREF)
        class_body["__annotations__"] = hints
