"""Tell the tests' own code from libraries."""

import os
import sys
import sysconfig
from collections.abc import Iterable
from typing import Any

import grader
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    forms = {form for path in paths for form in (os.path.abspath(path), os.path.realpath(path))}
    return tuple(form.rstrip(os.sep) + os.sep for form in forms)


class CodeOrigin:
    """A virtual environment, or the grader itself, may lie in the course's folder."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._own = _folders(folders)
        installed = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
        packages = [path for path in sys.path if path.endswith("-packages")]
        self._libraries = _folders([*installed, *packages, *grader.__path__])

    def is_library(self, path: str) -> bool:
        return path.startswith(self._libraries)

    def has_file(self, path: Any) -> bool:
        return type(path) is str and path.startswith(self._own) and not self.is_library(path)

    def has_module(self, name: Any) -> bool:
        module = sys.modules.get(name) if type(name) is str else None
        try:
            state = object.__getattribute__(module, "__dict__")
        except AttributeError:
            return False
        if state.get("__file__") is None:  # a folder without `__init__.py`
            return any(map(self.has_file, getattr(state.get("__path__"), "_path", ())))
        return self.has_file(state["__file__"])

    def modules(self) -> list[str]:
        return [name for name in list(sys.modules) if self.has_module(name)]
