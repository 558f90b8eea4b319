"""The limits on a job's time and on a submission's. The grader and the worker both keep account."""

from msgspec import Struct, field

from grader.errors import GraderError
from grader.results import Failure

_REFERENCE_FACTOR = 10
"""A shortened limit is never less than this many times what the reference took."""
_SHORTEST_SECONDS = 0.1
_SHRINKING = ((10, _SHORTEST_SECONDS), (3, 0.5))
"""Pairs of a number of timeouts, and the limit from then on for a call that has timed out."""
_FAILED_FACTOR = 30
_TOTAL_FACTOR = 120
"""The limits on a job's failed tests and on a submission's time, as multiples of one test's."""


class Timeout(Struct, frozen=True):
    """How a test ran out of time."""

    place: str
    """The call that was under way or, if none is known, the test function."""
    limit: float
    count: int
    """How many timeouts it counts as: more than one if it took several times the limit."""


class TotalTime(Struct):
    """The time of one submission. All its jobs add to the same object, second tries included.

    Time is the submission's own: its CPU time and its sleep, in tests and in imports. So a busy
    machine changes nothing.
    """

    limit: float = 0
    """0 stands for no limit, which is what the reference run has."""
    seconds: float = 0
    timed_out: set[str] = set()
    """The keys of the tests that have timed out in any job."""

    @classmethod
    def for_tests(cls, longest_limit: float, reference_seconds: list[float]) -> "TotalTime":
        """Return the total for tests on which the reference took these times."""
        return cls(_limit_on_sum(_TOTAL_FACTOR, longest_limit, reference_seconds))

    @property
    def is_spent(self) -> bool:
        return 0 < self.limit < self.seconds

    def check(self) -> None:
        """Raise `GraderError` past the limit. Time that passing tests took costs no points."""
        if self.is_spent:
            raise GraderError(
                f"The submission passed the total time limit of {self.limit:.0f} s. "
                "It may be right but slow, so it has no grade. To grade it, raise "
                "`limits.seconds`: the total grows with it."
            )


class TimeBudget(Struct):
    """What one job has used so far, and what follows for its remaining tests.

    Whatever can fail a test is counted for each job alone. So loops in the visible tests cost no
    hidden test, and no visible verdict tells how long the hidden tests took.
    """

    failed_limit: float = 0
    """0 stands for no limit."""
    total: TotalTime = field(default_factory=TotalTime)
    seconds: float = 0
    failed_seconds: float = 0
    timeouts: int = 0
    looped: set[str] = set()

    @classmethod
    def for_tests(
        cls, longest_limit: float, reference_seconds: list[float], total: TotalTime
    ) -> "TimeBudget":
        """Return the budget for tests on which the reference took these times."""
        return cls(_limit_on_sum(_FAILED_FACTOR, longest_limit, reference_seconds), total)

    def charge(self, seconds: float, timeout: Timeout | None, *, passed: bool) -> None:
        """Account for one run of one test."""
        if timeout:
            seconds = max(seconds, timeout.count * timeout.limit)
            self.looped.add(timeout.place)
            self.timeouts += timeout.count
        self.seconds += seconds
        self.total.seconds += seconds
        if not passed:
            self.failed_seconds += seconds

    def limit_for_loops(self, full: float, reference_seconds: float) -> float | None:
        """Return a test's limit for what is in `looped`, once that is less than the `full` one."""
        for count, seconds in _SHRINKING:
            if self.timeouts >= count:
                shortened = max(seconds, _REFERENCE_FACTOR * reference_seconds)
                return shortened if shortened < full else None
        return None

    @property
    def failed_too_long(self) -> bool:
        return 0 < self.failed_limit < self.failed_seconds

    def cut_off(self, *, has_run: bool) -> Failure:
        """Explain a test that gets no run, or no second one, because of `failed_too_long`."""
        what = "failed, and could not be run again" if has_run else "was not run"
        return Failure(
            message=f"This test {what}. The tests that your code failed had used up their total "
            f"time limit of {self.failed_limit:.0f} s. Look for a loop or a `sleep`, also in what "
            "runs when your file is imported."
        )


def _limit_on_sum(factor: int, longest_limit: float, reference_seconds: list[float]) -> float:
    # However many tests there are, each can run with its shortest limit.
    room = sum(max(_SHORTEST_SECONDS, _REFERENCE_FACTOR * each) for each in reference_seconds)
    return factor * max(1, longest_limit) + room
