"""Grade the submissions whose scores are known in advance, and report any surprise.

The reference must lose nothing, the untouched template must earn nothing, and each of the rubric's
`known` submissions must score what the rubric says.
"""

import ast
from collections.abc import Iterator, Mapping

from grader.authoring.scored_tests import ScoredTest
from grader.errors import InputError
from grader.grading.assessment import assess
from grader.grading.grader import Grader
from grader.intake.reader import read_submission, take_submission
from grader.languages.python.authoring import syntax
from grader.notebook_script import is_notebook
from grader.results import Failure, Results, TestResult, show_points
from grader.rubric.expectations import Known
from grader.rubric.model import Assignment
from grader.rubric.paths import nearest_path
from grader.rubric.problems import Problem, in_rubric
from grader.rubric.student_tests import without_student_tests
from grader.running.job_setup import FILE_CHECK
from grader.submission import Submission
from grader.suggestions import listing, suggestion
from grader.test_id import TestId
from grader.text import counted


def _handed_in(assignment: Assignment, files: Mapping[str, bytes]) -> Submission:
    """These files as a student would submit them: those asked for, and their helpers."""
    tree = {name: files[name] for name in assignment.table.submit}
    tree |= take_submission("", files, assignment).files
    return take_submission(assignment.name, tree, assignment)


def check_grade_of_reference(grader: Grader) -> Iterator[Problem]:
    """The reference must break no rule, and must agree with the files that are provided."""
    table = grader.assignment.table
    if table.structure or table.style or table.forbidden or table.files:
        yield from _check_reference_findings(grader)
    if without_student_tests(grader.assignment).table.suites:  # only those use the template's copy
        yield from _check_provided_files(grader.assignment)


def _check_reference_findings(grader: Grader) -> Iterator[Problem]:
    assignment = grader.assignment
    folder = assignment.root / (assignment.table.reference or "")
    submission = _handed_in(assignment, assignment.reference or {})
    # Only the structure rules look at live objects, so only they need the tests to run.
    needs_tests = assignment.table.structure is not None
    run = grader.run(submission, select=lambda _: needs_tests, second_try=False)
    for finding in assess(assignment, submission, run).findings:
        if finding.deduction or finding.capped:
            message = (
                f"The reference is charged {show_points(finding.deduction)} for "
                f"`{finding.rule}`. {finding.message}"
            )
            yield Problem("reference-charged", folder / finding.file, finding.line, message)


def _check_provided_files(assignment: Assignment) -> Iterator[Problem]:
    reference = assignment.reference or {}
    for name, data in assignment.provided.items():
        in_template = _code_lines(data)
        in_reference = _code_lines(reference.get(name, data))
        # A starter notebook stands for a submitted file, so the reference's is meant to differ.
        if in_template != in_reference and not is_notebook(name):
            message = (
                f"{name} is provided, so grading uses this copy and not the reference's, which "
                "differs. Make them alike."
            )
            path = assignment.root / assignment.table.template / name
            line = _first_difference(in_template, in_reference)
            yield Problem("provided-differs", path, line, message)


def _first_difference(left: list[bytes], right: list[bytes]) -> int:
    """The number of the first line that differs, or 1 if one file merely goes on longer."""
    for number, (one, other) in enumerate(zip(left, right, strict=False), 1):
        if one != other:
            return number
    return 1


def _code_lines(data: bytes) -> list[bytes]:
    """The lines that are not blank, without the directives for `grader template`."""
    lines = []
    for line in data.splitlines():
        code = line.partition(b"# grader:")[0].rstrip()
        if code:
            lines.append(code)
    return lines


def template_verdicts(
    grader: Grader, tests: list[ScoredTest]
) -> list[tuple[ScoredTest, TestResult]]:
    """Each test's result on the untouched template, with second tries, as a student would get."""
    assignment = grader.assignment
    files = {name: assignment.template[name] for name in assignment.table.submit}
    run = grader.run(Submission("template", files, {}))
    by_id = {}
    for suite, results in run.suites.items():
        for result in results:
            by_id[suite, result.id] = result
    return [(test, by_id[test.suite.name, test.id]) for test in tests]


def check_grade_of_template(grader: Grader, tests: list[ScoredTest]) -> Iterator[Problem]:
    """The untouched template must load, have every name that the tests use, and earn nothing."""
    passed_by_function: dict[tuple[str, str], list[ScoredTest]] = {}
    missing_by_message: dict[str, tuple[ScoredTest, Failure]] = {}
    for test, result in template_verdicts(grader, tests):
        earns = result.outcome == "passed" or (result.partial_score or 0) > 0
        if earns and test.points and not _checks_files(grader.assignment, test):
            passed_by_function.setdefault((test.suite.name, test.function), []).append(test)
        elif result.outcome == "missing" and result.failure:
            # A further line may name the case, and each case lacks the same thing.
            lack = result.failure.message.partition("\n")[0]
            missing_by_message.setdefault(lack, (test, result.failure))
    for cases in passed_by_function.values():
        yield _free_points(grader.assignment, cases)
    for test, failure in missing_by_message.values():
        yield _broken_template(grader.assignment, test, failure)


def _checks_files(assignment: Assignment, test: ScoredTest) -> bool:
    """Whether the test's own points are meant for handing in the right files."""
    if test.record.weight_kind != "points" or test.suite.kind != "pytest":
        return False
    tree = syntax.parse_or_empty((assignment.root / test.record.file).read_bytes())
    function = dict(syntax.tests_in(tree)).get(TestId.parse(test.id).function_name)
    return function is not None and FILE_CHECK in map(syntax.last_name, ast.walk(function))


def _free_points(assignment: Assignment, cases: list[ScoredTest]) -> Problem:
    """The problem for the cases of one test function that the template passes."""
    first = cases[0]
    points = float(sum(case.points for case in cases))
    name = TestId.parse(first.function).name
    if first.function != first.id:
        name = f"{counted(len(cases), 'case')} of {name}"
    file = assignment.root / first.record.file
    if first.record.weight_kind == "points":
        message = (
            f"The untouched template passes {name}, so every student is given the "
            f"{show_points(points)} that it declares. If that is not meant, make it fail on stubs."
        )
        return Problem("given-points", file, first.record.line, message)
    message = (
        f"The untouched template passes {name}, and earns {show_points(points)} for nothing. "
        f'Make the test fail on the stubs, or add "{first.function}" to its suite\'s `unscored`.'
    )
    return Problem("free-points", file, first.record.line, message)


def _broken_template(assignment: Assignment, test: ScoredTest, failure: Failure) -> Problem:
    if failure.file in assignment.template:
        path = assignment.root / assignment.table.template / failure.file
        line = failure.line or 1
    else:
        path = assignment.root / test.record.file
        line = test.record.line
    name = TestId.parse(test.id).function_name
    message = f"The template lacks what {name} needs, or does not load. {failure.message}"
    return Problem("template-broken", path, line, message)


def check_unscored(assignment: Assignment, tests: list[ScoredTest]) -> Iterator[Problem]:
    """Each name in a suite's `unscored` must be one of its test functions."""
    for suite in assignment.table.suites:
        functions = dict.fromkeys(test.function for test in tests if test.suite is suite)
        for name in suite.unscored:
            if name not in functions:
                message = (
                    f"`unscored` names `{name}`, which is no test of the suite `{suite.name}`."
                    + suggestion(name, functions)
                )
                yield in_rubric(assignment, "unscored", name, message)


def check_known(grader: Grader, known: Known, tolerance: float) -> Iterator[Problem]:
    """A known submission must get the score and the findings that the rubric expects.

    Its score may be off by `tolerance`, because of faults that are reported elsewhere.
    """
    assignment = grader.assignment

    def problem(complaint: str) -> Problem:
        message = f"The known submission `{known.path}` {complaint}"
        return in_rubric(assignment, "known", known.path, message, key="path")

    path = assignment.root / known.path.replace("\\", "/")
    if not path.exists():
        yield problem(f"does not exist.{nearest_path(assignment.root, known.path)}")
        return
    try:
        results = grader.grade(read_submission(path, assignment))
    except InputError as error:
        yield problem(f"cannot be read. {error}")
        return

    score = results.score or 0
    rounded = float(show_points(score))  # the instructor may have copied it from a report
    low, high = known.bounds
    if not any(low - tolerance <= each <= high + tolerance for each in (score, rounded)):
        expected = show_points(low)
        if show_points(high) != expected:
            expected += f" to {show_points(high)}"
        yield problem(f"scores {show_points(score)}, not {expected}.{_losses(results)}")
    found = {finding.rule for finding in results.findings}
    if known.findings is not None and found != set(known.findings):
        actual_rules = listing(sorted(found)) or "none"
        expected_rules = listing(sorted(set(known.findings))) or "none"
        yield problem(f"has the findings {actual_rules}, but the rubric expects {expected_rules}.")


def _losses(results: Results) -> str:
    losing = [suite.name for suite in results.suites if suite.score < suite.max_score]
    return f" It loses points in {listing(losing)}." if losing else " It passes every test."
