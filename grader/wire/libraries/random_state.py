"""The state of `random`, which both sides share when the submission uses it."""

import ctypes
import random
import sys
from random import getstate, setstate
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

GENERATOR = vars(random)["_inst"]
_SIZE = random.Random.__base__.__basicsize__ - object.__basicsize__  # type: ignore[union-attr]


class RandomState:
    """Notices draws. It is asked at every message, and `getstate` takes as long as one."""

    def __init__(self) -> None:
        self._memory = None
        if sys.implementation.name == "cpython":
            start = id(GENERATOR) + object.__basicsize__
            self._memory = (ctypes.c_char * _SIZE).from_address(start)
        self._seen: Any = None

    def _fingerprint(self) -> Any:
        return (self._memory.raw, GENERATOR.gauss_next) if self._memory else getstate()

    def settle(self) -> None:
        """The other side has the present state too."""
        self._seen = self._fingerprint()

    def news(self) -> Any:
        """The state, if it has changed since the other side had it."""
        if (now := self._fingerprint()) == self._seen:
            return None
        self._seen = now
        return getstate()

    def follow(self, state: Any) -> None:
        version, numbers, gauss = state
        setstate((version, tuple(numbers), None if gauss is None else float(gauss)))
        self.settle()
