"""Join what the reference run recorded of a test and how it ended, as a `TestResult`."""

from grader.results import TestResult
from grader.rubric.model import Suite
from grader.running.messages import Award, TestRecord, Verdict


def result_of(
    suite: Suite, name: str, test: TestRecord, verdict: Verdict, *, passed_on_retry: bool = False
) -> TestResult:
    """Return the result under the ID `name`. Scoring fills in its points."""
    award = verdict.award or Award()
    return TestResult(
        id=name,
        outcome="passed" if passed_on_retry else verdict.outcome,
        weight=test.weight,
        title=test.title,
        hint=test.hint,
        failure=verdict.failure,
        output=verdict.output,
        second_try=passed_on_retry,
        case_weight=test.case_weight,
        partial_score=None if passed_on_retry else _partial_score(suite, test, award),
        hidden=test.hidden,
        hide_errors=test.hide_errors,
        gradescope=test.gradescope,
        leaderboard_value=award.leaderboard_value,
    )


def not_run(suite: Suite, name: str, test: TestRecord) -> TestResult:
    """Return a result that holds only what the test declares."""
    return result_of(suite, name, test, Verdict(test.key, "not-run"))


def _partial_score(suite: Suite, test: TestRecord, award: Award) -> int | float | None:
    """Return what the test awarded, out of its weight."""
    score = award.score
    if score is None:
        return None
    if award.out_of and award.out_of != test.weight:
        score = score * test.weight / award.out_of
    if suite.isolation == "shared":
        # The submission can forge this number, so it must not outweigh the other suites.
        return min(score, max(test.weight, test.reference_score or 0))
    return score
