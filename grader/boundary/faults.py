"""`Fault`, with which the grader ends a test: on a timeout, a crash, or a guard's refusal."""

from collections.abc import Callable
from typing import NoReturn

from grader.results import Failure, Outcome


class Fault(BaseException):
    """Ends a test with a given outcome and message. The submission's exceptions are never faults.

    It is not an `Exception`, so that `pytest.raises(Exception)` cannot take a dead child for a
    pass. `FaultState` also remembers it, so the test fails even if a bare `except:` catches it.
    """

    def __init__(self, outcome: Outcome, failure: Failure | str) -> None:
        self.outcome = outcome
        if isinstance(failure, str):
            failure = Failure(message=failure)
        self.failure: Failure = failure
        super().__init__(self.failure.message)


class FaultState:
    """Remembers the faults of the test that is running, whatever became of their exceptions."""

    def __init__(self, end_child: Callable[[], None]) -> None:
        self._end_child = end_child
        self.first: Fault | None = None
        """It fails the test."""
        self.fatal: Fault | None = None
        """Why the child can no longer be asked anything in this test."""

    def clear(self) -> None:
        self.first = self.fatal = None

    def refuse(self, fault: Fault) -> NoReturn:
        """Fail the test. The child lives on."""
        self.first = self.first or fault
        raise fault

    def end_child(self, fault: Fault) -> None:
        """End the child. Each later request of this test raises the fault."""
        self.fatal = self.fatal or fault
        self._end_child()

    def abort(self, fault: Fault) -> NoReturn:
        """Fail the test, and end the child."""
        self.end_child(fault)
        self.refuse(self.fatal or fault)


def unsupported(what: str, instead: str) -> Fault:
    """Make the fault for a test that does something unsafe. The reference run reports it."""
    return Fault("error", f"The test {what}, which the grader cannot allow. {instead}")
