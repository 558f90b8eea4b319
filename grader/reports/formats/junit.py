"""JUnit XML, as GitLab and Jenkins read it."""

from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from grader.notebook_script import is_cell_name
from grader.reports.causes import failure_of
from grader.reports.explanations import explain
from grader.reports.score_breakdown import add_up, findings_by_category
from grader.reports.wording import hidden_suite_score, place, signed, worth
from grader.results import Results, SuiteResult, show_points
from grader.rubric.table import NOTES
from grader.text import clip, legible

_MAX_EXPLAINED_FAILURES = 1000
"""How many failures of one suite get their details. GitLab refuses a file of 30 MB."""
_COUNTED_TAGS = {
    "tests": "testcase",
    "failures": "failure",
    "errors": "error",
    "skipped": "skipped",
}


def render(results: Results) -> str:
    """Write a test case for each test, problem and finding. A hidden suite is a single case."""
    root = Element("testsuites", name=legible(results.assignment))
    if results.score is None:
        case = _SuiteElement(root, results, "Grading").add_case("The work was graded")
        _mark_failed(case, "error", "ungraded", f"Ungraded: {results.reason}")
    if results.problems:
        element = _SuiteElement(root, results, "Submission")
        for problem in results.problems:
            case = element.add_case("The submission is complete")
            _mark_failed(case, "failure", "problem", problem)
    if results.score is not None:
        for suite in results.suites:
            _add_tests(_SuiteElement(root, results, suite.name), suite)
        _add_findings(root, results)
    for withheld in results.withheld:
        case = _SuiteElement(root, results, withheld.name).add_case(withheld.name)
        message = f"Hidden tests, worth {worth(withheld.points)}, run when the work is graded."
        SubElement(case, "skipped", message=message)

    _set_counts(root)
    for child in root:
        _set_counts(child)
    if results.score is not None and len(root):
        root[0].insert(0, _score_properties(results))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


class _SuiteElement:
    """A new `<testsuite>` under `root`, whose test cases all have different names."""

    def __init__(self, root: Element, results: Results, name: str) -> None:
        self._element = SubElement(root, "testsuite", name=legible(name))
        # Jenkins takes what comes before the last dot for a package.
        self._class = legible(f"{results.assignment}.{name.replace('.', '_')}")
        self._names: Counter[str] = Counter()

    def add_case(self, name: str, file: str | None = None) -> Element:
        name = legible(clip(name, 250))
        # GitLab drops a case whose name it has seen.
        self._names[name] += 1
        if self._names[name] > 1:
            name = f"{name} ({self._names[name]})"
        case = SubElement(self._element, "testcase", classname=self._class, name=name, time="0")
        if file:
            case.set("file", legible(file))
        return case


def _add_tests(element: _SuiteElement, suite: SuiteResult) -> None:
    if not suite.tests:
        case = element.add_case(suite.name)
        if suite.score < suite.max_score and suite.extra_credit:
            SubElement(case, "skipped", message=f"Extra credit. {hidden_suite_score(suite)}")
        elif suite.score < suite.max_score:
            _mark_failed(case, "failure", "hidden", hidden_suite_score(suite))
    failures = 0
    for test in suite.tests:
        case = element.add_case(test.id)
        if test.outcome == "passed":
            continue
        failures += 1
        details = explain(test) if failures <= _MAX_EXPLAINED_FAILURES else ""
        tag = "failure" if test.outcome in ("failed", "unwritten") else "error"
        if suite.extra_credit:
            tag = "skipped"  # leaving it undone must not fail a build
        _mark_failed(case, tag, test.outcome, failure_of(test).message, details)


def _add_findings(root: Element, results: Results) -> None:
    for label, findings in findings_by_category(results).items():
        element = _SuiteElement(root, results, label)
        for finding in findings:
            file = results.origins.get(finding.file, finding.file)
            where = place(finding.file if is_cell_name(finding.file) else file, finding.line)
            case = element.add_case(f"{finding.rule} at {where}", file)
            message = f"{finding.message} ({signed(-finding.deduction)})"
            is_note = finding.rule in NOTES and not finding.deduction
            _mark_failed(case, "skipped" if is_note else "failure", finding.rule, message)


def _mark_failed(case: Element, tag: str, kind: str, message: str, details: str = "") -> None:
    """Give a test case a `<failure>`, an `<error>` or a `<skipped>`, as `tag` says."""
    typed = {} if tag == "skipped" else {"type": legible(kind)}
    element = SubElement(case, tag, typed, message=legible(clip(message, 300)))
    # GitLab shows only the text.
    element.text = details or legible(clip(message, 2000))


def _set_counts(element: Element) -> None:
    for attribute, tag in _COUNTED_TAGS.items():
        element.set(attribute, str(len(list(element.iter(tag)))))


def _score_properties(results: Results) -> Element:
    breakdown = add_up(results)
    properties = Element("properties")
    SubElement(properties, "property", name="score", value=show_points(breakdown.score))
    SubElement(properties, "property", name="max_score", value=show_points(breakdown.maximum))
    return properties
