"""Makes `import sign`, in the tests' process, give a stand-in for the version's module."""

import contextlib
import copy
import os
import sys
import types
import warnings
from collections.abc import Collection
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any, NoReturn

from grader.kinds.student_tests.child.surroundings import Surroundings
from grader.languages.python.child.pipes import FramePipes
from grader.unpatched import OWN_BUILTINS
from grader.wire.encoding import Encoder
from grader.wire.frames import Message
from grader.wire.known_types import FRAMEWORKS
from grader.wire.object_table import CHILD_FIRST_NUMBER
from grader.wire.peer import Peer, apply_operation, split_arguments

__builtins__ = OWN_BUILTINS


class RemoteProgram(Peer):
    """The tests' end of the conversation, and the finder and loader of the program's modules.

    It guards nothing: the student's code runs in this process, and could undo any guard.
    """

    def __init__(self, pipes: FramePipes, modules: Collection[str], seed: int) -> None:
        super().__init__(CHILD_FIRST_NUMBER)
        self._pipes = pipes
        self._modules = modules
        self._surroundings = Surroundings(seed)
        for name in list(sys.modules):
            if self._serves(name):
                del sys.modules[name]

    def _serves(self, name: str) -> bool:
        return name in self._modules

    # Importing.

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self._serves(name):
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> Any:
        return self.request("import", spec.name)

    def exec_module(self, module: types.ModuleType) -> None:
        """The version has run it."""

    # The conversation.

    def exchange(self, frame: bytes) -> bytes:
        self._pipes.send(frame)
        return self._pipes.receive()

    def break_off(self, error: BaseException) -> NoReturn:
        os._exit(1)

    def perform(self, op: str, arguments: list[Any]) -> Any:
        """Let the program use a standard stream, or an object that a test has passed."""
        match op, arguments:
            case "stream", [stream, method, *rest]:
                return getattr(getattr(sys, stream), method)(*rest)
            case "warn", [warning]:
                return warnings.warn(warning, stacklevel=1)
            case "call", [target, _, keywords, *values]:
                positional, keys = split_arguments(keywords, values)
                return target(*positional, **keys)
            case "operate", [operation, target, *operands]:
                return apply_operation(operation, target, operands)
            case "copy", [target, is_deep]:
                return copy.deepcopy(target) if is_deep else copy.copy(target)
        functions: dict[str, Any] = {
            "get": getattr,
            "set": setattr,
            "delete": delattr,
            "names": dir,
        }
        return functions[op](*arguments)

    def get(self, target: Any, name: str) -> Any:
        if name == "__code__":  # `mock.patch` looks at its flags, to see if a function is `async`
            return types.SimpleNamespace(co_flags=0)
        return super().get(target, name)

    def subclass(
        self, name: str, bases: tuple[type, ...], body: dict[str, Any], keys: dict[str, Any]
    ) -> Any:
        raise TypeError(f"`{name}` extends a class of the program, which a graded test cannot do")

    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        return None

    def decode_own(self, tag: str, parts: list[Any]) -> Any:
        raise ValueError("unknown kind of value")

    def define_own(self, tag: str, parts: list[Any]) -> Any:
        name, is_package = parts
        module = _RemoteModule(name)
        vars(module)["__peer__"] = self
        if is_package:
            module.__path__ = []
        return module

    def add_extras(self, message: Message, encoder: Encoder) -> None:
        self._surroundings.add_changes(message)
        self._surroundings.add_patches(message, encoder)

    def receive_extras(self, message: Message) -> None:
        self._surroundings.follow_changes(message)

    def load_library(self, name: str) -> None:
        import_module(name)

    def library_class(self, module: str, name: str) -> type | None:
        if self._serves(module):
            return None
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names and top not in FRAMEWORKS:
            with contextlib.suppress(ImportError):
                import_module(module)
        return super().library_class(module, name)


class _RemoteModule(types.ModuleType):
    """A module of the version. Only the special names, which importing sets, are kept here."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return dir(self)
        if name.startswith("__"):
            raise AttributeError(name)
        return self.__peer__.get(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
        else:
            self.__peer__.assign(self, name, value)

    def __delattr__(self, name: str) -> None:
        self.__peer__.request("delete", self, name)

    def __dir__(self) -> Any:
        return self.__peer__.request("names", self)
