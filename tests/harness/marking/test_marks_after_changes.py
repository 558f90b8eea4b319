"""A mark keeps its meaning, or says that it has lost it, when things around it change."""

import shutil

import pytest
from marking_classes import text_of
from msgspec.structs import replace

import grader
from grader.classroom.class_results import load_class, read_state
from grader.classroom.publishing import open_marks
from grader.classroom.regrading import LastCommand
from grader.errors import InputError
from grader.marks import records
from grader.marks.book import Mark, MarkBook, StudentMarks
from grader.marks.comment_places import placed
from grader.marks.marked_results import fingerprint, with_marks
from grader.marks.records import CategoryMark, Comment, Slot
from grader.marks.scheme import Scheme
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import add_up
from grader.reports.wording import failed_hidden_rules
from grader.results import Results, RevealedTitle, SuiteResult, TestResult
from grader.rubric.manual import Manual, ManualItem

DESIGN = Manual(name="Design", points=4)
SCHEME = Scheme(manual=(DESIGN,), automatic_points=20)
LARGER = replace(SCHEME, manual=(replace(DESIGN, points=10),))
AWARDING = replace(SCHEME, manual=(replace(DESIGN, items=(ManualItem(name="Neat", points=1),)),))
FEWER_TESTS = replace(SCHEME, automatic_points=10)


def record(book, marker, value, key=""):
    slot = Slot("ada", value.__struct_config__.tag, key)
    action = book.new_action(marker, [book.change(slot, value)])
    book.record(action)
    return action


@pytest.mark.parametrize(
    ("value", "key", "scheme", "message"),
    [
        (CategoryMark(points=3), "Design", LARGER, "out of 4, and now counts out of 10"),
        (CategoryMark(), "Design", AWARDING, "down from full marks, and now counts up from 0"),
        (records.GivenScore(20, "Oral"), "", LARGER, "out of 24, and now counts out of 30"),
        (records.KeptScore(20), "", FEWER_TESTS, "out of 20, and now counts out of 10"),
        (CategoryMark(), "Design", LARGER, None),
        (CategoryMark(points=3), "Design", AWARDING, None),
    ],
)
def test_a_mark_on_another_scale_waits_for_a_person(tmp_path, value, key, scheme, message):
    record(MarkBook(tmp_path, "stats", SCHEME), "ann", value, key)
    book = MarkBook(tmp_path, "stats", scheme)
    unsettled = book.of("ada", "ada").unsettled
    assert [message in each for each in unsettled] == ([True] if message else [])
    confirmation = record(book, "ann", value, key)
    assert book.of("ada", "ada").unsettled == ()
    book.record(book.new_action("ann", book.undoing(confirmation)))
    assert book.of("ada", "ada").unsettled == unsettled


def merged(tmp_path, value, ann_key="", bo_key=""):
    """The book and the action of ann, after she and bo gave one value in their own copies."""
    (tmp_path / "bo").mkdir()
    book = MarkBook(tmp_path, "stats", SCHEME)
    action = record(book, "ann", value, ann_key)
    record(MarkBook(tmp_path / "bo", "stats", SCHEME), "bo", value, bo_key)
    shutil.copy(tmp_path / "bo/marks/bo.jsonl", tmp_path / "marks")
    book.refresh()
    return book, action


def test_an_undo_leaves_the_equal_mark_of_another_marker(tmp_path):
    book, action = merged(tmp_path, records.GivenScore(5, "Oral"))
    book.record(book.new_action("ann", book.undoing(action)))
    assert "Marks conflict: the score that was given" in book.of("ada", "ada").unsettled[0]


def test_the_same_comment_from_two_markers_counts_once(tmp_path):
    comment = Comment("Too long", points=-1)
    book, _ = merged(tmp_path, comment, "one", "other")
    assert [mark.value for mark in book.of("ada", "ada").marks] == [comment]


@pytest.mark.parametrize("name", ["marks/bo.jsonl.txt", "marks/marks/bo.jsonl", "bo.jsonl"])
def test_a_marks_file_that_is_not_read_is_named(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).touch()
    [note] = MarkBook(tmp_path, "stats", SCHEME).notes
    assert note.startswith(f"{name} was not read.")


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        (Comment("", "Cart.java", 1, 99), ("shop/Cart.java", 1, 2)),
        (Comment("", "Cart.java", 99, 99), ("shop/Cart.java", None, None)),
        (Comment("", "lab.ipynb, cell 2", 1, 1, "y = 2"), ("lab.ipynb, cell 3", 2, 2)),
        (Comment("", "lab.ipynb, cell 2", 1, 1, "x = 1"), ("lab.ipynb, cell 2", None, None)),
    ],
)
def test_a_comment_finds_its_lines(comment, expected):
    sources = {"shop/Cart.java": "class Cart {\n}", "lab.ipynb, cell 3": "x = 1\ny = 2\nx = 1"}
    found = placed("key", comment, sources)
    assert (found.file, found.line, found.last_line) == expected


@pytest.mark.parametrize(
    ("overrides", "loss", "titles"),
    [({"a": True}, 1, ["b"]), ({"a": True, "b": True}, 0, []), ({"c": False}, 3, ["a", "b"])],
)
def test_an_override_changes_what_feedback_says_of_hidden_tests(overrides, loss, titles):
    tests = tuple(
        TestResult(id=name, title=name, outcome=outcome, score=score, max_score=1)
        for name, outcome, score in [("a", "failed", 0), ("b", "failed", 0), ("c", "passed", 1)]
    )
    revealed = (RevealedTitle("a"), RevealedTitle("b"))
    suite = SuiteResult(
        name="S", score=1, max_score=3, visibility="hidden", tests=tests, revealed=revealed
    )
    results = Results(assignment="a", status="graded", score=1, max_score=3, suites=(suite,))
    marks = tuple(
        Mark("override", f"S: {name}", records.Override(passed, "Why"), (fingerprint(results),))
        for name, passed in overrides.items()
    )
    shown = for_student(with_marks(results, Scheme(), StudentMarks(marks=marks)))
    assert (add_up(shown).hidden_loss, failed_hidden_rules(shown)) == (loss, titles)


def test_points_that_do_not_count_are_not_shown_and_hidden_names_stay_hidden(course, serve):
    server, client = serve(course.out)
    client.edit("score", "finn", points=20, reason="Oral, by FINN HALE")
    client.edit("comment", "finn", text="Finn, see hale_finn.py", points=-2, category="Design")
    page = text_of(client.student("finn", "names=hidden")).lower()
    assert "oral, by" in page and "finn" not in page and "hale" not in page
    server.close()
    assert course.scores()["finn"] == "20" and "-2" not in course.feedback("finn")
    assert "A mark has no effect for `finn`" in grader.export(course.out, "canvas").notes[-1]


def test_a_changed_rubric_and_the_regrade_button(course, serve):
    _, client = serve(course.out)
    client.edit("points", "ada", category="Design", points=3)
    shutil.copytree(course.rubric.parent, course.root / "course")
    course.rubric = course.root / "course/rubric.toml"
    rubric = course.rubric.read_text()
    course.rubric.write_text(rubric.replace("points = 10", "points = 5"))
    with pytest.raises(InputError, match="out of 20, because the tests are now out of 10"):
        course.batch(keep_higher=True)

    course.rubric.write_text(rubric.replace("points = 4", "points = 10"))
    path = LastCommand.path(course.out)
    last = read_state(path, LastCommand)
    replace(last, rubric=str(course.rubric), experiments=False).save(course.out)
    assert client.request(f"/regrade?token={client.token}", "{}")[0] == 200
    assert not read_state(path, LastCommand).experiments
    assert course.scores()["ada"] == "unmarked" and 'id="confirm"' in client.student("ada")
    client.edit("confirm", "ada")
    grader.export(course.out, "canvas")
    assert course.scores()["ada"] == "23"

    renamed = replace(SCHEME, manual=(replace(DESIGN, name="Style"),))
    [note] = open_marks(course.out, replace(load_class(course.out), scheme=renamed)).notes
    assert "`Design`, which is no longer in the rubric" in note


def test_the_page_names_marks_whose_student_has_gone_unless_names_are_hidden(course, serve):
    book = open_marks(course.out, load_class(course.out))
    book.record(book.new_action("bo", [book.change(Slot("zed", "waiver"), records.Waiver("Why"))]))
    _, client = serve(course.out)
    assert "now has another ID" in text_of(client.page("/"))
    assert "zed" not in text_of(client.page("/", "names=hidden"))
