"""Type checks for values that the untrusted child sent.

Each raises `TypeError`, which the reader of a message reports as a malformed message. They look
at `type(value)`, because `isinstance` believes a proxy's `__class__`.
"""

from typing import cast

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


def require_int(value: object) -> int:
    """Return `value` if it is an integer, and raise `TypeError` otherwise."""
    if not issubclass(type(value), int):
        raise TypeError(f"expected an integer, not {type(value).__name__}")
    return cast("int", value)


def require_str(value: object) -> str:
    """Return `value` if it is a string, and raise `TypeError` otherwise."""
    if not issubclass(type(value), str):
        raise TypeError(f"expected a string, not {type(value).__name__}")
    return cast("str", value)
