"""The interpreter around the submission: set up as the test has it, and put back afterwards."""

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
from importlib import import_module
from os import chdir, environ, getcwd
from random import seed
from sys import setrecursionlimit
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.libraries.numpy_values import SharedGenerator
from grader.wire.libraries.random_state import RandomState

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


def _peak_memory() -> int:
    if sys.platform == "win32":
        return sys.getallocatedblocks() // 16
    from resource import RUSAGE_SELF, getrusage

    return getrusage(RUSAGE_SELF).ru_maxrss // (1024 if sys.platform == "darwin" else 1)


class Surroundings:
    def __init__(self, scratch: str, imports: set[str]) -> None:
        self._scratch = scratch
        self._libraries = sorted(imports - _STATELESS)
        self._watched = [builtins]
        for name in sorted(imports & _STATELESS):
            self._watched.append(__import__(name))
        self._pristine: list[dict[str, Any]] = []
        self._environment = dict(environ) if "os" in imports else None
        self._path = [*sys.path], [*sys.meta_path]
        self._originals: dict[tuple[int, str], tuple[Any, Any]] = {}
        self._variables: dict[str, str | None] = {}
        self._memory = _peak_memory()
        self.uses_random = bool(imports - _STATELESS) or "random" in imports
        self.chance = RandomState()
        self.numpy_random = SharedGenerator()
        self._may_use_numpy = not imports <= sys.stdlib_module_names

    def renew(self, number: int) -> None:
        self._undo_the_test()
        chdir(self._scratch)
        sys.argv = ["program"]
        setrecursionlimit(1000)
        decimal.setcontext(decimal.Context())
        self.numpy_random.known = None
        gc.enable()
        if self.uses_random:
            seed(number)
            self.chance.settle()
        self._pristine = self._pristine or [_state(module) for module in self._watched]

    def _undo_the_test(self) -> None:
        for (_, name), (owner, _) in list(self._originals.items()):
            self._unpatch(owner, name)
        for name, value in self._variables.items():
            _set_variable(name, value)
        self._variables.clear()

    def follow(self, changes: dict[str, Any], decode: Callable[[Any], Any]) -> None:
        """Do here what the test did to its own interpreter."""
        if "folder" in changes:
            with contextlib.suppress(OSError):
                chdir(changes["folder"])
        if "arguments" in changes:
            sys.argv = changes["arguments"]
        if "depth" in changes:
            setrecursionlimit(changes["depth"])
        if "decimal" in changes:
            context = decimal.getcontext()
            context.prec, context.rounding = changes["decimal"]
        if "numpy-random" in changes and self._may_use_numpy:
            import_module("numpy.random")
            self.numpy_random.follow(changes["numpy-random"])
        if "random" in changes:
            self.chance.follow(changes["random"])
        for name, value in changes.get("environment", {}).items():
            self._variables.setdefault(name, environ.get(name))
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
        self._originals.setdefault((id(owner), name), (owner, original))

    def _unpatch(self, owner: Any, name: str) -> None:
        if (id(owner), name) in self._originals:
            _, original = self._originals.pop((id(owner), name))
            if original is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, original)

    def settings(self) -> Any:
        """What a test or an import may have set here. None if that includes a patch."""
        streams = (sys.stdin, sys.stdout, sys.stderr)
        try:
            return (
                None
                if self._originals or self._variables
                else [
                    (getcwd(), sys.argv.copy(), sys.getrecursionlimit(), gc.isenabled()),
                    (repr(decimal.getcontext()), [*warnings.filters], warnings.showwarning),
                    [(stream, stream.closed, stream.encoding) for stream in streams],
                ]
            )
        except Exception:
            return None

    def are_clean(self) -> bool:
        """Whether importing the program again is as good as a new process."""
        self._undo_the_test()
        return (
            not thread_count()
            and threading.active_count() == 1
            and not any(name in sys.modules for name in self._libraries)
            and self._pristine == [_state(module) for module in self._watched]
            and self._path == (sys.path, sys.meta_path)
            and (self._environment is None or self._environment == dict(environ))
            and sys.gettrace() is None
            and sys.getprofile() is None
            and not (sys.platform != "win32" and signal.getitimer(signal.ITIMER_REAL)[0])
            and _peak_memory() < self._memory + _MEMORY_GROWTH_KB
        )


def _state(module: Any) -> dict[str, Any]:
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
