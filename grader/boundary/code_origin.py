"""Tell the tests' own code from libraries, and both from the grader's."""

import os
import sys
import sysconfig
from collections.abc import Iterable
from sys import _getframe
from types import FrameType
from typing import Any

import grader
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


def module_of(frame: FrameType) -> str:
    """Return the name of the module whose code a frame runs."""
    name = frame.f_globals.get("__name__")
    return name if type(name) is str else ""


def is_graders(frame: FrameType) -> bool:
    return module_of(frame).startswith("grader.")


def outside_caller() -> FrameType:
    """Return the nearest frame on the stack that is not the grader's, or else the outermost."""
    frame = _getframe()
    while is_graders(frame) and frame.f_back:
        frame = frame.f_back
    return frame


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    """Return prefixes for `startswith`: each folder with and without its links resolved."""
    prefixes = set()
    for path in paths:
        for form in (os.path.abspath(path), os.path.realpath(path)):
            prefixes.add(form.rstrip(os.sep) + os.sep)
    return tuple(prefixes)


class CodeOrigin:
    """Decides whether a file or a module is the tests' own code, or a library's.

    The tests' code is what lies in the given folders, except for libraries: a virtual environment,
    or the grader itself, may lie in the course's folder too.
    """

    def __init__(self, folders: Iterable[str]) -> None:
        self._own = _folders(folders)
        installed = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
        packages = [path for path in sys.path if path.endswith("-packages")]
        self._libraries = _folders([*installed, *packages, *grader.__path__])

    def is_library(self, path: str) -> bool:
        return path.startswith(self._libraries)

    def has_file(self, path: Any) -> bool:
        """Whether this is the path of a file of the tests' own."""
        return type(path) is str and path.startswith(self._own) and not self.is_library(path)

    def has_module(self, name: Any) -> bool:
        """Whether this is the name of a loaded module of the tests' own."""
        if type(name) is not str:
            return False
        module = sys.modules.get(name)
        try:
            state = object.__getattribute__(module, "__dict__")
        except AttributeError:
            return False
        if state.get("__file__") is None:  # a folder without `__init__.py`
            return any(map(self.has_file, getattr(state.get("__path__"), "_path", ())))
        return self.has_file(state["__file__"])

    def modules(self) -> list[str]:
        """Return the names of the tests' own modules that are loaded now."""
        return [name for name in list(sys.modules) if self.has_module(name)]
