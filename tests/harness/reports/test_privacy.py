import io
import json
from contextlib import redirect_stdout
from datetime import datetime, timezone

import pytest
from msgspec.structs import replace
from reports.handmade import TYPICAL, WRONG_ORDER, graded, passing, saying, suite

from grader.reports.formats.classroom50 import classroom50_result
from grader.reports.formats.github import github_annotations
from grader.reports.formats.gradescope import gradescope_results
from grader.reports.formats.html import feedback_page, report_page
from grader.reports.formats.table import FILE_FORMATS
from grader.reports.formats.terminal import print_feedback, print_summary

pytestmark = pytest.mark.quick

NOW = datetime(2026, 3, 4, tzinfo=timezone.utc)


def printed(show):
    def capture(results, **options):
        with redirect_stdout(io.StringIO()) as stream:
            show(results, **options)
        return stream.getvalue()

    return capture


def written(file_format):
    return lambda results, **options: file_format.render(results, **options).decode()


FILES = {file_format.name: written(file_format) for file_format in FILE_FORMATS}
REVEALING = {
    "feedback": feedback_page,
    "summary": printed(print_summary),
    "junit": FILES["junit"],
    "markdown": FILES["markdown"],
    "github": github_annotations,
    "gradescope": lambda results, **options: json.dumps(gradescope_results(results, **options)),
}
FOR_STUDENTS = {
    **FILES,
    **REVEALING,
    "check": printed(print_feedback),
    # With a fixed time, so that two results can be compared.
    "classroom50": lambda results: json.dumps(classroom50_result(results, {}, NOW)),
}


@pytest.mark.parametrize("output", FOR_STUDENTS)
def test_a_hidden_suite_changes_what_a_student_sees_only_through_its_points(output):
    def shown(*tests, **more):
        hidden = suite("Edges", *tests, visibility="hidden", **more)
        return FOR_STUDENTS[output](graded(suite("Bag", WRONG_ORDER), hidden))

    retried = replace(saying("three"), id="other.py::t", outcome="passed", second_try=True)
    others = saying("two", "timeout", 1), saying("four", "missing"), retried, passing("b", weight=0)
    assert shown(saying("one"), passing("a")) == shown(*others, judges=("shop.py",))


@pytest.mark.parametrize("output", REVEALING)
def test_reveal_shows_the_hidden_tests(output):
    assert "SECRET" not in REVEALING[output](TYPICAL)
    assert "SECRET" in REVEALING[output](TYPICAL, reveal=True)


def test_the_staff_report_shows_the_hidden_tests():
    page = report_page(TYPICAL)
    assert "SECRET as wanted" in page and page.count(">hidden test<") == 1
