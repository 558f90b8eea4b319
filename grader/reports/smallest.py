"""Order failed tests so that the one which is easiest to think about comes first."""

import math

from grader.results import TestResult


def size_of(test: TestResult) -> float:
    """Return a sort key: how much a student must read to follow the failure."""
    failure = test.failure
    if failure is None or not failure.reproduce:
        return math.inf
    size = len(failure.expected or "")
    for line in failure.reproduce.split("\n"):
        code = line.partition("  # ")[0].partition("  // ")[0]
        if not code.startswith(("import ", "from ", "#", "//")):
            size += len(code)
    return size
