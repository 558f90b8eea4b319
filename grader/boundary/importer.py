"""Serve the assignment's modules to the tests as proxies, and stand in for what is missing."""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.machinery import ModuleSpec
from opcode import opname
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from grader.boundary.faults import Fault
from grader.unpatched import OWN_BUILTINS
from grader.wire.operations import METHODS

if TYPE_CHECKING:
    from grader.boundary.bridge import Bridge
    from grader.boundary.supervisor import CpuAllowance

__builtins__ = OWN_BUILTINS

Exports = dict[str, dict[str, tuple[str, str] | None]]
"""By module, the names that the tests took from the reference. A library's have their home."""

_LOCAL = frozenset({"__name__", "__spec__", "__loader__", "__package__", "__path__", "__class__"})
_NAMING = ("IMPORT_FROM", "LOAD_ATTR", "LOAD_METHOD")
_own = object.__getattribute__


class Importer:
    """An import finder and loader. There is one in a process, because `sys.modules` is one."""

    current: Importer

    def __init__(
        self, bridge: Bridge, tops: Iterable[str], explain: Callable[[str, BaseException], Fault]
    ) -> None:
        self.bridge = bridge
        self.exports: Exports = {}
        self.recording = False
        self.allowance: CpuAllowance | None = None
        """Each import at collection gets this afresh."""
        self.fatal: dict[str, Fault] = {}
        """Imports that ended the child. They are not tried again for this program."""
        self.absent: list[Fault] = []
        """Why placeholders were handed out in this collection."""
        self.loaded: set[str] = set()
        self._tops = frozenset(tops)
        self._explain = explain
        self._known: dict[str, ModuleType] = {}
        self._kept: dict[str, ModuleType] = {}
        self._answers: dict[tuple[ModuleType, str], Any] = {}
        self._asked_at = -1
        Importer.current = self

    def serves(self, name: str) -> bool:
        return name.partition(".")[0] in self._tops

    def begin_collection(self) -> None:
        self._kept, self.absent, self.loaded = {}, [], set()
        for name in [name for name in sys.modules if self.serves(name)]:
            del sys.modules[name]
        self._known.clear()
        self._answers.clear()
        sys.meta_path[:] = [self, *(each for each in sys.meta_path if each is not self)]

    def end_collection(self) -> None:
        self._kept = {name: sys.modules[name] for name in self._known if name in sys.modules}

    def reset(self) -> None:
        for name in self._known:
            sys.modules.pop(name, None)
        sys.modules.update(self._kept)
        self._known = dict(self._kept)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self.serves(name):
            if name == "sqlite3":
                import_module("grader.wire.libraries.sqlite_connections").install(self.bridge)
            return None
        return ModuleSpec(name, self, loader_state=target)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        name, bridge = spec.name, self.bridge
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
                if not self._forgives(name, None):
                    raise
                fault = self._explain(name, error)
        elif not bridge.collecting:
            bridge.refuse(fault)
        self.absent.append(fault)
        self._known[name] = module = ModuleProxy(name, True, fault)
        return module

    def _import(self, name: str) -> ModuleType:
        bridge = self.bridge
        if bridge.collecting and self.allowance:
            bridge.supervisor.allow(self.allowance)
        undisturbed = self._asked_at == bridge.requests and name not in self._known
        module = bridge.request("import", name, "again" if name in self._known else "once")
        # An import may well rebind another module's counter, but hardly its classes or functions.
        if undisturbed and all(map(callable, self._answers.values())):
            self._asked_at = bridge.requests
        if type(module) is not ModuleProxy or _own(module, "__name__") != name:
            raise ImportError(f"{name} replaced itself with something that is not its module")
        self._known[name] = module
        self.loaded.add(name)
        if self.recording:
            self.exports.setdefault(name, {})
        return module

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and module.__spec__.loader_state is module:
            self.bridge.request("import", module.__name__, "reload")
            self.bridge.cache_generation = object()

    def _forgives(self, module: str, name: str | None) -> bool:
        """Whether a placeholder may stand in, so that the rest of the test file still runs."""
        return (
            self.bridge.collecting
            and not self.recording
            and module in self.exports
            and (name is None or name in self.exports[module])
            and not _inside_try(sys._getframe())
        )

    def look_up(self, module: ModuleProxy, name: str, caller: FrameType) -> Any:
        home, fault = _own(module, "__name__"), _own(module, "_fault")
        instruction = _instruction(caller)
        starred = instruction in ("IMPORT_STAR", "CALL_INTRINSIC_1")
        if starred and name == "__all__":
            return self._starred(module, home)
        if starred and (library := self.exports[home].get(name)):
            # Were it the submission's `math`, the test would ask it whether the answer is close.
            source = import_module(library[0])
            return getattr(source, library[1]) if library[1] else source
        if fault is None:
            try:
                value = self._get(module, name)
            except AttributeError:
                if not (starred or instruction in _NAMING) or not self._forgives(home, name):
                    raise
                fault = self._explain(home, NameError(name))
                self.absent.append(fault)
            else:
                if self.recording and self.bridge.collecting:
                    self.exports.setdefault(home, {}).setdefault(name, None)
                return value
        elif name.startswith("__") and instruction not in _NAMING:
            raise AttributeError(name)
        if self.bridge.collecting and (starred or instruction in _NAMING):
            return Placeholder(fault)
        return self.bridge.refuse(fault)

    def _get(self, module: ModuleProxy, name: str) -> Any:
        """Every test file imports the same names, and each request is replayed for each test."""
        bridge = self.bridge
        if not bridge.collecting:
            return bridge.get(module, name)
        if self._asked_at != bridge.requests:
            self._answers.clear()  # some other request may have rebound a name
        if (module, name) not in self._answers:
            self._answers[module, name] = bridge.get(module, name)
        self._asked_at = bridge.requests
        return self._answers[module, name]

    def _starred(self, module: ModuleProxy, home: str) -> list[str]:
        """Only the reference's names: others could replace `pytest` or `len` in the test file."""
        if self.recording:
            found = dict(self.bridge.request("exports", module))
            self.exports.setdefault(home, {}).update(found, **{"*": (" ".join(found), "")})
        listed = self.exports.setdefault(home, {}).get("*")
        wanted = listed[0].split() if listed else []
        if self.bridge.collecting or _own(module, "_fault"):
            return wanted
        return [name for name in wanted if self.exports[home][name] or hasattr(module, name)]


def _instruction(frame: FrameType) -> str:
    code, at = frame.f_code.co_code, frame.f_lasti
    while opname[code[at]] == "EXTENDED_ARG":
        at += 2
    return opname[code[at]]


def _inside_try(frame: FrameType | None) -> bool:
    """Whether the test file is ready to catch this failure itself, and may draw conclusions."""
    while frame and (frame.f_globals.get("__name__", "").startswith(("grader.", "importlib"))):
        frame = frame.f_back
    if frame is None or frame.f_code.co_name == "importorskip":
        return True
    with Importer.current.bridge.files.unguarded():
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    return any(
        node.body[0].lineno <= frame.f_lineno <= (node.body[-1].end_lineno or 0)
        for node in ast.walk(tree)
        if isinstance(node, ast.With)
        or (
            isinstance(node, ast.Try)
            and not all(isinstance(handler.body[-1], ast.Raise) for handler in node.handlers)
        )
    )


class ModuleProxy(ModuleType):
    """A module of the submission. With a `fault`, one that could not be imported."""

    def __init__(self, name: str, is_package: bool, fault: Fault | None = None) -> None:
        super().__init__(name)
        _own(self, "__dict__").update({"__path__": []} if is_package else {}, _fault=fault)

    def __grader_use__(self) -> None:
        if fault := _own(self, "_fault"):
            Importer.current.bridge.refuse(fault)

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
        return Importer.current.look_up(self, name, caller)

    def __setattr__(self, name: str, value: Any) -> None:
        if sys._getframe(1).f_globals.get("__name__") == "importlib._bootstrap":
            _own(self, "__dict__")[name] = value
        else:
            Importer.current.bridge.assign(self, name, value)

    def __delattr__(self, name: str) -> None:
        Importer.current.bridge.request("delete", self, name)

    def __dir__(self) -> Any:
        return Importer.current.bridge.request("names", self)

    def __repr__(self) -> str:
        return f"<module {self.__name__!r}>"


class Placeholder:
    """A missing name. It goes along with anything at collection, and fails a test that uses it."""

    def __init__(self, fault: Fault) -> None:
        self._fault = fault

    def __grader_use__(self, *_: Any, **__: Any) -> NoReturn:
        Importer.current.bridge.refuse(self._fault)

    def _go_along(self, *_: Any, **__: Any) -> Any:
        return self if Importer.current.bridge.collecting else self.__grader_use__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "pytest", "_pytest")):
            raise AttributeError(name)
        return self._go_along()

    def __iter__(self) -> Any:
        return iter([self._go_along()])

    def __eq__(self, other: object) -> bool:
        return self._go_along() is other

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "<missing>"

    def __mro_entries__(self, bases: Any) -> tuple[type, ...]:
        return (type("Missing", (), {"__new__": lambda *_, **__: self._go_along()}),)

    __instancecheck__ = __subclasscheck__ = __grader_use__


for _operation, _method in METHODS.items():
    if _method not in vars(Placeholder) and not _operation.startswith("bind"):
        _decides = _operation in ("truth", "length", "contains", "text", "format", "int", "float")
        setattr(
            Placeholder, _method, vars(Placeholder)["__grader_use__" if _decides else "_go_along"]
        )


def missing_in(value: Any) -> Fault | None:
    """The reason, if `value` stands in for something."""
    fault: Fault | None = (
        _own(value, "_fault") if type(value) in (Placeholder, ModuleProxy) else None
    )
    return fault
