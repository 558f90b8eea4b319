"""Let the calls of a test's threads overlap in the child, so that a missing lock shows as it would.

There is only one conversation, and an ordinary call holds it until it returns. So a call from a
test's extra thread is only begun, in one of the child's worker threads, and then polled for.
"""

from _thread import allocate_lock, get_ident
from itertools import cycle
from threading import local
from time import sleep
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_WORKER_THREADS = 24
_SHORTEST_WAIT = 0.001
_LONGEST_WAIT = 0.1


class ConcurrentCalls:
    """Sends the main thread's requests directly, and those of other threads to a worker thread.

    A thread keeps the worker that it was first given. A worker's lock allows one call at a time.
    """

    def __init__(self, peer: Peer) -> None:
        self.offered = False
        """Whether the child has worker threads."""
        self._peer = peer
        self._main = get_ident()
        self._locks = [allocate_lock() for _ in range(_WORKER_THREADS)]
        self._workers = cycle(enumerate(self._locks))
        self._this_thread = local()

    def request(self, *request: Any) -> Any:
        peer = self._peer
        if (
            get_ident() == self._main
            or not self.offered
            or not peer.releasing  # a collection must be the same when it is replayed
            or peer.lock._is_owned()  # type: ignore[attr-defined]  # inside a callback
        ):
            return peer.request(*request)
        if not hasattr(self._this_thread, "worker"):
            self._this_thread.worker = next(self._workers)
        number, lock = self._this_thread.worker
        with lock:
            peer.request("begin", number, *request)
            wait = _SHORTEST_WAIT
            while True:
                done = peer.request("collect", number, wait)
                if done:
                    return done[0]
                sleep(_SHORTEST_WAIT / 10)  # another thread's turn
                # The supervisor counts only a longer wait against the limit on sleeping.
                alone = sum(each.locked() for each in self._locks) == 1
                wait = min(2 * wait, _LONGEST_WAIT) if alone else _SHORTEST_WAIT
