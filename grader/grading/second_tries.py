"""Second tries, by which a mistake in one file does not cost the tests of another."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from grader.rubric.model import Assignment, Suite
from grader.running.messages import TestRecord, Verdict
from grader.submission import Submission

Tests = list[tuple[Suite, TestRecord]]
RunTests = Callable[[Mapping[str, bytes], Tests], dict[str, Verdict]]
"""Runs tests on a program's files, and returns their verdicts by key."""


def second_tries(
    assignment: Assignment,
    submission: Submission,
    tests: Tests,
    verdicts: Mapping[str, Verdict],
    run: RunTests,
) -> set[str]:
    """Run failed tests again, with the reference's copy of each file that they do not judge.

    Only the keys of the tests that now pass are returned, because a message could reveal the
    reference.
    """
    reference = assignment.reference
    if not reference:
        return set()
    own = submission.files
    failed = defaultdict(list)
    for suite, test in tests:
        has_failed = test.key in verdicts and verdicts[test.key].outcome != "passed"
        if has_failed and suite.judges and all(file in own for file in suite.judges):
            failed[frozenset(suite.judges)].append((suite, test))
    passed = set()
    for judged, retried in failed.items():
        others = {name: reference[name] for name in {*assignment.table.submit} - judged}
        if all(own.get(name) == data for name, data in others.items()):
            continue  # it would be the same program again
        for key, verdict in run({**reference, **own, **others}, retried).items():
            if verdict.outcome == "passed":
                passed.add(key)
    return passed
