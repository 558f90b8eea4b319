"""Compute the figures that the dashboard and the summary of `grader batch` show."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from operator import attrgetter

from grader.classroom.class_results import ClassResults, StudentRow, TestHeading
from grader.reports.wording import sandbox_warning
from grader.results import Results

_BINS = 10
_NEARLY_ALL = 0.8
_FEWEST_TO_JUDGE = 3
# Rounding to this many digits keeps a float that is exactly on a boundary from falling below it.
_DIGITS = 9


@dataclass(frozen=True)
class Bin:
    """Scores from `low` up to `high`. Only the last bin includes its `high`."""

    low: float
    high: float
    count: int


@dataclass(frozen=True)
class PassRate:
    """How many of the tested students passed one test."""

    test: TestHeading
    position: int
    """In `ClassResults.tests`."""
    passed: int
    share: float


@dataclass(frozen=True)
class RuleCount:
    """How many students have a finding under one rule."""

    rule: str
    students: int


@dataclass(frozen=True)
class SameFailures:
    """Students who all fail exactly these tests."""

    students: list[StudentRow]
    tests: list[TestHeading]


def status_counts(results: ClassResults) -> Counter[str]:
    """How many students are graded, unmarked, ungraded and missing."""
    return Counter(row.status for row in results.students)


def headline(results: ClassResults) -> dict[str, float]:
    """The mean, median, lowest and highest score. Empty if nobody has a score."""
    scores = [row.score for row in results.students if row.score is not None]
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
    notes = [*results.notes, *results.marking_notes]
    if results.sandbox:
        weakest = Results(assignment=results.assignment, status="graded", sandbox=results.sandbox)
        warning = sandbox_warning(weakest)
        if warning:
            notes.append(warning)
    return notes


def histogram(results: ClassResults) -> list[Bin]:
    """Bins of equal width up to the maximum. The last also takes any score above it."""
    width = (results.max_score or 1) / _BINS
    counts: Counter[int] = Counter()
    for row in results.students:
        if row.score is not None:
            index = int(round(row.score / width, _DIGITS))
            counts[min(index, _BINS - 1)] += 1
    return [Bin(index * width, (index + 1) * width, counts[index]) for index in range(_BINS)]


def pass_rates(results: ClassResults) -> list[PassRate]:
    """Each test's rate, lowest first. To pass a parametrized test is to pass all its cases."""
    students = tested(results)
    failures: Counter[int] = Counter()
    for row in students:
        failures.update(row.failed)
    rates = []
    for position, test in enumerate(results.tests):
        passed = len(students) - failures[position]
        rates.append(PassRate(test, position, passed, passed / len(students)))
    return sorted(rates, key=attrgetter("passed"))


def suspect_tests(results: ClassResults) -> list[PassRate]:
    """Tests that nearly everyone fails, which may be the test's fault or the handout's."""
    if len(tested(results)) < _FEWEST_TO_JUDGE:
        return []
    required = [rate for rate in pass_rates(results) if rate.test.suite not in results.extra_credit]
    return [rate for rate in required if round(1 - rate.share, _DIGITS) >= _NEARLY_ALL]


def commonest_findings(results: ClassResults) -> list[RuleCount]:
    """Each rule with the number of students who broke it, commonest first."""
    counts: Counter[str] = Counter()
    for row in results.students:
        counts.update(row.rules)
    return [RuleCount(rule, students) for rule, students in counts.most_common()]


def same_failures(results: ClassResults) -> list[SameFailures]:
    """Students of separate submissions who fail exactly the same tests, largest group first."""
    by_failures: defaultdict[tuple[int, ...], list[StudentRow]] = defaultdict(list)
    for row in results.students:
        if row.failed:
            by_failures[row.failed_cases or row.failed].append(row)
    groups = []
    for students in by_failures.values():
        submissions = {row.entry for row in students}
        if len(submissions) > 1:
            tests = [results.tests[position] for position in students[0].failed]
            groups.append(SameFailures(students, tests))
    return sorted(groups, key=lambda group: len(group.students), reverse=True)


def tested(results: ClassResults) -> list[StudentRow]:
    """The students whose work the tests ran on."""
    return [row for row in results.students if row.was_tested]
