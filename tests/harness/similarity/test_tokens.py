"""What the tokenizers see through, and that no text stops them."""

from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.code_similarity.matches import find_matches
from grader.code_similarity.ngrams import tokenize_program

pytestmark = pytest.mark.quick


def read(file, source):
    return sorted(each.tokens for each in tokenize_program({file: dedent(source)}))


SAME = {
    "python names": (
        "class Box:\n  def put(self, x):\n    self.sum = max(x)\n    return f'{self.put(x)}!'",
        "class Bag:\n  def add(me, list):\n    me.top = max(list)\n    return f'{me.add(list)}!'",
    ),
    "python variables named as builtins": ("max = 0\nprint(max)", "top = 0\nprint(top)"),
    "python variables named as modules": (
        "from card import Card\ncard = Card()",
        "from card import Card\nc = Card()",
    ),
    "python fields": (
        "class A:\n  n: int\n  def f(s):\n    s.a, s.b = s.n, 2",
        "class A:\n  k: int\n  def f(s):\n    s.x, s.y = s.k, 2",
    ),
    "python comments and docstrings": (
        "def f(a):\n    return a + 1",
        '"""# Mine."""\ndef f(a):  # "\n    \'\'\'Adds\n  one.\'\'\'\n\n# No.\n    return a + 1',
    ),
    "python layout": (
        "def f(a):\n    if a > 1000: b = 'it\\'s'; return [a, b]",
        'def f(\n\ta,\n):\n\tif (a >\n 1_000):\n\t\tb = "it" "\'s"\n\t\treturn \\\n [a, b,]',
    ),
    "python annotations and imports": (
        "import math\ndef f(a, b=2):\n  c = math.e\n  return c",
        "import os, math\ndef f(a: dict[T, T], b: int = 2) -> int:\n  c: T = math.e\n  return c",
    ),
    "python order": (
        "class A:\n  def f(s):\n    return 1\n  @property\n  def g(s):\n    return s.f()",
        "class A:\n  @property\n  def g(s):\n    return s.f()\n  def f(s):\n    return 1",
    ),
    "java names": (
        "class A { int n; int f(int[] xs, int length) { return this.n + xs.length + f(xs, 1); } }",
        "class Z { int K; int Go(int[] b, int Size) { return this.K + b.length + Go(b, 1); } }",
    ),
    "java names that a library has too": (
        "class A { Scanner in; void print() { System.out.print(System.in); } }",
        "class A { Scanner s; void show() { System.out.print(System.in); } }",
    ),
    "java comments, braces and modifiers": (
        'class A { void f(int a) { if (a > 0) g(\'"\', "//"); } }',
        "package p;\nimport a.*;\n/** { */ public class A\n{\n@Override private void f(final int a)"
        '\n{ // }\nif (a > 0) {\ng(\'"\', "//");\n}\n}\n}',
    ),
    "java order in an annotated class": (
        '@Note("a") class A { int f() { return 1; } int g() { return 2; } }',
        '@Note("a") class A { int g() { return 2; } int f() { return 1; } }',
    ),
    "java order": (
        "class A { int[] x = {1, 2}; int f() { return 1; } class B { void g() { f(); } } }",
        "class A { class B { void g() { f(); } } int f() { return 1; } int[] x = {1, 2}; }",
    ),
}


@pytest.mark.parametrize("case", SAME)
def test_a_disguise_changes_no_token(case):
    file = "a.py" if case.startswith("python") else "A.java"
    one, other = SAME[case]
    assert read(file, one) == read(file, other) != []


@pytest.mark.parametrize(
    ("file", "one", "other"),
    [
        ("a.py", "x = max(y)", "x = min(y)"),
        ("a.py", "x.append(y)", "x.extend(y)"),
        ("a.py", "print('a')", "print('b')"),
        ("A.java", "class A { int x = Math.max(1, 2); }", "class A { int x = Math.min(1, 2); }"),
        ("A.java", "class A { HashMap x; }", "class A { TreeMap x; }"),
    ],
)
def test_library_names_and_literals_count(file, one, other):
    assert read(file, one) != read(file, other)


def test_functions_that_are_not_written_yet_have_no_tokens():
    bodies = ("pass", "...", '"""To do."""', "return None", "raise NotImplementedError('f')")
    assert read("a.py", "".join(f"def f(x):\n    {body}\n" for body in bodies)) == []
    bodies = ("", "return null;", 'throw new UnsupportedOperationException("f");')
    methods = "".join(f"T f(int x) {{ {body} }}" for body in bodies)
    assert read("A.java", f"class A {{ {methods} }}") == [("class", "$")]


def test_a_syntax_error_spoils_only_its_own_function():
    sound = "def g(b):\n    return b * 2\n"
    assert read("a.py", sound)[0] in read("a.py", "def f(a:\n    print('a, [\n" + sound)


def test_tokens_know_their_lines():
    [python] = tokenize_program({"a.py": '"""One\ntwo."""\nx = \\\n  7\n'})
    [java] = tokenize_program({"A.java": "/* One\ntwo. */\nint x =\n  7;\n"})
    assert python.lines[python.tokens.index("7")] == java.lines[java.tokens.index("7")] == 4


PIECES = [*"(){}[]:;,.=@#'\"\\\n\t $0xé\0", '"""', "/*", "//", "->", "f'{", "...", "\n  "]
PIECES += [f"{token} " for token in "def class async import if return enum int self this".split()]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_can_be_read(text):
    for each in tokenize_program({"a.py": text, "A.java": text}):
        assert len(each.tokens) == len(each.lines) and all(each.tokens)
        assert all(1 <= line <= text.count("\n") + 1 for line in each.lines)


def test_repetitive_source_is_one_match():
    program = list(tokenize_program({"a.py": "x = x + 1\n" * 2000}))
    found = find_matches(program, program, set())
    assert (found.count, found.shares, len(found.left)) == (1, (1, 1), 2000)
