"""What the references do as model answers, although no student's work is tested for it."""

import subprocess
import sys

from courses import ROOT


def printed(assignment, script):
    folder = ROOT / "reference" / assignment
    return subprocess.check_output([sys.executable, "-Bc", script], cwd=folder, text=True)


def test_the_power_set_is_in_the_order_of_the_handouts_table():
    script = """
from card import Card
from power_set import PowerSet
subsets = PowerSet("ABC")
print(["".join(sorted(str(subsets.get_set(i)).split())) for i in range(8)], [Card("H", "10")])
"""
    expected = "['', 'C', 'B', 'BC', 'A', 'AC', 'AB', 'ABC'] [Card('H', '10')]\n"
    assert printed("cribbage", script) == expected


def test_a_card_has_a_repr_and_declines_to_compare_with_other_types():
    script = """
from card import Card, Rank, Suit
ten = Card(Rank.TEN, Suit.DIAMONDS)
print([ten], ten.__lt__(10), ten.__eq__(10))
"""
    assert (
        printed("cards", script)
        == "[Card(Rank.TEN, Suit.DIAMONDS)] NotImplemented NotImplemented\n"
    )
