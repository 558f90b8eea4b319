"""New assignments, from nothing and from projects as people lay them out."""

import zipfile

import pytest
import tomli
from courses import STATS, STATS_TESTS, run_grader, write_tree

import grader
from grader.authoring.init.sources import gather
from grader.languages.python.authoring.discovery import discover
from grader.rubric.paths import list_files

FLAT = {"stats.py": STATS, "test_stats.py": STATS_TESTS}
PACKAGED = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
    "data/prices.txt": "tea 3\n",
    "src/shop/__init__.py": "from .cart import Cart\n",
    "src/shop/limits.py": "MOST = 5\n",
    "src/shop/cart.py": """
        from .limits import MOST

        class Cart:
            def __init__(self):
                self._items = []

            def add(self, item):
                self._items = [*self._items, item][:MOST]

            def cost(self):
                prices = dict(line.split() for line in open("data/prices.txt"))
                return sum(int(prices[item]) for item in self._items)
    """,
    "tests/conftest.py": """
        import pytest
        from shop import Cart

        @pytest.fixture
        def cart():
            return Cart()
    """,
    "tests/orders/one.txt": "tea tea",
    "tests/test_cart.py": """
        from pathlib import Path
        from shop.limits import MOST

        def test_cost(cart):
            for item in (Path(__file__).parent / "orders" / "one.txt").read_text().split():
                cart.add(item)
            assert cart.cost() == 6

        def test_limit():
            assert MOST == 5
    """,
    "tests/hidden/cart_test.py": """
        import unittest
        from shop import Cart

        class Full(unittest.TestCase):
            def test_a_full_cart_takes_no_more(self):
                cart = Cart()
                for _ in range(9):
                    cart.add("tea")
                self.assertEqual(cart.cost(), 15)
    """,
}


def contents(folder):
    return {name: path.read_bytes() for name, path in list_files(folder).items()}


def kit_of(rubric):
    """The contents of the assignment's kit, after a validation that finds no problem."""
    (found,) = grader.validate(rubric=rubric, repeat=1)
    assert found.problems == ()
    grader.package("student", rubric.parent / "kit.zip", rubric=rubric)
    with zipfile.ZipFile(rubric.parent / "kit.zip") as kit:
        return b"".join(kit.read(name) for name in kit.namelist() if not name.endswith(".whl"))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    assert run_grader("init", "new", cwd=folder).returncode == 0
    return folder / "new"


def test_the_example_validates_at_once(example):
    (found,) = grader.validate(rubric=example, repeat=1)
    assert (found.tests, found.problems) == (5, ())


def test_the_examples_template_is_what_its_reference_gives(example):
    assert grader.template(rubric=example, check=True) == []


def test_the_example_is_never_written_twice(example):
    again = run_grader("init", "new", cwd=example.parent)
    assert again.returncode == 2
    assert "overwrites nothing" in again.stderr


@pytest.mark.parametrize("taken", ["tests/test_basics.py", "reference"])
def test_one_file_in_the_way_stops_all_writing(tmp_path, taken):
    before = contents(write_tree(tmp_path, {taken: "mine"}))
    with pytest.raises(grader.InputError, match=taken):
        grader.init(tmp_path)
    assert contents(tmp_path) == before


def test_a_solution_beside_its_tests_becomes_a_kit_where_it_lies(tmp_path):
    before = contents(write_tree(tmp_path, FLAT))
    assignment = grader.init(tmp_path, sources=[tmp_path])
    assert contents(tmp_path).items() >= before.items()
    assert [path.name for path in assignment.written] == ["rubric.toml", "stats.py"]
    kit = kit_of(assignment.rubric)
    assert b"def test_total" in kit
    assert b"sum(numbers)" not in kit


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The rubric that `init` writes for a package with fixtures, data and a free test."""
    folder = tmp_path_factory.mktemp("shop")
    project = write_tree(folder / "project", PACKAGED)
    return grader.init(folder / "course", sources=[project]).rubric


def test_a_project_elsewhere_is_left_unchanged(shop, tmp_path):
    assert contents(shop.parents[1] / "project") == contents(write_tree(tmp_path, PACKAGED))


def test_a_packages_rubric_names_its_solution_and_scores_only_tests_that_stubs_fail(shop):
    table = tomli.loads(shop.read_text())["assignments"]["shop"]
    assert (table["reference"], table["submit"]) == ("src", ["shop/cart.py"])
    assert [(s["visibility"], s["points"], s.get("unscored")) for s in table["suites"]] == [
        ("hidden", 1, None),
        ("visible", 1, ["test_cart.py::test_limit"]),
    ]


def test_a_package_becomes_a_kit_without_secrets_and_needs_no_edit(shop):
    kit = kit_of(shop)
    assert b"def test_cost" in kit
    assert b"full_cart" not in kit
    assert b"line.split()" not in kit


def test_a_packages_template_earns_nothing(shop):
    assert grader.grade(shop.parent / "template", rubric=shop).score == 0


def layout_of(tmp_path, files, *given):
    write_tree(tmp_path / "project", files)
    project = gather([tmp_path / "project" / each for each in given or ["."]], tmp_path / "new")
    found = discover(project.files, project.tests, project.named)
    return found.reference, found.submit, found.tests


@pytest.mark.parametrize(
    ("files", "given", "expected"),
    [
        (FLAT, ["stats.py"], (".", ["stats.py"], ["test_stats.py"])),
        (FLAT, ["test_stats.py"], (".", ["stats.py"], ["test_stats.py"])),
        (
            {"a/stats.py": STATS, "b/tests.py": STATS_TESTS},
            ["a", "b"],
            ("a", ["stats.py"], ["b/tests.py"]),
        ),
        (
            {"solution/stats.py": STATS, "tests/test_stats.py": STATS_TESTS},
            ["solution"],
            ("solution", ["stats.py"], ["tests/test_stats.py"]),
        ),
        (
            {"src/stats.py": STATS, "tests/test_it.py": "from src.stats import *\ndef test(): 1"},
            [],
            (".", ["src/stats.py"], ["tests/test_it.py"]),
        ),
        (
            {
                "starter/stats.py": "def total(numbers):\n    raise NotImplementedError\n",
                "full/stats.py": STATS,
                "test_stats.py": STATS_TESTS,
            },
            [],
            ("full", ["stats.py"], ["test_stats.py"]),
        ),
        (
            {
                **FLAT,
                "stats.py": "import maths\ndef total(numbers):\n    return maths.add(numbers)\n",
                "maths.py": "def add(numbers):\n    return sum(numbers)\n",
                "helpers.py": "def cases():\n    return [1]\n",
                "test_more.py": "import helpers\ndef test(): 1",
                "scratch.py": "print(1)\n",
            },
            [],
            (".", ["maths.py", "stats.py"], ["test_more.py", "test_stats.py"]),
        ),
        (
            {"hello.py": "print('hi')\n", "test_it.py": "def test(): run(['python', 'hello.py'])"},
            [],
            (".", ["hello.py"], ["test_it.py"]),
        ),
        (
            {
                **FLAT,
                "stats.py": "import maths\ndef total(numbers):\n    return maths.add(numbers)\n",
                "maths.py": "import unittest\ndef add(numbers):\n    return sum(numbers)\n",
                "checks.py": "import pytest\ndef near(x):\n    return pytest.approx(x)\n",
                "text_utils.py": "def shout(text):\n    return text.upper()\n",
                "test_text_utils.py": "import checks, text_utils\ndef test(): 1",
            },
            [],
            (
                ".",
                ["maths.py", "stats.py", "text_utils.py"],
                ["test_stats.py", "test_text_utils.py"],
            ),
        ),
        (
            {
                "lab/stats.py": STATS,
                "lab/utils.py": "def shout(text):\n    return text.upper()\n",
                "helpers.py": "def cases():\n    return [1]\n",
                "test_it.py": "import helpers, stats, utils\ndef test(): 1",
            },
            [],
            ("lab", ["stats.py", "utils.py"], ["test_it.py"]),
        ),
    ],
    ids=[
        *("only the solution named", "only the tests named", "two folders", "tests next door"),
        *("src as a package", "a starter too", "helpers of both", "a script"),
        *("answers that look like helpers", "a helper's name among the solution"),
    ],
)
def test_the_solution_is_told_from_the_rest(tmp_path, files, given, expected):
    assert layout_of(tmp_path, files, *given) == expected


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"stats.py": STATS}, "no pytest file"),
        ({"test_stats.py": STATS_TESTS}, "import `stats`, and no solution was found"),
        ({"a/stats.py": STATS, "b/stats.py": STATS, "test_a.py": STATS_TESTS}, "`a` or `b`"),
        ({**FLAT, "stats.py": "def f(:\n"}, "stats.py:1 is not valid Python"),
    ],
)
def test_an_unusable_project_is_refused_and_nothing_is_written(tmp_path, files, words):
    with pytest.raises((grader.InputError, grader.AssignmentError), match=words):
        grader.init(tmp_path / "new", sources=[write_tree(tmp_path / "project", files)])
    assert not (tmp_path / "new").exists()


def test_tests_inside_the_package_run_beside_it_and_stay_out_of_the_template(tmp_path):
    files = {"lab/__init__.py": "", "lab/stats.py": STATS, "lab/tests/__init__.py": ""}
    files["lab/tests/test_it.py"] = STATS_TESTS.replace("from stats", "from lab.stats")
    assignment = grader.init(tmp_path / "new", sources=[write_tree(tmp_path / "project", files)])
    assert 'isolation = "shared"' in assignment.notes[-1]
    opened = grader.open_assignment(grader.load_rubric(assignment.rubric), assignment.assignment)
    assert [name for name in opened.template if "test" in name] == []
    wrong = {"lab/__init__.py": "", "lab/stats.py": STATS.replace("max(", "min(")}
    results = grader.grade(write_tree(tmp_path / "work", wrong), rubric=assignment.rubric)
    assert (results.score, results.max_score) == (1, 2)
