"""The two shipped assignments in Java, graded for real. Every submission here is synthetic."""

from pathlib import Path

import pytest
import tomli
from courses import ROOT, outcomes, tests_by_name
from java_courses import edited, handed_in

from grader.grading.assessment import assess
from grader.intake.reader import read_submission

HERE = Path(__file__).parent
NAMES = ["cribbage", "cards"]
TWINS = tomli.loads((HERE / "twins.toml").read_text(encoding="utf-8"))
PYTHON = tomli.loads((HERE.parent / "assignments" / "mistakes.toml").read_text(encoding="utf-8"))
RIGHT = [(name, path.name) for name in NAMES for path in sorted(HERE.glob(f"samples/{name}/*"))]


def twins(key):
    return [(name, twin) for name in NAMES for twin in TWINS[name] if key in PYTHON[name][twin]]


def assert_flawless(results, notes=()):
    assert {
        name: test.failure for name, test in tests_by_name(results).items() if test.failure
    } == {}
    assert [(each.rule, each.deduction) for each in results.findings] == list(notes)
    assert (results.score, results.max_score) == (100, 100)


def graded_in_part(grader, files, *words, second_try=False):
    """Only the tests whose IDs have one of the words."""
    work = handed_in(grader.assignment, files)
    run = grader.run(work, select=lambda id: any(map(id.count, words)), second_try=second_try)
    return assess(grader.assignment, work, run)


@pytest.mark.parametrize("name", NAMES)
def test_a_reference_scores_100_with_no_finding(shipped, name):
    grader = shipped(name)
    assert_flawless(grader.grade(handed_in(grader.assignment, grader.assignment.reference)))


@pytest.mark.parametrize("name", NAMES)
def test_an_untouched_template_is_not_written_yet_and_scores_nothing(shipped, name):
    grader = shipped(name)
    # Each judged file costs a compilation and two JVMs, so one assignment stands for both there.
    results = graded_in_part(grader, grader.assignment.template, "", second_try=name == "cribbage")
    assert (results.status, results.score, results.findings) == ("graded", 0, ())
    assert {test.outcome for test in tests_by_name(results).values() if test.weight} == {
        "unwritten"
    }


@pytest.mark.parametrize(("name", "way"), RIGHT)
def test_a_right_solution_written_another_way_loses_nothing(shipped, name, way):
    grader = shipped(name)
    notes = [("debug-print", 0)] if way == "raw-types" else []
    work = read_submission(HERE / "samples" / name / way, grader.assignment)
    assert_flawless(grader.grade(work), notes)


@pytest.mark.parametrize(("name", "twin"), twins("loses"))
def test_a_mistake_loses_what_its_python_twin_loses(shipped, name, twin):
    grader, python = shipped(name), PYTHON[name][twin]
    work = handed_in(grader.assignment, edited(grader.assignment, *TWINS[name][twin]))
    results = grader.grade(work)
    assert [suite.name for suite in results.suites if suite.score < suite.max_score] == [
        suite.replace("None", "null") for suite in python["loses"]
    ]
    # In Java, the suite Card shares its 11 points among 8 tests in place of 7.
    further = 11 / 7 - 11 / 8 if "Card" in python["loses"] else 0
    assert results.score == pytest.approx(python["score"] + further, abs=0.005)


@pytest.mark.parametrize(("name", "twin"), twins("findings"))
def test_a_breach_is_charged_as_its_python_twin_is(shipped, name, twin):
    grader = shipped(name)
    results = graded_in_part(grader, edited(grader.assignment, *TWINS[name][twin]))
    assert [each.rule for each in results.findings] == PYTHON[name][twin]["findings"]
    assert sum(each.deduction for each in results.findings) == 100 - PYTHON[name][twin]["score"]


def test_a_list_that_stands_in_for_the_nodes_is_one_finding(shipped):
    grader = shipped("cribbage")
    files = edited(
        grader.assignment,
        "Set",
        ("setStart;\n\n", "setStart;\n    private Object[] items = new Object[9];\n\n"),
        ("setStart = node;", "items[0] = element;"),
    )
    results = graded_in_part(grader, files, "test_length_counts")
    assert [(each.rule, each.deduction) for each in results.findings] == [("not-linked", 10)]


@pytest.mark.parametrize(
    ("getter", "outcomes_of_both"),
    [
        ("cards", ["failed", "failed"]),
        ("List.copyOf(cards)", ["error", "passed"]),
        ("java.util.Collections.unmodifiableList(cards)", ["error", "failed"]),
        ("cards.subList(0, cards.size())", ["failed", "failed"]),
    ],
)
def test_a_getter_that_gives_no_modifiable_copy_fails(shipped, getter, outcomes_of_both):
    grader = shipped("cards")
    files = edited(grader.assignment, "BlackjackHand", ("new ArrayList<>(cards)", getter))
    words = "blackjack.py::test_get_cards_is_a_copy", "cards.py::test_hands_are_independent"
    results = graded_in_part(grader, files, *words)
    assert list(outcomes(results).values()) == outcomes_of_both
    failure = tests_by_name(results)["test_get_cards_is_a_copy"].failure
    assert (failure.file, failure.line) == ("BlackjackHand.java", 38)


def test_a_project_in_a_package_pays_for_that_once(shipped):
    grader = shipped("cards")
    files = edited(
        grader.assignment,
        "BlackjackHand",
        ("import java.util.Map;", "import static game.cards.Rank.ACE;\nimport java.util.Map;"),
        ("== Rank.ACE", "== ACE"),
        ("(Card first", "(game.cards.Card first"),
    )
    heading = "package game.cards;\r\n// Entwurf für Übung 3\r\nimport game.cards.*;\r\n"
    tree = {
        f"src/game/cards/{name}": heading.encode("cp1252") + data for name, data in files.items()
    }
    tree |= {"bin/game/cards/Card.class": b"\xca\xfe", ".classpath": b"<classpath/>"}
    tree |= {"src/game/cards/CardTest.java": b"import org.junit.Test; class CardTest { @Test"}
    results = graded_in_part(grader, tree, "test_blackjack.py")
    assert set(outcomes(results).values()) == {"passed"}
    assert [(each.rule, each.line) for each in results.findings] == [("package-line", 1)]
    assert "here and in `Suit.java`, `Card.java`" in results.findings[0].message


def test_a_file_that_does_not_compile_costs_only_its_own_tests(shipped):
    grader = shipped("cribbage")
    files = edited(grader.assignment, "Set", ("length++;", "length++"))
    words = "test_a_new_set_is_empty", "test_the_empty_set_is_a_subset"
    broken, rescued = tests_by_name(graded_in_part(grader, files, *words, second_try=True)).values()
    assert (broken.outcome, rescued.outcome, rescued.second_try) == ("missing", "passed", True)
    assert broken.failure.message == "`Set.java` could not be loaded. CompileError: ';' expected"
    assert [(frame.line, frame.code) for frame in broken.failure.traceback] == [(22, "length++")]


def test_feedback_speaks_java(shipped):
    grader = shipped("cards")
    files = edited(grader.assignment, "GoFishHand", ("dealt.isEmpty()", "false"), ("+= g", "= g"))
    found = tests_by_name(graded_in_part(grader, files, "a_hand_needs", "fish.py::test_size"))
    empty, size = found.values()
    assert empty.hint.startswith("Throw IllegalArgumentException in the constructor")
    assert empty.failure.expected == "IllegalArgumentException"
    assert (size.failure.file, size.failure.line) == ("GoFishHand.java", 75)


@pytest.mark.parametrize(
    ("name", "edit", "word", "message"),
    [
        (
            "PowerSet",
            ("new Set[1 <<", "(Set<T>[]) new Object[1 <<"),
            "test_no_elements",
            "ClassCastException: class java.lang.Object[] cannot be cast to class Set[]",
        ),
        (
            "Counter",
            ("import java.util.Arrays;", ""),
            "test_one_pair",
            "variable Arrays; location: class Counter. Is `import java.util.Arrays;` missing?",
        ),
    ],
)
def test_a_beginners_usual_error_is_put_in_plain_words(shipped, name, edit, word, message):
    grader = shipped("cribbage")
    results = graded_in_part(grader, edited(grader.assignment, name, edit), word)
    assert tests_by_name(results)[word].failure.message.endswith(message)


def test_no_message_names_an_error_of_pythons(shipped):
    grader = shipped("cribbage")
    files = edited(grader.assignment, "Set", ("contains(", "has("))
    del files["Counter.java"]
    results = graded_in_part(grader, files, "test_contains_denies", "::test_one_pair")
    assert {test.failure.message for test in tests_by_name(results).values()} == {
        "Set has no method or field `contains`",
        "`Counter.java` is missing.",
    }


@pytest.mark.parametrize("file", ["Card.java", "LinearNode.java"])
def test_the_reference_has_the_templates_provided_files(file):
    provided = ROOT / "student_template" / "cribbage-java" / file
    assert (ROOT / "reference" / "cribbage-java" / file).read_bytes() == provided.read_bytes()
