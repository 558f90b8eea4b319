"""Tells the errors of pytest, the grader and the machine from those that a submission causes."""

from grader.boundary.faults import Fault
from grader.boundary.importer import Importer
from grader.errors import GraderError
from grader.unpatched import OWN_BUILTINS
from grader.worker.explain import Explainer

__builtins__ = OWN_BUILTINS

_FROM_HUGE_VALUES = (MemoryError, RecursionError)


class Blame:
    """Finds the errors that must leave the work ungraded, because they are not the submission's.

    An error in the tests' own code is normally put down to a value that the submission gave it.
    An error that no line of the tests is part of, or a library that is missing, is not.
    """

    def __init__(self, importer: Importer, explainer: Explainer) -> None:
        self._importer = importer
        self._bridge = importer.bridge
        self._explainer = explainer

    def is_ours_in_collection(self, error: BaseException, *, in_a_file: bool) -> bool:
        if self._is_the_submissions(error):
            return False
        # The first request only resets the child.
        has_answered = len(self._bridge.transcript) > 1 or self._importer.absent
        if self._is_the_machines(error) or (isinstance(error, ImportError) and not has_answered):
            return True
        return not in_a_file and self._explainer.place_of(error) is None

    def is_ours_in_test(self, error: BaseException, *, escaped_pytest: bool) -> bool:
        """`escaped_pytest` says that it was raised outside the test's set-up, body and teardown."""
        if self._is_the_submissions(error) or not isinstance(error, Exception):
            return False
        if self._is_the_machines(error):
            return True
        return escaped_pytest and self._explainer.place_of(error) is None

    def _is_the_submissions(self, error: BaseException) -> bool:
        bridge = self._bridge
        if isinstance(error, GraderError):
            return False
        if bridge.fault or bridge.dead or isinstance(error, (Fault, *_FROM_HUGE_VALUES)):
            return True
        return bridge.traceback_of(error) is not None

    def _is_the_machines(self, error: BaseException) -> bool:
        if isinstance(error, ModuleNotFoundError) and error.name:
            return not self._importer.serves(error.name)  # the tests need a library
        if isinstance(error, OSError):
            return self._explainer.place_of(error) is None
        return isinstance(error, GraderError)

    def grader_error(self, error: BaseException) -> GraderError:
        if isinstance(error, GraderError):
            return error
        # Text that was made inside a test may be hidden from students.
        said = ""
        if isinstance(error, ModuleNotFoundError) or self._explainer.place_of(error) is None:
            said = f": {error!s:.300}"
        return GraderError(
            "The tests could not run, for a reason that is not the submission's. "
            f"{type(error).__name__}{said}"
        )
