"""The errors that stop grading. The type says whose fault it is, and sets the exit code.

A student's mistake is never one of these: it becomes a test's outcome or a finding.
"""


class AssignmentError(Exception):
    """The instructor's fault: a bad rubric, a broken test file, a failing reference. Exit 2."""


class InputError(Exception):
    """A wrong call or a refused input, such as a damaged zip or an ambiguous roster. Exit 2."""


class GraderError(Exception):
    """The grader's or the machine's fault. The work is `ungraded`, never a zero. Exit 3."""
