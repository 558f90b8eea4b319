"""From a run of the tests to `Results`: inspect the source, and score."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from grader.grading.machine_notes import machine_notes
from grader.grading.machine_paths import without_machine_paths
from grader.grading.notebook_places import with_places_in_cells
from grader.grading.revealed_titles import revealed_titles
from grader.languages.interface import Observation, language_named
from grader.reports.causes import with_every_cause
from grader.results import Diagnosis, Results, SuiteResult, TestResult
from grader.rubric.model import Assignment
from grader.rubric.student_tests import without_student_tests
from grader.running.messages import (
    Run,
)
from grader.running.program import program_of
from grader.scoring import score
from grader.submission import Submission

_LONGEST_CODE_LINE = 300

Diagnose = Callable[[Submission, Results], tuple[Diagnosis, ...]]


def assess(
    assignment: Assignment, submission: Submission, run: Run, diagnose: Diagnose | None = None
) -> Results:
    """Inspect and score. Only `diagnose` runs student code, so a stored `Run` will do.

    Failures that it does not explain are only grouped.
    """
    language = language_named(assignment.table.language)
    reword = language.execution().reword
    findings = list(submission.findings)
    if assignment.table.is_inspected:
        seen = [Observation(data, hidden) for hidden, data in run.observed]
        findings += language.inspector().inspect(
            without_student_tests(assignment), submission, seen
        )
    sources = {}
    lines = {}
    for name, data in program_of(assignment, submission.files).items():
        if name.endswith(language.suffix):
            text = data.decode(errors="replace")
            lines[name] = text.split("\n")
            if name in submission.files:
                sources[name] = text
    suites = []
    for suite in assignment.table.suites:
        tests = [_with_code(test, lines) for test in run.suites[suite.name]]
        if suite.kind == "pytest":  # other kinds already speak the submission's language
            tests = [reword(assignment, test) for test in tests]
        suites.append(
            SuiteResult(
                name=suite.name,
                visibility=suite.visibility,
                isolation=suite.isolation,
                student_tests=suite.kind == "student-tests",
                judges=suite.judges,
                tests=tuple(tests),
                revealed=revealed_titles(assignment, suite, tests),
            )
        )
    results = Results(
        assignment=assignment.name,
        title=assignment.title,
        language=language.name,
        submission=submission.name,
        status="graded",
        suites=tuple(suites),
        findings=tuple(findings),
        withheld=run.withheld,
        problems=submission.problems,
        notes=(*submission.notes, *machine_notes(assignment, submission, run)),
        sandbox=run.sandbox,
        sources=sources,
        origins={name: path for name, path in submission.origins.items() if name in sources},
    )
    results = score(results, assignment.table)
    if diagnose:
        results = replace(results, diagnoses=diagnose(submission, results))
    results = with_every_cause(with_places_in_cells(results))
    return without_machine_paths(results, assignment.root)


def _with_code(test: TestResult, lines: Mapping[str, list[str]]) -> TestResult:
    """Add the line of source to each frame of the test's traceback."""
    if test.failure is None or not test.failure.traceback:
        return test
    frames = []
    for frame in test.failure.traceback:
        file_lines = lines.get(frame.file, [])
        code = ""
        if 0 < frame.line <= len(file_lines):  # the child reported the number
            code = file_lines[frame.line - 1].strip()[:_LONGEST_CODE_LINE]
        frames.append(replace(frame, code=code))
    return replace(test, failure=replace(test.failure, traceback=tuple(frames)))
