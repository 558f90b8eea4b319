"""The limits on a whole job's time. The grader and the worker keep the same account of it."""

from msgspec import Struct

REFERENCE_FACTOR = 10
"""A shortened limit is never less than this many times what the reference took."""
SHORTEST_SECONDS = 0.1
_SHRINKING = ((10, SHORTEST_SECONDS), (3, 0.5))
"""Pairs of a number of timeouts, and the limit from then on for a call that has timed out."""
_MOST_FULL_TIMEOUTS = 6
_MOST_TIMEOUT_SECONDS = 20
"""Past both of these, every test gets the shortest limit."""
_FAILED_FACTOR = 30
_TOTAL_FACTOR = 120
"""The limits on the failed tests' time and on all tests' time, as multiples of one test's."""


class Timeout(Struct, frozen=True):
    """How a test ran out of time."""

    place: str
    """The call that was under way or, if none is known, the test function."""
    limit: float
    count: int
    """How many timeouts it counts as: more than one if it took several times the limit."""
    shortened: bool


class TimeBudget(Struct):
    """What one job has used so far, and what follows for its remaining tests.

    Time is the submission's own: its CPU time and its sleep, in tests and in imports. So a busy
    machine changes nothing, and nor does any other job.
    """

    failed_limit: float = 0
    total_limit: float = 0
    """0 stands for no limit, which is what the reference run has."""
    failed_seconds: float = 0
    total_seconds: float = 0
    timeouts: int = 0
    full_timeouts: int = 0
    timeout_seconds: float = 0
    looped: set[str] = set()

    @classmethod
    def for_tests(cls, longest_limit: float, reference_seconds: list[float]) -> "TimeBudget":
        """Return the budget for tests on which the reference took these times."""
        unit = max(1, longest_limit)
        # However many tests there are, each can run with its shortest limit.
        room = sum(max(SHORTEST_SECONDS, REFERENCE_FACTOR * each) for each in reference_seconds)
        return cls(_FAILED_FACTOR * unit + room, _TOTAL_FACTOR * unit + room)

    def charge(self, seconds: float, timeout: Timeout | None, *, passed: bool) -> None:
        """Account for one run of one test."""
        if timeout:
            seconds = max(seconds, timeout.count * timeout.limit)
            self.looped.add(timeout.place)
            self.timeouts += timeout.count
            if not timeout.shortened:
                self.full_timeouts += timeout.count
                self.timeout_seconds += timeout.count * timeout.limit
        self.total_seconds += seconds
        if not passed:
            self.failed_seconds += seconds

    @property
    def limit_for_loops(self) -> float | None:
        """The shortened limit for what is in `looped`, once there is one."""
        for count, seconds in _SHRINKING:
            if self.timeouts >= count:
                return seconds
        return None

    @property
    def shortens_all(self) -> bool:
        return (
            self.full_timeouts >= _MOST_FULL_TIMEOUTS
            and self.timeout_seconds >= _MOST_TIMEOUT_SECONDS
        )

    @property
    def failed_too_long(self) -> bool:
        return 0 < self.failed_limit < self.failed_seconds

    @property
    def ran_too_long(self) -> bool:
        return 0 < self.total_limit < self.total_seconds
