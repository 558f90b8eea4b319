"""The child that holds one version of the program, and does what the student's tests ask.

The tests are the untrusted end here. The source arrives in the first message and stays in memory,
so that not even a function that opens any file can be made to read it.
"""

import builtins
import copy
import io
import os
import sys
import types
import warnings
from collections.abc import Mapping
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any, NoReturn

from grader.kinds.student_tests.child.access import Access
from grader.kinds.student_tests.child.surroundings import Surroundings
from grader.languages.python.child.cells import compile_source
from grader.languages.python.child.pipes import FramePipes
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.checks import require_str
from grader.wire.encoding import Encoder
from grader.wire.frames import Message, pack, unpack
from grader.wire.object_table import TRUSTED_FIRST_NUMBER
from grader.wire.peer import Peer, apply_operation, split_arguments

__builtins__ = OWN_BUILTINS


def main(read_fd: int, write_fd: int) -> None:
    pipes = FramePipes(read_fd, write_fd)
    folder, sources, seed = unpack(pipes.receive())["args"]
    version = _Version(pipes, _Modules(folder, sources), seed)
    frame = pack({"op": "return", "args": []})
    while True:
        frame = version.answer(*version.read(version.exchange(frame)))


class _Modules:
    """Finds and loads the program's modules from their text, ahead of any library's."""

    def __init__(self, folder: str, sources: Mapping[str, str]) -> None:
        self._files: dict[str, tuple[str, str]] = {}
        self._packages: set[str] = set()
        for file, source in sources.items():
            *parents, last = file.removesuffix(".py").split("/")
            for depth in range(len(parents)):
                self._packages.add(".".join(parents[: depth + 1]))
            name = ".".join(parents if last == "__init__" else [*parents, last])
            self._files[name] = (os.path.join(folder, file), source)
        self.names = {*self._files, *self._packages}
        for name in self.names:
            sys.modules.pop(name, None)
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.names:
            return None
        return ModuleSpec(name, self, is_package=name in self._packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        if module.__name__ in self._files:
            module.__file__, source = self._files[module.__name__]
            vars(module)["__builtins__"] = vars(
                builtins
            )  # not this module's, which no patch reaches
            exec(compile_source(source.encode(), module.__file__), vars(module))


class _Version(Peer):
    """Answers the tests' requests, as far as `Access` allows."""

    def __init__(self, pipes: FramePipes, modules: _Modules, seed: int) -> None:
        super().__init__(TRUSTED_FIRST_NUMBER)
        self._pipes = pipes
        self._modules = modules.names
        self._access = Access(modules.names)
        self._surroundings = Surroundings(seed)
        sys.stdin, sys.stdout, sys.stderr = (
            _Stream(self, name) for name in ("stdin", "stdout", "stderr")
        )
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *_, **__: self.request("warn", message)

    def exchange(self, frame: bytes) -> bytes:
        self._pipes.send(frame)
        return self._pipes.receive()

    def break_off(self, error: BaseException) -> NoReturn:
        os._exit(1)

    def perform(self, op: str, arguments: list[Any]) -> Any:
        if op == "import":
            (name,) = arguments
            if require_str(name) not in self._modules:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return import_module(name)
        target = arguments[1] if op == "operate" else arguments[0]
        number = self.table.numbers.get(id(target))
        if number is None or not self.table.is_own(number):
            raise TypeError("the program did not hand out this object")
        return self._use(target, op, arguments)

    def _use(self, target: Any, op: str, arguments: list[Any]) -> Any:
        access = self._access
        match op, arguments:
            case "get", [_, name]:
                return access.get(target, require_str(name))
            case "set", [_, name, value]:
                access.check_change(target, require_str(name))
                return setattr(target, name, value)
            case "delete", [_, name]:
                access.check_change(target, require_str(name))
                return delattr(target, name)
            case "call", [_, None, keywords, *values]:
                access.check_call(target)
                positional, keys = split_arguments(keywords, values)
                return target(*positional, **keys)
            case "operate", [operation, _, *operands] if require_str(operation) != "call":
                return apply_operation(operation, target, operands)
            case "names", [_]:
                return access.names(target)
            case "copy", [_, is_deep]:
                return copy.deepcopy(target) if is_deep else copy.copy(target)
        raise TypeError("a test cannot do this to the program")

    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        if type(value) is types.ModuleType and self._access.owns(value):
            return encoder.define("module", value, value.__name__, hasattr(value, "__path__"))
        return None

    def decode_own(self, tag: str, parts: list[Any]) -> Any:
        raise ValueError("unknown kind of value")

    def define_own(self, tag: str, parts: list[Any]) -> Any:
        raise ValueError("unknown kind of definition")

    def add_extras(self, message: Message, encoder: Encoder) -> None:
        self._surroundings.add_changes(message)

    def receive_extras(self, message: Message) -> None:
        self._surroundings.follow_changes(message)
        self._surroundings.follow_patches(message, self.decoder)

    def load_library(self, name: str) -> None:
        import_module(name)

    def library_class(self, module: str, name: str) -> type | None:
        return None if module in self._modules else super().library_class(module, name)

    def may_hold(self, kind: type) -> bool:
        return known_types.is_harmless(kind) or id(kind) in self.table.described


class _Stream(io.TextIOBase):
    """A standard stream that is really the tests', so that they can capture or replace it."""

    def __init__(self, peer: Peer, name: str) -> None:
        self._peer = peer
        self._name = name

    def write(self, text: str) -> int:
        self._peer.request("stream", self._name, "write", text)
        return len(text)

    def read(self, size: int | None = -1) -> str:
        return require_str(self._peer.request("stream", self._name, "read", size))

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return require_str(self._peer.request("stream", self._name, "readline"))
