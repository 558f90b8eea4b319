import pytest
from reports.handmade import failing, finding, graded, passing, suite

from grader.reports.causes import find_causes, findings_come_first
from grader.reports.differences import difference, marked
from grader.results import Diagnosis, Frame, TestResult

pytestmark = pytest.mark.quick


def names(causes):
    return [[test.id.partition("::")[2] for test in cause.tests] for cause in causes]


def test_a_file_that_does_not_load_comes_before_stubs_and_stubs_before_wrong_results():
    stub = {"file": "bag.py", "line": 3, "traceback": (Frame("bag.py", 3, "add"),)}
    causes = find_causes(
        graded(
            suite("Bag", failing("wrong", file="bag.py"), failing("stub", "unwritten", **stub)),
            suite("Shop", passing("a"), passing("b"), failing("load", "missing", file="shop.py")),
        )
    )
    assert names(causes) == [["load"], ["stub"], ["wrong"]]
    assert causes[1].headline == "`add` is not written yet"


def test_failures_that_raise_on_one_line_are_one_cause_across_suites():
    def raising(name, line):
        return failing(name, "error", message=f"KeyError: {name}", file="bag.py", line=line)

    results = graded(suite("A", raising("x", 2), raising("y", 3)), suite("B", raising("z", 3)))
    causes = find_causes(results)
    assert names(causes) == [["x"], ["y", "z"]]
    assert (causes[1].suites, causes[1].cost) == (["A", "B"], "2 tests, 15 points")


def test_wrong_results_of_one_function_are_a_cause_for_each_suite():
    a, b, c = (failing(name, file="shop.py", line=3) for name in "abc")
    results = graded(suite("Prices", a, b), suite("Taxes", c))
    assert names(find_causes(results)) == [["a", "b"], ["c"]]


def test_a_loop_is_one_cause_on_whichever_line_it_was_stopped():
    tests = [
        failing(f"t{n}", "timeout", file="bag.py", line=n, traceback=(Frame("bag.py", n, "add"),))
        for n in (2, 3)
    ]
    assert names(find_causes(graded(suite("Bag", *tests)))) == [["t2", "t3"]]


def test_a_wrong_result_alone_names_no_place():
    (cause,) = find_causes(graded(suite("Bag", failing("t", file="bag.py", line=2))))
    assert (cause.file, cause.line, cause.location) == (None, None, "")


def test_a_diagnosis_folds_its_failures_and_the_rest_are_only_grouped():
    a, b, c = failing("a", hint="About a."), failing("b", hint="About b."), failing("c")
    tests = {"Shop": (b.id,), "Bag": (a.id,)}
    diagnosis = Diagnosis(file="bag.py", line=3, message="It is wrong.\nMend it.", tests=tests)
    causes = find_causes(graded(suite("Bag", a, c), suite("Shop", b), diagnoses=(diagnosis,)))
    assert names(causes) == [["b", "a"], ["c"]]
    first = causes[0]
    assert (first.location, first.headline, first.advice) == (
        "bag.py:3",
        "It is wrong.",
        "Mend it.",
    )
    assert first.hint == "About b."


def test_a_test_that_gave_no_failure_is_still_explained():
    (cause,) = find_causes(graded(suite("Bag", TestResult(id="t.py::t", outcome="not-run"))))
    assert cause.headline == "The test gave no result."


@pytest.mark.parametrize(
    ("outcome", "points", "first"),
    [("failed", 1, True), ("failed", 9, False), ("missing", 1, False)],
)
def test_findings_come_first_when_they_cost_more_and_the_code_loads(outcome, points, first):
    results = graded(suite("Bag", failing("t", outcome)), points=points, findings=(finding(),))
    assert findings_come_first(results, find_causes(results)) is first


@pytest.mark.parametrize("pair", [("6", "7"), ("a" * 40, "b" * 40), ("same" * 9,) * 2, (None, "1")])
def test_there_is_no_diff_where_it_would_not_help(pair):
    assert difference(*pair) == []


def test_a_diff_finds_one_wrong_item_deep_in_a_long_value():
    wanted, got = difference(repr([0] * 900 + [1] + [0] * 900), repr([0] * 900 + [2] + [0] * 900))
    assert (wanted.sign, wanted.changed, got.sign, got.changed) == ("-", "1", "+", "2")
    assert len(wanted.before + wanted.after) < 60


def test_printed_text_is_compared_line_by_line():
    lines = [f"row {n}" for n in range(1000)]
    diff = difference(repr("\n".join(lines)), repr("\n".join(lines[:700] + lines[701:])))
    assert [(line.sign, line.changed) for line in diff if line.changed] == [("-", "row 700")]


def test_a_replaced_line_of_a_diff_is_marked_by_whole_words():
    lines = marked([" def f():", "-    return max(a, b)", "+    return min(a, b)"])
    assert [(line.sign, line.before, line.changed, line.after) for line in lines] == [
        (" ", "def f():", "", ""),
        ("-", "    return ", "max", "(a, b)"),
        ("+", "    return ", "min", "(a, b)"),
    ]


def test_an_unwritten_script_is_named_by_its_file():
    test = failing("test_run", "unwritten", traceback=(Frame("shop.py", 1, "<module>", ""),))
    (cause,) = find_causes(graded(suite("All", test)))
    assert cause.headline == "`shop.py` is not written yet"
