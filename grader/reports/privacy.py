"""The one place that decides what a student may see."""

from msgspec.structs import replace

from grader.results import Marking, Results, SuiteResult


def for_student(results: Results, *, reveal: bool = False) -> Results:
    """Reduce each hidden suite to its name and points, unless `reveal` is given."""
    if results.marking:
        results = replace(results, marking=_without_staff_notes(results.marking, reveal))
    if reveal:
        return results
    # After its first line, a reason can be a traceback from the middle of a hidden test.
    reason = results.reason and results.reason.partition("\n")[0]
    return replace(results, reason=reason, suites=tuple(map(_without_hidden_tests, results.suites)))


def _without_staff_notes(marking: Marking, reveal: bool) -> Marking:
    corrections = []
    for correction in marking.corrections:
        if correction.hidden and not reveal:
            correction = replace(correction, key="", subject="a hidden test")
        corrections.append(correction)
    automatic = replace(marking.automatic, reason=None)
    return replace(marking, automatic=automatic, corrections=tuple(corrections), attention=())


def _without_hidden_tests(suite: SuiteResult) -> SuiteResult:
    if suite.visibility == "visible":
        return suite
    # Built afresh, so that a field which is added later starts out hidden.
    return SuiteResult(
        name=suite.name, score=suite.score, max_score=suite.max_score, visibility=suite.visibility
    )
