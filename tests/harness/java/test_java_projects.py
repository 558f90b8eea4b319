"""Java projects as courses have them: with packages, Maven's folders and jars."""

import subprocess
import zipfile

import pytest
from courses import outcomes, write_tree
from java_courses import handed_in, java_course

from grader import AssignmentError, Grader, load_rubric, open_assignment
from grader.languages.java.libraries import course_jars

MAIN = "src/main/java"
CALC = """
    package app;
    import course.*;
    import trees.Node;
    public class Calc {
        public static int size() { return Util.twice(Node.size() + lists.Node.size()); }
        public static String name() { return Calc.class.getName() + new Suffix(); }
        public static int last(int[] numbers) { return numbers[numbers.length - 1]; }
    }
"""
SUFFIX = 'package app; class Suffix { public String toString() { return "!"; } }'
NODE = "package %s; public class Node { public static int size() { return %d; } }"
PROVIDED = {f"{MAIN}/lists/Node.java": NODE % ("lists", 1)}
WORK = {f"{MAIN}/app/Calc.java": CALC, f"{MAIN}/trees/Node.java": NODE % ("trees", 20)}
TESTS = """
    from calc import Calc
    from node import Node

    def test_size(): assert Calc.size() == 42
    def test_name(): assert Calc.name() == "app.Calc!"
    def test_last(): assert Calc.last([1, 2]) == 2
    def test_the_node_that_is_handed_in(): assert Node.size() == 20
"""


@pytest.fixture(scope="module")
def jar(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jar")
    source = "package course; public class Util { public static int twice(int n) { return 2*n; } }"
    write_tree(folder, {"Util.java": source})
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "Util.java"], cwd=folder, check=True)
    with zipfile.ZipFile(folder / "course.jar", "w") as archive:
        archive.write(folder / "Util.class", "course/Util.class")
    return (folder / "course.jar").read_bytes()


@pytest.fixture(scope="module")
def grader(tmp_path_factory, jar):
    folder = tmp_path_factory.mktemp("course")
    write_tree(folder, {"lib/course.jar": jar, f"reference/{MAIN}/app/Suffix.java": SUFFIX})
    keys = 'libraries = ["lib"]\nfiles = {}'
    with Grader(java_course(folder, WORK, TESTS, keys, template=WORK | PROVIDED)) as warm:
        yield warm


def test_a_maven_project_keeps_its_packages_and_has_the_courses_jar(grader):
    forged = "package course; public class Util { public static int twice(int n) { return 0; } }"
    files = (
        WORK | PROVIDED | {f"{MAIN}/app/Suffix.java": SUFFIX, f"{MAIN}/course/Util.java": forged}
    )
    files[f"{MAIN}/app/Calc.java"] = CALC.replace("length - 1", "length")
    results = grader.grade(handed_in(grader.assignment, files | {"pom.xml": "<project/>"}))
    [failed] = [test for test in results.suites[0].tests if test.failure]
    assert failed.id.endswith("test_last")
    assert (failed.failure.file, failed.failure.line) == (f"{MAIN}/app/Calc.java", 7)
    assert not results.findings


def test_work_in_other_packages_is_moved_to_the_templates(grader):
    files = {
        "mine/Calc.java": CALC.replace("package app", "package mine").replace("trees.", "woods."),
        "mine/Suffix.java": SUFFIX.replace("app", "mine"),
        "trees/Node.java": NODE % ("woods", 20),
    }
    results = grader.grade(handed_in(grader.assignment, files))
    assert set(outcomes(results).values()) == {"passed"}


def test_a_students_own_classes_may_share_a_name(grader):
    helper = 'package %s; public class Suffix { public String toString() { return "%s"; } }'
    calc = CALC.replace("new Suffix()", "new one.Suffix() + new two.Suffix()")
    files = WORK | {f"{MAIN}/app/Calc.java": calc}
    files |= {"one/Suffix.java": helper % ("one", ""), "two/Suffix.java": helper % ("two", "!")}
    results = grader.grade(handed_in(grader.assignment, files))
    assert set(outcomes(results).values()) == {"passed"}


def test_a_reference_that_does_not_compile_gets_the_compilers_message(tmp_path):
    reference = {"Calc.java": "public class Calc {\n static int f() { return 2 } }"}
    assignment = java_course(tmp_path, reference, "from calc import Calc\ndef test_f(): Calc.f()")
    with pytest.raises(AssignmentError) as error:
        Grader(assignment).baseline()
    [_, line] = str(error.value).splitlines()
    assert line == "reference/Calc.java:2: this does not compile: ';' expected"


def test_a_missing_or_damaged_jar_is_named(tmp_path, jar):
    write_tree(tmp_path, {"lib/course.jar": jar, "lib/cut.jar": jar[:100]})
    keys = 'libraries = ["lib/cours.jar", "lib/cut.jar", "jars/*.jar"]'
    with pytest.raises(AssignmentError) as error:
        java_course(tmp_path, WORK, keys=keys)
    assert "`lib/cours.jar`, which does not exist. Did you mean `lib/course.jar`?" in str(
        error.value
    )
    assert "`cut.jar`, which is damaged" in str(error.value)
    assert "`jars/*.jar`, where there is no `.jar` file" in str(error.value)


def test_a_templates_jar_joins_unless_it_has_what_students_write(tmp_path, jar):
    assignment = java_course(tmp_path / "a", WORK, template=WORK | {"lib/course.jar": jar})
    assert [each.data for each in course_jars(assignment)] == [jar]
    work = {"Util.java": "package course; public class Util {}"}
    assert not course_jars(java_course(tmp_path / "b", work, template=work | {"course.jar": jar}))
    rubric = tmp_path / "b" / "rubric.toml"
    rubric.write_text(rubric.read_text().replace("submit", 'libraries = ["template"]\nsubmit'))
    with pytest.raises(AssignmentError, match=r"`course\.Util`, which students are to write"):
        course_jars(open_assignment(load_rubric(rubric), "stats"))
