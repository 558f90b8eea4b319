"""What real classes hold beside the work: testers, stray quotes and earlier terms. Synthetic."""

import pytest
from courses import run_grader, write_tree
from similarity.test_similarity import LECTURE, honest, rows, scored, work, write_class

import grader
from grader.code_similarity.ngrams import tokenize_program

TESTER = "".join(f"print('case {n}', total([{n}, 1]) == {n * n + 1})\n" for n in range(30))


@pytest.fixture(autouse=True)
def _away_from_any_rubric(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_tester_that_a_few_students_edited_is_ignored(tmp_path):
    folder = write_class(tmp_path, honest(9))
    without = scored(grader.similarity(folder))
    edits = ["", "", "", "print('done')\n", "total([])\n"]
    write_tree(folder, {f"s{n}/tester.py": TESTER + edit for n, edit in enumerate(edits)})
    found = grader.similarity(folder)
    assert max(score - without[pair] for pair, score in scored(found).items()) < 0.03
    assert "tester.py" in found.notes[0]


def test_a_starter_file_may_have_any_suffix(tmp_path):
    folder = write_class(tmp_path, honest(4) | {who: work(who) + LECTURE for who in "ab"})
    write_tree(tmp_path, {"notes.txt": LECTURE, "notes.py": LECTURE})
    as_text = scored(grader.similarity(folder, starter="notes.txt"))
    assert as_text == scored(grader.similarity(folder, starter="notes.py"))
    assert as_text["a", "b"] < scored(grader.similarity(folder))["a", "b"]


PYTHON = (
    "x = 1\nSTRAY\ndef f(a):\n    DOC\n    return a + 2\ndef g(b):\n    DOC\n    return b * 3\n"
)
JAVA = "class A {\nSTRAY\nint f(int a) { return a + 2; }\n}\n"


@pytest.mark.parametrize(
    ("file", "source", "stray"),
    [
        ("a.py", PYTHON.replace("DOC", ""), '"""todo'),
        ("a.py", PYTHON.replace("DOC", '"""Works."""'), '"""todo'),
        ("a.py", PYTHON.replace("DOC", '"""Works."""'), "'''"),
        ("A.java", JAVA, '"""'),
        ("A.java", JAVA, "/*"),
    ],
)
def test_a_quote_that_is_never_closed_hides_no_code(file, source, stray):
    def fragments(line):
        return list(tokenize_program({file: source.replace("STRAY", line)}))

    assert fragments(stray) == fragments("")


def test_earlier_work_is_labelled_and_compared_only_with_the_class(tmp_path):
    folder = write_class(tmp_path, honest(4) | {"copier": work("old", "copier", 2)})
    earlier = {"old/stats.py": work("old"), "twin/stats.py": work("old"), "s1/stats.py": work("x")}
    write_tree(tmp_path / "2025", earlier)
    write_tree(tmp_path, {"blog.py": work("s2")})
    done = run_grader(
        "similarity", folder, "--out", "out", "--against", "2025", "--against", "blog.py"
    )
    assert "Compared 5 submissions, and 4 from outside the class" in done.stdout
    table = rows(tmp_path / "out" / "similarity.csv")
    assert len(table) == 10 + 5 * 4
    assert not [row for row in table if "/" in row["a"]]
    assert {(row["a"], row["b"], row["b_name"]) for row in table[:3]} == {
        ("copier", "2025/old", "not of this class"),
        ("copier", "2025/twin", "not of this class"),
        ("s2", "blog.py/solution", "not of this class"),
    }
    with pytest.raises(grader.InputError, match="does not exist"):
        grader.similarity(folder, against="2024")
