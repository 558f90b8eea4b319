"""Brings the test process and the child back to where the collection ended, before each test."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from enum import EnumMeta
from typing import TYPE_CHECKING

from grader.boundary.call_log import Step
from grader.boundary.faults import Fault
from grader.boundary.interpreter_state import State
from grader.boundary.supervisor import CpuAllowance
from grader.unpatched import OWN_BUILTINS
from grader.wire import containers
from grader.wire.object_table import ObjectTable
from grader.wire.proxies import IterableProxyClass

if TYPE_CHECKING:
    from grader.boundary.bridge import Bridge

__builtins__ = OWN_BUILTINS


@dataclass
class _Checkpoint:
    """This side's state at the end of the collection, from which every test starts."""

    table: ObjectTable
    interpreter_state: State
    makers: dict[int, Step]


class Replay:
    """The record of one collection, from which a bridge can return to that collection's end.

    The bridge adds each request and its reply to `transcript`, and then calls `save`. `restore`
    sends the same requests to freshly imported modules. That brings back the objects that were made
    at collection, under the same numbers.
    """

    def __init__(self, bridge: Bridge) -> None:
        self.transcript: list[tuple[bytes, bytes]] = []
        self._bridge = bridge
        self._checkpoint: _Checkpoint | None = None

    @property
    def kept_ids(self) -> Container[int]:
        """The `id` of each object that every test starts with."""
        if self._checkpoint is None:
            return ()
        return self._checkpoint.table.numbers

    def fetch_enumerations(self) -> None:
        """Fetch the members of each enumeration that the collection has met, once for all tests."""
        bridge = self._bridge
        for cls in list(bridge.table.objects.values()):
            if type(cls) is IterableProxyClass and cls._descriptor_.metaclass is EnumMeta:
                with suppress(Exception):
                    members = dict(bridge.request("members", cls))
                    for name, member in members.items():
                        bridge.calls.end(bridge.calls.begin("get", cls, name, ()), member)
                    cls._descriptor_.members = members

    def save(self) -> None:
        """Take the checkpoint."""
        bridge = self._bridge
        self._checkpoint = _Checkpoint(
            bridge.table.copy(), bridge.interpreter_state.last_sent(), bridge.calls.makers
        )
        bridge.calls.restart(self._checkpoint.makers)

    def restore(self, allowance: CpuAllowance) -> bool:
        """Bring both sides to the checkpoint. Return False if the child answers otherwise."""
        checkpoint = self._checkpoint
        if checkpoint is None:
            return False
        bridge = self._bridge
        supervisor = bridge.supervisor
        bridge.begin_test()
        bridge.interpreter_state.restore(checkpoint.interpreter_state)
        bridge.calls.restart(checkpoint.makers)
        # What an earlier test did to a used child is not held against this one.
        attempts = 2 if supervisor.alive else 1
        for _ in range(attempts):
            bridge.table = checkpoint.table.copy()
            supervisor.start()
            supervisor.allow(allowance)
            try:
                if supervisor.replay(self.transcript):
                    self._restore_shared_objects()
                    return True
            except BaseException as error:  # a key's `__hash__` may raise anything
                if not isinstance(error, Fault) and bridge.traceback_of(error) is None:
                    raise
                bridge.begin_test()
        return False

    def _restore_shared_objects(self) -> None:
        """Give each synchronised object the contents that the table has for it."""
        table = self._bridge.table
        for number, state in table.states.items():
            state.adapter.restore(table.objects[number], state)
        with self._bridge.quietly():
            for number, (base, known) in list(table.synced.items()):
                containers.refill(table.objects[number], base, known)
                known[:] = containers.contents(table.objects[number], base)
