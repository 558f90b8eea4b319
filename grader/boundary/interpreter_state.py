"""What a test does to its own interpreter, and the child must see too.

That is: patches of library functions, `random` and NumPy's, the environment, `sys.argv`, the
working folder, the recursion limit and the precision of `decimal`.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Context, getcontext, setcontext
from io import StringIO
from os import chdir, getcwd
from random import getstate, seed, setstate
from sys import _getframe, getrecursionlimit, modules, setrecursionlimit
from types import ModuleType
from typing import Any

from grader.boundary.code_origin import CodeOrigin
from grader.unpatched import OWN_BUILTINS
from grader.wire.libraries.numpy_values import SharedGenerator
from grader.wire.libraries.random_state import RandomState
from grader.wire.proxies import ProxyClass

__builtins__ = OWN_BUILTINS

_ABSENT = object()
_OFTEN_PATCHED = ("builtins", "sys", "random", "time", "os", "os.path", "datetime", "math")
_STAYS_HERE = ("stdin", "stdout", "stderr", "argv", "path", "modules", "environ")
_TEST_NAME = "PYTEST_CURRENT_TEST"
_ENVIRON = os.environ
_Patches = dict[tuple[int, str], tuple[Any, Any, Any]]
"""The owner, the original and the replacement, by the owner's `id` and the name."""


@dataclass
class State:
    folder: str
    random: Any
    depth: int = 1000
    arguments: list[str] = field(default_factory=lambda: ["program"])
    environment: dict[str, str] = field(default_factory=dict)
    patches: _Patches = field(default_factory=dict)
    decimal: tuple[int, str] = (Context().prec, Context().rounding)
    arrays: tuple[str, ...] = ()
    numpy_random: Any = None


class InterpreterState:
    def __init__(self, origin: CodeOrigin, scratch: str, is_library: Callable[[Any], Any]) -> None:
        self._origin = origin
        self._is_library = is_library
        self._patches: _Patches = {}
        self._raw_environment: Any = None
        self._original = State(scratch, None, environment=dict(_ENVIRON))
        self._told = self._original
        self._streams = sys.stdout, sys.stderr
        self._stirred = True
        self.chance = RandomState()
        self.numpy_random = SharedGenerator()
        self.shares_random = False
        interpreter_state = self

        class Watched(ModuleType):
            def __setattr__(self, name: str, value: Any) -> None:
                if origin.has_file(_getframe(1).f_code.co_filename):
                    interpreter_state._note(self, name, value)
                ModuleType.__setattr__(self, name, value)

        self._watched = Watched
        for name in _OFTEN_PATCHED:
            self.watch(__import__(name, fromlist=["_"]))

    def mark_dirty(self) -> None:
        """The environment or the working folder may have changed."""
        self._stirred = True

    def watch(self, module: Any) -> None:
        """Notice plain assignments, as in `builtins.input = fake`."""
        if type(module) is ModuleType and self._is_library(module):
            module.__class__ = self._watched

    def watch_patchers(self) -> None:
        """`mock.patch` and `monkeypatch` both end in `setattr`, which they look up by name."""

        def set_attribute(owner: Any, name: str, value: Any) -> None:
            self._note(owner, name, value)
            setattr(owner, name, value)

        def delete_attribute(owner: Any, name: str) -> None:
            self._note(owner, name, _ABSENT)
            delattr(owner, name)

        for name in ("unittest.mock", "_pytest.monkeypatch"):
            if name in sys.modules:
                vars(sys.modules[name]).update(setattr=set_attribute, delattr=delete_attribute)

    def _note(self, owner: Any, name: str, value: Any) -> None:
        kind = type(owner)
        if issubclass(kind, type):
            if issubclass(kind, ProxyClass) or not self._is_library(
                sys.modules.get(owner.__module__)
            ):
                return
        elif not issubclass(kind, ModuleType) or not self._is_library(owner):
            return
        if (owner is sys or owner is os) and name in _STAYS_HERE:
            return
        key = (id(owner), name)
        original = self._patches[key][1] if key in self._patches else vars(owner).get(name, _ABSENT)
        self._patches = {**self._patches, key: (owner, original, value)}
        if value is original:
            del self._patches[key]

    def begin(self, number: int) -> None:
        """Go back to how a new child has things."""
        seed(number)
        self._original.random = getstate()
        self.restore(self._original)

    def told(self) -> State:
        """What the child knows now."""
        return replace(self._told, random=getstate(), numpy_random=self.numpy_random.known)

    def restore(self, state: State) -> None:
        """Make `state` true here. The child is about to be in it too."""
        for key in self._patches.keys() | state.patches.keys():
            owner, original, _ = self._patches.get(key) or state.patches[key]
            value = state.patches[key][2] if key in state.patches else original
            if value is not _ABSENT:
                setattr(owner, key[1], value)
            elif key[1] in vars(owner):
                delattr(owner, key[1])
        self._patches = state.patches
        chdir(state.folder)
        setstate(state.random)
        self.chance.settle()
        self.numpy_random.known = None
        if state.numpy_random:
            self.numpy_random.follow(state.numpy_random)
        elif "numpy.random" in modules:
            modules["numpy.random"].seed(state.random[1][1])
        setcontext(Context(*state.decimal))
        setrecursionlimit(state.depth)
        sys.argv = list(state.arguments)
        sys.stdin = StringIO()  # unscripted input ends at once
        sys.stdout, sys.stderr = self._streams
        if self._told.environment is not state.environment or self._environment_changed():
            for name in _ENVIRON.keys() - state.environment.keys():
                del _ENVIRON[name]
            _ENVIRON.update(state.environment)
            self._environment_changed()
        self._told = replace(state)

    def _environment_changed(self) -> bool:
        if not self._stirred:
            return False
        self._stirred = False
        raw = _ENVIRON._data.copy()  # type: ignore[attr-defined]
        raw.pop(_ENVIRON.encodekey(_TEST_NAME), None)  # it would tell the child a hidden test's ID
        changed = raw != self._raw_environment
        self._raw_environment = raw
        return bool(changed)

    def changes(self, encode: Callable[[Any], Any], borrowed_frames: int) -> dict[str, Any]:
        """What the child has not been told yet."""
        told = self._told
        news: dict[str, Any] = {}
        if self._stirred and (folder := getcwd()) != told.folder:
            news["folder"] = told.folder = folder
        if (depth := getrecursionlimit() - borrowed_frames) != told.depth:
            news["depth"] = told.depth = depth
        if sys.argv != told.arguments:
            told.arguments = list(sys.argv)
            news["arguments"] = list(map(str, sys.argv))
        if self.shares_random and (state := self.chance.news()):
            news["random"] = state
        if ((context := getcontext()).prec, context.rounding) != told.decimal:
            news["decimal"] = told.decimal = context.prec, context.rounding
        if "numpy" in modules:
            if (loaded := ("numpy", "pandas")[: 1 + ("pandas" in modules)]) != told.arrays:
                news["arrays"] = told.arrays = loaded
            if "numpy.random" in modules and (state := self.numpy_random.news()):
                news["numpy-random"] = state
        if self._stirred and self._environment_changed():
            before, now = told.environment, dict(_ENVIRON)
            changed = {
                name: now.get(name)
                for name in {**before, **now}
                if before.get(name) != now.get(name) and not name.startswith("PYTEST_")
            }
            news |= {"environment": changed} if changed else {}
            told.environment = now
        if self._patches is not told.patches:
            before_patches, told.patches = told.patches, self._patches
            news["patches"] = patches = []
            for key, (owner, _, value) in {**before_patches, **self._patches}.items():
                if key not in self._patches or value is _ABSENT:
                    patches.append([encode(owner), key[1]])
                elif before_patches.get(key) is not self._patches[key]:
                    patches.append([encode(owner), key[1], encode(value)])
        return news
