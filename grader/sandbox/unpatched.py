"""Copies of `os` and `time` for supervising a child while a test has patched the real ones."""

import os
import time
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["os", "time"]


def _copy(module: ModuleType) -> ModuleType:
    twin = ModuleType(module.__name__)
    vars(twin).update(vars(module))
    return twin


if not TYPE_CHECKING:
    os, time = _copy(os), _copy(time)
    os.path = _copy(os.path)
