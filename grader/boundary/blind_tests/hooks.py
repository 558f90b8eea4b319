"""Looks at what is installed in the test process: tracers, profilers, import hooks and stubs."""

import gc
import re
import sys
import threading
from _tracemalloc import is_tracing
from collections.abc import Iterator, Mapping
from importlib.machinery import PathFinder
from sys import getprofile, gettrace
from types import ModuleType
from typing import Any

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.importer import ModuleProxy
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_MONITORING_TOOLS = 6
_MAKERS_OF_FAKES = ("builtins", "types", "unittest.mock", "mock.mock")
_own = object.__getattribute__


class InstalledHooks:
    """Lists what is installed in this process now, whoever has installed it and however."""

    def __init__(self, origin: CodeOrigin, program: Mapping[str, bytes]) -> None:
        self._origin = origin
        self._words_of_program = set(re.findall(rb"\w+", b" ".join(program.values())))
        self._real_modules = dict(sys.modules)
        """The entries of `sys.modules` that are known to be no stubs."""

    def now(self) -> list[str]:
        """Describe each one, so as to complete "The test ..."."""
        return [*_tracers(), *self._callbacks(), *self._stubs()]

    def _callbacks(self) -> Iterator[str]:
        """Find the tests' own. Libraries install both kinds for purposes of their own."""
        for callback in gc.callbacks:
            if self._origin.has_module(getattr(callback, "__module__", None)):
                yield "listens with `gc.callbacks`"
        for finder in sys.meta_path:
            kind = finder if isinstance(finder, type) else type(finder)
            if self._origin.has_module(kind.__module__):
                yield f"puts `{kind.__name__}` in `sys.meta_path`"

    def _stubs(self) -> Iterator[str]:
        if sys.modules == self._real_modules:  # this runs for every request
            return
        known = self._real_modules
        self._real_modules = {}
        for name, value in list(sys.modules.items()):
            is_known = name in known and known[name] is value
            if not is_known and self._is_stub(name, value):
                yield f"puts a stub for `{name}` in `sys.modules`"
            else:
                self._real_modules[name] = value

    def _is_stub(self, name: str, value: Any) -> bool:
        kind = type(value)
        if not issubclass(kind, ModuleType):
            # A library may replace itself with an object, but not with one of these.
            maker = kind.__module__
            return maker in _MAKERS_OF_FAKES or self._origin.has_module(maker)
        namespace = _own(value, "__dict__")
        file = namespace.get("__file__")
        if kind is ModuleProxy or self._origin.has_file(file):
            is_unusual = namespace.get("__name__") != name
        else:
            is_unusual = getattr(namespace.get("__spec__"), "loader", None) is None
        # Libraries and tests also make modules by hand under names of their own.
        return is_unusual and self._could_be_imported(name)

    def _could_be_imported(self, name: str) -> bool:
        """Whether a submission might import a module of this name."""
        package, _, last = name.rpartition(".")
        if package:
            path = getattr(sys.modules.get(package), "__path__", None)
            return type(path) is list and PathFinder.find_spec(last, path) is not None
        return (
            name in sys.stdlib_module_names
            or name.encode() in self._words_of_program
            or PathFinder.find_spec(name, self._library_folders()) is not None
        )

    def _library_folders(self) -> list[str]:
        return [folder for folder in sys.path if self._origin.is_library(f"{folder}{os.sep}")]


def _tracers() -> Iterator[str]:
    if gettrace() or threading.gettrace():
        yield "traces calls with `sys.settrace`"
    if getprofile() or threading.getprofile():
        yield "profiles calls with `sys.setprofile`"
    if is_tracing():
        yield "measures memory with `tracemalloc`"
    if sys.version_info >= (3, 12):
        for number in range(_MONITORING_TOOLS):
            tool = sys.monitoring.get_tool(number)
            if tool is not None:
                yield f"watches calls with `sys.monitoring` (as `{tool}`)"
