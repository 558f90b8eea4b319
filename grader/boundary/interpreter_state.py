"""Track what a test does to its own interpreter, so that the child can do the same.

That covers patches of library functions, the environment, `sys.argv`, the working folder, the
recursion limit, and the global state that library adapters share. The other end is
`languages/python/child/interpreter_state.py`.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from io import StringIO
from os import chdir, getcwd
from sys import _getframe, getrecursionlimit, setrecursionlimit
from types import ModuleType
from typing import Any, NamedTuple

from grader.boundary.code_origin import CodeOrigin
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import Message
from grader.wire.libraries.adapter import ProgramNeeds
from grader.wire.libraries.registry import shared_states
from grader.wire.proxies import ProxyClass

__builtins__ = OWN_BUILTINS

_ABSENT = object()
_OFTEN_PATCHED = ("builtins", "sys", "random", "time", "os", "os.path", "datetime", "math")
_STAYS_HERE = ("stdin", "stdout", "stderr", "argv", "path", "modules", "environ")
"""Attributes of `sys` and `os` that are not sent as patches."""
_TEST_NAME = "PYTEST_CURRENT_TEST"
_ENVIRON = os.environ


class _Patch(NamedTuple):
    """A replaced attribute of a library's module or class. Either value may be `_ABSENT`."""

    owner: Any
    original: Any
    replacement: Any


_Patches = dict[tuple[int, str], _Patch]
"""By the owner's `id` and the attribute's name. It is replaced on each change, never edited."""


@dataclass
class State:
    """The interpreter's settings at one moment. The defaults are those of a new child."""

    folder: str
    recursion_limit: int = 1000
    arguments: list[str] = field(default_factory=lambda: ["program"])
    environment: dict[str, str] = field(default_factory=dict)
    patches: _Patches = field(default_factory=dict)
    libraries: list[Any] = field(default_factory=list)
    """What each library's `SharedState` has saved."""


class InterpreterState:
    """Knows what the child has been told about the interpreter, and finds what has changed since.

    `begin` starts a collection, `last_sent` saves the state at its end, and `restore` returns to
    that state before each test. `changes` runs for every message. So it reads the environment and
    the working folder, which are slow to read, only after `mark_dirty`.
    """

    def __init__(self, origin: CodeOrigin, scratch: str, is_library: Callable[[Any], Any]) -> None:
        self._origin = origin
        self._is_library = is_library
        self._patches: _Patches = {}
        self._raw_environment: Any = None
        self._original = State(scratch, environment=dict(_ENVIRON))
        self._last_sent = self._original
        self._streams = sys.stdout, sys.stderr
        self._dirty = True
        self.program_needs = ProgramNeeds()
        self._libraries = shared_states(self.program_needs)
        interpreter_state = self

        class Watched(ModuleType):
            """A library's module, which reports the assignments that the tests make to it."""

            def __setattr__(self, name: str, value: Any) -> None:
                if origin.has_file(_getframe(1).f_code.co_filename):
                    interpreter_state._record_patch(self, name, value)
                ModuleType.__setattr__(self, name, value)

        self._watched_class = Watched
        for name in _OFTEN_PATCHED:
            self.watch(__import__(name, fromlist=["_"]))

    def mark_dirty(self) -> None:
        """Note that the environment or the working folder may have changed."""
        self._dirty = True

    def watch(self, module: Any) -> None:
        """Notice plain assignments, as in `builtins.input = fake`."""
        if type(module) is ModuleType and self._is_library(module):
            module.__class__ = self._watched_class

    def watch_patchers(self) -> None:
        """Notice `mock.patch` and `monkeypatch`. Both call `setattr`, and look it up by name."""

        def set_attribute(owner: Any, name: str, value: Any) -> None:
            self._record_patch(owner, name, value)
            setattr(owner, name, value)

        def delete_attribute(owner: Any, name: str) -> None:
            self._record_patch(owner, name, _ABSENT)
            delattr(owner, name)

        for name in ("unittest.mock", "_pytest.monkeypatch"):
            if name in sys.modules:
                vars(sys.modules[name]).update(setattr=set_attribute, delattr=delete_attribute)

    def _belongs_to_library(self, owner: Any) -> bool:
        kind = type(owner)
        if issubclass(kind, ProxyClass):
            return False
        if issubclass(kind, type):
            return bool(self._is_library(sys.modules.get(owner.__module__)))
        return issubclass(kind, ModuleType) and bool(self._is_library(owner))

    def _record_patch(self, owner: Any, name: str, value: Any) -> None:
        """Note an assignment that is about to be made, if the child must repeat it."""
        if not self._belongs_to_library(owner):
            return
        if (owner is sys or owner is os) and name in _STAYS_HERE:
            return
        key = (id(owner), name)
        earlier = self._patches.get(key)
        original = earlier.original if earlier else vars(owner).get(name, _ABSENT)
        self._patches = {**self._patches, key: _Patch(owner, original, value)}
        if value is original:
            del self._patches[key]

    def begin(self, seed: int) -> None:
        """Enter the state of a child that has just been reset with this seed."""
        self._original.libraries = [library.initial(seed) for library in self._libraries]
        self.restore(self._original)

    def last_sent(self) -> State:
        """Return the state as the child knows it now."""
        return replace(self._last_sent, libraries=[library.save() for library in self._libraries])

    def restore(self, state: State) -> None:
        """Put this interpreter into `state`. The child is about to be in it too."""
        self._restore_patches(state.patches)
        chdir(state.folder)
        for library, saved in zip(self._libraries, state.libraries, strict=True):
            library.restore(saved)
        setrecursionlimit(state.recursion_limit)
        sys.argv = list(state.arguments)
        sys.stdin = StringIO()  # unscripted input ends at once
        sys.stdout, sys.stderr = self._streams
        if self._last_sent.environment is not state.environment or self._environment_changed():
            for name in _ENVIRON.keys() - state.environment.keys():
                del _ENVIRON[name]
            _ENVIRON.update(state.environment)
            self._environment_changed()  # so that this does not count as the test's change
        self._last_sent = replace(state)

    def _restore_patches(self, patches: _Patches) -> None:
        for key in self._patches.keys() | patches.keys():
            _, name = key
            if key in patches:
                owner, _, value = patches[key]
            else:
                owner, value, _ = self._patches[key]
            if value is not _ABSENT:
                setattr(owner, name, value)
            elif name in vars(owner):
                delattr(owner, name)
        self._patches = patches

    def _environment_changed(self) -> bool:
        """Whether the environment differs from when this was last asked."""
        if not self._dirty:
            return False
        self._dirty = False
        raw = _ENVIRON._data.copy()  # type: ignore[attr-defined]
        raw.pop(_ENVIRON.encodekey(_TEST_NAME), None)  # it would tell the child a hidden test's ID
        changed = raw != self._raw_environment
        self._raw_environment = raw
        return bool(changed)

    def changes(self, encode: Callable[[Any], Any], borrowed_frames: int) -> Message:
        """Return what the child has not been told yet. From now on, it counts as told."""
        last_sent = self._last_sent
        changes: Message = {}
        if self._dirty:
            folder = getcwd()
            if folder != last_sent.folder:
                changes["folder"] = last_sent.folder = folder
        limit = getrecursionlimit() - borrowed_frames
        if limit != last_sent.recursion_limit:
            changes["depth"] = last_sent.recursion_limit = limit
        if sys.argv != last_sent.arguments:
            last_sent.arguments = list(sys.argv)
            changes["arguments"] = list(map(str, sys.argv))
        for library in self._libraries:
            library.report_to_child(changes)
        if self._dirty and self._environment_changed():
            variables = self._changed_variables()
            if variables:
                changes["environment"] = variables
        if self._patches is not last_sent.patches:
            changes["patches"] = self._changed_patches(encode)
        return changes

    def _changed_variables(self) -> dict[str, str | None]:
        """Return the new value of each variable that has changed, or None if it was removed."""
        before = self._last_sent.environment
        now = self._last_sent.environment = dict(_ENVIRON)
        changed = {}
        for name in before | now:
            if before.get(name) != now.get(name) and not name.startswith("PYTEST_"):
                changed[name] = now.get(name)
        return changed

    def _changed_patches(self, encode: Callable[[Any], Any]) -> list[list[Any]]:
        """Return `[owner, name, value]` for each new patch, and `[owner, name]` to undo one."""
        before = self._last_sent.patches
        self._last_sent.patches = self._patches
        changed = []
        for key, patch in (before | self._patches).items():
            _, name = key
            if key not in self._patches or patch.replacement is _ABSENT:
                changed.append([encode(patch.owner), name])
            elif before.get(key) is not self._patches[key]:
                changed.append([encode(patch.owner), name, encode(patch.replacement)])
        return changed

    def follow_child(self, message: Message) -> None:
        """Take in the libraries' state that the child has sent along with a message."""
        for library in self._libraries:
            library.follow_child(message)
