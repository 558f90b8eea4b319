"""Find the submission's modules, compile each once, and import them afresh for each test."""

import contextlib
import inspect
import os
import re
import sys
import traceback
from importlib import import_module, reload
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from types import CodeType, ModuleType
from typing import Any

from grader.languages.python.child.cells import compile_source
from grader.unpatched import OWN_BUILTINS
from grader.wire.type_hints import forget_hints

__builtins__ = OWN_BUILTINS

# No two neighbouring parts match the same character, so a scan takes linear time.
_IMPORT = re.compile(r"\bfrom[ \t]+(\w+)(?:\.[\w.]*)?[ \t]+import\b|\bimport[ \t]([\w., \t]+)")
_FRAMES_KEPT = 12
_OUTER_FRAMES_KEPT = 3


def _name_of(code: CodeType) -> str:
    name: str = getattr(code, "co_qualname", code.co_name)  # since Python 3.11
    return name.rpartition("<locals>.")[2]


def _listing(folder: str) -> dict[str, int]:
    """Map the path of each folder and file to the time of its last change. A folder has 0."""
    found = {}
    for parent, _, files in os.walk(folder):
        found[parent] = 0
        for file in files:
            path = os.path.join(parent, file)
            found[path] = os.lstat(path).st_mtime_ns
    return found


class _Loader(SourceFileLoader):
    """Loads a module from the source that was read at the start, and compiles it only once."""

    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self._source = source
        self._code: CodeType | None = None

    def get_code(self, fullname: str) -> CodeType:
        if self._code is None:
            self._code = compile_source(self._source, self.path)
        return self._code


class Program:
    """The submission's files, and the import finder that serves them.

    It puts itself first on `sys.meta_path`. A file may shadow a module of the standard library only
    if the assignment requires a module of that name.
    """

    def __init__(self, folder: str, required: list[str]) -> None:
        self.folder = folder + os.sep
        self.imports: set[str] = set()
        """The top-level names that the source seems to import."""
        self.finalizes = False
        """Whether it has a `__del__`, which could run during a later test."""
        self._loaders: dict[str, _Loader] = {}
        self._packages: dict[str, str] = {}
        reserved = {*sys.stdlib_module_names, "grader"} - {*required}
        for parent, _, files in os.walk(folder):
            for file in files:
                if file.endswith(".py"):
                    self._add_file(os.path.join(parent, file), reserved)
        self._listing = _listing(self.folder)
        self._names = {*self._loaders, *self._packages}
        self.imports -= self._names
        sys.meta_path.insert(0, self)

    def _add_file(self, path: str, reserved: set[str]) -> None:
        *parents, last = path[len(self.folder) :].removesuffix(".py").split(os.sep)
        top_level = parents[0] if parents else last
        if top_level in reserved or (last == "__init__" and not parents):
            return
        with open(path, "rb") as file:
            source = file.read()
        for depth in range(1, len(parents) + 1):
            self._packages[".".join(parents[:depth])] = os.path.join(self.folder, *parents[:depth])
        name = ".".join(parents if last == "__init__" else [*parents, last])
        self._loaders[name] = _Loader(name, path, source)
        self.finalizes |= b"__del__" in source
        for origin, listed in _IMPORT.findall(source.decode(errors="replace")):
            if origin:  # from origin import ...
                self.imports.add(origin)
            else:  # import a, b.c as d
                self.imports.update(re.findall(r"(?:^|,)\s*(\w+)", listed))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        loader = self._loaders.get(name)
        spec = ModuleSpec(name, loader, origin=loader.path if loader else None)
        spec.has_location = loader is not None
        if name in self._packages and (loader is None or loader.path.endswith("__init__.py")):
            spec.submodule_search_locations = [self._packages[name]]
        return spec

    def loader_of(self, name: str) -> _Loader | None:
        """Return the loader of a module's file. `pkg.__init__` names a package's."""
        return self._loaders.get(name.removesuffix(".__init__"))

    def has_written(self) -> bool:
        """Whether anything in the program's folder has changed since this process started."""
        return _listing(self.folder) != self._listing

    def forget(self) -> dict[str, ModuleType]:
        """Unload every module, and return them."""
        forget_hints()
        return {name: sys.modules.pop(name) for name in self.loaded()}

    def loaded(self) -> dict[str, ModuleType]:
        return {name: sys.modules[name] for name in self._names if name in sys.modules}

    def owns(self, name: object) -> bool:
        """Whether a module of this name is the submission's."""
        return type(name) is str and name in self._names

    def load(self, name: str, how: str) -> ModuleType:
        """Import a module. `how` is "once", "again", "reload", or "empty" to not run it yet."""
        if how == "again":
            sys.modules.pop(name, None)
        if how == "reload":
            return reload(sys.modules[name])
        if name not in self._names:  # or a library's module of that name would be found
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if how == "empty":  # a reload will fill it
            import_module(name.rpartition(".")[0] or "sys")
            sys.modules[name] = module_from_spec(self.find_spec(name))  # type: ignore[arg-type]
        return import_module(name)

    def exports(self, module: ModuleType) -> dict[str, Any]:
        """Map each name that `import *` gives to its module and name in a library, or to None."""
        public = [name for name in vars(module) if not name.startswith("_")]
        return {
            name: self._library_home(getattr(module, name))
            for name in getattr(module, "__all__", public)
        }

    def _library_home(self, value: Any) -> tuple[str, str] | None:
        if isinstance(value, ModuleType):
            return None if self.owns(value.__name__) else (value.__name__, "")
        if inspect.isclass(value) or inspect.isroutine(value):
            home, name = getattr(value, "__module__", None), getattr(value, "__name__", "")
            if not self.owns(home) and getattr(sys.modules.get(home or ""), name, None) is value:
                return str(home), name
        return None

    def frames(self, error: BaseException) -> list[list[Any]]:
        """Return the file, line and function of the program's own frames, outermost first.

        `error` must be the exception that is being handled.
        """
        found = []
        for frame, line in traceback.walk_tb(sys.exc_info()[2]):
            code = frame.f_code
            if code.co_filename.startswith(self.folder):
                found.append([self._relative(code.co_filename), line or 1, _name_of(code)])
        if type(error) in (SyntaxError, IndentationError, TabError):
            with contextlib.suppress(AttributeError):
                syntax: Any = error
                found.append([self._relative(syntax.filename), syntax.lineno or 1, "<module>"])
        if len(found) > _FRAMES_KEPT:
            inner = _FRAMES_KEPT - _OUTER_FRAMES_KEPT
            return found[:_OUTER_FRAMES_KEPT] + found[-inner:]
        return found

    def locate(self, target: Any, name: str | None) -> tuple[str, int] | None:
        """Return the file and line at which a function, or an object's method, begins."""
        if name is not None:
            target = inspect.getattr_static(target, name, None)
        elif isinstance(target, type):
            target = inspect.getattr_static(target, "__init__", None)
        if isinstance(target, property):
            target = target.fget
        code = getattr(inspect.unwrap(getattr(target, "__func__", target)), "__code__", None)
        if code is None or not code.co_filename.startswith(self.folder):
            return None
        return self._relative(code.co_filename), code.co_firstlineno

    def _relative(self, path: str) -> str:
        return path.removeprefix(self.folder).replace(os.sep, "/")
