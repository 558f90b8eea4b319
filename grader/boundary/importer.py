"""Let the tests import the submission's modules, as proxies.

If a module or a name is missing, the test file gets a placeholder instead of an error. So the file
is still collected, and only the tests that use the missing thing fail.
"""

from __future__ import annotations

import ast
import linecache
import pickle
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.machinery import ModuleSpec
from opcode import opname
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from grader.boundary.code_origin import is_graders, module_of
from grader.boundary.faults import Fault
from grader.unpatched import OWN_BUILTINS
from grader.wire.libraries.registry import BY_NAME
from grader.wire.operations import METHODS

if TYPE_CHECKING:
    from grader.boundary.bridge import Bridge
    from grader.boundary.supervisor import CpuAllowance

__builtins__ = OWN_BUILTINS

Exports = dict[str, dict[str, tuple[str, str] | None]]
"""By module, the names that the tests took from the reference.

A name that the reference itself imported from a library maps to that library's module and name.
The entry `"*"` lists the names that `import *` gave, parted by spaces.
"""

_LOCAL = frozenset({"__name__", "__spec__", "__loader__", "__package__", "__path__", "__class__"})
_NAMED_IN_SOURCE = ("IMPORT_FROM", "LOAD_ATTR", "LOAD_METHOD")
"""The instructions by which source code spells a name out, unlike `getattr` or `hasattr`."""
_STAR_IMPORT = ("IMPORT_STAR", "CALL_INTRINSIC_1")
_own = object.__getattribute__


class Importer:
    """The import finder and loader of the submission's modules.

    A process has only one, because it has only one `sys.modules`. `begin_collection`
    forgets the last submission's modules, `end_collection` notes those that the test files
    imported, and `reset` goes back to these before each test. During the reference run,
    it fills `exports`, and only what is listed there ever gets a placeholder.
    """

    def __init__(
        self,
        bridge: Bridge,
        top_level_names: Iterable[str],
        explain: Callable[[str, BaseException], Fault],
    ) -> None:
        self.bridge = bridge
        self.exports: Exports = {}
        self.allowance: CpuAllowance | None = None
        """Each import at collection gets this afresh."""
        self.fatal: dict[str, Fault] = {}
        """Imports that ended the child. They are not tried again for this program."""
        self.absent: list[Fault] = []
        """Why placeholders were handed out in this collection."""
        self.loaded: set[str] = set()
        self._top_level_names = frozenset(top_level_names)
        self._explain = explain
        self._imported: dict[str, ModuleType] = {}
        self._imported_at_collection: dict[str, ModuleType] = {}
        self._cache: dict[tuple[ModuleType, str], Any] = {}
        """Attributes of modules that were fetched during this collection."""
        self._cache_valid_at = -1
        """The bridge's count of requests when the cache was last known to be right."""
        bridge.importer = self

    def serves(self, name: str) -> bool:
        """Whether a module of this name belongs to the submission."""
        return name.partition(".")[0] in self._top_level_names

    def begin_collection(self) -> None:
        self._imported_at_collection = {}
        self.absent = []
        self.loaded = set()
        for name in list(filter(self.serves, sys.modules)):
            del sys.modules[name]
        self._imported.clear()
        self._cache.clear()
        sys.meta_path[:] = [self, *(each for each in sys.meta_path if each is not self)]

    def end_collection(self) -> None:
        self._imported_at_collection = {
            name: sys.modules[name] for name in self._imported if name in sys.modules
        }

    def reset(self) -> None:
        for name in self._imported:
            sys.modules.pop(name, None)
        sys.modules.update(self._imported_at_collection)
        self._imported = dict(self._imported_at_collection)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self.serves(name):
            if name in BY_NAME:
                BY_NAME[name].before_import(self.bridge)
            return None
        return ModuleSpec(name, self, loader_state=target)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """Import a module in the child and return its proxy, or a stand-in if that fails."""
        name = spec.name
        bridge = self.bridge
        fault = self.fatal.get(name)
        if fault is None:
            try:
                return self._import(name)
            except Fault as fatal:
                if bridge.dead is fatal and not any(fatal is each for each in self.fatal.values()):
                    self.fatal[name] = fatal
                    fatal.failure = self._explain(name, fatal).failure
                raise
            except BaseException as error:
                if not self._allows_placeholder(name, None):
                    raise
                fault = self._explain(name, error)
        elif not bridge.collecting:
            bridge.refuse(fault)
        self.absent.append(fault)
        self._imported[name] = module = ModuleProxy(self, name, True, fault)
        return module

    def _import(self, name: str) -> ModuleType:
        bridge = self.bridge
        if bridge.collecting and self.allowance:
            bridge.supervisor.allow(self.allowance)
        undisturbed = self._cache_valid_at == bridge.requests and name not in self._imported
        module = bridge.request("import", name, "again" if name in self._imported else "once")
        # An import may well rebind another module's counter, but hardly its classes or functions.
        if undisturbed and all(map(callable, self._cache.values())):
            self._cache_valid_at = bridge.requests
        if type(module) is not ModuleProxy or _own(module, "__name__") != name:
            raise ImportError(f"{name} replaced itself with something that is not its module")
        self._imported[name] = module
        self.loaded.add(name)
        if self.bridge.policy.recording:
            self.exports.setdefault(name, {})
        return module

    def exec_module(self, module: ModuleType) -> None:
        """Do nothing, for the child has run the module already, unless this is a reload."""
        if module.__spec__ and module.__spec__.loader_state is module:
            self.bridge.request("import", module.__name__, "reload")
            self.bridge.cache_generation = object()

    def _allows_placeholder(self, module: str, name: str | None) -> bool:
        """Whether a placeholder may stand in, so that the rest of the test file still runs."""
        return (
            self.bridge.collecting
            and not self.bridge.policy.recording
            and module in self.exports
            and (name is None or name in self.exports[module])
            and not _inside_try(self.bridge)
        )

    def look_up(self, module: ModuleProxy, name: str, caller: FrameType) -> Any:
        """Return an attribute of a submission's module for `caller`, or a placeholder for it."""
        module_name = _own(module, "__name__")
        fault = _own(module, "_fault")
        instruction = _instruction(caller)
        starred = instruction in _STAR_IMPORT
        if starred and name == "__all__":
            return self._star_names(module, module_name)
        if starred and (home := self.exports[module_name].get(name)):
            # Were it the submission's `math`, the test would ask it whether the answer is close.
            return _from_library(*home)
        is_named = starred or instruction in _NAMED_IN_SOURCE
        if fault is None:
            try:
                value = self._get(module, name)
            except AttributeError:
                if not is_named or not self._allows_placeholder(module_name, name):
                    raise
                fault = self._explain(module_name, NameError(name))
                self.absent.append(fault)
            else:
                if self.bridge.policy.recording and self.bridge.collecting:
                    self.exports.setdefault(module_name, {}).setdefault(name, None)
                return value
        elif name.startswith("__") and instruction not in _NAMED_IN_SOURCE:
            raise AttributeError(name)
        if self.bridge.collecting and is_named:
            return Placeholder(self.bridge, fault)
        return self.bridge.refuse(fault)

    def _get(self, module: ModuleProxy, name: str) -> Any:
        """Fetch an attribute, with a cache during the collection.

        Every test file imports the same names, and each request would be replayed for each test.
        """
        bridge = self.bridge
        if not bridge.collecting:
            return bridge.get(module, name)
        if self._cache_valid_at != bridge.requests:
            self._cache.clear()  # some other request may have rebound a name
        if (module, name) not in self._cache:
            self._cache[module, name] = bridge.get(module, name)
        self._cache_valid_at = bridge.requests
        return self._cache[module, name]

    def _star_names(self, module: ModuleProxy, home: str) -> list[str]:
        """Return the names that `import *` gives.

        They are the reference's: a submission's own could replace `pytest` or `len` in the test
        file.
        """
        if self.bridge.policy.recording:
            found = dict(self.bridge.request("exports", module))
            self.exports.setdefault(home, {}).update(found, **{"*": (" ".join(found), "")})
        listed = self.exports.setdefault(home, {}).get("*")
        wanted = listed[0].split() if listed else []
        if self.bridge.collecting or _own(module, "_fault"):
            return wanted
        return [name for name in wanted if self.exports[home][name] or hasattr(module, name)]


def unpickle(data: bytes) -> Any:
    """Have the child rebuild what it pickled. A pickle can name this function, but no bridge."""
    importer = next(finder for finder in sys.meta_path if isinstance(finder, Importer))
    return importer.bridge.request("call", pickle.loads, None, None, data)


def _from_library(module_name: str, name: str) -> Any:
    """Return a library's module or, if a name is given, that attribute of it."""
    module = import_module(module_name)
    return getattr(module, name) if name else module


def _instruction(frame: FrameType) -> str:
    """Return the name of the bytecode instruction that a frame is running."""
    code = frame.f_code.co_code
    at = frame.f_lasti
    while opname[code[at]] == "EXTENDED_ARG":
        at += 2
    return opname[code[at]]


def _inside_try(bridge: Bridge) -> bool:
    """Whether the test file is ready to catch this failure itself, and may draw conclusions."""
    frame: FrameType | None = sys._getframe()
    while frame and (is_graders(frame) or module_of(frame).startswith("importlib")):
        frame = frame.f_back
    if frame is None or frame.f_code.co_name == "importorskip":
        return True
    with bridge.unguarded():
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    for node in ast.walk(tree):
        if isinstance(node, ast.With | ast.Try) and _may_catch(node):
            last_line = node.body[-1].end_lineno or 0
            if node.body[0].lineno <= frame.f_lineno <= last_line:
                return True
    return False


def _may_catch(node: ast.With | ast.Try) -> bool:
    if isinstance(node, ast.With):
        return True
    return not all(isinstance(handler.body[-1], ast.Raise) for handler in node.handlers)


class ModuleProxy(ModuleType):
    """Stands for a module of the submission. With a `fault`, the module could not be imported."""

    def __init__(
        self, importer: Importer, name: str, is_package: bool, fault: Fault | None = None
    ) -> None:
        super().__init__(name)
        namespace = _own(self, "__dict__")
        if is_package:
            namespace["__path__"] = []
        namespace["_fault"] = fault
        namespace["_importer"] = importer

    def __grader_use__(self) -> None:
        if fault := _own(self, "_fault"):
            _importer_of(self).bridge.refuse(fault)

    def __getattribute__(self, name: str) -> Any:
        if name in _LOCAL or name == "__grader_use__":
            return _own(self, name)
        caller = sys._getframe(1)
        asker = caller.f_globals.get("__name__", "")
        if name.startswith(("__test__", "pytest", "_pytest", "__pytest", "__warningregistry")) or (
            name.startswith("__") and asker.startswith("importlib")
        ):
            raise AttributeError(name)
        if asker == "importlib._bootstrap" and _own(self, "_fault"):
            return None  # `from module import name` first asks whether it has to import `name`
        return _importer_of(self).look_up(self, name, caller)

    def __setattr__(self, name: str, value: Any) -> None:
        if sys._getframe(1).f_globals.get("__name__") == "importlib._bootstrap":
            _own(self, "__dict__")[name] = value
        else:
            _importer_of(self).bridge.assign(self, name, value)

    def __delattr__(self, name: str) -> None:
        _importer_of(self).bridge.request("delete", self, name)

    def __dir__(self) -> Any:
        return _importer_of(self).bridge.request("names", self)

    def __repr__(self) -> str:
        return f"<module {self.__name__!r}>"


def _importer_of(module: ModuleProxy) -> Importer:
    importer: Importer = _own(module, "_importer")
    return importer


class Placeholder:
    """Stands for a missing name. It tolerates most uses at collection, but fails a test."""

    def __init__(self, bridge: Bridge, fault: Fault) -> None:
        self._grader_bridge = bridge
        self._fault = fault

    def __grader_use__(self, *_: Any, **__: Any) -> NoReturn:
        self._grader_bridge.refuse(self._fault)

    def _tolerate(self, *_: Any, **__: Any) -> Any:
        if not self._grader_bridge.collecting:
            self.__grader_use__()
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "pytest", "_pytest")):
            raise AttributeError(name)
        return self._tolerate()

    def __iter__(self) -> Any:
        return iter([self._tolerate()])

    def __eq__(self, other: object) -> bool:
        return self._tolerate() is other

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "<missing>"

    def __mro_entries__(self, bases: Any) -> tuple[type, ...]:
        return (type("Missing", (), {"__new__": lambda *_, **__: self._tolerate()}),)

    __deepcopy__ = _tolerate
    __instancecheck__ = __subclasscheck__ = __grader_use__


_NEEDS_A_REAL_ANSWER = ("truth", "length", "contains", "text", "format", "int", "float")
"""Operations that cannot return a placeholder, and so are refused even at collection."""


def _add_special_methods() -> None:
    for operation, method in METHODS.items():
        if method in vars(Placeholder) or operation.startswith("bind"):
            continue
        if operation in _NEEDS_A_REAL_ANSWER:
            setattr(Placeholder, method, Placeholder.__grader_use__)
        else:
            setattr(Placeholder, method, Placeholder._tolerate)


_add_special_methods()


def missing_in(value: Any) -> Fault | None:
    """If `value` stands in for something missing, return the fault that says why."""
    if type(value) not in (Placeholder, ModuleProxy):
        return None
    fault: Fault | None = _own(value, "_fault")
    return fault
