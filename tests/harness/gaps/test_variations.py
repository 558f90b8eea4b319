"""Varying and shrinking scripts, and the share of a class that may differ."""

import random
from fractions import Fraction

import pytest

from grader.gap_search.polls import Judge
from grader.gap_search.scripts import Call, Collection, Made, Named, Variable, constant, size_of
from grader.gap_search.shrinking import smaller_scripts
from grader.gap_search.variations import Variations

pytestmark = pytest.mark.quick

CARD = Named("Card", "from card import Card")
HAND = Variable(0, "Hand")
CARDS = tuple(Made(CARD, (constant(suit), constant(rank))) for suit, rank in ("SA", "H2", "D3"))
SEED = (
    Call(
        "call", Named("Hand", "from hand import Hand"), None, (Collection(list, CARDS),), (), HAND
    ),
    Call("call", HAND, "drop", (CARDS[0],)),
    Call("call", HAND, "size", only_reads=True),
)


def test_variations_are_seeded_and_all_differ():
    scripts = Variations([SEED], 0).scripts(50)
    assert scripts == Variations([SEED], 0).scripts(50) != Variations([SEED], 1).scripts(50)
    assert len({SEED, *scripts}) == 51


def test_every_script_makes_its_objects_before_it_uses_them_and_invents_no_suit():
    scripts = Variations([SEED], 0).scripts(100)
    for script in scripts + smaller_scripts(max(scripts, key=size_of), random.Random(0)):
        made = set()
        for call in script:
            assert call.variables() <= made
            made.add(call.result)
            cards = [value for value in call.values() if isinstance(value, Made)]
            assert all(card.arguments[0].value in "SHDA23" for card in cards)
            assert all(len(card.arguments[0].value) == 1 for card in cards)


@pytest.mark.parametrize(
    ("percent", "voters", "most"),
    [(95, 5, 1), (95, 39, 1), (95, 40, 2), (90, 40, 4), (95, 300, 15)],
)
def test_how_many_may_differ(percent, voters, most):
    assert Judge(Fraction(percent, 100)).most_dissenters(voters) == most
