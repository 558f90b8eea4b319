"""JUnit suites, graded in real JVMs and compared with JUnit's own console."""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from courses import need, need_tool, write_tree
from java_courses import edited, handed_in

from grader import AssignmentError, Grader, load_rubric, open_assignment, package
from grader.authoring.scored_tests import scored_tests_of
from grader.authoring.validate.declarations import check_markers
from grader.authoring.validate.expected_grades import check_grade_of_template
from grader.kinds.junit import jars
from grader.languages.java.libraries import course_jars, jar_of

SHOP = Path(__file__).parent / "samples" / "shop"
PRICES = "src/main/java/shop/Prices"
STACK = "src/main/java/shop/Stack"
CONSOLE = jars.DEBIAN / "junit-platform-console.jar"
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@pytest.fixture(scope="module", autouse=True)
def _junit():
    need_tool("javac")
    need(CONSOLE.exists(), "Debian's junit4, junit5, Hamcrest and AssertJ are not installed")


@pytest.fixture(scope="module")
def grader():
    with Grader(open_assignment(load_rubric(SHOP / "rubric.toml"), "shop")) as warm:
        yield warm


def graded(grader, files):
    results = grader.grade(handed_in(grader.assignment, files))
    tests = [test for suite in results.suites for test in suite.tests]
    return {test.id.partition("::")[2]: test for test in tests}


def failed(tests):
    return {name: test.outcome for name, test in tests.items() if test.outcome != "passed"}


def console_verdicts(folder, files):
    """Whether each test passes with `javac` and JUnit's console, by its name without classes."""
    write_tree(folder, files)
    shutil.copytree(SHOP / "src/test", folder / "test")
    names = "junit4 junit-jupiter-* junit-platform-* junit-vintage-engine hamcrest assertj-core"
    found = [jar for name in names.split() for jar in jars.DEBIAN.glob(f"{name}.jar")]
    path = os.pathsep.join(map(str, [*found, "classes", "test/resources"]))
    javac = ["javac", *(f"-J{option}" for option in QUICK_JVM), "-proc:none", "-cp", path]
    subprocess.run([*javac, "-d", "classes", *folder.rglob("*.java")], cwd=folder, check=True)
    console = ["java", *QUICK_JVM, "-cp", path, "org.junit.platform.console.ConsoleLauncher"]
    options = ["--scan-classpath", "classes", "-n", ".*", "--reports-dir", "reports"]
    subprocess.run([*console, *options], cwd=folder, capture_output=True)
    verdicts = {}
    for report in (folder / "reports").glob("*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            if case.find("skipped") is None:
                name = re.sub(r"\(.*\)", "", case.get("name"))
                name = name.replace("[1 items]", "[1]").replace("[3 items]", "[2]")
                verdicts[name] = case.find("failure") is None and case.find("error") is None
    return verdicts


def as_verdicts(tests):
    return {name.split("::")[-1]: test.outcome == "passed" for name, test in tests.items()}


def test_a_right_solution_passes_what_it_passes_in_junits_console(grader, tmp_path):
    # The tests are compiled against the submission, so these other types do no harm.
    files = edited(grader.assignment, PRICES, ("int withTax(int", "long withTax(long"))
    tests = graded(grader, files)
    assert len(tests) == 18
    assert failed(tests) == {}
    assert as_verdicts(tests) == console_verdicts(tmp_path, files)
    assert tests["rate"].title == "Tax is a fifth"
    assert tests["testPopsTheLast[2]"].title == "Pops the last"
    assert tests["Output::showsDollars"].id == "PricesTest.java::Output::showsDollars"
    assert tests["addsTax[1]"].max_score * 2 == pytest.approx(tests["rate"].max_score, abs=0.02)


def test_a_wrong_solution_fails_what_it_fails_in_junits_console(grader, tmp_path):
    edits = [("TAX = 20", "TAX = 25"), ("price / 2", "2 / (price - 1) - 1"), ("< 0", "<= 0")]
    files = edited(grader.assignment, PRICES, *edits, ("++sales", "1"))
    files[f"{STACK}.java"] = files[f"{STACK}.java"].replace(b"items.size() - 1", b"0")
    tests = graded(grader, files)
    assert as_verdicts(tests) == console_verdicts(tmp_path, files)
    assert failed(tests) == {
        "rate": "failed",
        "addsTax[2]": "failed",
        "halves[1]": "error",
        "accepts[1]": "error",
        "secondSale": "failed",
        "testPopsTheLast[2]": "failed",
    }
    rate = tests["rate"].failure
    assert (rate.message, rate.expected, rate.actual) == ("the rate", "20", "25")
    assert rate.assertion == 'Assertions.assertEquals(20, Prices.TAX, "the rate");'
    assert tests["addsTax[2]"].failure.message.endswith("The case is [2] price=50, taxed=60")
    pop = tests["testPopsTheLast[2]"].failure
    assert (pop.expected, pop.actual) == ("<3>", "<1>")
    [frame] = tests["halves[1]"].failure.traceback
    assert (frame.file, frame.line, frame.function) == (f"{PRICES}.java", 12, "half")


def test_a_loop_an_exit_and_a_missing_method_cost_only_their_tests(grader):
    loop = "long end = System.nanoTime() + 20_000_000_000L; while (System.nanoTime() < end) {}"
    files = edited(
        grader.assignment,
        PRICES,
        ("return price / 2;", f"if (price == 1) {{ {loop} }} return price / 2;"),
        ("System.out.println", "System.exit(0); System.out.println"),
        ("int check(", "int verify("),
    )
    tests = graded(grader, files)
    assert failed(tests) == {
        "halves[1]": "timeout",
        "Output::showsDollars": "crashed",
        # These two expect any exception, and still earn nothing.
        "Output::refusesNegatives": "missing",
        "refusal": "missing",
        "accepts[1]": "missing",
        "accepts[2]": "missing",
    }
    assert tests["Output::showsDollars"].failure.line == 20
    assert "symbol: method check(int)" in tests["refusal"].failure.message
    # Stack does not compile without `check`, and passes beside the reference's Prices.
    assert tests["countsItems[1]"].second_try


def test_no_class_of_the_student_or_the_jdk_stands_in_for_another(grader):
    stub = ("return price / 2;", "throw new UnsupportedOperationException();")
    forged = """
        class Assertions { static void assertEquals(int a, int b, String c) {} }
        class PricesTest { void rate() {} }
        class Test {}
    """
    files = edited(grader.assignment, PRICES, ("TAX = 20", "TAX = 21"), stub)
    files[f"{PRICES}.java"] += forged.encode()
    # The tests import `java.util.*`, which has a Stack too.
    files[f"{STACK}.java"] = files[f"{STACK}.java"].replace(b"add(item);", b"add(item)")
    tests = graded(grader, files)
    of_stack = {name: "missing" for name in tests if "StackTest" in tests[name].id}
    assert (
        failed(tests)
        == {"rate": "failed", "halves[1]": "unwritten", "halves[2]": "unwritten"} | of_stack
    )
    failure = tests["countsItems[1]"].failure
    assert (failure.file, failure.line) == (f"{STACK}.java", 7)
    assert "';' expected" in failure.message


def test_no_test_fails_for_what_an_earlier_one_left_behind(grader):
    files = edited(
        grader.assignment,
        PRICES,
        ("return price / 2;", "return price / 2 + sales++;"),
        (
            "return price + price",
            'if (System.setProperty("x", "") != null) return 0;\n return price + price',
        ),
    )
    results = grader.run(handed_in(grader.assignment, files), select=lambda name: "Prices" in name)
    assert {test.outcome for test in results.suites["Prices"]} == {"passed"}


def test_the_instructors_mistakes_are_named(tmp_path):
    shutil.copytree(SHOP, tmp_path, dirs_exist_ok=True)
    test = "package shop;\nclass %s {\n @org.junit.jupiter.api.Test void sums() { %s; } }"
    for name in ("PricesTest", "PricesInOrder"):
        (tmp_path / f"src/test/java/shop/{name}.java").unlink()
    files = {
        "PricesEmptyTest.java": "package shop; /* None yet. */ class PricesEmptyTest {}",
        "PricesWrongTest.java": test % ("PricesWrongTest", "Prices.check(-1)"),
        "StackTest.java": test % ("StackTest", "new Stack<>().peek()"),
    }
    write_tree(tmp_path / "src/test/java/shop", files)
    assignment = open_assignment(load_rubric(tmp_path / "rubric.toml"), "shop")
    with Grader(assignment) as grader:
        _, (empty, wrong, broken) = grader.run_reference()
    write_tree(tmp_path / "src/test/java/shop", {"StackTest.java": "@Points(2)"})
    [warning] = check_markers(assignment)
    assert warning.message.startswith("`@Points` seems to set points")
    assert re.search(r"PricesEmptyTest.java: .* no JUnit test", empty)
    assert re.search(r"PricesWrongTest.java:3: .* does not pass sums.* negative", wrong)
    assert re.search(r"StackTest.java:3: this does not compile: .* method peek\(\)", broken)


def test_the_kit_carries_junit_and_nothing_of_the_hidden_suite(grader, tmp_path, monkeypatch):
    package(
        "student", tmp_path / "kit.zip", rubric=SHOP / "rubric.toml", grader_url="https://a.test/g"
    )
    with zipfile.ZipFile(tmp_path / "kit.zip") as kit:
        kit.extractall(tmp_path / "kit")
        texts = [kit.read(name) for name in kit.namelist() if not name.endswith(".jar")]
        assert {"src/test/java/support/Console.java", "src/test/resources/prices.csv"} < {
            *kit.namelist()
        }
    assert not re.search(rb"StackTest|PopsTheLast|marzipan|secret\.txt", b"".join(texts))
    # `package` has run the reference in the kit. With the kit's jars, no other is looked for.
    monkeypatch.setattr(jars, "DEBIAN", tmp_path)
    assignment = open_assignment(load_rubric(tmp_path / "kit/rubric.toml"), "shop")
    code = [path.read_text() for path in assignment.test_files["Prices"]]
    assert jars.missing_jars(code, course_jars(assignment)) == {}


def test_junit_is_found_where_maven_keeps_it_or_else_asked_for(tmp_path, monkeypatch):
    code = ["import org.junit.jupiter.api.Test;"]
    debian = jars.missing_jars(code, [])
    assert "junit4.jar" not in debian
    monkeypatch.setattr(jars, "DEBIAN", tmp_path)
    monkeypatch.setattr(jars, "MAVEN", tmp_path)
    with pytest.raises(AssignmentError, match=r"junit-jupiter-api.*apt install junit4 junit5"):
        jars.missing_jars(code, [])
    assert jars.missing_jars(code, [jar_of(data) for data in debian.values()]) == {}

    def install(folder, version, data):
        write_tree(tmp_path, {f"{folder}/{version}/{Path(folder).name}-{version}.jar": data})

    for name in ("launcher", "engine", "commons"):
        install(
            f"org/junit/platform/junit-platform-{name}",
            "1.9.1",
            debian[f"junit-platform-{name}.jar"],
        )
    for name in ("api", "engine"):
        install(
            f"org/junit/jupiter/junit-jupiter-{name}", "5.9.1", debian[f"junit-jupiter-{name}.jar"]
        )
    install("org/opentest4j/opentest4j", "1.2.0", debian["opentest4j.jar"])
    install("org/junit/platform/junit-platform-launcher", "1.10.0", b"a release that is not whole")
    found = jars.missing_jars(code, [])
    assert {"junit-platform-launcher-1.9.1.jar", "junit-jupiter-api-5.9.1.jar"} < found.keys()


GRADED = """
    import static org.junit.jupiter.api.Assertions.assertEquals;
    import java.lang.annotation.*;
    import org.junit.jupiter.api.*;

    @Retention(RetentionPolicy.RUNTIME)
    @interface GradedTest {
        String name() default "Unnamed test";
        double points() default 1;
        String visibility() default "visible";
    }

    class CalcTest {
        static final String LATER = "after_due_date";

        @Test @GradedTest(name = "Twice two", points = 0.5)
        void two() { assertEquals(4, Calc.twice(2)); }

        @RepeatedTest(2) @GradedTest(points = 3, visibility = LATER)
        void three() { assertEquals(6, Calc.twice(3)); }

        @Test @Tag("hidden")
        void four() { assertEquals(8, Calc.twice(4)); }
    }
"""


def test_annotations_give_points_and_a_hidden_test_needs_a_hidden_suite(tmp_path):
    calc = "class Calc { static int twice(int n) { return 2 * n; } }"
    rubric = (
        '[assignments.calc]\nlanguage = "java"\nreference = "own"\ntemplate = "bare"\n'
        'submit = ["Calc.java"]\n[[assignments.calc.suites]]\nname = "Calc"\nkind = "junit"\n'
        'tests = ["tests"]\n'
    )
    files = {"own/Calc.java": calc, "tests/CalcTest.java": GRADED, "rubric.toml": rubric}
    files["bare/Calc.java"] = "class Calc {}"
    assignment = open_assignment(load_rubric(write_tree(tmp_path, files)), "calc")
    assert not list(check_markers(assignment))
    with pytest.raises(AssignmentError, match="its suite is visible") as refusal:
        package("student", tmp_path / "kit.zip", rubric=tmp_path)
    reasons = re.findall(r"CalcTest.java:\d+: (.*) hides this test", str(refusal.value))
    assert sorted(reasons) == ["`@GradedTest`", "the tag `hidden`"]

    write_tree(tmp_path, {"rubric.toml": rubric + 'visibility = "hidden"\n'})
    with Grader(open_assignment(load_rubric(tmp_path), "calc")) as hidden:
        tests = graded(hidden, {"Calc.java": calc.replace("2 * n", "n * n").encode()})
        scored = scored_tests_of(hidden.assignment, hidden.baseline())
        lacks = [problem.rule for problem in check_grade_of_template(hidden, scored)]
    assert lacks == ["template-broken"] * 3  # one for each method, and not for each case
    points = {name: (test.score, test.max_score) for name, test in tests.items()}
    assert points == {"two": (0.5, 0.5), "three[1]": (0, 3), "three[2]": (0, 3), "four": (0, 0)}
    assert (tests["two"].title, tests["three[1]"].title) == ("Twice two", "Three")
