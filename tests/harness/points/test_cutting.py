"""What is left of a test file once its secret tests are cut out."""

from textwrap import dedent

import pytest

from grader.errors import AssignmentError
from grader.languages.python.authoring.secret_tests import without_secret_tests

pytestmark = pytest.mark.quick


def cut(source, visible, secret, **options):
    data = source if isinstance(source, bytes) else dedent(source).lstrip().encode()
    keys = [[f"test_a.py::{name}" for name in names] for names in (visible, secret)]
    files = without_secret_tests({"test_a.py": data}, keys[0] + keys[1], keys[1], **options)
    return files["test_a.py"].decode() if files else None


MIXED = """
    import json
    import pytest
    from lab import double, half

    SHARED = 2
    # The answers.
    with open("answers.json") as file:
        ANSWERS = json.load(file)
    ANSWERS["é"] = 7


    @pytest.fixture
    def answers():
        return ANSWERS


    def test_double():
        assert double(1) == SHARED


    # Hidden from here on.

    @pytest.mark.hidden
    def test_half(answers):
        assert half(answers["é"]) * SHARED == 7
        # It was 9 last year.
"""
LEFT = """\
import pytest
from lab import double

SHARED = 2


def test_double():
    assert double(1) == SHARED
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")], ids=["clean", "Notepad"]
)
def test_all_goes_that_only_a_secret_test_uses(encoding, newline):
    data = dedent(MIXED).strip().replace("\n", newline).encode(encoding)
    assert cut(data, ["test_double"], ["test_half"]) == LEFT


def test_a_shared_suites_lines_keep_their_numbers():
    lines = cut(MIXED, ["test_double"], ["test_half"], keep_lines=True).split("\n")
    original = dedent(MIXED).lstrip().split("\n")
    assert lines.index("def test_double():") == original.index("def test_double():")


def test_a_base_class_stays_without_its_secret_test():
    source = """
        class Base:
            def test_secret(self):
                assert 70707

        class TestOne(Base):
            def test_open(self):
                assert 1
    """
    left = cut(source, ["TestOne::test_open"], ["TestOne::test_secret"])
    assert left.startswith("class Base:\n    pass\n\nclass TestOne(Base):")


def test_a_file_of_secret_tests_alone_is_left_out():
    assert cut("def test_a(): ...", [], ["test_a"]) is None


@pytest.mark.parametrize(
    ("source", "visible", "secret"),
    [
        ("class T: ...\nfor n in (1, 2):\n    setattr(T, f't{n}', make(n))", "T::t1", "T::t2"),
        (
            "CASES = [1] + [pytest.param(n, marks=pytest.mark.hidden) for n in [70707]]",
            "test_a[1]",
            "test_a[70707]",
        ),
    ],
    ids=["made by a loop", "cases from a comprehension"],
)
def test_a_secret_that_cannot_be_cut_out_is_refused_by_name(source, visible, secret):
    name = secret.partition("[")[0]
    with pytest.raises(AssignmentError, match=rf"test_a\.py: the hidden test {name} cannot be cut"):
        cut(source, [visible], [secret])
