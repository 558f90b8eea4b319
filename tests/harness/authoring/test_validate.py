"""Each fault that `validate` names, in an assignment that really has it."""

import os
import re
import subprocess
import sys

import pytest
from courses import STATS, STATS_TESTS, run_grader, write_course, write_tree

import grader
from grader.languages.python.authoring.plain_pytest import run_plainly

STUBS = """
    def total(numbers):
        raise NotImplementedError

    def largest(numbers):
        raise NotImplementedError
"""
REFERENCE = """
    import time

    LIMIT = 10
    _seen = []

    def total(numbers):
        return sum(numbers)

    def remember(value):
        _seen.append(value)
        return len(_seen)

    def letters(word):
        return list(set(word))

    def crawl():
        start = time.process_time()
        while time.process_time() < start + 0.15:
            pass
        return 1

    def spread(numbers):
        return max(numbers) - min(numbers)

    def doubled(numbers):
        return [2 * number for number in numbers]

    def given():
        return "by mistake"
"""
TEMPLATE = """
    LIMIT = 10

    def total(numbers):
        raise NotImplementedError

    def remember(value):
        raise NotImplementedError

    def letters(word):
        raise NotImplementedError

    def crawl():
        raise NotImplementedError

    def spread(numbers):
        # return max(numbers) - min(numbers)
        raise NotImplementedError

    def given():
        return "by mistake"
"""
TESTS = """
    import os
    import random
    import unittest

    import pytest
    import stats

    def agrees(value, expected):
        assert value == expected

    def test_sound():
        agrees(stats.total([1, 2]), 3)

    class Sound(unittest.TestCase):
        def test_raises(self):
            with self.assertRaises(TypeError):
                stats.total(None)

    @pytest.mark.parametrize("number", [4, 5])
    def test_wrong(number):
        assert stats.total([1, 2]) == number

    def test_first():
        assert stats.remember("a") >= 1

    def test_needs_the_first():
        assert stats.remember("b") >= 2

    def test_needs_to_be_first():
        assert stats.remember("c") == 1

    def test_coin():
        assert stats.total([random.random()]) > 0.5

    def test_set_order():
        assert stats.letters("abcdefgh") == LETTERS

    def test_process():
        assert os.system("exit 0") == stats.total([])

    def test_constant():
        assert stats.LIMIT == 10

    @pytest.mark.weight(0)
    def test_constant_for_no_points():
        assert stats.LIMIT == 10

    def test_unscored_constant():
        assert stats.LIMIT == 10

    @pytest.mark.timeout(0.5)
    def test_crawl():
        assert stats.crawl() == 1

    def test_nothing():
        stats.total([1]) == 1

    def test_tuple():
        assert (stats.total([1]) == 2, "one")

    def test_twice():
        assert stats.spread([1]) == 0

    def test_twice():
        assert stats.spread([1, 3]) == 2

    def test_doubled():
        assert stats.doubled([1]) == [2]

    @pytest.mark.weight("heavy")
    def test_marker():
        assert stats.total([]) == 0
"""
HIDDEN = """
    from stats import total

    def test_negative_numbers():
        assert total([-7, 2]) == -5
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Every problem of one assignment with many faults, as (rule, file, that line's text)."""
    folder = tmp_path_factory.mktemp("faulty")
    command = [sys.executable, "-c", "print(*set('abcdefgh'))"]
    letters = subprocess.check_output(
        command, env={**os.environ, "PYTHONHASHSEED": "0"}, text=True
    ).split()
    template = {
        "stats.py": TEMPLATE,
        "names.py": "FIRST = 1\nLAST = 2\n",
        "old/tests.txt": HIDDEN,
        "HANDOUT.md": "Hint\n\ndef doubled(numbers):\n  return [2*number for number in numbers]\n",
    }
    rubric = write_course(
        folder,
        {"stats.py": REFERENCE},
        TESTS.replace("LETTERS", repr(letters)),
        hidden=HIDDEN,
        template=template,
        tables="""
            [assignments.stats.forbidden]
            imports = ["time"]
            [[assignments.stats.known]]
            path = "template"
            score = 20
        """,
    )
    unscored = 'unscored = ["test_visible.py::test_unscored_constant"]\npoints'
    rubric.write_text(rubric.read_text().replace("points", unscored, 1))
    others = {"tests/more/test_forgotten.py": HIDDEN, "reference/names.py": "FIRST = 1\nLAST = 3\n"}
    write_tree(folder, others)
    (found,) = grader.validate(rubric=rubric, repeat=3)
    return {
        (p.rule, p.file.name, p.file.read_text().split("\n")[p.line - 1].strip()): p
        for p in found.problems
    }


FAULTS = [
    ("reference-fails", "test_visible.py", "assert stats.total([1, 2]) == number", "got 3"),
    ("order", "test_visible.py", 'assert stats.remember("b") >= 2', "only after another"),
    ("order", "test_visible.py", "def test_needs_to_be_first():", "passes alone"),
    ("flaky", "test_visible.py", "assert stats.total([random.random()]) > 0.5", "1 of 3 runs"),
    ("flaky", "test_visible.py", "def test_set_order():", "order of a set"),
    ("cannot-cross", "test_visible.py", 'assert os.system("exit 0") == stats.total([])', "process"),
    ("free-points", "test_visible.py", "def test_constant():", "untouched template"),
    ("slow", "test_visible.py", "@pytest.mark.timeout(0.5)", "limit of 0.5 s"),
    ("no-assertion", "test_visible.py", "def test_nothing():", "asserts nothing"),
    ("no-assertion", "test_visible.py", "def test_tuple():", "always true"),
    ("shadowed-test", "test_visible.py", "def test_twice():", "never runs"),
    ("template-broken", "test_visible.py", "def test_doubled():", "doubled"),
    ("cannot-run", "test_visible.py", "def test_marker():", "`weight` needs one number"),
    ("no-suite", "test_forgotten.py", "def test_negative_numbers():", "in no suite"),
    ("reference-charged", "stats.py", "import time", "`forbidden-import`"),
    ("provided-differs", "names.py", "LAST = 2", "differs"),
    ("hidden-in-kit", "tests.txt", "def test_negative_numbers():", "test_hidden.py"),
    ("answer-in-kit", "stats.py", "def spread(numbers):", "an answer"),
    ("answer-in-kit", "HANDOUT.md", "def doubled(numbers):", "an answer"),
    ("known", "rubric.toml", 'path = "template"', "not 20"),
    ("unmarked-answer", "stats.py", "def given():", "`given`"),
]


def test_all_faults_are_named_at_once_with_file_and_line_and_nothing_else_is(faulty):
    assert sorted(faulty) == sorted(fault[:3] for fault in FAULTS)


def test_each_faults_message_says_what_is_wrong(faulty):
    for rule, file, line, words in FAULTS:
        assert words in faulty[rule, file, line].message


@pytest.fixture(scope="module")
def with_known(tmp_path_factory):
    """The validation of a rubric that expects several grades of one submission, which scores 4."""
    folder = tmp_path_factory.mktemp("known")
    half = "import json\n\ndef total(numbers):\n    return sum(numbers)\n"
    expectations = {
        "exact": "score = 4",
        "range": 'score = [3.5, 4]\nfindings = ["forbidden-import"]',
        "too-high": "score = [5, 10]",
        "no-findings": "score = 4\nfindings = []",
        "absent": "score = 1",
    }
    tables = 'unscored = ["test_visible.py::test_totl"]\n'
    tables += '[assignments.stats.forbidden]\nimports = ["json"]\n'
    for name, keys in expectations.items():
        tables += f'[[assignments.stats.known]]\npath = "known/{name}"\n{keys}\n'
        if name != "absent":
            write_tree(folder, {f"known/{name}/stats.py": half})
    rubric = write_course(folder, template={"stats.py": STUBS}, tables=tables)
    (found,) = grader.validate(rubric=rubric, repeat=1)
    return found


def test_known_submissions_must_exist_and_get_their_scores_and_findings(with_known):
    messages = {}
    for problem in with_known.errors:
        assert problem.file.name == "rubric.toml"
        messages[problem.file.read_text().split("\n")[problem.line - 1]] = problem.message
    assert "does not exist" in messages.pop('path = "known/absent"')
    assert messages == {
        'path = "known/too-high"': (
            "The known submission `known/too-high` scores 4, not 5 to 10. "
            "It loses points in `Visible`."
        ),
        'path = "known/no-findings"': (
            "The known submission `known/no-findings` has the findings `forbidden-import`, "
            "but the rubric expects none."
        ),
    }


def test_a_misspelt_unscored_test_gets_a_suggestion(with_known):
    (warning,) = with_known.warnings
    assert "Did you mean `test_visible.py::test_total`?" in warning.message


def test_a_template_that_is_the_reference_fails_validation_but_still_grades(tmp_path):
    write_course(tmp_path)
    done = run_grader("validate", "--repeat", "1", cwd=tmp_path)
    assert done.returncode == 1
    assert "template/stats.py:1: error: answer-in-kit" in done.stdout
    assert "tests/test_visible.py:3: error: free-points" in done.stdout
    assert "stats: 3 errors." in done.stdout
    work = write_tree(tmp_path / "work", {"stats.py": STATS})
    assert grader.grade(work, rubric=tmp_path).score == 10


def test_a_test_file_that_does_not_load_hides_no_other_fault(tmp_path):
    tests = STATS_TESTS + "\n    def test_idle():\n        total([1])\n"
    rubric = write_course(
        tmp_path, None, tests, hidden="\n\nx = 1\ndef test(:\n", template={"stats.py": STUBS}
    )
    (found,) = grader.validate(rubric=rubric, repeat=1)
    assert [(p.rule, p.file.name, p.line) for p in found.problems] == [
        ("cannot-run", "test_hidden.py", 2),
        ("no-assertion", "test_visible.py", 9),
    ]


def test_a_warning_fails_only_a_strict_validation(tmp_path):
    write_course(tmp_path, template={"stats.py": STUBS})
    write_tree(tmp_path, {"tests/test_\x1b[2J.py": STATS_TESTS})
    lenient, strict = (
        run_grader("validate", "--repeat", "1", *flags, cwd=tmp_path)
        for flags in ([], ["--strict"])
    )
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert re.search(r"test_\\x1b\[2J.py:3: warning: no-suite", lenient.stdout)


@pytest.mark.parametrize(("cases", "rules"), [("[4, 5]", []), ("[1, 2]", ["hidden-in-kit"])])
def test_a_hidden_copy_of_a_visible_test_is_a_leak_unless_its_data_differ(tmp_path, cases, rules):
    tests = (
        "from stats import total\nNUMBERS = {}\nCASES = NUMBERS * 2\n"
        "def test_total():\n    assert total(CASES) == sum(CASES)\n"
    )
    rubric = write_course(
        tmp_path,
        None,
        tests.format("[1, 2]"),
        hidden=tests.format(cases),
        template={"stats.py": STUBS},
    )
    assert [each.rule for each in grader.validate(rubric=rubric, repeat=1)[0].problems] == rules


def test_a_range_that_runs_backwards_is_refused(tmp_path):
    known = '[[assignments.stats.known]]\npath = "a"\nscore = [9, 2]'
    with pytest.raises(grader.AssignmentError, match=r"known\[0\].*lowest score first"):
        grader.validate(rubric=write_course(tmp_path, tables=known))


def test_a_reference_that_runs_out_of_time_is_named(tmp_path):
    slow = STATS.replace("return max(numbers)", "return max(range(10**8))")
    keys = "limits.seconds = 0.2"
    rubric = write_course(tmp_path, {"stats.py": slow}, template={"stats.py": STUBS}, keys=keys)
    (problem,) = grader.validate(rubric=rubric)[0].problems
    assert problem.rule == "reference-fails"
    assert "test_largest. It ran past the time limit" in problem.message


def test_points_that_only_unscored_tests_could_earn_stop_grading(tmp_path):
    unscored = 'unscored = ["test_visible.py::test_total", "test_visible.py::test_largest"]'
    rubric = write_course(tmp_path, tables=unscored)
    with pytest.raises(grader.AssignmentError, match="has weight 0 or is unscored"):
        grader.grade(tmp_path / "reference", rubric=rubric)


def test_wall_time_past_a_timeout_marker_fails_no_plain_run(tmp_path):
    tests = """
        import pytest
        from stats import total

        @pytest.mark.timeout(0.4)
        def test_total():
            assert total([1]) == 1
    """
    reference = {"stats.py": "import time\ndef total(numbers):\n    time.sleep(0.5)\n    return 1"}
    rubric = write_course(tmp_path, reference, tests, template={"stats.py": STUBS})
    run = run_plainly(grader.open_assignment(grader.load_rubric(rubric), "stats"), ["alone"])
    assert run.passed == {"tests/test_visible.py::test_total": {"alone": True}}
