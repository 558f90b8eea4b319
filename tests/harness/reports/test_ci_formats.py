import json
import re
from datetime import datetime, timedelta, timezone
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace
from reports.handmade import (
    TYPICAL,
    UNGRADED,
    everywhere,
    failing,
    finding,
    graded,
    passing,
    saying,
    suite,
)

from grader.errors import GraderError
from grader.reports.formats.classroom50 import classroom50_result
from grader.reports.formats.github import github_annotations
from grader.reports.formats.gradescope import gradescope_results
from grader.reports.formats.table import FILE_FORMATS
from grader.results import Adjustment

pytestmark = pytest.mark.quick

FORMATS = {file_format.name: file_format for file_format in FILE_FORMATS}
NOW = datetime(2026, 3, 4, 13, 15, 2, tzinfo=timezone(timedelta(hours=-8)))
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`\\|\n\r *_#%,:&\0\x1b\ud800\u2028",
    *("```", "~~", "<b>", "</table>", "]]>", "[a](b)", "![a](b)", "::error::", "##[error]", "@a"),
    "https://a.example",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda parts: f"x{''.join(parts)}x")


def junit_xml(results):
    return FORMATS["junit"].render(results).decode()


def markdown_summary(results):
    return FORMATS["markdown"].render(results).decode()


def test_junit_has_a_case_for_each_visible_test_hidden_suite_and_finding():
    root = ElementTree.fromstring(junit_xml(TYPICAL).encode())
    counts = {each.get("name"): (each.get("tests"), each.get("failures")) for each in root}
    assert counts == {
        "Bag": ("4", "1"),
        "Shelf": ("1", "0"),
        "Edges": ("1", "1"),
        "Structure": ("2", "2"),
    }
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("8", "4", "1")


def test_junit_explains_a_failure_with_its_calls_and_hint():
    root = ElementTree.fromstring(junit_xml(TYPICAL).encode())
    details = root.find(".//testcase[@name='test_it.py::test_order']/failure").text
    assert "Bag().add(6)" in details and "Add at the end." in details


def test_junit_names_are_unique_because_gitlab_drops_the_others():
    results = graded(suite("Bag", passing("a")), findings=(finding(),) * 3)
    cases = ElementTree.fromstring(junit_xml(results)).findall(".//testcase")
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == 4


def test_markdown_has_the_score_the_failures_and_the_findings():
    html = MARKDOWN.render(markdown_summary(TYPICAL))
    assert "<h2>shop: 15.5 / 30</h2>" in html
    assert "<td>Bag has an extra field <code>_size</code>.</td>" in html
    assert "Hint:       Add at the end." in html


def test_annotations_point_at_the_files_as_the_student_named_them():
    lines = github_annotations(TYPICAL, folder="lab, 2").splitlines()
    assert lines[0].startswith("::error file=lab%2C 2/sent/Bag.py,line=2,title=Failed%3A Items")
    assert lines[2] == (
        "::warning file=lab%2C 2/sent/Bag.py,line=3,title=extra-field (-2)"
        "::Bag has an extra field `_size`."
    )
    assert lines[-1] == "::notice title=Score::15.5 / 30"


@settings(max_examples=40)
@given(awkward)
@example("".join(PIECES))
@example("x`a``<b>`x")
def test_any_text_stays_text_in_every_format(text):
    def markup(results):
        return re.findall(r"<(?!/?code)/?\w+", MARKDOWN.render(markdown_summary(results)))

    def commands(results):
        pattern = r"::(\w+) (?:file=[^,:]*,line=\d+,)?title=[^,:]*::(?!.*##\[).*"
        return [re.fullmatch(pattern, line)[1] for line in github_annotations(results).splitlines()]

    def elements(results):
        return [
            element.tag for element in ElementTree.fromstring(junit_xml(results).encode()).iter()
        ]

    results, plain = everywhere(text), everywhere("plain")
    for shape in (markup, commands, elements):
        assert shape(results) == shape(plain)
    assert json.dumps(gradescope_results(results), ensure_ascii=False).encode()


def test_markdown_neither_links_nor_notifies():
    text = markdown_summary(graded(suite("A"), problems=("See https://a.example, @staff",)))
    assert "See https`://a.example,` `@staff`" in text


def test_floods_stay_within_what_each_service_takes():
    tests = [saying("\0" * 20_000, line=line) for line in range(100)]
    results = graded(suite("Bag", *tests), findings=(finding(message="&" * 20_000),) * 100)
    assert len(markdown_summary(results).encode()) < 2**20
    lines = github_annotations(results).splitlines()
    assert len(lines) == 21 and max(map(len, lines)) < 4096
    assert max(len(test["output"]) for test in gradescope_results(results)["tests"]) < 100_000


def test_classroom50_has_exactly_its_keys_and_whole_points():
    environment = {"CLASSROOM": "cs1", "SUBMISSION_TAG": "submit/1", "COMMIT_URL": "commit"}
    result = classroom50_result(TYPICAL, environment, NOW)
    tests = result.pop("tests")
    assert result == {
        "schema": "classroom50/result/v1",
        "classroom": "cs1",
        "assignment": "shop",
        "submission": "submit/1",
        "commit": "commit",
        "release": "",
        "review": "commit",
        "datetime": "2026-03-04T21:15:02Z",
        "score": 16,
        "max-score": 30,
    }
    assert tests[0] == {"test-name": "Bag", "passed": False, "score": 5, "max-score": 10}
    assert tests[3]["test-name"] == "Structure: 2 findings, capped (-3)"


def test_classroom50_never_goes_past_the_maximum():
    bonus = Adjustment(kind="manual", points=5, comment="Bonus")
    results = graded(suite("Bag", passing("a")), adjustments=(bonus,))
    assert classroom50_result(results, {}, NOW)["score"] == 10


def test_gradescope_gets_visibility_deductions_hints_and_the_total():
    result = gradescope_results(TYPICAL)
    tests = {test["name"]: test for test in result["tests"]}
    assert (result["score"], result["output_format"]) == (15.5, "text")
    assert "Add at the end." in tests["Bag: Items keep their order"]["output"]
    assert (tests["Edges"]["visibility"], tests["Edges"]["score"]) == ("after_published", 5)
    assert (tests["Structure"]["score"], tests["Structure"]["status"]) == (-3, "failed")
    assert (tests["Late"]["score"], tests["Late"]["output"]) == (-1.5, "3 hours late")


def test_gradescope_tells_nothing_of_hidden_points_before_grades_are_published():
    def at_once(hidden):
        suites = suite("Bag", failing("a")), suite("Edges", hidden, visibility="hidden")
        result = gradescope_results(graded(*suites, findings=(finding(),)))
        return result["output"], [
            each for each in result["tests"] if each["visibility"] == "visible"
        ]

    assert at_once(passing("b")) == at_once(failing("b"))


def test_ungraded_work_is_an_error_in_junit():
    error = ElementTree.fromstring(junit_xml(UNGRADED)).find(".//error")
    assert (error.get("type"), error.text) == ("ungraded", "Ungraded: The disk is full.")


def test_ungraded_work_is_called_ungraded_in_markdown_and_on_github():
    assert markdown_summary(UNGRADED).startswith("## shop: ungraded")
    assert github_annotations(UNGRADED).startswith("::error title=Ungraded::")


def test_ungraded_work_gets_no_classroom50_result():
    assert classroom50_result(UNGRADED, {}, NOW) is None


def test_ungraded_work_gets_no_gradescope_score():
    with pytest.raises(GraderError, match="The disk is full"):
        gradescope_results(replace(UNGRADED, suites=TYPICAL.suites))
