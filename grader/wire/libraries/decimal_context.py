"""The adapter for `decimal`: the child follows the precision and rounding that a test sets."""

from decimal import Context, getcontext, setcontext
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import Message
from grader.wire.libraries.adapter import Adapter, ProgramNeeds, SharedState

__builtins__ = OWN_BUILTINS

_DEFAULT = (Context().prec, Context().rounding)


class DecimalAdapter(Adapter):
    """Shares the context. The numbers themselves are sent as scalars."""

    name = "decimal"

    def share_state(self, needs: ProgramNeeds) -> SharedState:
        return _SharedContext()


class _SharedContext(SharedState):
    """The precision and the rounding mode. They go one way only, from the test to the child."""

    def __init__(self) -> None:
        self._known = _DEFAULT

    def initial(self, seed: int) -> Any:
        return _DEFAULT

    def save(self) -> Any:
        return self._known

    def restore(self, saved: Any) -> None:
        setcontext(Context(*saved))
        self._known = saved

    def report_to_child(self, changes: Message) -> None:
        context = getcontext()
        now = (context.prec, context.rounding)
        if now != self._known:
            changes["decimal"] = self._known = now

    def reset_child(self, seed: int) -> None:
        setcontext(Context())

    def follow_test(self, changes: Message) -> None:
        if "decimal" in changes:
            context = getcontext()
            context.prec, context.rounding = changes["decimal"]
