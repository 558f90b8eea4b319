"""Which mutants are made, and which of them the tests catch."""

import ast
from textwrap import dedent

import pytest
from courses import ROOT, run_grader, write_course, write_tree

import grader
from grader.languages.python.authoring import toolkit


def mutated_lines(source, stub=""):
    """Each mutant's kind, with its changed line."""
    data = dedent(source).encode()
    original_lines = data.decode().split("\n")
    found = set()
    for mutant in toolkit.mutants("work.py", data, dedent(stub).encode()):
        for line in mutant.planted_in(data).decode().split("\n"):
            if line not in original_lines:
                found.add((mutant.kind, line.strip()))
    return found


@pytest.mark.parametrize(
    ("body", "kind", "changed"),
    [
        ("return list(self.a)", "a copy not made", "return self.a"),
        ("self.a = b[:]", "a copy not made", "self.a = b"),
        ("return copy.deepcopy(b)", "a copy not made", "return b.copy()"),
        ("return {k: set(v) for k, v in b.items()}", "a copy not made", "return b"),
        ("return sorted(b, key=len)", "a copy not made", "return (b.sort(key=len) or b)"),
        ("self.count = 0", "a missing reset", "pass"),
        ("self.a.clear()", "a missing reset", "pass"),
        ("a = []", "a missing reset", 'a = globals().setdefault("_shared", [])'),
        ("for x in b:\n  n = 0", "a missing reset", 'n = locals().get("n", 0)'),
        ("for x in b:\n  f(x)  # é\nreturn 7", "an early return", "return 7"),
        ("for x in b: f(x)", "an early return", "for x in b: f(x); break"),
        ("if b:\n  f()\ng()", "an early return", "return"),
        ("return ('é' + b) < (  # <\n  3)", "a bound off by one", "return ('é' + b) <= (  # <"),
        ("return range(b | 1)", "a bound off by one", "return range((b | 1) - 1)"),
        ("return b[1:]", "a bound off by one", "return b[2:]"),
        ("if b:\n  f()\nelse:\n  g()", "a dropped branch", "if True:"),
        ("try:\n  f()\nexcept KeyError:\n  g()", "a dropped branch", "except ():"),
        ("match b:\n  case 1:\n    f()", "a dropped branch", "case 1 if False:"),
        ("return b is not None", "a wrong comparison", "return b is None"),
        ("return b and (c or d)", "a wrong condition", "return (c or d)"),
        ("b += 2", "a wrong operator", "b = 2"),
        ("return f'{b:>3}'", "a wrong constant", "return f'{b:>3}?'"),
        ("return min(b)", "a wrong function", "return max(b)"),
    ],
)
def test_a_students_fault_becomes_a_mutant(body, kind, changed):
    source = "def work(self, b):\n" + "".join(f"  {line}\n" for line in body.split("\n"))
    assert (kind, changed) in mutated_lines(source)


def test_what_no_handout_specifies_and_what_the_template_gives_is_left_alone():
    given = "LIMIT = 3\ndef show(x):\n    print(x + 1)\n"
    work = '''
def work(x: int = 5) -> list[int | None]:
    """Docs."""
    logging.info("at %s", x + 1)
    assert x > 1
    raise ValueError("Too small: " + x)
'''
    assert mutated_lines(given + work, stub=given) == {("a dropped step", "pass")}
    assert ("a wrong constant", "LIMIT = 4") in mutated_lines(given, stub=given)


def test_an_id_survives_edits_elsewhere_but_not_a_change_of_its_statement():
    def ids(source):
        return {m.id for m in toolkit.mutants("a.py", source.encode(), b"") if m.text == "<="}

    (original,) = ids("def f(a):\n    if a < 3:\n        return 1\n")
    edited = 'X = 1\n\ndef f(a):\n  "Docs."\n  a += 1\n  if (a<3):  # why\n    return 2\n'
    assert ids(edited) == {original}
    assert original not in ids("def f(a):\n    if a < 4:\n        return 1\n")


def test_every_mutant_of_real_code_is_valid_different_and_has_its_own_id():
    source = (ROOT / "grader/scoring.py").read_bytes()
    mutants = toolkit.mutants("scoring.py", source, b"")
    trees = {ast.dump(ast.parse(mutant.planted_in(source))) for mutant in mutants}
    assert ast.dump(ast.parse(source)) not in trees
    assert len({mutant.id for mutant in mutants}) == len(mutants) > 50


BAG = """
    class Bag:
        def __init__(self, items):
            self._items = list(items)

        def largest(self):
            best = self._items[0]
            for item in self._items:
                if item > best:
                    best = item
            return best

        def halvings(self, number):
            count = 0
            while number > 1:
                number //= 2
                count += 1
            return count

        def tag(self):
            return "<script>alert(1)</script>"
"""
VISIBLE = """
    from bag import Bag

    def test_largest():
        assert Bag([1, 2, 3]).largest() == 3

    def test_largest_first():
        assert Bag([3, 2]).largest() == 3

    def test_halvings():
        assert Bag([]).halvings(8) == 3
"""
HIDDEN = """
    from bag import Bag

    def test_copy():
        items = [1]
        bag = Bag(items)
        items.append(2)
        assert bag.largest() == 1
"""


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bag")
    ids = {
        m.text: m.id for m in toolkit.mutants("bag.py", dedent(BAG).encode(), b"") if m.line < 11
    }
    reasons = {ids[">="]: "Equal items are alike.", ids["False"]: "Untrue.", "bag.py:f:0": "Gone."}
    tables = "[assignments.stats.equivalent]\n" + "".join(
        f'"{k}" = "{v}"\n' for k, v in reasons.items()
    )
    write_course(folder, {"bag.py": BAG}, VISIBLE, hidden=HIDDEN, tables=tables)
    return grader.mutate(rubric=folder, out=folder / "out", jobs=2)


def changes(results):
    """The lines that these mutants add."""
    added = set()
    for result in results:
        added.update(line[1:].strip() for line in result.diff if line.startswith("+"))
    return added


def test_the_mutants_that_no_test_catches_survive(bag):
    assert changes(bag.survivors) == {
        'return "<script>alert(1)</script>?"',
        "for item in list(self._items)[1:]:",
        "number /= 2",
    }


def test_a_survivor_says_whether_any_test_runs_its_line(bag):
    assert [result.reached for result in bag.survivors] == [True, True, False]


def test_a_mutant_that_only_a_hidden_test_catches_is_listed(bag):
    assert "self._items = items" in changes(bag.hidden_only)


def test_an_equivalent_mutant_is_left_out_of_the_percentage(bag):
    assert changes(bag.equivalent) == {"if item >= best:"}
    assert bag.percent_caught == pytest.approx(100 * len(bag.caught) / (len(bag.fates) - 1))


def test_an_equivalent_id_that_no_mutant_has_is_stale(bag):
    assert bag.stale == ("bag.py:f:0",)


def test_a_mutant_that_never_ends_is_caught(bag):
    (endless,) = (f for f in bag.fates if f.mutant.line == 15 and f.mutant.text == "pass")
    assert endless.test == "test_visible.py::test_halvings"


def test_a_mutants_cost_is_what_grading_it_takes(bag, tmp_path):
    (result,) = (result for result in bag.costly if changes([result]) == {"return None"})
    source = result.mutant.planted_in((bag.folder / "bag.py").read_bytes())
    results = grader.grade(write_tree(tmp_path, {"bag.py": source}), rubric=bag.folder.parent)
    assert result.cost == pytest.approx(results.max_score - results.score)
    assert all(result.cost > 10 for result in bag.costly)


@pytest.fixture(scope="module")
def page(bag, browser):
    page = browser.new_page()
    page.goto((bag.folder.parent / "out/mutants.html").as_uri())
    return page


def test_the_page_shows_diffs_and_reasons_as_text(page):
    assert page.locator("script").count() == 0
    assert 'return "<script>alert(1)</script>?"' in page.locator("#survivors").inner_text()
    assert "Equal items are alike." in page.locator("#equivalent").inner_text()


def test_the_page_warns_of_equivalents_that_are_gone_or_caught(page):
    warnings = page.locator(".notice.warn").all_inner_texts()
    assert "no longer exists" in warnings[0]
    assert "catches it" in warnings[1]


def test_two_suites_may_each_have_a_test_with_the_same_id(tmp_path):
    test = "from one import one\ndef test_one():\n    assert one() == 1\n"
    files = {
        "rubric.toml": """
            [assignments.one]
            reference = "reference"
            template = "template"
            submit = ["one.py", "two.py"]
            suites = [
                { name = "Other file", tests = ["a/test_it.py"], points = 3, judges = ["two.py"] },
                { name = "This file", tests = ["b/test_it.py"], points = 1 },
            ]
        """,
        "reference/one.py": "def one():\n    return 1\n",
        "reference/two.py": "",
        "template/one.py": "",
        "template/two.py": "",
        "a/test_it.py": test,
        "b/test_it.py": test,
    }
    (result,) = grader.mutate(rubric=write_tree(tmp_path, files), jobs=1).fates
    assert (result.caught_by, result.test) == ("visible", "test_it.py::test_one")


def test_a_fault_that_a_second_try_forgives_survives_and_fails_min_caught(tmp_path):
    reference = {
        "low.py": "def one():\n    return 1\n",
        "high.py": "from low import one\ndef two():\n    return one() + one()\n",
    }
    tests = "from high import two\ndef test_two():\n    assert two() == 2\n"
    write_course(tmp_path, reference, tests, tables='judges = ["high.py"]')
    done = run_grader("mutate", "--min-caught", "0.9", "--jobs", "1", cwd=tmp_path)
    assert done.returncode == 1
    assert "-    return 1\n    +    return 2\n" in done.stdout
    assert "caught 2 of 3 mutants (66.7%)" in done.stdout
    assert "less than the 90%" in done.stdout
