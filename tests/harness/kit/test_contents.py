"""What a kit holds, for courses of every shape."""

import json
import shutil
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest
from courses import ROOT, STATS, STATS_TESTS, run_grader, write_course, write_tree
from kits import unpacked_kit

import grader
from grader.intake.reader import take_submission
from grader.packaging.kit import kit_files
from grader.packaging.rubrics import SHARED_KEYS
from grader.rubric.model import AssignmentTable

STUBS = {"stats.py": STATS.replace("return ", "raise NotImplementedError  # ")}
RUBRIC = """
    [assignments.stats]
    reference = "reference"
    template = "template"
    submit = ["stats.py"]
    {keys}
    files.deduction = 1

    [[assignments.stats.suites]]
    name = "Visible"
    tests = ["{folder}test_open.py"]
    points = 6

    [[assignments.stats.suites]]
    name = "Hidden"
    tests = ["{folder}test_SECRET.py"]
    points = 4
    visibility = "hidden"
"""
LINES = "\n    def lines(path):\n        return open(path).read().split()\n"
# Whatever only hidden tests use has SECRET in its name or its text.
SHARED_TEST_FILES = {
    "conftest.py": """
        import json
        from pathlib import Path

        import pytest
        from oracle_SECRET import answer

        HERE = Path(__file__).parent
        ANSWERS = json.loads((HERE / "answers.json").read_text())

        @pytest.fixture(name="numbers")
        def _numbers():
            return [1, 2, 3]

        # The SECRET is 77.
        @pytest.fixture
        def key():
            import lazy_SECRET
            return ANSWERS["SECRET"] + answer() + lazy_SECRET.ZERO

        def nobody_calls_this():
            return answer()
    """,
    "test_open.py": """
        from pathlib import Path

        import pytest
        import stats
        from tools import doubled

        HERE = Path(__file__).parent

        def test_fixture_and_helper(numbers):
            assert stats.total(doubled(numbers)) == 12

        @pytest.mark.parametrize("number", [1, 2])
        def test_computed_name(number):
            assert stats.total([int((HERE / f"case{number}.txt").read_text())]) == number

        def test_lent():
            assert stats.lines(HERE / "lent" / ("wor" + "ds.lst")) == ["a", "b"]

        def test_branch_not_taken():
            if stats.total([]) != 0:
                import advice
                pytest.fail(advice.WORDS + str((HERE / "more advice.md").exists()))

        @pytest.mark.language("java")
        def test_for_another_language():
            assert stats.Main
    """,
    "test_SECRET.py": """
        from pathlib import Path

        import stats
        from tools import tripled

        def test_SECRET(key):
            assert stats.total(tripled([1])) + key == 80
            assert (Path(__file__).parent / "case3.txt").read_text() == "SECRET"
    """,
    "tools.py": """
        from factors import THREE
        from twos import TWO

        def doubled(numbers):
            return [TWO * each for each in numbers]

        def tripled(numbers):
            return [THREE * each for each in numbers]  # SECRET
    """,
    "twos.py": "TWO = 2\n",
    "factors.py": "THREE = 3  # SECRET\n",
    "advice.py": "WORDS = 'An empty list sums to 0. '\n",
    "more advice.md": "Start from 0.",
    "oracle_SECRET.py": "def answer():\n    return 7\n",
    "lazy_SECRET.py": "ZERO = 0\n",
    "answers.json": '{"SECRET": 70}',
    "case1.txt": "1",
    "case2.txt": "2",
    "case3.txt": "SECRET",
    "lent/words.lst": "a b",
    "lent/other.lst": "SECRET",
    "notes.md": "SECRET",
}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".whl"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def plain_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", "--strict-config"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module", params=["cribbage", "cards"])
def shipped(request):
    """The kit of a shipped assignment. `text` is all its file names and contents."""
    assignment = grader.open_assignment(grader.load_rubric(ROOT), request.param)
    with grader.Grader(assignment) as engine:
        baseline = engine.baseline()
    files = kit_files(assignment, baseline)
    text = b"\n".join([*map(str.encode, files), *files.values()]).decode()
    return SimpleNamespace(assignment=assignment, groups=baseline.groups, files=files, text=text)


def test_a_shipped_kit_holds_no_hidden_test(shipped):
    def names(group):
        return {test.key.split("::")[-1].partition("[")[0] for test in shipped.groups[group].tests}

    hidden = names("hidden") - names("visible")
    assert hidden
    assert [name for name in hidden if f"{name}(" in shipped.text] == []
    assert [test for test in shipped.groups["hidden"].tests if test.file in shipped.text] == []


def test_a_shipped_kit_holds_the_template_and_not_the_reference(shipped):
    assignment, files = shipped.assignment, shipped.files
    for file in assignment.table.submit:
        assert files[file] == files[f".grader/template/{file}"] == assignment.template[file]
        assert assignment.reference[file].decode() not in shipped.text


def test_a_shipped_kits_manifest_has_only_the_points_of_hidden_suites(shipped):
    manifest = json.loads(shipped.files[".grader/manifest.json"])
    assert list(manifest["groups"]) == ["visible"]
    suites = shipped.assignment.table.suites
    visible = sum(suite.points for suite in suites if suite.visibility == "visible")
    assert visible + sum(suite["points"] for suite in manifest["withheld"]) == 100


def test_a_shipped_kits_rubric_names_no_reference_and_no_known_submission(shipped):
    assert b"reference" not in shipped.files["rubric.toml"]
    assert b"known" not in shipped.files["rubric.toml"]


@pytest.fixture(
    scope="module", params=["tests/", "", "../tests/"], ids=["below", "root", "outside"]
)
def course(request, tmp_path_factory):
    """A course whose visible and hidden tests share files. Its kit is unpacked beside it."""
    top = tmp_path_factory.mktemp("shared")
    rubric = RUBRIC.format(folder=request.param, keys="")
    course = write_tree(top / "course", {"rubric.toml": rubric})
    write_tree(course / "reference", {"stats.py": STATS + LINES})
    write_tree(course / "template", STUBS)
    write_tree(course / request.param, SHARED_TEST_FILES)
    unpacked_kit(course, top / "kit")
    return course


@pytest.fixture
def kit(course, tmp_path):
    """A fresh copy of the course's kit."""
    return shutil.copytree(course.parent / "kit", tmp_path / "kit")


def test_a_kit_has_nothing_that_only_hidden_tests_use(kit):
    assert [name for name, data in contents(kit).items() if b"SECRET" in name.encode() + data] == []


def test_a_kit_has_what_a_visible_test_needs_on_a_branch_that_the_reference_skips(kit):
    write_tree(kit, {"stats.py": STATS.replace("sum(numbers)", "sum(numbers) or 1") + LINES})
    results = grader.check(kit, rubric=kit)
    [failed] = [test for test in results.suites[0].tests if test.outcome != "passed"]
    assert failed.id == "test_open.py::test_branch_not_taken"
    assert "An empty list sums to 0. True" in failed.failure.message
    assert (results.score, results.max_score, results.findings) == (4.5, 6, ())


def test_a_solved_kit_passes_plain_pytest_and_can_then_be_handed_in_whole(course, kit):
    write_tree(kit, {"stats.py": STATS + LINES})
    assert "5 passed, 1 skipped" in plain_pytest(kit).stdout
    assignment = grader.open_assignment(grader.load_rubric(course), "stats")
    whole = take_submission("kit", contents(kit), assignment)
    assert (whole.findings, list(whole.files)) == ((), ["stats.py"])


def test_support_data_and_a_readme_of_the_template_come_along(tmp_path):
    tests = """
        from loops import repeated
        from stats import lines

        def test_support_and_data():
            assert repeated(lines("maps/one.txt")) == ["x", "x"]
    """
    rubric = write_course(
        tmp_path / "course",
        {"stats.py": STATS + LINES},
        tests,
        template={**STUBS, "README.md": "# The task\n"},
        keys='support = ["aids/loops.py"]\ndata = ["assets/maps"]\nfiles.deduction = 1',
    )
    aids = {"aids/loops.py": "def repeated(x):\n    return 2 * x\n", "assets/maps/one.txt": "x"}
    write_tree(rubric.parent, aids)
    kit = write_tree(unpacked_kit(rubric, tmp_path / "kit"), {"stats.py": STATS + LINES})
    readme = (kit / "README.md").read_text()
    assert readme.startswith("# The task\n") and "grader check" in readme
    assert "1 passed" in plain_pytest(kit).stdout
    write_tree(kit, {"loops.py": "broken(", "maps/one.txt": "changed"})
    results = grader.check(kit, rubric=kit)
    assert (results.score, results.findings, results.notes) == (10, (), ())


def test_with_only_hidden_suites_a_kit_still_checks_the_rules(tmp_path):
    rubric = write_course(tmp_path / "course", template=STUBS, keys="structure.deduction = 1")
    rubric.write_text(rubric.read_text().replace('"visible"', '"hidden"'))
    kit = unpacked_kit(rubric, tmp_path / "kit")
    assert not (kit / "tests").exists()
    write_tree(kit, {"stats.py": "def total(numbers):\n    return 0\n"})
    done = run_grader("check", cwd=kit)
    assert done.returncode == 1
    assert "`largest`" in done.stdout and "worth 10 points" in done.stdout


@pytest.mark.parametrize(
    ("line", "culprit"),
    [
        ("from test_hidden import total", "tests/test_hidden.py"),
        ("open(__file__.replace('tests/test_visible', 'reference/stats')).close()", "stats.py"),
    ],
)
def test_visible_tests_that_rest_on_a_secret_give_no_kit(tmp_path, line, culprit):
    tests = f"\n    {line}{STATS_TESTS}"
    rubric = write_course(tmp_path, tests=tests, hidden=STATS_TESTS, template=STUBS)
    with pytest.raises(grader.AssignmentError, match=f"{culprit}`, which students must not see"):
        grader.package("student", tmp_path / "kit.zip", rubric=rubric)
    assert not (tmp_path / "kit.zip").exists()


def test_a_kit_in_which_the_reference_would_fail_is_not_written(tmp_path):
    tests = f"""{STATS_TESTS}
    def test_beside_the_course():
        import os
        assert os.path.exists({str(tmp_path)!r}) and __file__.startswith({str(tmp_path)!r})
    """
    rubric = write_course(tmp_path, tests=tests, template=STUBS)
    with pytest.raises(
        grader.AssignmentError, match=r"(?s)once they are packed.*beside_the_course"
    ):
        grader.package("student", tmp_path / "kit.zip", rubric=rubric)
    assert not (tmp_path / "kit.zip").exists()


def test_a_secret_left_in_the_templates_folder_is_refused(tmp_path):
    hidden = "from stats import total\ndef test_many():\n    assert total([7] * 9) == 63\n"
    files = {
        "rubric.toml": RUBRIC.format(keys="", folder=""),
        "reference/stats.py": STATS,
        "template/stats.py": STUBS["stats.py"],
        "template/stats_old.py": STATS,
        "template/notes.txt": hidden,
        "test_open.py": STATS_TESTS,
        "test_SECRET.py": hidden,
    }
    with pytest.raises(grader.AssignmentError, match=r"(?s)notes\.txt:2.*stats_old\.py"):
        grader.package("student", tmp_path / "kit.zip", rubric=write_tree(tmp_path, files))
    assert not (tmp_path / "kit.zip").exists()


def test_a_url_replaces_the_wheel_and_imported_libraries_are_installed(tmp_path):
    url = "git+https://example.edu/grader.git@v1"
    rubric = write_course(tmp_path, tests=f"\n    import yaml{STATS_TESTS}")
    out = tmp_path / "kit.zip"
    written = grader.package("student", out, rubric=rubric, grader_url=url, require=["attrs>=23"])
    with zipfile.ZipFile(out) as kit:
        assert [name for name in kit.namelist() if name.endswith(".whl")] == []
        readme = kit.read("README.md").decode()
    assert f"pip install {url} 'attrs>=23' pyyaml &&" in readme
    assert f'pip install {url} "attrs>=23" pyyaml &&' in readme
    assert "the reference's own `stats.py`" in written.warnings[0]


@pytest.mark.parametrize(
    ("audience", "out", "options", "words"),
    [
        ("student", "kit.zip", {}, "Choose one with --assignment"),
        ("student", "rubric.toml", {}, "ends in .zip"),
        ("student", "kit.zip", {"grader_url": "grader"}, "stranger's package"),
        ("student", "kit.zip", {"reveal": True}, "never holds a hidden test"),
        ("gradescope", "kit.zip", {"require": ["--pre"]}, "needs a library"),
    ],
)
def test_a_wrong_call_is_refused(tmp_path, audience, out, options, words):
    with pytest.raises(grader.InputError, match=words):
        grader.package(audience, tmp_path / out, rubric=ROOT, **options)
    assert list(tmp_path.iterdir()) == []


def test_each_key_of_the_rubric_is_either_packed_or_left_out_on_purpose():
    rewritten = {
        "reference",
        "manifest",
        "template",
        "suites",
        "support",
        "data",
        "libraries",
        "manual",
    }
    for_authors = {"known", "equivalent"}
    assert set(AssignmentTable.__struct_fields__) == {*SHARED_KEYS, *rewritten, *for_authors}
