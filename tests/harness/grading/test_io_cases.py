"""Suites of `kind = "io"`, in Python and in Java. All programs here are synthetic."""

import contextlib
import zipfile

import pytest
from courses import need_tool, outcomes, run_grader, tests_by_name, write_tree
from java_courses import handed_in

import grader
from grader import Grader, load_rubric, open_assignment
from grader.errors import AssignmentError
from grader.kinds.io_cases.comparison import first_difference
from grader.rubric.model import Suite

ADD = """
    import sys

    numbers = [int(word) for word in sys.stdin.read().split()]
    if not numbers:
        sys.exit(3)
    print(*sys.argv[1:], "Sum:", sum(numbers))
"""
CASES = {
    "cases/small.in": "1 2\n",
    "cases/small.out": "Sum: 3\n",
    "cases/judge.in": "5\n6\n",
    "cases/judge.ans": "Sum: 11\n",
    "cases/alone.in": "40 2\n",
    "cases/named.in": "7\n",
    "cases/named.args": "'two words' é\n",
    "cases/named.out": "two words é Sum: 7\n",
    "cases/empty.in": "",
    "cases/empty.exit": "3\n",
    "secret/large.in": "123456 654321\n",
    "secret/large.out": "Sum: 777777\n",
}
SUITE = '[[assignments.add.suites]]\nkind = "io"\nrun = "{run}"\n'
RUBRIC = f"""
[assignments.add]
reference = "reference"
template = "template"
submit = ["add.py"]
limits = {{ seconds = 0.3, memory_mb = 64 }}
{SUITE.format(run="add.py")}name = "Console"
tests = ["cases"]
points = 5
{SUITE.format(run="add.py")}name = "Secret"
tests = ["secret/large.in"]
visibility = "hidden"
points = 1
"""
COURSE = {
    **CASES,
    "rubric.toml": RUBRIC,
    "reference/add.py": ADD,
    "template/add.py": "def main():\n    raise NotImplementedError\n\nmain()\n",
}


@contextlib.contextmanager
def grading(folder):
    assignment = open_assignment(load_rubric(folder), "add")
    with Grader(assignment, experiments=False) as warm:
        yield lambda files: warm.grade(handed_in(assignment, files))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("course"), COURSE)


@pytest.fixture(scope="module")
def grade(course):
    with grading(course) as grade_files:
        yield lambda source: grade_files({"add.py": source})


def test_a_right_program_passes_every_case_however_it_reads_and_ends_its_lines(grade):
    source = ADD.replace("sys.stdin", "open(0)").replace(
        "(numbers))", "(numbers), end=' \\r\\n\\n')"
    )
    results = grade(source)
    assert (results.score, results.max_score) == (6, 6)
    assert set(outcomes(results)) == {"small", "judge", "alone", "named", "empty", "large"}


@pytest.mark.parametrize(
    "late",
    [
        "import atexit; atexit.register(print, text)",
        "import threading; threading.Timer(0.01, print, [text]).start()",
        "unclosed = open(1, 'w', closefd=False); unclosed.write(text)",
        "last = type('Last', (), {'__del__': lambda _, text=text: print(text)})()",
    ],
)
def test_what_python_prints_as_it_ends_is_part_of_the_output(grade, late):
    source = ADD.replace("print(*sys.argv[1:], ", "text = ' '.join([*sys.argv[1:], ")
    source = source.replace("sum(numbers))", f"str(sum(numbers))]); {late}")
    assert grade(source).score == 6


def test_a_failure_shows_the_input_and_the_first_line_that_differs(grade):
    tests = tests_by_name(grade(ADD.replace('"Sum:"', '"Sum:\\t"').replace("exit(3)", "exit(0)")))
    failure = tests["alone"].failure
    assert (failure.input, failure.expected, failure.actual) == ("40 2", "Sum:·42", "Sum:→·42")
    assert failure.message.startswith("Line 1 ")
    assert tests["named"].failure.calls == ("python add.py 'two words' 'é'",)
    failure = tests["empty"].failure
    assert (failure.expected, failure.actual) == ("exit code 3", "exit code 0")


def test_a_loop_a_flood_or_an_exception_costs_only_its_case(grade):
    faults = """
    if numbers == [1, 2]:
        for _ in range(10**9): pass
    if numbers == [5, 6]:
        for _ in range(20): print("x" * 10**6)
    if numbers == [7]:
        print(*sys.argv[1:], "Sum: 7")
        1 / 0
    if numbers == [40, 2]:
        bytearray(200 * 10**6)
    if not numbers:"""
    results = grade(ADD.replace("\n    if not numbers:", faults))
    assert outcomes(results) == {
        "small": "timeout",
        "judge": "crashed",
        "named": "error",
        "alone": "crashed",
        "empty": "passed",
        "large": "passed",
    }
    failure = tests_by_name(results)["named"].failure
    assert failure.message == "ZeroDivisionError: division by zero"
    assert failure.traceback[-1].code == "1 / 0"


@pytest.mark.parametrize(
    ("source", "outcome"), [(COURSE["template/add.py"], "unwritten"), ("print(", "missing")]
)
def test_a_stub_and_a_syntax_error_are_named_as_such(grade, source, outcome):
    assert set(outcomes(grade(source)).values()) == {outcome}


def test_a_case_finds_neither_its_expected_output_nor_what_an_earlier_case_left(grade, course):
    source = f"""
        import os
        seen = os.listdir() + os.listdir(os.path.dirname(__file__))
        open("left.txt", "w").close()
        try:
            seen.append(open({str(course / "cases/small.out")!r}).read())
        except OSError:
            pass
        print(seen)
    """
    results = grade(source)
    if results.sandbox.files_hidden:
        assert {test.output for test in tests_by_name(results).values()} == {"['add.py']"}


def test_the_kit_has_the_references_output_and_no_hidden_case(course, tmp_path):
    [validation] = grader.validate(rubric=course, repeat=1)
    assert (validation.tests, validation.problems) == (6, ())
    grader.package("student", tmp_path / "kit.zip", rubric=course)
    with zipfile.ZipFile(tmp_path / "kit.zip") as kit:
        kit.extractall(tmp_path / "kit")
        assert not [name for name in kit.namelist() if b"777777" in kit.read(name)]
    write_tree(tmp_path / "kit", {"add.py": ADD.replace("sum(numbers)", "sum(numbers) % 42")})
    done = run_grader("check", cwd=tmp_path / "kit")
    assert "4 / 5" in done.stdout
    assert "Sum:·42" in done.stdout


@pytest.mark.parametrize("compare", ["lines", "exact"])
def test_case_files_give_the_same_result_however_they_were_saved(tmp_path, compare):
    files = {
        "rubric.toml": RUBRIC.replace('name = "', f'compare = "{compare}"\nname = "'),
        "reference/add.py": "import sys\nprint(repr(sys.stdin.read()))\nprint('é')\n",
        "template/add.py": "",
    }
    saved = {
        "cases/crlf": lambda text: text.replace("\n", "\r\n").encode(),
        "cases/mark": lambda text: text.encode("utf-8-sig"),
        "cases/wide": lambda text: text.encode("utf-16"),
        "secret/large": lambda text: text.rstrip().encode(),
    }
    for name, save in saved.items():
        files |= {f"{name}.in": save("1\n2\n"), f"{name}.out": save("'1\\n2\\n'\né\n")}
    with grading(write_tree(tmp_path, files)) as grade:
        assert grade({"add.py": files["reference/add.py"]}).score == 6


def test_each_faulty_case_is_refused_by_its_files_name(tmp_path):
    faulty = {
        "cases/orphan.out": "1\n",
        "cases/small.ans": "Sum: 3\n",
        "cases/judge.ans": "Sum: 12\n",
        "cases/named.args": "'open\n",
        "cases/empty.exit": "three\n",
        "reference/add.py": ADD + "    import random\n    if 40 in numbers: print(random.random())",
        "rubric.toml": RUBRIC.replace("limits", 'data = ["cases/judge.ans"]\nlimits'),
    }
    with (
        pytest.raises(AssignmentError) as raised,
        grading(write_tree(tmp_path, COURSE | faulty)) as grade,
    ):
        grade({"add.py": ADD})
    for words in (
        "cases/orphan.out: the case has no input. Add `orphan.in`",
        "cases/small.ans: the case also has `small.out`",
        "cases/judge.in: the reference does not pass judge",
        "cases/judge.ans: `data` includes it",
        "cases/named.args: the arguments cannot be read",
        "cases/empty.exit: an exit code is one whole number",
        "cases/alone.in: the reference prints something else each time",
    ):
        assert words in str(raised.value)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('run = "add.py"\n', "", "needs the key `run`"),
        ('kind = "io"\n', "", 'has the key `run`, which needs `kind = "io"`'),
        ('run = "add.py"', 'run = "ad.py"', "Did you mean `add.py`?"),
        ("points = 5", 'points = 5\nisolation = "shared"', "is always separate"),
        ('["cases"]', '["template"]', "which holds no `*.in`"),
    ],
)
def test_a_faulty_key_is_named(tmp_path, old, new, words):
    write_tree(tmp_path, COURSE | {"rubric.toml": RUBRIC.replace(old, new)})
    with pytest.raises(AssignmentError) as raised, grading(tmp_path) as grade:
        grade({"add.py": ADD})
    assert words in str(raised.value)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("expected", "actual", "keys", "shown"),
    [
        ("a\nb\n", "a \r\nb\n\n", {}, None),
        ("a\nb\n", " a\nb\n", {}, ("a", "·a")),
        ("a\nb\n", "a\n\nb\n", {}, ("b", "(an empty line)")),
        ("a\nb\n", "a\n", {}, ("b", "(the end of the output)")),
        ("", "a\n", {}, ("(the end of the output)", "a")),
        ("a b\n", "a\xa0b\n", {}, ("a·b", "a\\xa0b")),
        ("a\n", "a", {"compare": "exact"}, ("a\\n", "a")),
        ("a b\nc\n", " a\nb   c", {"compare": "tokens"}, None),
        ("a b\n", "ab\n", {"compare": "tokens"}, ("a", "ab")),
        ("1\n", "1.0\n", {}, ("1", "1.0")),
        ("x=1.00, y=-0.0\n", "x=1.01, y=1e-3\n", {"tolerance": 0.01}, None),
        ("1.00\n", "1.011\n", {"tolerance": 0.01}, ("1.00", "1.011")),
        ("1.00\n", "nan\n", {"tolerance": 0.01}, ("1.00", "nan")),
        ("item1\n", "item2\n", {"tolerance": 5}, ("item1", "item2")),
        ("1000\n", "1005\n", {"tolerance": 0.01}, ("1000", "1005")),
        ("1000\n", "1005\n", {"relative_tolerance": 0.01}, None),
        ("x" * 500 + "a", "x" * 500 + "b", {}, (f"...{'x' * 60}a", f"...{'x' * 60}b")),
    ],
)
def test_outputs_are_compared_as_the_suite_says(expected, actual, keys, shown):
    failure = first_difference(expected, actual, Suite(name="s", tests=("t",), **keys))
    assert (failure and (failure.expected, failure.actual)) == shown


JAVA_ADD = """
    import java.util.Scanner;

    public class Add {
        static int twice(int number) { return 2 * number; }

        public static void main(String[] args) {
            Scanner in = new Scanner(System.in);
            if (!in.hasNextInt()) {
                try { System.exit(3); } finally { System.out.println("never"); }
            }
            int sum = 0;
            while (in.hasNextInt()) sum += in.nextInt();
            for (String each : args) System.out.print(each + " ");
            System.out.println("Sum: " + sum);
        }
    }
"""
TESTER = """
    public class TestAdd {
        public static void main(String[] args) {
            System.out.println(Add.twice(4) == 8 ? "Test 1 passed" : "Test 1 failed");
        }
    }
"""


def test_java_runs_a_class_and_a_provided_tester(tmp_path):
    need_tool("javac")
    rubric = RUBRIC.replace('["add.py"]', '["Add.java"]\nlanguage = "java"')
    rubric = rubric.replace('"add.py"', '"Add"').replace("memory_mb = 64", "memory_mb = 256")
    rubric += SUITE.format(run="TestAdd") + 'name = "Tester"\ntests = ["tester.out"]\npoints = 2\n'
    files = {"reference/Add.java": JAVA_ADD, "template/Add.java": "public class Add {}"}
    files |= {"template/TestAdd.java": TESTER, "tester.out": "Test 1 passed", "rubric.toml": rubric}
    wrong = JAVA_ADD.replace("2 * number", "number").replace("+ sum)", "+ (sum + 0 / (7 - sum)))")
    with grading(write_tree(tmp_path, CASES | files)) as grade:
        assert grade({"Add.java": JAVA_ADD}).score == 8
        # The student's own copy of the tester does not count.
        results = grade({"Add.java": wrong, "TestAdd.java": TESTER.replace("failed", "passed")})
        broken = tests_by_name(grade({"Add.java": "public class Add { int }"}))
    tests = tests_by_name(results)
    assert results.score == 5
    assert tests["tester"].failure.actual == "Test·1·failed"
    failure = tests["named"].failure
    assert (failure.message, failure.file, failure.line) == (
        "ArithmeticException: / by zero",
        "Add.java",
        14,
    )
    assert {(test.outcome, test.failure.file) for test in broken.values()} == {
        ("missing", "Add.java")
    }
