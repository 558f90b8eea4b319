"""Shortens the time limit for the calls that have timed out before, and for no others."""

from dataclasses import replace

from grader.boundary.bridge import Bridge
from grader.boundary.call_log import RemoteNote, Step
from grader.boundary.importer import ModuleProxy
from grader.boundary.supervisor import WAITING_FACTOR, CpuAllowance, Usage
from grader.running.messages import TestRecord
from grader.running.time_budget import TimeBudget, Timeout
from grader.test_id import TestId
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_LOOPED_BEFORE = "the same code had timed out before"


class LoopWatch:
    """Gives one test its `allowance`, and says where the test was if it timed out.

    The supervisor calls `check` while it waits for the child. A call of a function or a method that
    timed out in an earlier test is then held to the shortened limit, counted from its own start.
    """

    def __init__(
        self, bridge: Bridge, budget: TimeBudget, test: TestRecord, full: CpuAllowance
    ) -> None:
        self._bridge = bridge
        self._looped = budget.looped
        self._function = TestId.parse(test.key).function
        self._short: CpuAllowance | None = None
        self._step: Step | None = None
        self._step_began: Usage | None = None
        """Set while `_step` is a call that has looped before."""
        if seconds := budget.limit_for_loops(full.seconds, test.seconds):
            self._short = replace(full, seconds=seconds, shortened=_LOOPED_BEFORE)
        self.allowance = full
        if self._short and self._function in self._looped:
            self.allowance = self._short

    def check(self) -> None:
        if self._short is None:
            return
        supervisor = self._bridge.supervisor
        step = self._call_under_way()
        if step is not self._step:
            self._step = step
            self._step_began = supervisor.usage() if self._name(step) in self._looped else None
        if self._step_began:
            supervisor.check_time(self._short, self._step_began)

    def timeout(self, *, computing: bool) -> Timeout:
        """Describe the test's timeout. `computing` says that the child used up its CPU time."""
        step = self._call_under_way()
        allowance = self.allowance
        if self._short and self._step_began and step is self._step:
            allowance = self._short
        count = 1 if computing else WAITING_FACTOR
        place = self._name(step) or self._function
        return Timeout(place, allowance.seconds, count)

    def _call_under_way(self) -> Step | None:
        step = self._bridge.calls.last_called()
        if step is None or step.done:
            return None
        return step

    def _name(self, step: Step | None) -> str | None:
        """Return a name for what the step calls that is the same in every test, if it has one."""
        if step is None or type(step.target) is not RemoteNote:
            return None
        target = step.target
        if step.name is not None:
            return f"{self._owner(target)}.{step.name}"
        if target.made_by and target.made_by.kind == "get":
            return self._name(target.made_by)
        is_class = target.label and not target.label.startswith("<")
        return target.label if is_class else None

    def _owner(self, target: RemoteNote) -> str:
        owner = self._bridge.table.objects.get(target.number or 0)
        return owner.__name__ if type(owner) is ModuleProxy else target.label
