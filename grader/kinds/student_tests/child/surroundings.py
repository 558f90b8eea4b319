"""What a test and the program would share if they ran in one process, besides their objects."""

import os
import random
import sys
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.decoding import Decoder
from grader.wire.encoding import Encoder
from grader.wire.frames import Message

__builtins__ = OWN_BUILTINS

_PATCHABLE = {
    "builtins": ("input", "open", "print"),
    "random": (
        "choice",
        "choices",
        "randint",
        "random",
        "randrange",
        "sample",
        "shuffle",
        "uniform",
    ),
    "time": ("monotonic", "sleep", "time"),
}
_ORIGINALS = {
    f"{module}.{name}": (vars(sys.modules[module]), name, getattr(sys.modules[module], name))
    for module, names in _PATCHABLE.items()
    for name in names
}
# Bound now, because a test may patch them.
_get_random_state, _set_random_state, _current_folder = random.getstate, random.setstate, os.getcwd


class Surroundings:
    """Keeps the two ends alike in random state, working folder and patched library functions.

    Each end has one, and sends what has changed since the last message. Only the tests patch.
    """

    def __init__(self, seed: int) -> None:
        random.seed(seed)
        self._random_state = _get_random_state()
        self._folder = _current_folder()
        self._functions = {key: original for key, (_, _, original) in _ORIGINALS.items()}

    def add_changes(self, message: Message) -> None:
        state = _get_random_state()
        if state != self._random_state:
            message["random"] = self._random_state = state
        folder = _current_folder()
        if folder != self._folder:
            message["folder"] = self._folder = folder

    def follow_changes(self, message: Message) -> None:
        if "random" in message:
            version, numbers, spare = message["random"]
            _set_random_state((version, tuple(numbers), spare))
            self._random_state = _get_random_state()
        if "folder" in message:
            os.chdir(message["folder"])
            self._folder = _current_folder()

    def add_patches(self, message: Message, encoder: Encoder) -> None:
        patches: dict[str, Any] = {}
        for key, (namespace, name, original) in _ORIGINALS.items():
            function = namespace.get(name, original)
            if function is not self._functions[key]:
                self._functions[key] = function
                patches[key] = None if function is original else encoder.value(function)
        if patches:
            message["patches"] = patches

    def follow_patches(self, message: Message, decoder: Decoder) -> None:
        for key, form in message.get("patches", {}).items():
            namespace, name, original = _ORIGINALS[key]
            namespace[name] = original if form is None else decoder.value(form)
