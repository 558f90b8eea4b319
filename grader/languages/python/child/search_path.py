"""Find a module in a folder that the submission has added to `sys.path` by a relative name."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


class WorkingFolderFinder:
    """The last finder on `sys.meta_path`.

    At home, the working folder is the program's, so `sys.path.append("lib")` finds its `lib/`.
    Here they are two, and a search in the first is repeated in the second.
    """

    def __init__(self, code: str, working_folder: str) -> None:
        self._code = code
        self._working_folder = os.path.join(working_folder, "")

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if path is not None:
            return None
        folders = []
        for entry in sys.path:
            whole = os.path.abspath(entry)
            if whole.startswith(self._working_folder):
                folders.append(os.path.join(self._code, whole.removeprefix(self._working_folder)))
        return PathFinder.find_spec(name, folders)
