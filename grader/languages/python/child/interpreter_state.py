"""Set up the child's interpreter as the test has its own, and put it back afterwards.

The other end is `boundary/interpreter_state.py`.
"""

import builtins
import contextlib
import decimal
import gc
import signal
import sys
import threading
import warnings
from _thread import _count as thread_count
from collections.abc import Callable
from os import chdir, environ, getcwd
from sys import setrecursionlimit
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import Message
from grader.wire.libraries.adapter import ProgramNeeds
from grader.wire.libraries.registry import shared_states

__builtins__ = OWN_BUILTINS

_STATELESS = frozenset(
    "__future__ abc array bisect builtins calendar cmath collections contextlib copy csv "
    "dataclasses datetime decimal enum fractions functools heapq io itertools json math numbers "
    "operator os pathlib pprint random re statistics string sys textwrap time types typing "
    "unicodedata".split()
)
"""A program that loads any other library gets a new process for each test."""
_SET_ANEW = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__", "argv")
_MEMORY_GROWTH_KB = 48 << 10
_ABSENT = object()


def _peak_memory_kb() -> int:
    if sys.platform == "win32":
        return sys.getallocatedblocks() // 16
    from resource import RUSAGE_SELF, getrusage

    peak = getrusage(RUSAGE_SELF).ru_maxrss
    return peak // 1024 if sys.platform == "darwin" else peak  # macOS counts bytes


class ChildInterpreterState:
    """Follows the test's changes to the interpreter, and notices those that the submission makes.

    `renew` starts a collection or its replay, and `follow` applies what a message brings. After a
    test, `is_clean` undoes the test's changes and says whether the process can be used again.
    """

    def __init__(self, scratch: str, imports: set[str]) -> None:
        self._scratch = scratch
        self._stateful_imports = sorted(imports - _STATELESS)
        self._watched = [builtins]
        for name in sorted(imports & _STATELESS):
            self._watched.append(__import__(name))
        self._original_modules: list[dict[str, Any]] = []
        self._environment = dict(environ) if "os" in imports else None
        self._path = [*sys.path], [*sys.meta_path]
        self._original_attributes: dict[tuple[int, str], tuple[Any, Any]] = {}
        self._original_variables: dict[str, str | None] = {}
        self._memory = _peak_memory_kb()
        self._imports = imports
        self.program_needs = ProgramNeeds()
        self.program_needs.installed_packages = not imports <= sys.stdlib_module_names
        self._libraries = shared_states(self.program_needs)

    def renew(self, seed: int) -> None:
        """Enter the state that the test process expects of a new child."""
        self._undo_the_test()
        chdir(self._scratch)
        sys.argv = ["program"]
        setrecursionlimit(1000)
        gc.enable()
        # A library that we know nothing about may draw random numbers too.
        self.program_needs.random_numbers = (
            bool(self._stateful_imports) or "random" in self._imports
        )
        for library in self._libraries:
            library.reset_child(seed)
        if not self._original_modules:
            self._original_modules = list(map(_module_state, self._watched))

    def save_libraries(self) -> list[Any]:
        return [library.save_child() for library in self._libraries]

    def restore_libraries(self, saved: list[Any]) -> None:
        for library, state in zip(self._libraries, saved, strict=True):
            library.restore_child(state)

    def report_to_test(self, message: Message) -> None:
        """Add the libraries' state that the submission has changed."""
        for library in self._libraries:
            library.report_to_test(message)

    def _undo_the_test(self) -> None:
        for (_, name), (owner, _) in list(self._original_attributes.items()):
            self._unpatch(owner, name)
        for name, value in self._original_variables.items():
            _set_variable(name, value)
        self._original_variables.clear()

    def follow(self, changes: dict[str, Any], decode: Callable[[Any], Any]) -> None:
        """Do here what the test did to its own interpreter."""
        if "folder" in changes:
            with contextlib.suppress(OSError):
                chdir(changes["folder"])
        if "arguments" in changes:
            sys.argv = changes["arguments"]
        if "depth" in changes:
            setrecursionlimit(changes["depth"])
        # Following a later library may import it, which must not disturb an earlier one's state.
        for library in reversed(self._libraries):
            library.follow_test(changes)
        for name, value in changes.get("environment", {}).items():
            self._original_variables.setdefault(name, environ.get(name))
            _set_variable(name, value)
        for owner, name, *value in changes.get("patches", ()):
            with contextlib.suppress(TypeError, AttributeError):  # not a thing that this side has
                if value:
                    self._patch(decode(owner), name, decode(value[0]))
                else:
                    self._unpatch(decode(owner), name)

    def _patch(self, owner: Any, name: str, value: Any) -> None:
        original = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        self._original_attributes.setdefault((id(owner), name), (owner, original))

    def _unpatch(self, owner: Any, name: str) -> None:
        if (id(owner), name) in self._original_attributes:
            _, original = self._original_attributes.pop((id(owner), name))
            if original is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, original)

    def settings(self) -> Any:
        """Return what a test or an import may have set, for comparison. None if it is unknown."""
        if self._original_attributes or self._original_variables:
            return None
        streams = (sys.stdin, sys.stdout, sys.stderr)
        try:
            return [
                (getcwd(), sys.argv.copy(), sys.getrecursionlimit(), gc.isenabled()),
                (repr(decimal.getcontext()), [*warnings.filters], warnings.showwarning),
                [(stream, stream.closed, stream.encoding) for stream in streams],
            ]
        except Exception:  # the submission may have replaced any of these
            return None

    def is_clean(self) -> bool:
        """Whether importing the program again is as good as a new process."""
        self._undo_the_test()
        return (
            not thread_count()
            and threading.active_count() == 1
            and not any(name in sys.modules for name in self._stateful_imports)
            and self._original_modules == list(map(_module_state, self._watched))
            and self._path == (sys.path, sys.meta_path)
            and (self._environment is None or self._environment == dict(environ))
            and sys.gettrace() is None
            and sys.getprofile() is None
            and not (sys.platform != "win32" and signal.getitimer(signal.ITIMER_REAL)[0])
            and _peak_memory_kb() < self._memory + _MEMORY_GROWTH_KB
        )


def _module_state(module: Any) -> dict[str, Any]:
    state: dict[str, Any] = vars(module).copy()
    if module is sys:
        for name in _SET_ANEW:
            state.pop(name, None)
    return state


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        environ.pop(name, None)
    else:
        environ[name] = value
