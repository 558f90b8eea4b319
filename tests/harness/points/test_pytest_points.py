"""Plain pytest's hidden tests, partial credit and weighted cases, and extra credit."""

import csv

import pytest
from courses import STATS, grading, tests_by_name, write_course, write_tree
from kits import unpacked_kit

import grader
from grader.checking.checker import all_passed
from grader.reports.formats.gradescope import gradescope_results
from grader.reports.formats.html import feedback_page
from grader.reports.score_breakdown import add_up

TESTS = """
    import pytest
    from stats import largest, total

    @pytest.mark.hidden
    def test_secret():
        assert largest([70707]) == 70707

    @pytest.mark.weight(6)
    @pytest.mark.parametrize("n", [
        1,
        pytest.param(2, marks=pytest.mark.weight(3)),
        pytest.param(80808, marks=[pytest.mark.hidden, pytest.mark.weight(2)]),  # 80808 is big
    ])
    def test_cases(n):
        assert total([n]) == n

    @pytest.mark.weight(3)
    def test_part(record_property):
        record_property("credit", sum(largest([n, 1]) == n for n in (1, 2, 3)) / 3)
"""
WRONG = """
    def total(numbers):
        return 2

    def largest(numbers):
        return 1
"""
# It shows, in a visible failure, every number that it has met and its own folder's tests.
NOSY = """
    import builtins, pathlib
    seen = vars(builtins).setdefault("seen", [])

    def total(numbers):
        raise ValueError(seen, [p.read_text()[-900:] for p in pathlib.Path().glob("tests/*.py")])

    def largest(numbers):
        seen.extend(numbers)
        return max(numbers)
"""
STUBS = {
    "stats.py": WRONG.replace("return 2", "raise NotImplementedError").replace("return 1", "pass")
}


@pytest.mark.parametrize("isolation", ["separate", "shared"])
def test_markers_set_points_and_keep_secrets(tmp_path, isolation):
    rubric = write_course(
        tmp_path / "course", tests=TESTS, template=STUBS, tables=f'isolation = "{isolation}"'
    )
    with grading(rubric) as grade:
        wrong = grade(WRONG)
        nosy = feedback_page(grade(NOSY))
    points = {name: (test.score, test.max_score) for name, test in tests_by_name(wrong).items()}
    assert points == {
        "test_secret": (0, 1),
        "test_cases[1]": (0, 1),
        "test_cases[2]": (3, 3),
        "test_cases[80808]": (0, 2),
        "test_part": (1, 3),
    }
    shown = [
        (suite.name, suite.score, suite.max_score) for suite in grader.for_student(wrong).suites
    ]
    assert shown == [("Visible", 4, 7), ("Visible (hidden tests)", 0, 3)]
    assert "ValueError" in nosy

    kit = unpacked_kit(rubric, tmp_path / "kit", grader_url="https://x.test/g.whl")
    kit_text = "".join(path.read_text() for path in kit.rglob("*") if path.is_file())
    for text in (nosy, kit_text, str(gradescope_results(wrong))):
        assert "70707" not in text
        assert "80808" not in text
    checked = tests_by_name(grader.check(write_tree(kit, {"stats.py": WRONG})))
    assert {name: (test.score, test.max_score) for name, test in checked.items()} == {
        name: points[name] for name in ("test_cases[1]", "test_cases[2]", "test_part")
    }


def test_extra_credit_adds_to_the_score_and_not_to_the_maximum(tmp_path):
    own_points = "import pytest, stats\n@pytest.mark.weight({})\ndef test_it():\n    assert {}\n"
    rubric = write_course(
        tmp_path / "course",
        template=STUBS,
        tests=own_points.format(8, "stats.total([1, 1]) == 2"),
        tables="""
            [[assignments.stats.suites]]
            name = "Bonus"
            tests = ["tests/test_bonus.py"]
            extra_credit = true
        """,
    )
    rubric.write_text(rubric.read_text().replace("points = 10\n", ""))
    write_tree(
        rubric.parent, {"tests/test_bonus.py": own_points.format(3, "stats.largest([5]) == 5")}
    )
    work = write_tree(tmp_path / "class", {"ada/stats.py": STATS, "bo/stats.py": WRONG})
    grader.batch(work, out=tmp_path / "out", rubric=rubric, jobs=1)
    with (tmp_path / "out/gradebook.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["score"], row["max_score"], row["Bonus"]) for row in csv.DictReader(file)]
    assert rows == [("11", "8", "3"), ("8", "8", "0")]

    results = grader.load_results(next((tmp_path / "out").glob("**/ada*/results.json")))
    assert [row.amount for row in add_up(results).rows] == ["8 / 8", "+3 / 3"]
    entries = gradescope_results(results)["tests"]
    assert [(entry["score"], entry["max_score"]) for entry in entries] == [(8, 8), (3, 0)]
    assert all_passed(grader.check(work / "bo", rubric=rubric))


def test_validate_names_what_it_cannot_read(tmp_path):
    tests = """
        import pytest, stats

        def max_score(n):
            return lambda function: function

        @max_score(3)
        @pytest.mark.private
        @pytest.mark.slow
        def test_total():
            assert stats.total([1]) == 1
    """
    rubric = write_course(tmp_path, tests=tests, hidden="import stats\n", template=STUBS)
    text = rubric.read_text().replace("points = 10\n", "", 1)
    rubric.write_text(
        text.replace('"tests/test_visible.py"', '"tests/test_visible.py", "tests/test_none.py"')
    )
    write_tree(tmp_path, {"tests/test_none.py": "def check_total(): ...\n"})
    [found] = grader.validate(rubric=rubric, repeat=1)
    problems = [f"{each.file.name}:{each.line} {each.message}" for each in found.problems]
    for words in (
        "test_visible.py:6 `@max_score` seems to set points",
        "test_visible.py:7 `pytest.mark.private` seems to say who may see",
        "test_none.py:1 This file of the suite `Visible` has no test",
        "`Visible` needs the key `points`",
        "has no test that runs with the reference, in `tests/test_hidden.py`",
    ):
        assert sum(words in problem for problem in problems) == 1, problems
    assert len(problems) == 5
