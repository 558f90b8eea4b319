"""One small course, graded with one mistake after another."""

import dataclasses
import json
from textwrap import dedent

import pytest
from courses import ROOT, write_course, write_tree
from msgspec.structs import replace

import grader
from grader.diagnosis import diagnoser, laboratory
from grader.grading.assessment import assess
from grader.intake.reader import take_submission
from grader.reports.causes import find_causes
from grader.reports.formats.html import feedback_page
from grader.reports.privacy import for_student
from grader.results import dump_results

TEMPLATE = {
    "bag.py": """
        class Bag:
            def __init__(self) -> None:
                raise NotImplementedError

            def add(self, item: int) -> None:
                raise NotImplementedError

            def get_size(self) -> int:
                raise NotImplementedError

            def get_total(self) -> int:
                raise NotImplementedError
    """,
    "stats.py": """
        def mean(numbers: list[int]) -> float:
            raise NotImplementedError
    """,
}
REFERENCE = {
    "bag.py": """
        class Bag:
            def __init__(self):
                self._secret_items = []

            def add(self, item):
                self._secret_items.append(item)

            def get_size(self):
                return len(self._secret_items)

            def get_total(self):
                return self._secret_sum()

            def _secret_sum(self):
                return sum(self._secret_items)
    """,
    "stats.py": """
        from bag import Bag

        def mean(numbers):
            bag = Bag()
            for number in numbers:
                bag.add(number)
            return bag.get_total() / bag.get_size() if numbers else 0
    """,
}
OWN = {
    "bag.py": """
        class Bag:
            def __init__(self):
                self._items = []

            def add(self, item):
                self._items = self._items + [item]

            def get_size(self):
                size = 0
                while size < len(self._items):
                    size += 1
                return size

            def get_total(self):
                total = 0
                for index in range(len(self._items)):
                    total += self._items[index]
                return total
    """,
    "stats.py": """
        from bag import Bag

        def fill(numbers):
            bag = Bag()
            for number in numbers:
                bag.add(number)
            return bag

        def mean(numbers):
            if not numbers:
                return 0
            bag = fill(numbers)
            return bag.get_total() / bag.get_size()
    """,
}
TESTS = """
    from bag import Bag
    from stats import mean

    def filled(*items):
        bag = Bag()
        for item in items:
            bag.add(item)
        return bag

    def test_a_new_bag():
        assert Bag().get_size() == 0

    def test_size():
        assert filled(5, 7).get_size() == 2

    def test_total():
        assert filled(5, 7, 30).get_total() == 42

    def test_mean():
        assert mean([1, 2]) == 1.5
"""
HIDDEN = """
    from stats import mean

    def test_nothing():
        assert mean([]) == 0

    def test_large():
        assert mean([987654, 987656]) == 987655
"""
OFF_BY_ONE = ("range(len(self._items))", "range(len(self._items) - 1)")
ROUNDS_DOWN = (") / bag", ") // bag")
UNREPAIRABLE = ("total += self._items[index]", "total += self._items[index] ** 3 % 11")


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    keys = "limits.seconds = 0.3"
    return write_course(folder, REFERENCE, TESTS, hidden=HIDDEN, template=TEMPLATE, keys=keys)


@pytest.fixture(scope="module")
def warm(rubric):
    with grader.Grader(grader.open_assignment(grader.load_rubric(rubric), "stats")) as opened:
        opened.baseline()
        yield opened


def files_with(*edits):
    files = {name: dedent(source).lstrip("\n") for name, source in OWN.items()}
    for old, new in edits:
        (name,) = [name for name, source in files.items() if old in source]
        files[name] = files[name].replace(old, new)
    return {name: source.encode() for name, source in files.items()}


def work_with(warm, *edits):
    return take_submission("student", files_with(*edits), warm.assignment)


def places(results):
    return [(each.file, each.line, each.function) for each in results.diagnoses]


def failed(results):
    return {t.id for suite in results.suites for t in suite.tests if t.outcome != "passed"}


@pytest.fixture
def runs(monkeypatch):
    """The programs that diagnosis has asked to run."""
    programs = []
    real = laboratory.Laboratory.__init__

    def counting(self, run, *arguments, **options):
        def counted(files, tests, **job):
            programs.append(files)
            return run(files, tests, **job)

        real(self, counted, *arguments, **options)

    monkeypatch.setattr(laboratory.Laboratory, "__init__", counting)
    return programs


@pytest.mark.parametrize(
    ("edit", "place", "words"),
    [
        (OFF_BY_ONE, ("bag.py", 16, "Bag.get_total"), "off by one"),
        (ROUNDS_DOWN, ("stats.py", 13, "mean"), "rounds down"),
        (("def get_size", "def get_szie"), ("bag.py", 8, "Bag.get_szie"), "misspelt"),
        (("self._items = self", "_items = self"), ("bag.py", 6, "Bag.add"), "`self.` is missing"),
        (("return total", "print(total)"), ("bag.py", 18, "Bag.get_total"), "prints the result"),
        (("    return bag\n", "        return bag\n"), ("stats.py", 7, "fill"), "inside the loop"),
        (
            ("size += 1", "assert (n := locals().get('n', 0) + 1) < 10**7"),
            ("bag.py", 10, "Bag.get_size"),
            "never",
        ),
        (
            ("from bag import Bag\n", "from bag import Bag\ninput()\n"),
            ("stats.py", 2, None),
            "__main__",
        ),
        (("class Bag:", "from stats import mean\nclass Bag:"), ("bag.py", 1, None), "circular"),
    ],
)
def test_one_mistake_gives_one_diagnosis_with_every_failure_under_it(warm, edit, place, words):
    results = warm.grade(work_with(warm, edit))
    assert places(results) == [place]
    (diagnosis,) = results.diagnoses
    assert words in diagnosis.message
    assert {each for ids in diagnosis.tests.values() for each in ids} == failed(results)


def test_thin_evidence_is_not_stated_as_a_fact(warm):
    unused = ("        total = 0\n", "        total = 0\n        total + 1\n")
    (unconfirmed,) = warm.grade(work_with(warm, UNREPAIRABLE, unused)).diagnoses
    assert unconfirmed.message.startswith("Possible cause: the result of `total + 1`")
    (of_one_test,) = warm.grade(work_with(warm, ROUNDS_DOWN)).diagnoses
    assert of_one_test.message.startswith("Possible cause: ")
    (of_two_tests,) = warm.grade(work_with(warm, OFF_BY_ONE)).diagnoses
    assert of_two_tests.message.startswith("`")


def test_an_error_in_setting_up_a_file_is_not_taken_for_its_program(warm):
    table = ("class Bag:", "SIZES = []\nSIZES.append(1, 2)\nclass Bag:")
    (diagnosis,) = warm.grade(work_with(warm, table)).diagnoses
    assert diagnosis.line == 2
    assert "TypeError" in diagnosis.message


def test_a_slip_that_fails_several_rules_has_no_hint_of_one_of_them(warm):
    results = warm.grade(work_with(warm, ("return total", "print(total)")))
    suites = []
    for suite in results.suites:
        suites.append(replace(suite, tests=[replace(t, hint=t.id) for t in suite.tests]))
    (cause,) = find_causes(replace(results, suites=suites))
    assert cause.hint is None


def test_two_mistakes_that_fail_the_same_test_are_both_found(warm):
    results = warm.grade(work_with(warm, OFF_BY_ONE, ROUNDS_DOWN))
    assert places(results) == [("bag.py", 16, "Bag.get_total"), ("stats.py", 13, "mean")]


def test_two_mistakes_in_helpers_of_one_method_are_told_apart():
    results = grader.check(
        ROOT / "examples/submissions/cribbage-slips",
        rubric=ROOT / "rubric.toml",
        assignment="cribbage",
        select="runs or knobs",
    )
    assert {each.function: list(each.tests) for each in results.diagnoses} == {
        "Counter._knobs": ["His Knobs"],
        "Counter._runs": ["Runs"],
    }


def test_the_reference_names_the_method_although_its_fields_differ_and_is_never_shown(warm):
    results = warm.grade(work_with(warm, UNREPAIRABLE))
    (diagnosis,) = results.diagnoses
    assert (diagnosis.function, diagnosis.evidence) == ("Bag.get_total", "experiment")
    assert "get_total()" in diagnosis.reproduce
    assert b"secret" not in dump_results(results)


def test_a_kit_finds_the_line_without_the_reference(warm, monkeypatch):
    monkeypatch.setattr(warm, "assignment", dataclasses.replace(warm.assignment, reference=None))
    assert places(warm.grade(work_with(warm, OFF_BY_ONE))) == [("bag.py", 16, "Bag.get_total")]


def test_what_a_student_sees_does_not_depend_on_the_hidden_tests(warm):
    spy = "    if not numbers:\n"
    spy = (spy, "    if sum(numbers) > 99:\n        raise KeyError(numbers)\n" + spy)
    results = warm.grade(work_with(warm, ROUNDS_DOWN, spy))
    visible, hidden = results.diagnoses
    assert (visible.hidden, hidden.hidden, hidden.reproduce) == (False, True, None)
    assert hidden.function == "mean"
    assert for_student(results).diagnoses == (
        replace(visible, tests={"Visible": visible.tests["Visible"]}),
    )
    page = feedback_page(results)
    assert "987654" not in page and "rounds down" in page


def test_right_work_costs_no_run_and_other_work_stays_within_the_budget(warm, runs, monkeypatch):
    assert warm.grade(work_with(warm)).diagnoses == ()
    assert runs == []
    monkeypatch.setattr(diagnoser, "BUDGET", 3)
    assert warm.grade(work_with(warm, UNREPAIRABLE)).diagnoses
    assert 0 < len(runs) <= 2 * 3


def test_a_fault_in_diagnosis_loses_no_grade(warm, monkeypatch, caplog):
    work = work_with(warm, OFF_BY_ONE)
    undiagnosed = assess(warm.assignment, work, warm.run(work))

    def break_down(*_, **__):
        raise grader.GraderError("The disk is full.")

    monkeypatch.setattr(laboratory.Laboratory, "trace", break_down)
    assert warm.grade(work) == undiagnosed
    assert {each.file for each in undiagnosed.diagnoses} == {None}
    assert "The disk is full." in caplog.text


def test_a_class_stores_its_diagnoses_and_the_flag_leaves_only_facts_and_slips(rubric, tmp_path):
    write_tree(tmp_path / "class/ada", files_with(OFF_BY_ONE))
    write_tree(tmp_path / "class/ben", files_with(("return total", "print(total)")))

    def first_diagnoses(**options):
        grader.batch(tmp_path / "class", tmp_path / "out", rubric=rubric, jobs=1, **options)
        files = sorted(tmp_path.glob("out/students/*/results.json"))
        return [json.loads(file.read_bytes())["diagnoses"][0] for file in files]

    assert [each["line"] for each in first_diagnoses(experiments=False)] == [None, 18]
    assert [each["line"] for each in first_diagnoses()] == [16, 18]
    # A mark in the stored run shows that new reports come from it, and not from new experiments.
    stored = tmp_path / "out/.grader/runs/ada.json"
    stored.write_bytes(stored.read_bytes().replace(b"off by one", b"as stored"))
    assert "as stored" in first_diagnoses(reveal=True)[0]["message"]


def test_passing_tests_do_not_clear_a_file_that_the_student_added(tmp_path):
    tests = "import stats\ndef test_zero():\n    assert stats.zero() == 0\n"
    last = "import stats\ndef test_last():\n    assert stats.last([1, 2]) == 2\n"
    zero = "def zero():\n    return 0\n"
    suite = """
        [[assignments.stats.suites]]
        name = "Last"
        tests = ["tests/test_last.py"]
        points = 1
        judges = ["stats.py"]
    """
    write_tree(tmp_path, {"tests/test_last.py": last})
    reference = {"stats.py": zero + "def last(items):\n    return items[-1]\n"}
    rubric = write_course(tmp_path, reference, tests, tables=suite)
    work = {
        "stats.py": f"import mine\n{zero}def last(items):\n    return mine.end(items)\n",
        "mine.py": "def end(items):\n    size = len(items)\n    return items[size]\n",
    }
    results = grader.grade(write_tree(tmp_path / "work", work), rubric=rubric, experiments=False)
    assert [(each.file, each.line) for each in results.diagnoses] == [("mine.py", 3)]
