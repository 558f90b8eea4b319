"""Copies of what a test or a submission may patch, for the code that must work regardless."""

import builtins
import os
import time
from types import ModuleType
from typing import TYPE_CHECKING, Any

__all__ = ["OWN_BUILTINS", "os", "time"]

OWN_BUILTINS: Any = dict(vars(builtins))
"""A module binds this as its `__builtins__`, and a patch of `open` or `sum` cannot reach it."""


def _copy(module: ModuleType) -> ModuleType:
    twin = ModuleType(module.__name__)
    vars(twin).update(vars(module))
    return twin


if not TYPE_CHECKING:
    os, time = _copy(os), _copy(time)
    os.path = _copy(os.path)
