"""The adapter for `random`: both sides draw from one sequence, as they would in one process."""

import ctypes
import random
import sys
from collections.abc import Callable
from functools import partial
from random import getstate, setstate
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import Message
from grader.wire.libraries.adapter import Adapter, ProgramNeeds, SharedState

__builtins__ = OWN_BUILTINS

_GENERATOR = vars(random)["_inst"]
"""The hidden instance behind `random.random`, `random.shuffle` and the rest."""
_SIZE = random.Random.__base__.__basicsize__ - object.__basicsize__  # type: ignore[union-attr]
_seed = random.seed  # bound now, because a test may patch it


class RandomAdapter(Adapter):
    """Shares the module's generator. Any other `Random` is sent as a proxy."""

    name = "random"
    shared_objects = (_GENERATOR,)  # `from random import shuffle` refers to it

    def snapshot(self, value: Any) -> Callable[[], None] | None:
        if type(value) is not random.Random:
            return None
        return partial(value.setstate, value.getstate())

    def share_state(self, needs: ProgramNeeds) -> SharedState:
        return _SharedGenerator(needs)


class _SharedGenerator(SharedState):
    """The state of the module's generator, which is sent whenever a side has drawn from it.

    `getstate` takes as long as a whole message, so draws are noticed by reading the generator's
    memory instead.
    """

    def __init__(self, needs: ProgramNeeds) -> None:
        self._needs = needs
        self._memory = None
        if sys.implementation.name == "cpython":
            start = id(_GENERATOR) + object.__basicsize__
            self._memory = (ctypes.c_char * _SIZE).from_address(start)
        self._known: Any = None
        """The fingerprint of the state that the other side has."""

    def _fingerprint(self) -> Any:
        if self._memory:
            return self._memory.raw, _GENERATOR.gauss_next
        return getstate()

    def initial(self, seed: int) -> Any:
        _seed(seed)
        return getstate()

    def reset_child(self, seed: int) -> None:
        if self._needs.random_numbers:
            _seed(seed)
            self._known = self._fingerprint()

    def save(self) -> Any:
        return getstate()

    def restore(self, saved: Any) -> None:
        setstate(saved)
        self._known = self._fingerprint()

    def report_to_child(self, changes: Message) -> None:
        if not self._needs.random_numbers:
            return
        now = self._fingerprint()
        if now != self._known:
            self._known = now
            changes["random"] = getstate()

    def follow_child(self, message: Message) -> None:
        if "random" in message:
            version, numbers, gauss = message["random"]
            if gauss is not None:
                gauss = float(gauss)
            self.restore((version, tuple(numbers), gauss))

    # The child does the same as the test process.

    def save_child(self) -> Any:
        return self.save()

    def restore_child(self, saved: Any) -> None:
        self.restore(saved)

    def report_to_test(self, message: Message) -> None:
        self.report_to_child(message)

    def follow_test(self, changes: Message) -> None:
        self.follow_child(changes)
