"""A test's calls, as a student of Java reads them."""

import pytest

from grader.languages.java.calls import as_java

NAMES = {"get_length": "getLength", "None": "null", "True": "true"}


@pytest.mark.parametrize(
    ("python", "java"),
    [
        ("Set().get_length()  # gave 0", "new Set().getLength()  // gave 0"),
        ("five = Card('H', Rank.TWO)", 'five = new Card("H", Rank.TWO)'),
        ("five == None  # gave True", "five.equals(null)  // gave true"),
        ("five <= Card(1)", "five.compareTo(new Card(1)) <= 0"),
        ("'é' in bag  # gave True", 'bag.contains("é")  // gave true'),
        ("str(bag)  # gave 'None # \"Set(\"'", 'bag.toString()  // gave "None # \\"Set(\\""'),
        ("bag.add(<Card>, 'it\\'s\\x1b')", 'bag.add(<Card>, "it\'s\\x1b")'),
        ("# the test changes a collection", "// the test changes a collection"),
    ],
)
def test_a_call_reads_as_java(python, java):
    assert as_java(python, NAMES) == java
