"""Decides whether a test has tried to watch or limit the submission from its own process."""

from collections.abc import Callable, Mapping
from sys import _getframe
from traceback import walk_stack
from typing import NamedTuple

from grader.boundary.blind_tests.hooks import InstalledHooks
from grader.boundary.blind_tests.low_level_calls import LowLevelCalls
from grader.boundary.blind_tests.module_reads import watch_module_reads
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.boundary.guards.files import GuardSwitch
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


class Blindness(NamedTuple):
    """What a test does that misses the submission, and the line of the tests at which it shows."""

    what: str
    """Completes "The test ...", such as "sets a timer with `signal.alarm`"."""
    file: str | None
    line: int | None


class BlindCollection(Fault):
    """Ends the collection of a file that is blind before any of its tests has begun."""

    def __init__(self, blindness: Blindness) -> None:
        super().__init__("error", f"The test file {blindness.what}.")
        self.blindness = blindness


class BlindTestDetector:
    """Watches the reference run. A test process has one only if it runs the reference.

    A test is blind if it uses the submission while a hook, a stub or a limit is in force, or if it
    takes a measurement after it has used the submission. What a test does apart from the
    submission is its own business.

    The bridge calls `before_request` for each request. The finding on a test is in `found` until
    the next test begins. The test itself goes on, so that it cleans up after itself.
    """

    def __init__(
        self,
        origin: CodeOrigin,
        switch: GuardSwitch,
        program: Mapping[str, bytes],
        is_submitted: Callable[[str], bool],
        in_callback: Callable[[], bool],
    ) -> None:
        self.enabled = True
        """False while the process runs a program other than the reference."""
        self.found: Blindness | None = None
        self.in_callback = in_callback
        """Says whether the submission is calling the test."""
        self.unguarded = switch.off
        self._origin = origin
        self._switch = switch
        self._hooks = InstalledHooks(origin, program)
        self._phase = "idle"
        """`collecting`, `testing`, or `idle` between the two."""
        self._limits: dict[str, Blindness] = {}
        """The limits in force, by what they limit."""
        self._limits_of_collection: dict[str, Blindness] = {}
        self._hooks_of_collection: list[str] = []
        self._excused = self._hooks.now()
        """Hooks that are not the running test's, such as a debugger's on the grader itself."""
        self._has_measured = False
        self._next_measurement_counts = False
        LowLevelCalls(origin, self).install()
        watch_module_reads(origin, self, is_submitted)

    @property
    def is_watching(self) -> bool:
        return self.enabled and self._switch.is_on and self._phase != "idle"

    def begin_collection(self) -> None:
        self._limits_of_collection = {}
        self._hooks_of_collection = []
        self.begin_test()
        self._phase = "collecting"

    def end_collection(self) -> None:
        """What the test files have left in force holds for each test."""
        self._phase = "idle"
        self._limits_of_collection = dict(self._limits)
        self._hooks_of_collection = self._hooks.now()

    def begin_test(self) -> None:
        if self.found:  # what a refused test has left behind is not held against the next
            left = self._hooks.now()
            self._excused += [hook for hook in left if hook not in self._hooks_of_collection]
        self.found = None
        self._phase = "testing"
        self._limits = dict(self._limits_of_collection)
        self._has_measured = self._next_measurement_counts = False

    def before_request(self) -> None:
        """The submission is about to run."""
        if not self.is_watching:
            return
        # Every test file imports the submission, and may then note the time without any use for it.
        if self._phase == "testing" or self._has_measured:
            self._next_measurement_counts = True
        for hook in self._hooks.now():
            if hook not in self._excused:
                self._note(self._here(hook))
        for limit in list(self._limits.values()):
            self._note(limit)

    def limit_set(self, subject: str, what: str) -> None:
        self._limits[subject] = self._here(what)

    def limit_lifted(self, subject: str) -> None:
        self._limits.pop(subject, None)

    def measured(self, what: str, *, covers_import: bool = False) -> None:
        """With `covers_import`, it may be about what the submission did when it was collected."""
        self._has_measured = True
        if self._next_measurement_counts or (covers_import and self._phase == "testing"):
            self._note(self._here(what))

    def _note(self, blindness: Blindness) -> None:
        self.found = self.found or blindness
        if self._phase == "collecting":
            raise BlindCollection(blindness)

    def _here(self, what: str) -> Blindness:
        for frame, line in walk_stack(_getframe()):
            if self._origin.has_file(frame.f_code.co_filename):
                return Blindness(what, frame.f_code.co_filename, line)
        return Blindness(what, None, None)  # in a library's decorator, or in a plugin
