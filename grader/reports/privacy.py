"""The one place that decides what a student may see."""

from msgspec.structs import replace

from grader.results import Results, SuiteResult


def for_student(results: Results, *, reveal: bool = False) -> Results:
    """Reduce each hidden suite to its name and points, unless `reveal` is given."""
    if reveal:
        return results
    return replace(results, suites=tuple(map(_screened, results.suites)))


def _screened(suite: SuiteResult) -> SuiteResult:
    if suite.visibility == "visible":
        return suite
    # Built afresh, so that a field which is added later starts out hidden.
    return SuiteResult(
        name=suite.name, score=suite.score, max_score=suite.max_score, visibility=suite.visibility
    )
