"""Structure, style and forbidden names in Java. No test runs here: the source is only parsed."""

import re
from textwrap import dedent

import pytest
from java_courses import handed_in, java_course

from grader.languages.java.inspection import review

SHELF = dedent("""\
    import java.util.*;

    /** Keeps things in order. */
    public class Shelf<T> {
        private static final int LIMIT = 9;
        private List<T> items;
        private Map<String, Integer> counts;

        /** Starts with some. */
        public Shelf(Collection<T> first) {
            items = new ArrayList<>(first);
            counts = new HashMap<>();
            counts.put("made", 1);
        }

        /** Adds one, if there is room. */
        public void put(T item) {
            int room = LIMIT - items.size();
            if (room > 0) {
                items.add(item);
            }
        }

        /** Returns a copy. */
        public List<T> getItems() {
            return new ArrayList<>(items);
        }
    }
""")
STUBS = re.sub(
    r"(?s)(\n    public [^\n]*\{\n).*?\n    \}",
    r"\1        throw new UnsupportedOperationException();\n    }",
    SHELF,
)
END = "(items);\n    }\n"


@pytest.fixture
def inspect(tmp_path):
    def findings(tables, *edits, source=SHELF, others=()):
        template = {"Shelf.java": STUBS}
        assignment = java_course(tmp_path, {"Shelf.java": SHELF}, keys=tables, template=template)
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        work = handed_in(assignment, {"Shelf.java": source.encode(), **dict(others)})
        return review.inspect(assignment, work, [])

    return findings


def plus(member):
    return END, f"{END}\n    {member}\n"


STRICT, LENIENT, STYLE = 'structure.mode = "strict"', "structure = {}", "style = {}"


@pytest.mark.parametrize(
    ("rule", "line", "edits"),
    [
        ("missing-class", 4, [("Shelf", "shelf")]),
        ("missing-field", 6, [("items", "things")]),
        ("missing-field", 4, [("private static final int LIMIT = 9;", ""), ("LIMIT", "9")]),
        ("missing-method", 25, [("getItems", "get_items")]),
        ("missing-method", 4, [("public List<T> getItems", "private List<T> other")]),
        ("extra-field", 29, [plus("private final int SPARE = 1;")]),
        (
            "extra-field",
            29,
            [plus("private static int made;"), ("counts.put(", "made++; counts.put(")],
        ),
        (
            "extra-field",
            29,
            [plus("static final List<Object> ALL = null;"), ("items.add", "ALL.add")],
        ),
        ("extra-method", 29, [plus("public void put(T one, T other) {}")]),
        ("extra-method", 29, [plus("public Shelf() {}")]),
        ("extra-method", 30, [plus('@Override\n    public String toString() { return ""; }')]),
        ("public-field", 6, [("private List", "List")]),
        ("public-field", 6, [("private List", "protected List")]),
        ("field-type", 6, [("private List", "private ArrayList")]),
        ("field-type", 7, [("Map<String, Integer> counts", "Map<String, Long> counts")]),
        ("field-type", 5, [("static final", "static")]),
        ("static", 7, [("private Map", "private static Map")]),
        ("static", 5, [("static final", "final")]),
        ("signature", 10, [("(Collection<T>", "(List<T>")]),
        ("signature", 25, [("public List<T> getItems", "public Object getItems")]),
        ("signature", 10, [("public Shelf(", "public void Shelf(")]),
        ("signature", 17, [("public void put", "void put")]),
        ("signature", 4, [("Shelf<T>", "Shelf"), ("<T>", ""), ("(T ", "(Object ")]),
        ("unused-field", 5, [("int room = LIMIT", "int LIMIT = 9, room = LIMIT")]),
        ("package-line", 2, [("import", "// Mine\npackage a.b;\nimport")]),
    ],
)
def test_one_violation_of_structure_is_one_finding(inspect, rule, line, edits):
    assert [(each.rule, each.line) for each in inspect(STRICT, *edits)] == [(rule, line)]


@pytest.mark.parametrize(
    "edits",
    [
        [("List<T>", "List"), ("Map<String, Integer>", "java.util.Map")],
        [("<T>", "<E>"), ("(T ", "(final E "), ("private List", "private final List")],
        [("(Collection<T>", "(Iterable<? extends T>"), ("public List", "public ArrayList")],
        [plus("public static void main(String[] args) {}"), plus("private void tidy() {}")],
        [plus('private static final String[] WORDS = {"a"};'), plus("public static int ONE = 1;")],
        [plus("private class Inner { int size; public void grow() {} }")],
        [plus("private Object maker() { return new Object() { public int size; }; }")],
        [("import java.util.*;", "")],
        [("/** Returns a copy. */", '/* package a; public int size; */ // "')],
    ],
)
def test_what_the_template_leaves_open_is_free(inspect, edits):
    assert inspect(STRICT, *edits) == []


def test_lenient_structure_allows_more_members_and_narrower_types(inspect):
    more = plus("public int size; public void clear() {}")
    assert inspect(LENIENT, more, ("private List", "private ArrayList")) == []
    assert [each.rule for each in inspect(LENIENT, ("private List", "private Set"))] == [
        "field-type"
    ]


@pytest.mark.parametrize(
    ("tables", "declared", "rules"),
    [
        (LENIENT, "HashMap<String, HashSet<int[]>>", []),
        (LENIENT, "Map<String, List<int[]>>", ["field-type"]),
        (LENIENT, "Map<String, Set<long[]>>", ["field-type"]),
        (STRICT, "Map<String, HashSet<int[]>>", ["field-type"]),
        (STRICT, "Map<String, Set>", []),
    ],
)
def test_type_arguments_are_held_as_the_type_itself_is(tmp_path, tables, declared, rules):
    source = "import java.util.*; class Shelf {{ private {} all; }}".format
    given = {"Shelf.java": source("Map<String, Set<int[]>>")}
    assignment = java_course(tmp_path, given, keys=tables, template=given)
    work = handed_in(assignment, {"Shelf.java": source(declared)})
    assert [each.rule for each in review.inspect(assignment, work, [])] == rules


def test_final_may_be_dropped_in_lenient_mode(inspect):
    assert inspect(LENIENT, ("static final", "static")) == []


def test_a_misnamed_class_is_not_charged_again_where_it_is_used(tmp_path):
    given = {"Box.java": "class Box {}", "Van.java": "class Van { Box box; Box get() {} }"}
    assignment = java_course(tmp_path, given, keys=STRICT, template=given)
    work = handed_in(assignment, {name: text.replace("Box", "BOX") for name, text in given.items()})
    assert [each.rule for each in review.inspect(assignment, work, [])] == ["missing-class"]


def test_an_old_copy_of_a_class_is_not_inspected(inspect):
    old = SHELF.replace("private List", "public List").replace("room", "Foo")
    assert inspect(f"{STRICT}\n{STYLE}", others={"ShelfOld.java": old}) == []


@pytest.mark.parametrize(
    ("statement", "rules"),
    [
        ("", []),
        ("Tester.run();", ["forbidden-import", "naming-convention"]),
        ("main(null);", ["forbidden-import", "naming-convention"]),
    ],
)
def test_a_tester_is_inspected_only_if_the_work_uses_it(inspect, statement, rules):
    tester = "class Tester { static void run() { var All = new java.util.LinkedList<>(); } }"
    findings = inspect(
        f"{STYLE}\n{FORBIDDEN}",
        plus("public static void main(String[] args) { Tester.run(); }"),
        ("items.add(item);", statement),
        others={"Tester.java": tester},
    )
    assert [each.rule for each in findings] == rules


def test_short_names_in_main_and_a_bare_interface_are_free(inspect):
    findings = inspect(
        STYLE,
        plus("public static void main(String[] args) { int c1 = 1, c2 = 2, c3 = 3; }"),
        ("class Shelf<T>", "class Shelf<T> implements Comparable<T>"),
        others={"Comparable.java": "public interface Comparable<T> { int compareTo(T o); }"},
    )
    assert findings == []


def test_a_class_of_the_students_is_not_the_librarys_of_that_name(inspect):
    findings = inspect(
        LENIENT, ("private List", "private Stack"), others={"Stack.java": "class Stack {}"}
    )
    assert [each.rule for each in findings] == ["field-type"]


def test_a_file_that_is_untouched_or_does_not_parse_has_no_findings(inspect):
    assert inspect(f"{STRICT}\n{STYLE}", source=STUBS) == []
    assert inspect(f"{STRICT}\n{STYLE}", plus("public int Size")) == []


def test_a_file_too_large_to_check_is_charged_once(inspect):
    findings = inspect(f"{STRICT}\nstyle.deduction = 0.5", plus("// " + "x" * 400_000))
    assert [(each.rule, each.category) for each in findings] == [("unreadable", "structure")]


@pytest.mark.parametrize(
    ("rule", "edits"),
    [
        ("missing-comment", [(found, "") for found in re.findall(r" */\*\*.*\n", SHELF)]),
        ("unclear-name", [("int room", "int foo"), ("(room", "(foo")]),
        ("unclear-name", [("int room =", "int a = 1, b = 2, c = 3, room =")]),
        ("naming-convention", [("int room", "int free_room"), ("(room", "(free_room")]),
        ("naming-convention", [plus("private void Tidy() {}")]),
        ("indentation", [("\n        counts", "\n    counts")]),
        ("indentation", [("\n    ", "\n"), ("\n    ", "\n")]),
        ("white-space", [(" = ", "="), (" > ", ">")]),
        ("white-space", [(";\n        counts.put", "; counts.put")]),
        (
            "white-space",
            [
                ("\n    /** Returns a copy. */\n", ""),
                ("\n    /** Adds one, if there is room. */\n", ""),
            ],
        ),
        ("white-space", [("        if (", "\n\n\n\n        if (")]),
        ("long-line", [('"made"', f'"{"made " * 30}"')]),
    ],
)
def test_a_fault_of_style_is_one_finding(inspect, rule, edits):
    assert [each.rule for each in inspect(STYLE, *edits)] == [rule]


@pytest.mark.parametrize(
    "restyle",
    [
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("    ", "  "),
        lambda text: text.replace("        ", "\t\t"),
        lambda text: re.sub(r"(?m)^( *)(.*) \{$", r"\1\2\n\1{", text),
        lambda text: re.sub(r"(?m)^( *)(.*) \{$", r"\1\2\n\1    {", text),
        lambda text: re.sub(r"/\*\* (.*) \*/", r"// \1 🂡", text),
        lambda text: text.replace("(first)", "(\n                    first)"),
        lambda text: text.replace("if (room > 0)", "for (int i=0,j=0; i<room; i+=9)"),
        lambda text: text.replace('"made"', '"a=b,c;d,e,f"').replace("<>()", "<String,Integer>()"),
    ],
)
def test_every_consistent_style_is_free(inspect, restyle):
    assert inspect(STYLE, source=restyle(SHELF)) == []


FORBIDDEN = """
    forbidden.imports = ["java.util.LinkedList", "java.util.List.sort", "java.util.stream"]
    forbidden.builtins = ["Math.max"]
"""


@pytest.mark.parametrize(
    ("rules", "statement"),
    [
        (["forbidden-import"], "new LinkedList<T>();"),
        (["forbidden-import"], "items.sort(null);"),
        (["forbidden-import"], "items.stream().count();"),
        (
            ["forbidden-import"],
            'try { Class.forName("java.util.LinkedList"); } catch (Exception e) {}',
        ),
        (["forbidden-import"], 'try { Class.forName("java." + item); } catch (Exception e) {}'),
        (["forbidden-builtin"], "java.util.function.IntBinaryOperator larger = Math::max;"),
        ([], 'Math.min(1, "LinkedList".length()); // Math.max'),
        ([], "class LinkedList { void sort() {} } new LinkedList().sort();"),
    ],
)
def test_forbidden_names_are_found_as_the_compiler_resolves_them(inspect, rules, statement):
    findings = inspect(FORBIDDEN, ("items.add(item);", statement))
    assert [(each.rule, each.line) for each in findings] == [(rule, 20) for rule in rules]
