"""Grade the reference, the template and the known submissions, and hold each to its due."""

from collections.abc import Iterator, Mapping

from grader.authoring.scored_tests import Stake
from grader.errors import InputError
from grader.grading import Grader, assess
from grader.intake.reader import read_submission, take_submission
from grader.results import Results, TestResult, show_points
from grader.rubric.expectations import Known
from grader.rubric.model import Assignment
from grader.rubric.paths import nearest_path
from grader.rubric.problems import Problem, in_rubric
from grader.submission import Submission
from grader.suggestions import listing, suggestion
from grader.test_id import TestId
from grader.text import counted


def _handed_in(assignment: Assignment, files: Mapping[str, bytes]) -> Submission:
    """As a student would hand these in: the files that are asked for, and their helpers."""
    tree = {name: files[name] for name in assignment.table.submit}
    tree |= take_submission("", files, assignment).files
    return take_submission(assignment.name, tree, assignment)


def check_grade_of_reference(grader: Grader) -> Iterator[Problem]:
    assignment = grader.assignment
    table, reference = assignment.table, assignment.reference or {}
    folder = assignment.root / (table.reference or "")
    if table.structure or table.style or table.forbidden or table.files:
        work = _handed_in(assignment, reference)
        # Only the structure rules look at live objects.
        run = grader.run(work, select=lambda _: table.structure is not None, second_try=False)
        for finding in assess(assignment, work, run).findings:
            if finding.deduction or finding.capped:
                words = (
                    f"The reference is charged {show_points(finding.deduction)} for "
                    f"`{finding.rule}`. {finding.message}"
                )
                yield Problem("reference-charged", folder / finding.file, finding.line, words)
    for name, data in assignment.provided.items():
        ours, theirs = _code(data), _code(reference.get(name, data))
        if ours != theirs:
            line = next(
                (n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0
            )
            words = (
                f"{name} is provided, so grading uses this copy and not the reference's, which "
                "differs. Make them alike."
            )
            yield Problem(
                "provided-differs", assignment.root / table.template / name, line + 1, words
            )


def _code(data: bytes) -> list[bytes]:
    """Its lines without the marks for `grader template`."""
    lines = data.splitlines()
    unmarked = (line.partition(b"# grader:") for line in lines)
    return [before.rstrip() for before, mark, _ in unmarked if before.strip()]


def template_verdicts(grader: Grader, stakes: list[Stake]) -> list[tuple[Stake, TestResult]]:
    """With second tries, which an untouched template gets too."""
    assignment = grader.assignment
    files = {name: assignment.template[name] for name in assignment.table.submit}
    run = grader.run(Submission("template", files, {}))
    results = {(suite, test.id): test for suite, tests in run.suites.items() for test in tests}
    return [(stake, results[stake.suite.name, stake.id]) for stake in stakes]


def check_grade_of_template(grader: Grader, stakes: list[Stake]) -> Iterator[Problem]:
    assignment = grader.assignment
    free: dict[tuple[str, str], list[Stake]] = {}
    broken = {}
    for stake, result in template_verdicts(grader, stakes):
        if result.outcome == "passed" and stake.points:
            free.setdefault((stake.suite.name, stake.function), []).append(stake)
        elif result.outcome == "missing" and result.failure:
            broken[result.failure.message] = (stake, result.failure)
    for (_, function), cases in free.items():
        test, points = cases[0].test, float(sum(case.points for case in cases))
        name = TestId.parse(function).name
        if function != cases[0].id:
            name = f"{counted(len(cases), 'case')} of {name}"
        words = (
            f"The untouched template passes {name}, and earns {show_points(points)} for nothing. "
            f'Make the test fail on the stubs, or add "{function}" to its suite\'s `unscored`.'
        )
        yield Problem("free-points", assignment.root / test.file, test.line, words)
    for stake, failure in broken.values():
        path, line = assignment.root / stake.test.file, stake.test.line
        if failure.file in assignment.template:
            path, line = (
                assignment.root / assignment.table.template / failure.file,
                failure.line or 1,
            )
        name = TestId.parse(stake.id).function_name
        words = f"The template lacks what {name} needs, or does not load. {failure.message}"
        yield Problem("template-broken", path, line, words)


def check_unscored(assignment: Assignment, stakes: list[Stake]) -> Iterator[Problem]:
    for suite in assignment.table.suites:
        own = [stake for stake in stakes if stake.suite is suite]
        functions = dict.fromkeys(stake.function for stake in own)
        for name in suite.unscored:
            if name not in functions:
                words = f"`unscored` names `{name}`, which is no test of the suite `{suite.name}`."
                yield in_rubric(assignment, "unscored", name, words + suggestion(name, functions))


def check_known(grader: Grader, known: Known, doubt: float) -> Iterator[Problem]:
    """Its score may be off by `doubt` through faults that are reported elsewhere."""
    assignment = grader.assignment

    def problem(words: str) -> Problem:
        said = f"The known submission `{known.path}` {words}"
        return in_rubric(assignment, "known", known.path, said, key="path")

    path = assignment.root / known.path.replace("\\", "/")
    if not path.exists():
        yield problem(f"does not exist.{nearest_path(assignment.root, known.path)}")
        return
    try:
        results = grader.grade(read_submission(path, assignment))
    except InputError as error:
        yield problem(f"cannot be read. {error}")
        return
    score, (low, high) = results.score or 0, known.bounds
    if not any(low - doubt <= each <= high + doubt for each in (score, float(show_points(score)))):
        wanted = " to ".join(dict.fromkeys(map(show_points, (low, high))))
        yield problem(f"scores {show_points(score)}, not {wanted}.{_losses(results)}")
    found = {finding.rule for finding in results.findings}
    if known.findings is not None and found != set(known.findings):
        has, should = (listing(sorted(each)) or "none" for each in (found, set(known.findings)))
        yield problem(f"has the findings {has}, but the rubric expects {should}.")


def _losses(results: Results) -> str:
    losing = [suite.name for suite in results.suites if suite.score < suite.max_score]
    return f" It loses points in {listing(losing)}." if losing else " It passes every test."
