import subprocess
import sys

import pytest
from courses import write_course, write_tree
from hypothesis import given
from hypothesis import strategies as st
from zip_samples import zipped

from grader.errors import InputError
from grader.intake.reader import choose_assignment, read_submission, take_submission
from grader.rubric.load import load_rubric, open_assignment

pytestmark = pytest.mark.quick

BAG = b"class Bag:\n    size = 1\n"
BIG_BAG = b"from bag import Bag\nclass BigBag(Bag):\n    size = 2\n"
WORK = {"bag.py": BAG, "big_bag.py": BIG_BAG}
STUBS = {"bag.py": b"class Bag: ...\n", "big_bag.py": b"class BigBag: ...\n"}
ITEM = b"class Item: ...\n"
OTHER_BAG = b"class Bag:\n    size = 9\n"
JAVA = {"Bag.java": b"public class Bag { Node first; }\n", "Shop.java": b"public class Shop {}\n"}
PACKAGE = {"pkg/__init__.py": b"", "pkg/mod.py": b"def f(): ...\n", "mod.py": b"def g(): ...\n"}
COURSE = {
    "bags": (WORK, STUBS | {"item.py": ITEM, "HANDOUT.md": b"Bags", "level.txt": b"0"}),
    "items": (dict.fromkeys(["item.py", "shelf.py", "till.py"], ITEM), {}),
    "bags-java": (JAVA, {"Item.java": b"class Item {}\n"}),
    "packaged": (PACKAGE, {}),
}


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    text = ""
    for name, (reference, template) in COURSE.items():
        write_tree(root / "reference" / name, reference)
        write_tree(root / "template" / name, dict.fromkeys(reference, b"\n") | template)
        text += f"""
            [assignments.{name}]
            language = "{"java" if "java" in name else "python"}"
            reference = "reference/{name}"
            template = "template/{name}"
            submit = {list(reference)}
            files = {{ allow = ["*.pdf", "diagrams"] }}
            suites = [{{ name = "All", tests = ["tests"], points = 1 }}]
        """
    return load_rubric(write_tree(root, {"rubric.toml": text, "tests/test_bags.py": ""}))


@pytest.fixture(scope="module")
def take(rubric):
    assignments = {name: open_assignment(rubric, name) for name in COURSE}
    return lambda tree, name="bags": take_submission("work", tree, assignments[name])


@pytest.fixture(scope="module")
def stats(tmp_path_factory):
    """An assignment with one required file, and no `files` table."""
    return open_assignment(load_rubric(write_course(tmp_path_factory.mktemp("stats"))), "stats")


def under(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def findings(submission):
    return [(finding.rule, finding.file) for finding in submission.findings]


def notes(submission):
    return "\n".join(submission.notes)


def run(submission, code, folder):
    write_tree(folder, submission.files)
    done = subprocess.run([sys.executable, "-Sc", code], cwd=folder, capture_output=True, text=True)
    return done.stdout.strip() or done.stderr


def test_clean_work_is_taken_as_it_is_without_the_provided_files(take):
    submission = take(WORK | {"item.py": ITEM, "level.txt": b"0"})
    assert submission.files == WORK
    assert (submission.findings, submission.problems, submission.notes) == ((), (), ())


def test_wrapper_folders_are_noted_and_free(take):
    submission = take(under("Zoë K/lab 1/src", WORK) | {"Zoë K/README.md": b""})
    assert submission.files == WORK
    assert submission.origins["bag.py"] == "Zoë K/lab 1/src/bag.py"
    assert "`Zoë K/lab 1/src/`" in notes(submission)
    assert findings(submission) == []


@pytest.mark.parametrize(
    "name",
    [
        *("BigBag.py", "big-bag.py", "Big Bag.PY", "big_bag (1).py", "big_bag(2).py"),
        *("big_bag.py.txt", "big_bag.py.py", "big_bag - Copy.py", "Copy of big_bag.py"),
        *("Big_Bag (1).py.txt", "big_bag.txt", "big_bag", "mira_big_bag.py", "big_bagg.py"),
    ],
)
def test_a_misnamed_file_is_graded_noted_and_reported_once(take, name):
    submission = take({"bag.py": BAG, name: BIG_BAG})
    assert submission.files == WORK
    assert f"`{name}` was graded as `big_bag.py`" in notes(submission)
    assert findings(submission) == [("wrong-name", "big_bag.py")]


@pytest.mark.parametrize("mark", ["-1", "-0f8fad5b-d9cb-469f-a165-70867728950e"])
def test_what_a_course_system_adds_to_a_name_is_free(take, mark):
    submission = take({f"bag{mark}.py": BAG, "big_bag.py": BIG_BAG})
    assert (submission.files, findings(submission)) == (WORK, [])


@pytest.mark.parametrize(
    "statement",
    [
        "from Bag import Bag",
        "from Bag import (\n    Bag,\n)",
        "import os, Bag; Bag = Bag.Bag",
        "import Bag as module\nBag = module.Bag",
        "if True: from Bag import *",
        "from src.Bag import Bag",
        "import importlib; Bag = importlib.import_module('Bag').Bag",
    ],
)
def test_an_import_of_a_renamed_file_still_works(take, tmp_path, statement):
    source = f"{statement}\nclass BigBag(Bag): ...\n".encode()
    submission = take({"src/Bag.py": BAG, "src/big_bag.py": source})
    code = "import bag, big_bag; print(issubclass(big_bag.BigBag, bag.Bag))"
    assert run(submission, code, tmp_path) == "True"
    assert submission.files.keys() == WORK.keys()
    assert submission.files["big_bag.py"].count(b"\n") == source.count(b"\n")
    assert "imports changed" in notes(submission)


def test_a_changed_or_renamed_provided_file_gives_way_to_ours(take):
    submission = take(WORK | {"bag.py": b"from Item import Item\n" + BAG, "Item.py": b"mine"})
    assert submission.files == WORK | {"bag.py": b"from item import Item\n" + BAG}
    assert "`Item.py` differs from the provided `item.py`" in notes(submission)
    assert findings(submission) == []


def test_encodings_are_repaired_and_noted(take):
    submission = take(WORK | {"bag.py": BAG.decode().replace("\n", "\r\n").encode("utf-16")})
    assert submission.files == WORK
    assert submission.notes == ("`bag.py`: read as UTF-16, CRLF line ends changed to LF.",)


@pytest.mark.parametrize("rival", ["bag (1).py", "Bag.py", "bag.py.txt", "final/bag.py"])
def test_two_versions_of_a_file_are_both_named_and_neither_is_guessed(take, rival):
    with pytest.raises(InputError) as refusal:
        take(WORK | {rival: OTHER_BAG})
    assert f"`bag.py` and `{rival}`" in str(refusal.value)


@pytest.mark.parametrize(
    ("path", "data", "is_extra"),
    [
        ("bag (1).py", BAG.replace(b"\n", b"\r\n"), False),
        ("starter/bag.py", STUBS["bag.py"], False),
        ("Bag.py", b"", False),
        ("old/bag.py", OTHER_BAG, True),
        ("checks/bag.py", b"print('no class here')\n", True),
    ],
)
def test_a_file_of_the_same_name_that_is_no_second_version_is_passed_over_and_named(
    take, path, data, is_extra
):
    submission = take(WORK | {path: data})
    assert submission.files == WORK
    assert f"`bag.py` was graded, and not `{path}`" in notes(submission)
    assert findings(submission) == ([("extra-file", path)] if is_extra else [])


@pytest.mark.parametrize("path", ["bag (1).py", "bag_final.py"])
def test_real_work_wins_over_the_untouched_template_under_the_right_name(take, path):
    submission = take(WORK | {"bag.py": STUBS["bag.py"], path: BAG})
    assert (submission.files, findings(submission)) == (WORK, [("wrong-name", "bag.py")])


def test_a_template_that_is_a_right_answer_counts_as_a_version(tmp_path):
    assignment = open_assignment(load_rubric(write_course(tmp_path)), "stats")
    tree = assignment.template | {"stats (1).py": b"def total(numbers): ...\n"}
    with pytest.raises(InputError, match="could each be"):
        take_submission("work", tree, assignment)


def test_nothing_under_dot_grader_is_looked_at(take):
    submission = take(under(".grader/template", WORK))
    assert submission.files == {}
    assert "empty" in submission.problems[0]


def test_helpers_packages_and_data_that_the_work_uses_come_along_free(take):
    own = {
        "bag.py": b"import first\nfrom tools.deep import x\n" + BAG,
        "first.py": b"def f():\n    import second\n",
        "second.py": b"open('words/all words.txt'), 'level-1.txt'\n",
        "tools/__init__.py": b"",
        "tools/deep.py": b"x = 1\n",
        "tools/bag.py": OTHER_BAG,
        "words/all words.txt": b"\xff\r\n",
        "level-1.txt": b"1",
    }
    submission = take(under("lab", WORK | own))
    assert (submission.files, findings(submission)) == (WORK | own, [])


def test_what_the_work_uses_is_also_found_in_the_project_folder_above_it(take):
    work = WORK | {"bag.py": b"import own\nopen('words.txt')\n" + BAG}
    above = {"own.py": b"x = 1\n", "words.txt": b"w"}
    submission = take(under("lab/src", work) | under("lab", above))
    assert (submission.files, findings(submission)) == (work | above, [])


def test_unused_source_stays_behind_and_a_folder_of_extras_is_reported_once(take):
    extras = {"scratch.py": b"1 +", "notes.txt": b"n", "pics/1.png": b"1", "pics/2.png": b"2"}
    submission = take(WORK | extras)
    assert submission.files.keys() == WORK.keys() | extras.keys() - {"scratch.py"}
    assert findings(submission) == [
        ("extra-file", path) for path in ("notes.txt", "pics/1.png", "scratch.py")
    ]


def test_no_file_can_hide_the_standard_library_or_a_provided_file(take):
    source = b"import random, item\n" + BAG
    submission = take(WORK | {"bag.py": source, "random.py": b"", "item/__init__.py": b""})
    assert submission.files.keys() == WORK.keys()
    assert "`random.py`" in notes(submission)


def test_large_data_stays_behind_with_a_note(take):
    submission = take(WORK | {"film.mp4": bytes(2_000_000)})
    assert submission.files == WORK
    assert "`film.mp4`" in notes(submission)


def test_the_kit_and_what_tools_leave_in_it_are_free(take):
    kit = [
        *("item.py", "HANDOUT.md", "README.md", "rubric.toml", "pytest.ini", "conftest.py"),
        *("tests/test_bags.py", "tests/conftest.py", "grader-1.0.0-py3-none-any.whl", "bags.zip"),
        *("out/report.html", "feedback.html", "results.json", ".gitignore", ".gitlab-ci.yml"),
        *(".github/workflows/check.yml", ".pytest_cache/v/x", ".DS_Store", "lab.iml"),
        *("essay.PDF", "diagrams/a/b.png"),
    ]
    submission = take(under("kit", WORK | dict.fromkeys(kit, b"")))
    assert (submission.files, findings(submission)) == (WORK, [])


def test_work_under_a_strange_name_is_not_called_missing(take):
    with pytest.raises(InputError, match=r"`big_bag\.py` is missing.* may lie in `part2\.py`"):
        take({"bag.py": BAG, "part2.py": BIG_BAG})


def test_a_missing_file_is_named_and_reported_once(take):
    submission = take({"bag.py": BAG})
    assert submission.problems == ("`big_bag.py` is missing.",)
    assert findings(submission) == [("missing-file", "big_bag.py")]


def test_the_only_source_sent_is_the_only_one_asked_for_under_any_name(stats):
    work = stats.reference["stats.py"]
    assert take_submission("work", {"homework.py": work}, stats).files == {"stats.py": work}


def test_the_only_source_sent_must_still_define_what_was_asked_for(stats):
    assert "stats.py" not in take_submission("work", {"homework.py": BAG}, stats).files


def test_of_two_sources_under_other_names_neither_is_guessed(stats):
    work = stats.reference["stats.py"]
    tree = {"first.py": work + b"# 1", "second.py": work + b"# 2"}
    with pytest.raises(InputError, match=r"may lie in `first\.py` or `second\.py`"):
        take_submission("work", tree, stats)


def test_a_file_with_a_longer_name_never_stands_in_for_a_missing_one(take):
    assert take({"big_bag.py": BIG_BAG, "test_bag.py": b"Bag()"}).files == {"big_bag.py": BIG_BAG}


@pytest.mark.parametrize(
    ("tree", "words"),
    [
        ({}, "is empty"),
        (COURSE["items"][0], "wrong assignment: its files belong to `items`"),
        (JAVA, "belong to `bags-java`"),
        ({"essay.docx": b""}, "may be the wrong assignment. The submission has `essay.docx`"),
    ],
)
def test_an_empty_or_foreign_submission_is_named_as_such(take, tree, words):
    submission = take(tree)
    assert len(submission.problems) == 1
    assert words in submission.problems[0]
    assert findings(submission) == [("missing-file", "bag.py")]


UNTIDY = {"Stats.py": b"x = 1\r\n", "scratch.py": b""}


def test_without_a_files_table_untidy_work_is_repaired_and_has_no_findings(stats, tmp_path):
    submission = read_submission(write_tree(tmp_path / "mira", UNTIDY), stats)
    assert (submission.name, submission.findings) == ("mira", ())
    assert submission.files == {"stats.py": b"x = 1\n"}


def test_reading_a_submission_changes_nothing_on_disk(stats, tmp_path):
    read_submission(write_tree(tmp_path, UNTIDY), stats)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == UNTIDY


@pytest.mark.parametrize("beside", [{"README.txt": b""}, STUBS])
def test_a_zip_is_opened_when_no_work_lies_beside_it(take, beside):
    submission = take(beside | {"lab.zip": zipped(WORK)})
    assert (submission.files, findings(submission)) == (WORK, [])


def test_an_old_hand_in_zip_beside_the_work_is_not_a_second_version(take):
    assert take(WORK | {"bags.zip": zipped({"bag.py": OTHER_BAG})}).files == WORK


def test_a_zip_supplies_the_files_that_do_not_lie_beside_it(take):
    assert take({"bag.py": BAG, "rest.zip": zipped({"big_bag.py": BIG_BAG})}).files == WORK


def test_a_zip_of_the_untouched_template_supplies_nothing(take):
    assert take({"bag.py": OTHER_BAG, "kit.zip": zipped(STUBS)}).files == {"bag.py": OTHER_BAG}


def test_a_zip_that_must_be_opened_can_hold_a_second_version(take):
    with pytest.raises(InputError, match=r"`lab\.zip/bag\.py` and `bag\.py`"):
        take({"bag.py": OTHER_BAG, "lab.zip": zipped(WORK)})


def test_zips_within_zips_are_opened_beside_other_files_up_to_the_limit(take, rubric):
    tree = WORK
    for _ in range(3):
        tree = {"lab.zip": zipped(tree), "README.txt": b""}
        assert take(tree).files == WORK
        assert choose_assignment(rubric, None, tree) == "bags"
    with pytest.raises(InputError, match="nested too deeply"):
        take({"lab.zip": zipped(tree), "README.txt": b""})


def test_a_rar_that_may_hold_the_work_is_refused(take):
    with pytest.raises(InputError, match="RAR"):
        take({"README.txt": b"", "lab.rar": b"Rar!\x1a\x07\0"})


def test_files_of_a_package_keep_their_places(take):
    files = PACKAGE | {"pkg/own.py": b"x = 1\n"}
    submission = take(under("lab", files | {"tests/__init__.py": b"#"}), "packaged")
    assert (submission.files, findings(submission)) == (files, [])


@pytest.mark.parametrize("statement", ["from . import Mod; f = Mod.f", "from .Mod import f"])
def test_a_relative_import_of_a_renamed_file_still_works(take, tmp_path, statement):
    tree = {"pkg/__init__.py": statement.encode(), "pkg/Mod.py": b"def f(): return 7\n"}
    assert run(take(tree, "packaged"), "import pkg; print(pkg.f())", tmp_path) == "7"


def test_a_java_project_is_flattened_with_its_helper_classes(take):
    helpers = {"Parts.java": b"class Node implements Comparable {}\n", "Comparable.java": b"\n"}
    tree = under("Lab/src/ca/lab", JAVA | {"Item.java": b"class Item {}\n"})
    tree |= under("Lab/src/ca/parts", helpers) | {"Lab/src/TestBag.java": b"import org.junit.*;"}
    ide_files = ["bin/Bag.class", ".classpath", ".settings/x.prefs", "src/module-info.java"]
    submission = take(tree | under("Lab", dict.fromkeys(ide_files, b"")), "bags-java")
    assert submission.files == JAVA | helpers
    assert findings(submission) == [("extra-file", "Lab/src/TestBag.java")]


def test_two_versions_of_a_java_helper_are_both_named(take):
    with pytest.raises(InputError, match=r"`a/Node\.java` and `b/Node\.java`"):
        take(JAVA | {"a/Node.java": b"class Node {}", "b/Node.java": b"enum Node {}"}, "bags-java")


PARTS = ["bag.py", "Bag.py", "item.py", "a", "A", "a.py", "a.zip", "x?", "old", "level.txt"]
TREES = st.dictionaries(
    st.lists(st.sampled_from(PARTS), min_size=1, max_size=3).map("/".join),
    st.sampled_from([b"", BAG, b"import a, old\n", b"\xff"]),
)


@given(tree=TREES)
def test_any_tree_is_refused_or_can_be_written_out_beside_the_provided_files(take, tree):
    try:
        submission = take(tree)
    except InputError:
        return
    paths = [path.lower() for path in (*submission.files, "item.py", "level.txt")]
    assert len(set(paths)) == len(paths)
    assert not any(one.startswith(f"{other}/") or "?" in one for one in paths for other in paths)
    assert submission.origins.keys() == submission.files.keys()


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["bag.py", "big_bag.py", "item.py"], "bags"),
        (["lab/Bag (1).py", "lab/item.py"], "bags"),
        (["bag.py", "big_bag.py", "till.py"], "bags"),
        (["item.py"], "items"),
        (["item.py", "shelf.py"], "items"),
        (["src/Bag.java", "src/Item.java"], "bags-java"),
    ],
)
def test_the_assignment_is_the_one_whose_files_were_handed_in(rubric, paths, expected):
    tree = dict.fromkeys(paths, b"")
    assert choose_assignment(rubric, None, tree) == expected
    assert choose_assignment(rubric, None, {"a.zip": zipped(tree), "b.txt": b""}) == expected


@pytest.mark.parametrize("tree", [{}, {"x.py": b""}, WORK | JAVA, WORK | COURSE["items"][0]])
def test_an_unclear_assignment_is_an_error_that_lists_them(rubric, tree):
    with pytest.raises(InputError, match="--assignment") as refusal:
        choose_assignment(rubric, None, tree)
    assert all(f"\n  {name}: " in str(refusal.value) for name in COURSE)


def test_a_named_or_only_assignment_needs_no_files(rubric, tmp_path):
    assert choose_assignment(rubric, "items", WORK) == "items"
    assert choose_assignment(load_rubric(write_course(tmp_path)), None, {}) == "stats"


def test_a_misspelt_assignment_gets_the_nearest_name(rubric):
    with pytest.raises(InputError, match="no assignment `bgas`. Did you mean `bags`"):  # noqa: RUF043
        choose_assignment(rubric, "bgas", WORK)
