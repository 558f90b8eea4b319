"""Habits of a few tests that need special care. Others must not pay for it."""

import linecache
import re
import sys
from _tracemalloc import is_tracing
from collections.abc import Iterable

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault, unsupported
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_IDENTITY = re.compile(
    r"assert(?: .* is (?!(?:not )?(?:None|True|False)\b)|Is(?:Not)?\((?!.*(?:None|True|False)\b))"
)
_PRESENCE = re.compile(r"\.(?:isfile|is_file|exists)\(")


def blind_measure(origin: CodeOrigin) -> Fault | None:
    """A test that watches its own process sees nothing of the submission, and would pass all."""
    hooks = (getattr(hook, "__code__", None) for hook in (sys.gettrace(), sys.getprofile()))
    if not is_tracing() and not any(code and origin.has_file(code.co_filename) for code in hooks):
        return None
    return unsupported(
        "watches a call with `tracemalloc`, `sys.settrace` or `sys.setprofile` from outside the "
        "submission's process",
        "Measure in a module that the rubric lists under `support`.",
    )


class SuiteScan:
    """What the source of the collected tests shows that they may do."""

    def __init__(self, origin: CodeOrigin) -> None:
        files = (vars(sys.modules[name]).get("__file__") for name in origin.modules())
        self._text = "".join(line for file in files if file for line in linecache.getlines(file))

    def compares_identity(self) -> bool:
        return _IDENTITY.search(self._text) is not None

    def files_looked_for(self, files: Iterable[str]) -> list[str]:
        """Those of the program's files that the tests may expect in the working folder."""
        named = [name for name in files if f'{name}"' in self._text or f"{name}'" in self._text]
        return named if named and _PRESENCE.search(self._text) else []
