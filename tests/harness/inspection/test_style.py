import pytest
from inspection.bags import SOLUTION, TEMPLATE, assignment, edited, findings, rules

from grader.rubric.rules import Style

pytestmark = pytest.mark.quick

STUB = 'def total(items):\n    """Add them up."""\n    raise NotImplementedError\n'
TASK = assignment(STUB, style={})
TIDY = '''\
def total(items):
    """Add them up."""
    result = 0
    for i in range(len(items)):
        result += items[i]
    return result
'''
DOCSTRING = '    """Add them up."""\n'


def tidy(*changes):
    return edited(*changes, source=TIDY)


DECENT = {
    "four spaces": TIDY,
    "two spaces": tidy("    ", "  "),
    "tabs": tidy("    ", "\t"),
    "a comment above": "# Adds them up.\n" + tidy(DOCSTRING, ""),
    "a banner above": "####\n# Adds them up.\n#\n####\n\n" + tidy(DOCSTRING, ""),
    "a string above": 'ONE = 1\n"""Add them up."""\n' + tidy(DOCSTRING, ""),
    "an editor's docstring": tidy("Add them up.", "Add them up.\n" + "    :param items: \n" * 5),
    "tight colons and arrows": tidy("result = 0", "result:int = {1:0}[1]", "s):\n", "s)->int:\n"),
    "a comment inside": tidy(DOCSTRING, "    # Add them up.\n"),
    "a short-lived letter": tidy("result", "s"),
    "numbered letters": tidy("result = 0", "r1 = r2 = s1 = s2 = result = 0"),
    "letters in comprehensions": TIDY + "\nPAIRS = [(a, b, c) for a, b, c in []]\n",
    "a local constant": tidy("result = 0", "START = 0\n    result = START"),
    "tight arithmetic and slices": tidy("items[i]", "items[i:i+1][0]*1"),
    "a guard on one line": tidy("result = 0", "if not items: return 0\n    result = 0"),
    "elif": tidy("return result", "if result:\n        pass\n    elif items:\n        pass"),
    "a bare private helper": TIDY + "\ndef _double(number):\n    return 2 * number",
    "one missing blank line": TIDY + "def _other():\n    pass\n",
    "a terse docstring": tidy("Add them up.", "return total"),
    "a stray trailing space": tidy("= 0", "= 0 "),
    "aligned comments": tidy("= 0", "= 0      #so far"),
}
FAULTY = {
    "no comments": ("missing-comment", 1, tidy(DOCSTRING, "")),
    "a pragma for a comment": ("missing-comment", 1, tidy(DOCSTRING, "    # noqa\n")),
    "many letters": ("unclear-name", 3, tidy("result = 0", "a = b = c = result = 0")),
    "a placeholder": ("unclear-name", 3, tidy("result", "foo")),
    "a one-letter function": ("unclear-name", 8, TIDY + "\ndef _f():\n    pass\n"),
    "mixed case": ("naming-convention", 3, tidy("result", "runningTotal")),
    "a mixed-case field": (
        "naming-convention",
        9,
        TIDY + "\ndef _mark(self):\n    self._isSeen = 1\n",
    ),
    "a class in lower case": ("naming-convention", 8, TIDY + "\nclass _my_sum:\n    pass\n"),
    "an uneven step": ("indentation", 5, tidy("        result", "      result")),
    "cramped operators": ("white-space", 3, tidy(" = ", "=", " += ", "+=")),
    "a cramped comma": ("white-space", 3, tidy("= 0", "= min(0,1)")),
    "touching functions": ("white-space", 7, TIDY + "def _other():\n    pass\n" * 2),
    "a gulf": ("white-space", 10, tidy("    return", "\n\n\n\n    return")),
    "a long line": ("long-line", 3, tidy("= 0", "= 0" + " + 0" * 40)),
}


@pytest.mark.parametrize("style", DECENT)
def test_a_decent_style_loses_nothing(style):
    assert findings(TASK, DECENT[style]) == []


@pytest.mark.parametrize("fault", FAULTY)
def test_a_fault_is_one_finding_at_its_first_line(fault):
    rule, line, work = FAULTY[fault]
    assert [(f.category, f.rule, f.line) for f in findings(TASK, work)] == [("style", rule, line)]
    assert rule in Style.RULES


def test_a_finding_lists_the_other_lines():
    (finding,) = findings(TASK, FAULTY["cramped operators"][2])
    assert finding.message.endswith("as in `total = 0`. See also line 5.")


def test_the_students_settings_and_pragmas_change_nothing():
    work = "# ruff: noqa\n# ruff: disable[E225]\n" + tidy(" = 0", "=0  # noqa: E225")
    files = {"bag.py": work, "ruff.toml": 'exclude = ["*"]', ".gitignore": "*"}
    assert rules(findings(TASK, files)) == ["white-space"]


@pytest.mark.parametrize("fault", FAULTY)
def test_a_fault_that_the_template_has_is_free(fault):
    template = FAULTY[fault][2]
    assert findings(assignment(template, style={}), template + "\nDONE = True\n") == []


def test_a_helper_is_judged_only_if_it_is_imported():
    files = {"bag.py": TIDY, "extra.py": "limit=1\n"}
    assert findings(TASK, files) == []
    assert [f.file for f in findings(TASK, {**files, "bag.py": "import extra\n" + TIDY})] == [
        "extra.py"
    ]


def test_a_name_that_structure_charges_is_not_charged_for_style():
    task = assignment(TEMPLATE, structure={}, style={})
    assert findings(task, SOLUTION) == []
    assert rules(findings(task, edited("size", "getSize"))) == ["missing-method"]
