"""What the class as a whole shows: the figures behind the dashboard."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from grader.classroom.class_results import ClassResults, StudentRow, TestHeading
from grader.reports.wording import sandbox_warning
from grader.results import Results

_BINS = 10
_NEARLY_ALL = 0.8
_FEWEST_TO_JUDGE = 3


@dataclass(frozen=True)
class Bin:
    """Scores from `low` up to `high`. Only the last bin includes its `high`."""

    low: float
    high: float
    count: int


@dataclass(frozen=True)
class PassRate:
    test: TestHeading
    place: int
    passed: int
    share: float


@dataclass(frozen=True)
class SameFailures:
    students: list[StudentRow]
    tests: list[TestHeading]


def graded(results: ClassResults) -> list[StudentRow]:
    return [each for each in results.students if each.status == "graded"]


def headline(results: ClassResults) -> dict[str, float]:
    """Empty if nobody has a score."""
    scores = [each.score for each in results.students if each.score is not None]
    if not scores:
        return {}
    return {
        "mean": statistics.fmean(scores),
        "median": statistics.median(scores),
        "lowest": min(scores),
        "highest": max(scores),
    }


def warnings(results: ClassResults) -> list[str]:
    """What staff should know about the run as a whole."""
    notes = list(results.notes)
    if results.sandbox:
        weakest = Results(assignment=results.assignment, status="graded", sandbox=results.sandbox)
        notes += filter(None, [sandbox_warning(weakest)])
    return notes


def histogram(results: ClassResults) -> list[Bin]:
    width = (results.max_score or 1) / _BINS
    counts = Counter(
        min(_BINS - 1, int(round((each.score or 0) / width, 9))) for each in graded(results)
    )
    return [Bin(index * width, (index + 1) * width, counts[index]) for index in range(_BINS)]


def pass_rates(results: ClassResults) -> list[PassRate]:
    """Lowest first. A student passes a parametrized test by passing all its cases."""
    students = graded(results)
    failures = Counter(place for each in students for place in each.failed)
    rates = [
        PassRate(test, place, passed := len(students) - failures[place], passed / len(students))
        for place, test in enumerate(results.tests)
    ]
    return sorted(rates, key=lambda rate: rate.passed)


def suspect_tests(results: ClassResults) -> list[PassRate]:
    """Tests that nearly everyone fails, which may be the test's fault or the handout's."""
    if len(graded(results)) < _FEWEST_TO_JUDGE:
        return []
    return [rate for rate in pass_rates(results) if round(1 - rate.share, 9) >= _NEARLY_ALL]


def commonest_findings(results: ClassResults) -> list[tuple[str, int]]:
    """Each rule with the number of students who broke it."""
    return Counter(rule for each in results.students for rule in each.rules).most_common()


def same_failures(results: ClassResults) -> list[SameFailures]:
    """Students of separate submissions who fail exactly the same tests, largest group first."""
    by_failures: defaultdict[tuple[int, ...], list[StudentRow]] = defaultdict(list)
    for each in results.students:
        if each.failed:
            by_failures[each.failed].append(each)
    groups = [
        SameFailures(students, [results.tests[place] for place in failed])
        for failed, students in by_failures.items()
        if len({each.entry for each in students}) > 1
    ]
    return sorted(groups, key=lambda group: -len(group.students))
