"""One table of style cases, each written in Python and in Java, with one verdict for both."""

from textwrap import indent
from typing import NamedTuple

import pytest
from courses import need_tool
from inspection.bags import assignment, findings
from java_courses import handed_in, java_course

from grader.inspection.style import STYLE_RULES
from grader.languages.java.inspection import review
from grader.rubric.rules import Style

pytestmark = pytest.mark.quick


class Case(NamedTuple):
    """The body of a function in each language, and the rules that it breaks."""

    rules: list[str]
    python: str
    java: str
    has_comments: bool = True


CASES = {
    "clear names": Case([], "total = count = 0", "int total = 0, count = 0;"),
    "two letters": Case([], "a = b = 0", "int a = 0, b = 0;"),
    "customary letters": Case([], "i = j = k = n = 0", "int i, j, k, n;"),
    "a numbered series": Case([], "c1 = c2 = c3 = c4 = 0", "int c1, c2, c3, c4;"),
    "letters in a loop": Case(
        [], "for a, b, c in []:\n    pass", "for (int a = 0, b = 0, c = 0; ; ) {\n}"
    ),
    "three letters": Case(["unclear-name"], "a = b = c = 0", "int a, b, c;"),
    "three numbered series": Case(["unclear-name"], "a1 = b1 = c1 = 0", "int a1, b1, c1;"),
    "a letter like a digit": Case(["unclear-name"], "l = 0", "int l;"),
    "a placeholder": Case(["unclear-name"], "foo = 0", "int foo;"),
    "a numbered placeholder": Case(["unclear-name"], "var1 = 0", "int var1;"),
    "a repeated letter": Case(["unclear-name"], "aaa = 0", "int aaa;"),
    "a letter used 15 lines on": Case(
        [], "a = 0\n" + "work(a)\n" * 15, "int a;\n" + "work(a);\n" * 15
    ),
    "a letter used 16 lines on": Case(
        ["unclear-name"], "a = 0\n" + "work(a)\n" * 16, "int a;\n" + "work(a);\n" * 16
    ),
    "a variable with a capital": Case(["naming-convention"], "Total = 0", "int Total;"),
    "three cramped operators": Case(["white-space"], "total=0\n" * 3, "total=0;\n" * 3),
    "three cramped commas": Case(["white-space"], "work(i,j,k,n)", "work(i,j,k,n);"),
    "two statements on a line": Case(["white-space"], "work(); work()", "work(); work();"),
    "three blank lines": Case([], "work()\n\n\n\nwork()", "work();\n\n\n\nwork();"),
    "four blank lines": Case(["white-space"], "work()\n\n\n\n\nwork()", "work();\n\n\n\n\nwork();"),
    "an uneven step": Case(
        ["indentation"],
        "work()\nwork()\nif ready:\n  work()\n  work()",
        "work();\nwork();\nif (ready) {\n  work();\n  work();\n}",
    ),
    "a long line": Case(["long-line"], "work(1" + " + 1" * 40 + ")", "work(1" + " + 1" * 40 + ");"),
    "no comments": Case(["missing-comment"], "work()", "work();", has_comments=False),
}

PYTHON_TEMPLATE = '''\
class Tool:
    """A tool."""

    def use(self):
        """Use it."""
        raise NotImplementedError
'''
JAVA_TEMPLATE = """\
/** A tool. */
public class Tool {
    /** Use it. */
    public void use() {
        throw new UnsupportedOperationException();
    }
}
"""


def filled_in(template, stub, body, has_comments):
    """The template with a body in place of the line that starts with `stub`."""
    lines = []
    for line in template.splitlines():
        text = line.strip()
        if text.startswith(stub):
            lines.append(indent(body, " " * 8).rstrip())
        elif has_comments or not text.startswith(('"""', "/**")):
            lines.append(line)
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def java_assignment(tmp_path_factory):
    need_tool("javac")
    files = {"Tool.java": JAVA_TEMPLATE}
    return java_course(tmp_path_factory.mktemp("java"), files, keys="style = {}", template=files)


@pytest.mark.parametrize("name", CASES)
def test_python_gets_the_shared_verdict(name):
    case = CASES[name]
    work = filled_in(PYTHON_TEMPLATE, "raise", case.python, case.has_comments)
    found = findings(assignment(PYTHON_TEMPLATE, style={}), work)
    assert [finding.rule for finding in found] == case.rules


@pytest.mark.parametrize("name", CASES)
def test_java_gets_the_shared_verdict(java_assignment, name):
    case = CASES[name]
    work = filled_in(JAVA_TEMPLATE, "throw", case.java, case.has_comments)
    found = review.inspect(java_assignment, handed_in(java_assignment, {"Tool.java": work}), [])
    assert [finding.rule for finding in found] == case.rules


def test_a_rubric_can_price_exactly_the_style_rules_that_exist():
    assert set(Style.RULES) == {*STYLE_RULES, "unreadable"}
