"""Calls from a test's threads overlap in the child, so that a missing lock shows as it would.

There is one conversation. So such a call is only begun, in one of the child's *lanes*, and its
result is asked for until it has come.
"""

from _thread import allocate_lock, get_ident
from itertools import cycle
from threading import local
from time import sleep
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_LANES = 24
_MOMENT = 0.001


class ConcurrentCalls:
    def __init__(self, peer: Peer) -> None:
        self.offered = False
        """Whether the child has lanes."""
        self._peer = peer
        self._main = get_ident()
        self._locks = [allocate_lock() for _ in range(_LANES)]
        self._lanes = cycle(enumerate(self._locks))
        self._own = local()

    def request(self, *request: Any) -> Any:
        peer = self._peer
        if (
            get_ident() == self._main
            or not self.offered
            or not peer.releasing  # a collection must be the same when it is replayed
            or peer.lock._is_owned()  # type: ignore[attr-defined]  # inside a callback
        ):
            return peer.request(*request)
        if not hasattr(self._own, "lane"):
            self._own.lane = next(self._lanes)
        number, lock = self._own.lane
        with lock:
            peer.request("begin", number, *request)
            patience = _MOMENT
            while not (done := peer.request("collect", number, patience)):
                sleep(_MOMENT / 10)  # another thread's turn
                # The supervisor counts only a longer wait against the limit on sleeping.
                alone = sum(each.locked() for each in self._locks) == 1
                patience = min(2 * patience, 0.1) if alone else _MOMENT
        return done[0]
