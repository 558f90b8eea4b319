"""`Fault`, with which the grader ends a test: on a timeout, a crash, or a guard's refusal."""

from grader.results import Failure, Outcome


class Fault(BaseException):
    """Ends a test with a given outcome and message. The submission's exceptions are never faults.

    It is not an `Exception`, so that `pytest.raises(Exception)` cannot take a dead child for a
    pass. The bridge also remembers it, so the test fails even if a bare `except:` catches it.
    """

    def __init__(self, outcome: Outcome, failure: Failure | str) -> None:
        self.outcome = outcome
        if isinstance(failure, str):
            failure = Failure(message=failure)
        self.failure: Failure = failure
        super().__init__(self.failure.message)


def unsupported(what: str, instead: str) -> Fault:
    """Make the fault for a test that does something unsafe. The reference run reports it."""
    return Fault("error", f"The test {what}, which the grader cannot allow. {instead}")
