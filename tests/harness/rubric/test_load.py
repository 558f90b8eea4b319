from typing import Annotated

import pytest
import tomli
import tomli_w
from courses import write_tree
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta

from grader.errors import AssignmentError
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.table import Table
from grader.rubric.validation import faults_in

pytestmark = pytest.mark.quick

RUBRIC = """\
[assignments.stats]
title = "Café"
reference = "reference/stats"
template = "template/stats"
submit = ["stats.py"]

[[assignments.stats.suites]]
name = "Basics"
tests = ["tests/test_basics.py"]
points = 6
"""
FILES = {
    "reference/stats/stats.py": "answer = 1\n",
    "template/stats/stats.py": "",
    "template/stats/given.py": "given = 1\n",
    "tests/test_basics.py": "",
}
SUITE = '[[assignments.stats.suites]]\nname = "More"\npoints = 1\n'
SUBMIT = 'submit = ["stats.py"]'


def opened(folder, rubric=RUBRIC, files=FILES):
    return open_assignment(
        load_rubric(write_tree(folder, files | {"rubric.toml": rubric})), "stats"
    )


def faults(folder, rubric, files=FILES):
    with pytest.raises(AssignmentError) as error:
        opened(folder, rubric, files)
    return str(error.value).splitlines()


def test_the_shortest_rubric_opens_and_deducts_nothing(tmp_path):
    assignment = opened(tmp_path)
    assert assignment.reference == {"stats.py": b"answer = 1\n"}
    assert assignment.provided == {"given.py": b"given = 1\n"}
    assert assignment.test_files == {"Basics": (tmp_path / "tests/test_basics.py",)}
    assert (assignment.table.files, assignment.table.structure) == (None, None)


def test_the_nearest_rubric_upwards_is_the_default(tmp_path, monkeypatch):
    write_tree(tmp_path, {"rubric.toml": "faulty", "a/rubric.toml": RUBRIC, "a/b/c/x": ""})
    monkeypatch.chdir(tmp_path / "a/b/c")
    assert load_rubric().path == load_rubric("../..").path == tmp_path / "a/rubric.toml"


def test_a_rubric_that_notepad_renamed_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"rubric.toml.txt": RUBRIC}))
    for path in (None, "rubric.toml", "."):
        with pytest.raises(AssignmentError, match=r"Did you mean `rubric\.toml\.txt`"):
            load_rubric(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_rubric_saved_by_notepad_loads(tmp_path, encoding):
    assert opened(tmp_path, RUBRIC.replace("\n", "\r\n").encode(encoding)).title == "Café"


@pytest.mark.parametrize(("quote", "slash"), [('"', "\\"), ('"', "\\\\"), ("'", "\\")])
def test_paths_may_have_backslashes(tmp_path, quote, slash):
    rubric = RUBRIC.replace('"stats.py', '"./stats.py').replace('/stats"', '/stats/"')
    rubric = rubric.replace("/", slash).replace('"', quote)
    assert opened(tmp_path, rubric) == opened(tmp_path)


def test_a_rubric_pasted_from_a_web_page_loads(tmp_path):
    assert opened(tmp_path, RUBRIC.replace(" ", "\xa0")) == opened(tmp_path)


def test_escapes_elsewhere_keep_their_meaning(tmp_path):
    rubric = RUBRIC.replace("Café", r"A\tB").replace("stats.py", r"st\u0061ts.py")
    assert opened(tmp_path, rubric).title == "A\tB"


def test_a_misspelt_key_is_one_fault_with_the_nearest_key(tmp_path):
    assert faults(tmp_path, RUBRIC.replace("points", "pionts")) == [
        "rubric.toml: assignments.stats.suites[0] has no key `pionts`. Did you mean `points`?"
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("points = 6", 'points = "6"', "suites[0].points must be a number"),
        *(
            ("points = 6", f"points = {value}", f"not {value}.")
            for value in ("nan", "inf", "true", "-1", "9" * 400)
        ),
        ('name = "Basics"', "", "suites[0] needs the key `name`"),
        ("points = 6", 'points = 6\nvisibility = "hiden"', "Did you mean `hidden`?"),
        ("points = 6", "points = 6\nseconds = 2", "belongs in assignments.NAME.limits"),
        ("points = 6", "points = 6\nzzz = 2", "Choose from `name`, `tests`"),
        ("points = 6", 'points = 6\njudges = ["stat.py"]', "not in `submit`. Did you mean `stats"),
        ("points = 6", "points = 6 6", "line 10"),
        ('"Basics"', "\u201cBasics\u201d", "straight quotes"),
        ("[[assignments.stats.suites]]", "[assignments.stats.suites]", "two pairs of brackets"),
        ("reference =", "refrence =", "Did you mean `reference`?"),
        ('reference = "reference/stats"', "", "needs the key `reference`"),
        (SUBMIT, f'{SUBMIT}\nmanifest = "m.json"', "both `reference` and `manifest`"),
        ('reference = "reference/stats"', 'manifest = "tests"', "`tests`, which is not a file"),
        (SUBMIT, 'submit = "stats.py"', 'Write ["stats.py"].'),
        (SUBMIT, "submit = []", "not an empty list"),
        (SUBMIT, "submit = [1]", "submit[0] must be text"),
        (SUBMIT, 'submit = ["../stats.py"]', "within the template"),
        (SUBMIT, 'submit = ["stats.py", "./stats.py"]', "twice"),
        (SUBMIT, 'submit = ["stats.py", "given.py"]', "`given.py`, which is not in the reference"),
        (SUBMIT, f"{SUBMIT}\nlimits.seconds = 0", "limits.seconds must be a number (above 0"),
        (SUBMIT, f"{SUBMIT}\nlimits.memory_mb = 100.5", "must be a whole number"),
        (SUBMIT, f"{SUBMIT}\nfiles = true", "files must be a table"),
        (SUBMIT, f"{SUBMIT}\nfiles.rules.extra_file.cap = 1", "Did you mean `extra-file`?"),
        (SUBMIT, f"{SUBMIT}\nfiles.rules.extra-file.cpa = 1", "Did you mean `cap`?"),
        (SUBMIT, f'{SUBMIT}\nsupport = ["tests"]', "support names `tests`, which is not a file"),
        (SUBMIT, f'{SUBMIT}\ndata = ["reference"]', "students could read"),
        ("reference/stats", "refrence/stat", "does not exist. Did you mean `reference/stats`?"),
        ("template/stats", "template/stats/stats.py", "template names `template/stats/stats.py`"),
        ("template/stats", "", "template is empty"),
        ("test_basics.py", "test_basic.py", "Did you mean `tests/test_basics.py`?"),
        ("test_basics.py", "test_basics.py::test_a", "whole files"),
        ("test_basics.py", "check_*.py", "matches no test file"),
        ("tests/test_basics.py", "template", "holds no `test_*.py`"),
        ("points = 6", f'points = 6\n{SUITE}tests = ["tests"]', "already in the suite `Basics`"),
        (
            "points = 6",
            f'points = 6\n{SUITE.replace("More", "Basics")}tests = ["x"]',
            "more than one suite with the name `Basics`",
        ),
        ("[assignments.stats]", "format = 2\nnew = 1\n[assignments.stats]", "Upgrade the grader"),
        (RUBRIC, "", "needs the key `assignments`"),
        ("assignments.stats", "assignments.stat", "no assignment `stats`. Did you mean `stat`?"),
    ],
)
def test_each_fault_is_named_once_with_what_to_do(tmp_path, old, new, words):
    lines = faults(tmp_path, RUBRIC.replace(old, new))
    [message] = [line for line in lines if not line.startswith(" ")]
    assert message.startswith("rubric.toml")
    assert words in message


def test_all_faults_of_keys_are_reported_at_once(tmp_path):
    rubric = RUBRIC.replace("title", "titel").replace("6", 'true\njudges = ["x.py"]')
    assert len(faults(tmp_path, rubric)) == 3


def test_all_faults_of_paths_are_reported_at_once(tmp_path):
    assert len(faults(tmp_path, RUBRIC.replace("/", "/no/"))) == 3


def test_a_new_table_is_checked_from_its_types_alone():
    class Window(Table, frozen=True, kw_only=True):
        days: Annotated[int, Meta(ge=1)] = 1
        most: int = 5

        def __post_init__(self):
            if self.days > self.most:
                raise ValueError("`days` is above `most`")

    assert faults_in([{"days": 9}, {"days": 0}, {}], tuple[Window, ...], "windows") == [
        "windows[0]: `days` is above `most`.",
        "windows[1].days must be a whole number (at least 1), not 0.",
    ]


SCALARS = st.one_of(
    st.booleans(), st.integers(), st.floats(), st.dates(), st.text("a./*[\0", max_size=4)
)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@given(
    key=st.sampled_from(
        "reference template submit support data suites files limits name tests judges".split()
    ),
    value=SCALARS | st.lists(SCALARS, max_size=2) | st.fixed_dictionaries({"rules": SCALARS}),
)
def test_any_value_of_any_key_loads_or_is_the_instructors_error(course, key, value):
    # Nothing here may walk the machine: absolute paths and `..` are the instructor's right.
    if any(
        str(each).startswith(("/", "..")) for each in (value if type(value) is list else [value])
    ):
        return
    document = tomli.loads(RUBRIC)
    table = document["assignments"]["stats"]
    (table["suites"][0] if key in ("name", "tests", "judges") else table)[key] = value
    try:
        assert opened(course, tomli_w.dumps(document)).name == "stats"
    except AssignmentError as error:
        assert str(error).startswith("rubric.toml")


def test_only_the_opened_assignments_paths_are_checked(tmp_path):
    assert opened(tmp_path, RUBRIC + RUBRIC.replace("stats", "later")).name == "stats"


@pytest.mark.parametrize("entries", ['"tests"', '"tests/**/*.py"', '"tests/*_*.py", "tests/"'])
def test_a_folder_or_a_pattern_means_the_test_files_in_it(tmp_path, entries):
    files = FILES | {"tests/conftest.py": "", "tests/z/a_test.py": "", "tests/__init__.py": ""}
    assignment = opened(tmp_path, RUBRIC.replace('"tests/test_basics.py"', entries), files)
    assert [path.name for path in assignment.test_files["Basics"]] == [
        "test_basics.py",
        "a_test.py",
    ]


def test_packages_support_and_data_are_read_without_ignored_files(tmp_path):
    rubric = RUBRIC.replace(
        SUBMIT, 'submit = ["pkg/mod.py"]\nsupport = ["tests/fast.py"]\ndata = ["in/a", "in/b.txt"]'
    )
    files = {
        "reference/stats/pkg/mod.py": "é = 1\r\n".encode("utf-16"),
        "template/stats/pkg/mod.py": "",
        "template/stats/pkg/__pycache__/mod.pyc": "",
        "tests/fast.py": "fast",
        "in/a/x.txt": b"x\r\n",
        "in/b.txt": "b",
    }
    assignment = opened(tmp_path, rubric, FILES | files)
    assert assignment.reference["pkg/mod.py"] == "é = 1\n".encode()
    assert assignment.provided.keys() == {"given.py", "stats.py"}
    assert assignment.support == {"fast.py": b"fast"}
    assert assignment.data == {"a/x.txt": b"x\r\n", "b.txt": b"b"}


def test_a_kit_has_a_manifest_and_no_reference(tmp_path):
    rubric = RUBRIC.replace('reference = "reference/stats"', 'manifest = ".grader/m.json"')
    assert opened(tmp_path, rubric, FILES | {".grader/m.json": "{}"}).reference is None


@pytest.mark.parametrize("reference", [".", "reference/stats"])
def test_a_template_that_is_the_course_folder_provides_only_what_the_work_uses(tmp_path, reference):
    rubric = RUBRIC.replace("template/stats", ".").replace("reference/stats", reference)
    rubric += f'{SUITE}tests = ["secret.py"]\nvisibility = "hidden"\n'
    source = "import given, secret, tests\nopen('words.txt'), 'students', 'rubric.toml'\n"
    secrets = ["secret.py", "conftest.py", "oracle.py", "answers.json", "students/mira/stats.py"]
    files = FILES | dict.fromkeys([*secrets, "words.txt", "deep.py", "README.md"], "")
    files |= {"stats.py": "", f"{reference}/stats.py": source, "given.py": "import deep"}
    assignment = opened(tmp_path, rubric, files)
    assert assignment.provided.keys() == {"given.py", "deep.py", "words.txt", "README.md"}
    assert not assignment.reference.keys() & {*secrets, "rubric.toml", "tests/test_basics.py"}


def test_visible_tests_in_a_template_are_not_provided(tmp_path):
    files = {f"template/stats/{name}": "" for name in ("t/test_a.py", "t/key.txt", "conftest.py")}
    rubric = RUBRIC.replace("tests/test_basics.py", "template/stats/t")
    assert opened(tmp_path, rubric, FILES | files).provided.keys() == {"given.py"}


def test_the_reference_can_serve_as_the_template(tmp_path):
    assignment = opened(tmp_path, RUBRIC.replace("template/stats", "reference/stats"))
    assert (assignment.template, assignment.provided) == (assignment.reference, {})
