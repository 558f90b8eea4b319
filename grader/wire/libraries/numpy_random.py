"""NumPy's random generators: their state as JSON, and sharing the global one."""

import sys
from binascii import a2b_base64
from importlib import import_module
from random import getstate
from sys import modules
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import Message
from grader.wire.libraries.adapter import ProgramNeeds, SharedState
from grader.wire.scalars import to_base64

__builtins__ = OWN_BUILTINS

BIT_GENERATORS = ("PCG64", "MT19937")
"""The algorithms whose state can be sent."""
_TWISTER_WORDS = 624


def generator_state(generator: Any) -> Any:
    """Return the state of a `Generator`, a `RandomState` or `numpy.random` itself, as JSON."""
    if hasattr(generator, "get_state"):
        state = generator.get_state(legacy=False)
    else:
        state = generator.bit_generator.state
    if state["bit_generator"] == "MT19937":
        state["state"]["key"] = to_base64(state["state"]["key"].tobytes())
    return state


def set_generator(generator: Any, state: Any) -> None:
    """Give a generator an untrusted state, in the form that `generator_state` returns."""
    if state["bit_generator"] not in BIT_GENERATORS:
        raise ValueError("unknown kind of generator")
    if state["bit_generator"] == "MT19937":
        position = state["state"]["pos"]
        if not 0 <= position <= _TWISTER_WORDS:  # NumPy would read outside the key
            raise ValueError("not a state of the generator")
        key = sys.modules["numpy"].frombuffer(a2b_base64(state["state"]["key"]), "u4")
        state = state | {"state": {"key": key, "pos": position}}
    if hasattr(generator, "set_state"):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state


def build_generator(class_name: str, state: Any) -> Any:
    """Make a `Generator` or a `RandomState` that has an untrusted state."""
    if state["bit_generator"] not in BIT_GENERATORS:
        raise ValueError("unknown kind of generator")
    random = sys.modules["numpy"].random
    bits = getattr(random, state["bit_generator"])
    generator = getattr(random, class_name)(bits(0))
    set_generator(generator, state)
    return generator


class SharedNumpyState(SharedState):
    """The generator behind `numpy.random.seed`, which is shared once a test has loaded it.

    This also tells the child whether the test process has loaded NumPy and pandas, and so can read
    their values.
    """

    def __init__(self, needs: ProgramNeeds) -> None:
        self._needs = needs
        self._known: Any = None
        """The generator's state as the other side has it."""
        self._announced: tuple[str, ...] = ()
        """The libraries that the child knows to be loaded."""

    def _report(self, message: Message) -> None:
        state = generator_state(sys.modules["numpy.random"])
        if state != self._known:
            message["numpy-random"] = self._known = state

    def _follow(self, state: Any) -> None:
        set_generator(sys.modules["numpy.random"], state)
        self._known = state

    def initial(self, seed: int) -> Any:
        return (), None

    def save(self) -> Any:
        return self._announced, self._known

    def restore(self, saved: Any) -> None:
        self._announced, state = saved
        self._known = None
        if state:
            self._follow(state)
        elif "numpy.random" in modules:
            # Python's own generator has just been restored, so this seed is the same every time.
            _, words, _ = getstate()
            modules["numpy.random"].seed(words[1])

    def report_to_child(self, changes: Message) -> None:
        if "numpy" not in modules:
            return
        loaded = ("numpy", "pandas") if "pandas" in modules else ("numpy",)
        if loaded != self._announced:
            changes["arrays"] = self._announced = loaded
        if "numpy.random" in modules:
            self._report(changes)

    def follow_child(self, message: Message) -> None:
        if "numpy-random" in message:
            self._follow(message["numpy-random"])

    def reset_child(self, seed: int) -> None:
        self._known = None

    def report_to_test(self, message: Message) -> None:
        if self._known:
            self._report(message)

    def follow_test(self, changes: Message) -> None:
        if "numpy-random" in changes and self._needs.installed_packages:
            import_module("numpy.random")
            self._follow(changes["numpy-random"])
