"""Private copies of the builtins, `os` and `time`, which no mock can replace.

Tests and submissions patch things like `open`, `os.stat` and `time.sleep`. The grader's own code
in the same process must keep working, so it uses these copies, taken before any of them runs.
"""

import builtins
import os
import time
from types import ModuleType
from typing import TYPE_CHECKING, Any

__all__ = ["OWN_BUILTINS", "os", "time"]

OWN_BUILTINS: Any = dict(vars(builtins))
"""A module that sets `__builtins__ = OWN_BUILTINS` does not see a patch of `open` or `sum`."""


def _copy(module: ModuleType) -> ModuleType:
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module))
    return copy


if not TYPE_CHECKING:
    os = _copy(os)
    time = _copy(time)
    os.path = _copy(os.path)
