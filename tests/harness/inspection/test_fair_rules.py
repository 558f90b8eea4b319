"""What a marker would and would not charge, on one synthetic pile in Python and in Java."""

import random
import re

import pytest
from courses import need_tool, write_course
from java_courses import handed_in

from grader import load_rubric, open_assignment
from grader.checking.checker import all_passed
from grader.inspection.comments import explains
from grader.languages.java.inspection import review as java_review
from grader.languages.python.inspection import review as python_review
from grader.results import Results
from grader.rubric.table import DeductionTable, Price
from grader.scoring import deduct

pytestmark = pytest.mark.quick

PYTHON = '''\
from node import Holder, Node


class Pile(Holder):
    """Things on top of one another."""

    _top: Node | None

    def __init__(self):
        """Make an empty pile."""
        self._top = None

    def add(self, item):
        """Put it on top."""
        node = Node(item)
        node.below = self._top
        self._top = node

    def size(self):
        """Count the items."""
        count = 0
        node = self._top
        while node:
            count += 1
            node = node.below
        return count

    def peek(self):
        """Look at the top."""
        if self._top:
            return self._top.item
        return None
'''
JAVA = """\
/** Things on top of one another. */
public class Pile extends Holder implements Cloneable {
    private Node top;

    /** Makes an empty pile. */
    public Pile() {
        top = null;
    }

    /** Puts it on top. */
    public void add(Object item) {
        Node node = new Node(item);
        node.below = top;
        top = node;
    }

    /** Counts the items. */
    public int size() {
        int count = 0;
        for (Node node = top; node != null; node = node.below) {
            count += 1;
        }
        return count;
    }

    /** Looks at the top. */
    public Object peek() {
        if (top != null) {
            return top.item;
        }
        return null;
    }
}
"""
PROVIDED = {
    "python": {"node.py": "class Holder: pass\nclass Node:\n    def __init__(self, item): pass\n"},
    "java": {
        "Holder.java": "public class Holder {}",
        "Node.java": "public class Node { Node below; Object item; Node(Object item) {} }",
    },
}
TABLES = 'style = {}\nfiles = {}\nstructure.linked = ["Pile.add"]'
COMMENT = r' *("""|/\*\*).*\n'
HEADING = r"(    (?:def|public) .*\n)"


class Course:
    """The pile's assignment in one language."""

    def __init__(self, language, folder, *template_edits):
        self.is_java = language == "java"
        self.file = "Pile.java" if self.is_java else "pile.py"
        self.solution = JAVA if self.is_java else PYTHON
        self.remark = "//" if self.is_java else "#"
        stub = "throw new UnsupportedOperationException();" if self.is_java else "raise Exception"
        stubs = re.sub(r'(?m)(^ {8}(?!").*\n)+', f"        {stub}\n", self.solution)
        rubric = write_course(
            folder,
            {self.file: self.solution},
            "def test_nothing(): pass",
            keys=f'language = "{language}"\n{TABLES}',
            template={self.file: edited(stubs, *template_edits), **PROVIDED[language]},
        )
        self.assignment = open_assignment(load_rubric(rubric), "stats")

    def findings(self, *edits):
        review = java_review if self.is_java else python_review
        work = handed_in(self.assignment, {self.file: edited(self.solution, *edits).encode()})
        return review.inspect(self.assignment, work, [])

    def rules(self, *edits):
        return [finding.rule for finding in self.findings(*edits)]


def edited(text, *edits):
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    return text


@pytest.fixture(scope="module", params=["python", "java"])
def course(request, tmp_path_factory):
    if request.param == "java":
        need_tool("javac")
    return Course(request.param, tmp_path_factory.mktemp(request.param))


NO_COMMENTS = (COMMENT, "")
DUMMY = [(r"(?m)_top = None$", "_top = Node(None)"), ("top = null", "top = new Node(null)")]
PRINT = [
    ("count = 0\n", "count = 0\n        print(count)\n"),
    ("0;", "0;\n        System.out.print(1);"),
]


def test_the_solution_has_no_findings(course):
    assert course.rules() == []


def test_code_that_is_switched_off_and_reminders_are_no_comments(course):
    code = "count = size();" if course.is_java else "count = self.size()"
    leftovers = f"\\1        {course.remark} TODO tidy up\n        {course.remark} {code}\n"
    assert course.rules(NO_COMMENTS, (HEADING, leftovers)) == ["missing-comment"]


def test_comments_inside_methods_are_enough(course):
    inside = (HEADING, f"\\1        {course.remark} Walk down the pile.\n")
    assert course.rules(NO_COMMENTS, inside) == []


@pytest.mark.parametrize(
    "comment",
    ["# for each card:", "# ace = 1 point", "# O(n)", "// adds it to the list;", "// f(x) is odd"],
)
def test_words_that_look_a_little_like_code_are_a_comment(comment):
    assert explains(comment)


@pytest.mark.parametrize(
    "comment",
    [
        "# return total",
        '# print("in the loop", i)',
        "/* int n = 0; // so far\n} */",
        "# if a in b:",
    ],
)
def test_code_is_no_comment(comment):
    assert not explains(comment)


def test_a_tiny_enum_needs_no_comment(tmp_path, course):
    file, bare = "suit.py", "import enum\n\n\nclass Suit(enum.Enum):\n    CLUBS = 1\n"
    given, review, language = '"""The suits."""\n' + bare, python_review, "python"
    if course.is_java:
        file, bare = "Suit.java", "public enum Suit {\n    CLUBS\n}\n"
        given, review, language = "/** The suits. */\n" + bare, java_review, "java"
    keys = f'language = "{language}"\nstyle = {{}}'
    rubric = write_course(tmp_path, {file: given}, "", keys=keys, template={file: given})
    assignment = open_assignment(load_rubric(rubric), "stats")
    assert review.inspect(assignment, handed_in(assignment, {file: bare}), []) == []


def test_only_code_makes_a_line_too_long(course):
    comment = f" {course.remark}" + " and so on" * 15
    assert (
        course.rules(("(count = 0;?)", r"\1" + comment), ("on top", "on top" + " again" * 30)) == []
    )
    assert course.rules(("count = 0(;?)", "count = 0" + " + 0" * 40 + r"\1" + comment)) == [
        "long-line"
    ]


def test_one_missing_blank_line_is_free_and_more_are_not_even_above_template_lines(course):
    inside = (HEADING, f"\\1        {course.remark} Walk down the pile.\n")
    assert course.rules(NO_COMMENTS, inside, (r"\n\n(.* peek)", r"\n\1")) == []
    assert course.rules(NO_COMMENTS, inside, (r"\n\n" + HEADING, r"\n\1")) == ["white-space"]


@pytest.mark.parametrize("course", ["java"], indirect=True)
def test_one_line_out_of_step_does_not_blame_the_lines_below_it(course):
    assert course.rules(("    public int size", "       public int size")) == []
    [finding] = course.findings(("    public (int|Object)", r"       public \1"))
    assert (finding.line, finding.message[-17:]) == (18, "See also line 27.")


def test_a_dropped_base_is_reported(course):
    [finding] = course.findings((r"\(Holder\)| extends Holder", ""))
    assert (finding.rule, "`Holder`" in finding.message) == ("missing-base", True)


@pytest.mark.parametrize("course", ["java"], indirect=True)
def test_an_interface_must_stay_but_may_be_spelled_in_full(course):
    assert course.rules((" implements Cloneable", "")) == ["missing-base"]
    assert course.rules(("Cloneable", "java.lang.Cloneable")) == []


def test_a_dummy_node_is_reported_only_where_the_template_starts_empty(course, tmp_path):
    [finding] = course.findings(*DUMMY)
    assert (finding.rule, finding.line) == ("dummy-node", 7 if course.is_java else 11)
    language = course.assignment.table.language
    asks_for_one = Course(language, tmp_path, ("empty pile", "empty pile, with its sentinel"))
    assert asks_for_one.rules(*DUMMY) == []


def test_a_node_that_the_template_itself_makes_is_not_charged(course, tmp_path):
    makes_one = "top = new Node(null);" if course.is_java else "self._top = Node(None)"
    stub_of_constructor = r"(Pile\(\) \{\n +|empty pile.*\n {8}(?=raise)).*"
    language = course.assignment.table.language
    assert Course(language, tmp_path, (stub_of_constructor, rf"\1{makes_one}")).rules(*DUMMY) == []


def test_a_constructor_that_returns_none_does_not_say_that_the_list_is_empty(tmp_path):
    assert Course("python", tmp_path, ("an empty pile", "a pile. Returns None")).rules(*DUMMY) == []


def test_a_node_is_a_dummy_only_if_every_new_list_starts_with_it(course):
    if course.is_java:
        for start in (
            "Node n = new Node(null); n = null; top = n;",
            "Node top; top = new Node(null);",
            "Pile other = null; other.top = new Node(null);",
        ):
            assert "dummy-node" not in course.rules(("top = null;", start))
        assert "dummy-node" in course.rules(("top = null;", "Node n = new Node(0); this.top = n;"))
    else:
        filled = (r"(?m)self._top = None$", "if items:\n            self._top = Node(items[0])")
        for parameter in ("*items", "*, items=()"):
            heading = (r"__init__\(self", f"__init__(self, {parameter}")
            assert "dummy-node" not in course.rules(heading, filled)


@pytest.mark.parametrize("course", ["java"], indirect=True)
def test_an_interface_may_come_through_a_nested_one(course):
    helper = (r"\Z", "class Kinds { interface Copy extends Cloneable {} }\n")
    assert "missing-base" not in course.rules(("Cloneable", "Kinds.Copy"), helper)
    assert course.rules(("Cloneable", "java.io.Serializable")) == ["missing-base"]


def test_a_debug_print_is_a_note_that_costs_nothing_unless_it_is_priced(course, tmp_path):
    found = course.findings(*PRINT)
    [note], cost = deduct(found, {"style": DeductionTable(deduction=2)})
    assert (note.rule, cost) == ("debug-print", 0)
    assert all_passed(Results(assignment="", submission="", status="graded", findings=(note,)))
    priced = DeductionTable(rules={"debug-print": Price(deduction=1)})
    assert deduct(found, {"style": priced})[1] == 1
    language = course.assignment.table.language
    assert Course(language, tmp_path, ("the items", "and print them")).rules(*PRINT) == []


def test_an_ides_copy_of_an_extra_file_is_not_charged_again(course):
    files = {f"src/{course.file}": course.solution, "src/notes.txt": "a", "bin/notes.txt": "a"}
    assert [each.file for each in handed_in(course.assignment, files).findings] == ["src/notes.txt"]


def slips(course):
    """Edits that each make the work worse in one place, and can be made in any order."""
    edits = [
        (f'(?m)^ *("""|/\\*\\*).*{word}.*\n', "")
        for word in ("another", "empty", "it on", "the items", "at the")
    ]
    for name in ("add", "size", "peek"):
        edits.append((rf"\n\n((?:.*\*/\n)?.* {name}\()", r"\n\1"))
    for statement in ("node.below", "count", "top"):
        edits.append((rf"\b{statement} = ", f"{statement}="))
    edits.append((r"\+= 1", "+= 1" + " + 0" * 40))
    if course.is_java:
        for start in ("public int", "int count", "return count", "for ", "count \\+", "if "):
            edits.append((f" ({start})", r"  \1"))
    return edits


@pytest.mark.parametrize("seed", range(6))
def test_worse_work_never_gets_fewer_findings(course, seed):
    edits = slips(course)
    random.Random(seed).shuffle(edits)
    milder = set()
    for count in range(1, len(edits) + 1):
        worse = set(course.rules(*edits[:count]))
        assert worse >= milder, edits[:count]
        milder = worse
    assert milder >= {"missing-comment", "white-space", "long-line"}
