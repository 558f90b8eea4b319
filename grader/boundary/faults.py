"""What ends a test without being an exception of the submission's."""

from grader.results import Failure, Outcome


class Fault(BaseException):
    """Not an `Exception`, so that `pytest.raises(Exception)` cannot take a dead child for a pass.

    The bridge also remembers it, and so does a bare `except:` in a test no good.
    """

    def __init__(self, outcome: Outcome, failure: Failure | str) -> None:
        self.outcome = outcome
        self.failure = Failure(message=failure) if isinstance(failure, str) else failure
        super().__init__(self.failure.message)


def unsupported(what: str, instead: str) -> Fault:
    """A test does what cannot be done safely. The reference run shows this to the instructor."""
    return Fault("error", f"The test {what}, which the grader cannot allow. {instead}")
