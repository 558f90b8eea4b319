"""Marks files merge in any order, only grow, and never lose a line in silence."""

import itertools
import shutil
import subprocess

import pytest
from courses import need_tool
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from grader.errors import InputError
from grader.marks.book import MarkBook
from grader.marks.records import CategoryMark, Slot
from grader.marks.scheme import Scheme
from grader.rubric.manual import Manual

pytestmark = pytest.mark.quick

SLOT = Slot("ada", "category", "Design")


def open_book(folder):
    folder.mkdir(exist_ok=True)
    return MarkBook(folder, "stats", Scheme(manual=(Manual(name="Design", points=4),)))


def give(book, marker, points):
    action = book.new_action(marker, [book.change(SLOT, CategoryMark(points=points))])
    book.record(action)
    return action


def points_in(book):
    return {each.change.value and each.change.value.points for each in book.current(SLOT)}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["ann", "bo", "cy"]), st.integers(-2, 2)), max_size=8))
def test_copies_that_have_the_same_files_agree(tmp_path_factory, steps):
    """A step gives points, or with a negative number takes in the others' files."""
    root = tmp_path_factory.mktemp("copies")
    books = {marker: open_book(root / marker) for marker in ("ann", "bo", "cy")}
    sizes = dict.fromkeys(books, b"")

    def take_in(marker):
        for other in books.keys() - {marker}:
            for path in (root / other / "marks").glob(f"{other}.jsonl"):
                (root / marker / "marks").mkdir(exist_ok=True)
                shutil.copy(path, root / marker / "marks")
        books[marker].refresh()

    for marker, points in steps:
        if points < 0:
            take_in(marker)
        else:
            give(books[marker], marker, points)
            assert points_in(books[marker]) == {points}
            grown = (root / marker / f"marks/{marker}.jsonl").read_bytes()
            assert grown.startswith(sizes[marker])
            sizes[marker] = grown
    for marker in books:
        take_in(marker)
    for one, other in itertools.pairwise([*books.values(), open_book(root / "ann")]):
        assert one.of("ada", "") == other.of("ada", "")


def test_git_merges_one_markers_two_copies_even_with_its_conflict_marks(tmp_path):
    give(open_book(tmp_path / "base"), "ann", 1)
    for name, points in (("home", 2), ("office", 3)):
        give(open_book(shutil.copytree(tmp_path / "base", tmp_path / name)), "ann", points)
    files = [tmp_path / name / "marks/ann.jsonl" for name in ("home", "base", "office")]
    subprocess.run([need_tool("git"), "merge-file", *files])
    assert b"<<<<<<<" in files[0].read_bytes()
    assert points_in(open_book(tmp_path / "home")) == {2, 3}


def test_a_write_that_is_cut_at_any_byte_loses_nothing_before_or_after_it(tmp_path):
    book = open_book(tmp_path)
    path = tmp_path / "marks/zoë.jsonl"
    give(book, "Zoë", 1)
    confirmed = path.stat().st_size
    give(book, "Zoë", 2)
    whole = path.read_bytes()
    for length in range(confirmed + 1, len(whole)):
        path.write_bytes(whole[:length])
        book = open_book(tmp_path)
        is_whole = length == len(whole) - 1
        assert points_in(book) == ({2} if is_whole else {1})
        assert bool(book.notes) != is_whole
        give(book, "Zoë", 3)
        assert points_in(open_book(tmp_path)) == {3}


def test_a_file_as_windows_or_a_mail_program_hands_it_on_is_read(tmp_path):
    give(open_book(tmp_path), "ann", 1)
    data = (tmp_path / "marks/ann.jsonl").read_bytes()
    (tmp_path / "marks/ann (1).jsonl").write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    (tmp_path / "marks/._ann.jsonl").write_bytes(b"\0\5\26\7\n")
    book = open_book(tmp_path)
    assert (points_in(book), len(book.actions), book.notes) == ({1}, 1, [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"points":1', b'"points":', "ann.jsonl, line 1 is damaged"),
        (b'"kind":"category"', b'"kind":"score"', "line 1 is damaged"),
        (b'"format":1', b'"format":2', "has format 2"),
        (b'"stats"', b'"lab2"', "holds marks for `lab2`"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_by_name(tmp_path, old, new, message):
    give(open_book(tmp_path), "ann", 1)
    path = tmp_path / "marks/ann.jsonl"
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=message):
        open_book(tmp_path)


def test_an_old_copy_over_a_newer_file_loses_nothing_that_was_published(tmp_path):
    book = open_book(tmp_path)
    give(book, "ann", 1)
    old = (tmp_path / "marks/ann.jsonl").read_bytes()
    give(book, "ann", 2)
    book.update_safety_copy()
    (tmp_path / "marks/ann.jsonl").write_bytes(old)
    book = open_book(tmp_path)
    assert points_in(book) == {2}
    assert "has lost 1 action of ann" in book.notes[0]


def test_undo_steps_back_one_by_one_and_spares_later_work_of_others(tmp_path):
    book = open_book(tmp_path)
    first = give(book, "ann", 1)
    give(book, "ann", 2)
    for expected in ({1}, {None}):
        last = book.last_to_undo("ann")
        book.record(replace(book.new_action("ann", book.undoing(last)), undoes=last.id))
        assert points_in(book) == expected
    assert book.last_to_undo("ann") is None
    give(book, "bo", 3)
    with pytest.raises(InputError, match="bo has changed it since"):
        book.undoing(first)
