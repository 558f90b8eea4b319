"""JUnit XML, as GitLab and Jenkins read it."""

from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from grader.reports.causes import failure_of
from grader.reports.explanations import explain
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import CATEGORIES, add_up
from grader.reports.wording import place, signed, worth
from grader.results import Results, SuiteResult, show_points
from grader.text import clip, legible

_EXPLAINED = 1000
"""Failures of one suite that get their details. GitLab refuses a file of 30 MB."""


def junit_xml(results: Results, *, reveal: bool = False) -> str:
    """A case for each test, problem and finding. A hidden suite is a single case."""
    results = for_student(results, reveal=reveal)
    root = Element("testsuites", name=legible(results.assignment))
    if results.score is None:
        case = _Suite(root, results, "Grading").case("The work was graded")
        _fault(case, "error", "ungraded", f"Ungraded: {results.reason}")
    if results.problems:
        group = _Suite(root, results, "Submission")
        for problem in results.problems:
            _fault(group.case("The submission is complete"), "failure", "problem", problem)
    if results.score is not None:
        for suite in results.suites:
            _add_suite(_Suite(root, results, suite.name), suite)
        _add_findings(root, results)
    for each in results.withheld:
        message = f"Hidden tests, worth {worth(each.points)}, run when the work is graded."
        SubElement(_Suite(root, results, each.name).case(each.name), "skipped", message=message)
    for element in (root, *root):
        _count(element)
    if results.score is not None and len(root):
        ledger, properties = add_up(results), Element("properties")
        SubElement(properties, "property", name="score", value=show_points(ledger.score))
        SubElement(properties, "property", name="max_score", value=show_points(ledger.maximum))
        root[0].insert(0, properties)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


class _Suite:
    def __init__(self, root: Element, results: Results, name: str) -> None:
        self._element = SubElement(root, "testsuite", name=legible(name))
        # Jenkins takes what comes before the last dot for a package.
        self._class = legible(f"{results.assignment}.{name.replace('.', '_')}")
        self._names: Counter[str] = Counter()

    def case(self, name: str, file: str | None = None) -> Element:
        name = legible(clip(name, 250))
        # GitLab drops a case whose name it has seen.
        self._names[name] += 1
        if self._names[name] > 1:
            name = f"{name} ({self._names[name]})"
        case = SubElement(self._element, "testcase", classname=self._class, name=name, time="0")
        if file:
            case.set("file", legible(file))
        return case


def _add_suite(group: _Suite, suite: SuiteResult) -> None:
    if not suite.tests:
        case = group.case(suite.name)
        if suite.score < suite.max_score:
            message = f"Hidden tests: {show_points(suite.score)} of {worth(suite.max_score)}."
            _fault(case, "failure", "hidden", message)
    failed = 0
    for test in suite.tests:
        case = group.case(test.id)
        if test.outcome != "passed":
            failed += 1
            details = explain(test) if failed <= _EXPLAINED else ""
            tag = "failure" if test.outcome in ("failed", "unwritten") else "error"
            _fault(case, tag, test.outcome, failure_of(test).message, details)


def _add_findings(root: Element, results: Results) -> None:
    for category, label in CATEGORIES.items():
        if found := [finding for finding in results.findings if finding.category == category]:
            group = _Suite(root, results, label)
            for finding in found:
                file = results.origins.get(finding.file, finding.file)
                case = group.case(f"{finding.rule} at {place(file, finding.line)}", file)
                message = f"{finding.message} ({signed(-finding.deduction)})"
                _fault(case, "failure", finding.rule, message)


def _fault(case: Element, tag: str, kind: str, message: str, details: str = "") -> None:
    fault = SubElement(case, tag, type=legible(kind), message=legible(clip(message, 300)))
    # GitLab shows only the text.
    fault.text = details or legible(clip(message, 2000))


def _count(element: Element) -> None:
    for key, tag in (
        ("tests", "testcase"),
        ("failures", "failure"),
        ("errors", "error"),
        ("skipped", "skipped"),
    ):
        element.set(key, str(sum(1 for _ in element.iter(tag))))
