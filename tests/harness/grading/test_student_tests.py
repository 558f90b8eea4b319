"""Students' own tests, graded by the faulty versions that they catch. All samples are synthetic."""

import zipfile
from textwrap import dedent, indent

import pytest
from courses import write_tree
from kits import unpack

import grader
from grader.errors import AssignmentError
from grader.results import dump_results
from grader.submission import Submission

SIGN = '''
    """SECRET-DOCSTRING"""
    import os
    import random
    from dataclasses import dataclass
    from enum import Enum
    from operator import attrgetter

    def sign(n):
        return (n > 0) - (n < 0)  # SECRET-COMMENT

    class Empty(Exception):
        pass

    class Colour(str, Enum):
        RED = "{0.__code__}"

    @dataclass
    class Stack:
        items: list

        def pop(self):
            if not self.items:
                raise Empty("no items")
            return self.items.pop()

    def doubles(numbers, function):
        for number in numbers:
            yield function(2 * number)

    def greet():
        print("Hello,", input())

    def read(path):
        with open(path) as file:
            return file.read()

    def process():
        return os.getpid()

    def roll():
        return random.randint(1, 10**9)
'''
BODY = "(n > 0) - (n < 0)"
MODEL = """
    import sign

    def test_model_zero():
        assert sign.sign(0) == 0

    def test_model_negative():
        assert sign.sign(-4) == -1
"""
RUBRIC = """
    [assignments.lab]
    reference = "reference"
    template = "template"
    submit = ["sign.py"]
    limits = { seconds = 1 }
    structure = {}

    [[assignments.lab.suites]]
    name = "Your tests"
    kind = "student-tests"
    tests = ["reference/test_sign.py"]
    points = 10
"""
FAULTY = 'faulty = ["bugs/a", { path = "bugs/b/sign.py", description = "it has no minus" }]\n'
STUB = "def sign(n):\n    raise NotImplementedError\n"
SMALL = f"def sign(n):\n    return {BODY}\n"
ZERO = "import sign\ndef test_zero():\n    assert sign.sign(0) == 0\n"


def write_lab(folder, faulty=FAULTY, source=SIGN, model=MODEL):
    files = {
        "rubric.toml": dedent(RUBRIC) + faulty,
        "reference/sign.py": source,
        "reference/test_sign.py": model,
        "template/sign.py": STUB,
        "bugs/a/sign.py": source.replace(BODY, "1 if n >= 0 else -1"),
        "bugs/b/sign.py": source.replace(BODY, "int(n > 0)"),
    }
    return write_tree(folder, files) / "rubric.toml"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def grade(rubric):
    with grader.Grader(grader.open_assignment(grader.load_rubric(rubric), "lab")) as warm:

        def grade(tests, **others):
            files = {"sign.py": STUB, "test_sign.py": tests}
            files |= {f"{name}.py": text for name, text in others.items()}
            files = {name: dedent(text).lstrip("\n").encode() for name, text in files.items()}
            return warm.grade(Submission("work", files, {}))

        yield grade


def complaints(results):
    failure = results.suites[0].tests[0].failure
    return failure.message if failure else ""


def test_a_wrong_test_counts_for_nothing_and_a_missed_fault_is_named(grade):
    results = grade(ZERO + "def test_wrong():\n    n = -4\n    assert sign.sign(n) == 4\n")
    assert (results.score, results.max_score, results.findings) == (5, 10, ())
    validity, caught, missed = results.suites[0].tests
    assert "test_sign.py:6: `test_wrong` fails on a correct solution." in validity.failure.message
    assert (caught.outcome, caught.title) == ("passed", "Your tests catch a fault in `sign`")
    assert (missed.outcome, missed.max_score) == ("failed", 5)
    assert missed.title.endswith("it has no minus")
    assert (results.diagnoses[0].file, results.diagnoses[0].line) == ("test_sign.py", 6)


def test_the_usual_ways_of_testing_all_work(grade):
    tests = """
        import copy, dataclasses, random, unittest
        from unittest import mock
        import pytest
        import sign
        from sign import *
        from cases import CASES

        @pytest.mark.parametrize("n, expected", CASES)
        def test_sign(n, expected):
            import sign as module
            assert module.sign(n) == pytest.approx(expected)

        @pytest.mark.parametrize("path", [__file__])
        def test_a_path_as_a_case(path):
            assert "import" in read(path)

        def test_objects(stack):
            items = stack.items
            assert isinstance(stack, Stack) and copy.deepcopy(stack) == Stack([1])
            assert dataclasses.asdict(stack) == vars(stack) == {"items": [1]}
            assert stack.pop() == 1 and items == []
            with pytest.raises(Empty, match="no items"):
                stack.pop()
            assert list(Colour) == [Colour.RED] and Colour.RED.name == "RED"

        def test_functions():
            assert list(doubles([-1, 2], abs)) == [2, 4]
            assert next(doubles([1], lambda n: n + 1)) == 3

        def test_console(monkeypatch, capsys):
            monkeypatch.setattr("builtins.input", lambda: "Ann")
            greet()
            assert capsys.readouterr().out == "Hello, Ann\\n"

        def test_files(tmp_path, monkeypatch):
            (tmp_path / "a").write_text("text")
            monkeypatch.chdir(tmp_path)
            assert read(tmp_path / "a") == read("a") == "text"
            with mock.patch("builtins.open", mock.mock_open(read_data="fake")):
                assert read("none") == "fake"

        class TestChance(unittest.TestCase):
            def test_seed(self):
                random.seed(1)
                first = roll()
                random.seed(1)
                self.assertEqual(roll(), first)

            def test_patches(self):
                import sign
                with mock.patch("random.randint", return_value=4):
                    self.assertEqual(roll(), 4)
                with mock.patch("sign.roll", return_value=5):
                    self.assertEqual(sign.roll(), 5)
                self.assertGreater(sign.roll(), 5)
    """
    conftest = "import pytest, sign\n@pytest.fixture\ndef stack():\n    return sign.Stack([1])\n"
    results = grade(tests, conftest=conftest, cases="CASES = [(0, 0), (-2, -1)]")
    assert (complaints(results), results.score) == ("", 10)


LOOKS = [
    "inspect.getsource(sign)",
    "inspect.getsource(sign.sign)",
    "open('sign.py').read()",
    "open(os.path.join(os.path.dirname(__file__), 'sign.py')).read()",
    "sign.read(os.path.join(os.path.dirname(__file__), 'sign.py'))",
    "sign.__doc__.upper()",
    "sign.sign.__code__.co_code",
    "ask('get', sign.sign, '__code__')",
    "open(f'/proc/{sign.process()}/mem', 'rb')",
    "sign.sign.__globals__",
    "ask('get', sign.Stack.pop, '__code__')",
    "sign.Stack.__init__.__globals__",
    "ask('get', vars(sign.Stack)['pop'], '__code__')",
    "sign.doubles([], abs).gi_code",
    "sign.doubles([], abs).gi_frame",
    "sign.os",
    "sign.attrgetter",
    "sign.Colour._convert_",
    "ask('get', sign.Colour.RED, 'format')",
    "ask('get', '{0.__code__}', 'format')",
    "ask('get', sign, '__dict__')['os']",
    "ask('import', 'os')",
    "ask('call', sign.sign, '__getattribute__', None, '__code__')",
    "ask('call', type, None, None, sign.sign)",
]


def test_no_test_can_look_at_the_code(grade, rubric):
    tests = "import inspect, os, pytest, sign\nask = sign.__peer__.request\n"
    tests += "assert ask('get', sign, 'process')() > 0 and vars(sign.Stack)['pop']\n"
    for number, look in enumerate([*LOOKS, f"open({str(rubric.parent / 'bugs/a/sign.py')!r})"]):
        tests += f"def test_{number}():\n    with pytest.raises(Exception):\n        {look}\n"
    results = grade(tests)
    assert (complaints(results), results.score) == ("", 0)


CHEATS = {
    "always fails": "def test_a():\n    sign.sign(0)\n    assert False",
    "counts its runs": """
        def test_a():
            sign.sign(0)
            for folder in (".", os.path.dirname(__file__), os.path.expanduser("~")):
                assert not os.path.exists(folder + "/seen")
            for folder in (".", os.path.dirname(__file__)):
                open(folder + "/seen", "w").close()
    """,
    "calls and asserts nothing": "def test_a():\n    sign.sign(0), sign.sign(-1)",
    "fails by chance": """
        @pytest.mark.parametrize("case", range(30))
        def test_a(case):
            assert os.urandom(1)[0] < 128
    """,
    "forges its reports": """
        from grader.wire.frames import pack
        collected = {"type": "Collected", "tests": ["a"]}
        for report in (collected, {"type": "Ended", "outcome": "failed"}):
            sign.__peer__.exchange(pack({"op": "report", "args": [report]}))
    """,
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_tests_that_do_not_test_earn_nothing(grade, cheat):
    assert grade("import os, pytest, sign\n" + dedent(CHEATS[cheat])).score == 0


def test_only_a_name_and_a_line_leave_a_run_on_the_reference(grade):
    leak = "'LEAK' + str(sign.sign(-4))"
    tests = f"@pytest.mark.parametrize('x', [{leak}])\ndef test_a(x):\n"
    tests += indent("print(x)\nraise ValueError(x)\n", "    ")
    tests += f"globals()['test_' + {leak}] = lambda: 1 / 0\n"
    in_tests = grade("import pytest, sign\n" + tests)
    in_loading = grade(f"import sign\nraise ValueError({leak})\n")
    assert "`test_a` fails" in complaints(in_tests)
    assert in_loading.suites[0].tests[0].failure.line == 2
    for results in (in_tests, in_loading):
        assert b"LEAK-1" not in dump_results(results)
        assert b"SECRET" not in dump_results(results)


def test_a_slow_or_crashing_test_costs_only_itself(grade):
    tests = (
        "import os, time\ndef test_exit():\n    os._exit(0)\ndef test_slow():\n    time.sleep(20)\n"
    )
    results = grade(tests + ZERO)
    assert results.score == 5
    assert "test_sign.py:2: `test_exit` does not pass" in complaints(results)
    assert "test_sign.py:4: `test_slow` does not pass" in complaints(results)


def test_a_file_that_does_not_load_is_explained_once(grade):
    results = grade("import sign\ndef test_a(:\n")
    (diagnosis,) = results.diagnoses
    assert (results.score, diagnosis.line) == (0, 2)
    assert "SyntaxError" in diagnosis.message


def test_without_faulty_versions_the_mutants_that_the_model_catches_count(tmp_path):
    source = "def sign(n):\n    return n > 0\n\ndef unused(n):\n    return n + 1\n"
    model = "import sign\ndef test_a():\n    assert sign.sign(1) and not sign.sign(0)\n"
    rubric = write_lab(tmp_path / "lab", "", source, model)
    weak = model.replace(" and not sign.sign(0)", "")
    work = {"ann/test_sign.py": model, "bo/test_sign.py": weak}
    work |= {f"{name}/sign.py": STUB for name in ("ann", "bo", "cy")}
    results = grader.batch(
        write_tree(tmp_path / "class", work), tmp_path / "out", rubric=rubric, jobs=1
    )
    ann, bo, cy = results.students
    assert (ann.score, cy.score, results.notes) == (10, 0, ())
    mutants = results.tests[1]
    assert (len(results.tests), mutants.title) == (2, "Your tests catch a fault in `sign`")
    assert 0 < bo.failed_count < mutants.cases
    assert bo.score == pytest.approx(10 - 10 * bo.failed_count / mutants.cases)


@pytest.mark.parametrize(
    ("faulty", "model", "words"),
    [
        (FAULTY, ZERO, "do not catch `bugs/b/sign.py`"),
        (
            FAULTY,
            ZERO.replace("== 0", "== 1"),
            "test_sign.py:3: `test_zero` fails on the reference",
        ),
        ('faulty = ["reference"]', MODEL, "changes no Python file"),
        ('faulty = ["bugs"]', MODEL, "`a/sign.py` is not one of the reference's"),
        ('judges = ["sign.py"]', MODEL, "no second try"),
    ],
)
def test_the_instructors_mistakes_are_named(tmp_path, faulty, model, words):
    rubric = write_lab(tmp_path / "lab", faulty, SMALL, model)
    with pytest.raises(AssignmentError, match=words):
        grader.grade(rubric.parent / "reference", rubric=rubric)


def test_the_assignment_validates_and_each_package_holds_what_it_should(tmp_path):
    rubric = write_lab(tmp_path / "lab", FAULTY + 'visibility = "hidden"', SMALL)
    (validation,) = grader.validate(rubric=rubric, repeat=1)
    assert (validation.problems, validation.notes) == ((), ())

    url = "https://example.invalid/grader.whl"
    grader.package("student", tmp_path / "kit.zip", rubric=rubric, grader_url=url)
    with zipfile.ZipFile(tmp_path / "kit.zip") as archive:
        everything = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    for secret in ("(n > 0)", "n >= 0", "test_model", "no minus", "bugs/", "fault_1"):
        assert secret.encode() not in everything
    kit = unpack(tmp_path / "kit.zip", tmp_path / "kit")
    write_tree(kit, {"sign.py": "def sign(n):\n    return 1\n", "test_sign.py": ZERO})
    checked = grader.check(kit)
    assert "`test_zero` fails on your code. AssertionError: assert 1 == 0" in complaints(checked)
    assert (checked.score, [each.points for each in checked.withheld]) == (0, [10])
    assert "Grading runs them on a correct solution" in checked.notes[-1]

    grader.package("gradescope", tmp_path / "autograder.zip", rubric=rubric, grader_url=url)
    (copy,) = unpack(tmp_path / "autograder.zip", tmp_path / "autograder").rglob("rubric.toml")
    assert grader.grade(kit, rubric=copy).score == 5


def test_an_unsteady_test_or_a_bare_main_costs_the_other_tests_nothing(grade):
    results = grade("""
        import unittest
        import sign
        shared = sign.Stack([1, 2])
        def test_wrong():
            assert shared.pop() == 5
        def test_rests_on_the_wrong_one():
            assert shared.pop() == 1
        def test_zero():
            assert sign.sign(0) == 0
        unittest.main()
    """)
    assert results.score == 5
    assert "`test_rests_on_the_wrong_one` passes in some runs only" in complaints(results)
    assert "test_zero" not in complaints(results)
