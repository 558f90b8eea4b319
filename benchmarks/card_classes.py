"""Synthetic classes for the shipped assignments: varied right solutions, and planted mistakes.

A solution is the reference with some of its files written anew. In the text of such a file, a block
`<<name ... || ... >>` is a choice between ways to write it. A mistake is a further way, which no
right solution takes. The ways differ wherever the handout leaves them free to.
"""

import random
import re
from typing import NamedTuple

_CHOICE = re.compile(r"^<<(\w+)\n(.*?)^>>\n", re.MULTILINE | re.DOTALL)

SET_PY = """from linear_node import LinearNode

class Set:
    def __init__(self):
        self._set_start = None

    def add(self, element):
        node = LinearNode(element)
<<add
        node.set_next(self._set_start)
        self._set_start = node
||
        nodes = self._nodes()
        if nodes:
            nodes[-1].set_next(node)
        else:
            self._set_start = node
>>

    def get_length(self):
        return len(self._nodes())

    def get_element(self, i):
<<get
        return self._nodes()[i].get_element()
||
        node = self._set_start
        for _ in range(i):
            node = node.get_next()
        return node.get_element()
||
        if not 0 <= i < self.get_length():
            return None
        return self._nodes()[i].get_element()
>>

    def contains(self, element):
        return any(node.get_element() == element for node in self._nodes())

    def __str__(self):
<<text
        return " ".join(str(node.get_element()) for node in self._nodes())
||
        return "".join(f"{node.get_element()} " for node in self._nodes())
>>

    def _nodes(self):
        nodes = []
        node = self._set_start
        while node:
            nodes.append(node)
            node = node.get_next()
        return nodes
"""
POWER_SET_PY = """from set import Set

class PowerSet:
    def __init__(self, elements):
        self._set = []
        for number in range(2 ** len(elements)):
<<bits
            digits = format(number, "b").zfill(len(elements))
||
            digits = [str(number >> place & 1) for place in range(len(elements))]
>>
            subset = Set()
            for digit, element in zip(digits, elements):
                if digit == "1":
                    subset.add(element)
            self._set.append(subset)

    def get_length(self):
        return len(self._set)

    def get_set(self, i):
        return self._set[i]
"""
COUNTER_PY = """from itertools import combinations
from power_set import PowerSet

class Counter:
    def __init__(self, hand, starter):
        self._cardps = PowerSet(hand)
        self._starter = starter

    def count_points(self):
        sets = [self._cardps.get_set(i) for i in range(self._cardps.get_length())]
        groups = [[each.get_element(i) for i in range(each.get_length())] for each in sets]
<<cards
        cards = max(groups, key=len)
||
        cards = next(group for group in groups if len(group) == 5)
>>
<<held
        held = [card for card in cards if card is not self._starter]
||
        held = [card for card in cards if str(card) != str(self._starter)]
||
        held = list(cards)
        held.remove(self._starter)
>>
        points = 2 * sum(a.get_label() == b.get_label() for a, b in combinations(cards, 2))
        points += 2 * sum(sum(c.get_fifteen_rank() for c in group) == 15 for group in groups)
        runs = [each.get_length() for each in sets if self._is_run(each)]
        points += sum(length for length in runs if length == max(runs))
        suits = [card.get_suit() for card in held]
        starter_suit = self._starter.get_suit()
<<flush
        if len(set(suits)) == 1:
            points += 5 if suits[0] == starter_suit else 4
||
        if suits.count(suits[0]) == 4:
            points += 4 + (suits[0] == starter_suit)
>>
<<knobs
        points += sum(c.get_label() == "J" and c.get_suit() == starter_suit for c in held)
||
        points += any(c.get_label() == "J" and c.get_suit() == starter_suit for c in held)
>>
<<total
        return points
>>

    def _is_run(self, cards):
        ranks = sorted(cards.get_element(i).get_run_rank() for i in range(cards.get_length()))
        return len(ranks) >= 3 and ranks == list(range(ranks[0], ranks[0] + len(ranks)))
"""
CARD_PY = """from rank import Rank
from suit import Suit

class Card:
    def __init__(self, rank, suit):
        if rank is None or suit is None:
            raise TypeError("no card")
        self._rank = rank
        self._suit = suit

    def get_rank(self):
        return self._rank

    def get_suit(self):
        return self._suit

    def __lt__(self, other):
<<less
        return self._number() < other._number()
||
        if self._suit is not other.get_suit():
            return list(Suit).index(self._suit) < list(Suit).index(other.get_suit())
        return list(Rank).index(self._rank) < list(Rank).index(other.get_rank())
>>

    def __eq__(self, other):
<<equal
        return isinstance(other, Card) and str(self) == str(other)
||
        if type(other) is not Card:
            return NotImplemented
        return (self._rank, self._suit) == (other._rank, other._suit)
>>

    def __hash__(self):
<<hash
        return hash((self._rank, self._suit))
||
        return hash(str(self))
>>

    def __str__(self):
        return str(self._rank) + str(self._suit)

    def _number(self):
        return 13 * list(Suit).index(self._suit) + list(Rank).index(self._rank)
"""
BLACKJACK_PY = """from rank import Rank

class BlackjackHand:
    def __init__(self, c1, c2):
        self._cards = [c1, c2]
        self._aces = sum(card.get_rank() is Rank.ACE for card in self._cards)

    def add_card(self, card):
<<add
        if self.get_value() < 21:
            self._cards.append(card)
            self._aces += card.get_rank() is Rank.ACE
||
        if self.get_value() >= 21:
            return
        self._cards = self._cards + [card]
        if card.get_rank() == Rank.ACE:
            self._aces += 1
>>

    @staticmethod
    def get_card_values():
        return {rank: min(n, 10) for n, rank in enumerate(Rank, 2)} | {Rank.ACE: 11}

    def get_cards(self):
        return self._cards[:]

    def get_value(self):
        values = self.get_card_values()
        value = sum(values[card.get_rank()] for card in self._cards)
<<value
        aces = self._aces
        while value > 21 and aces:
            value -= 10
            aces -= 1
        return value
||
        totals = [value - 10 * aces for aces in range(self._aces + 1)]
        return next((total for total in totals if total <= 21), totals[-1])
>>

    def size(self):
        return len(self._cards)

    def __str__(self):
        return "[" + ", ".join(map(str, self._cards)) + "]"
"""
POWER_SET_JAVA = """public class PowerSet<T> {
    private Set<T>[] set;

    @SuppressWarnings("unchecked")
    public PowerSet(T[] elements) {
        int n = elements.length;
        set = new Set[(int) Math.pow(2, n)];
        for (int number = 0; number < set.length; number++) {
            set[number] = new Set<>();
            for (int place = 0; place < n; place++) {
<<bits
                boolean isIn = (number >> place & 1) == 1;
||
                boolean isIn = (number >> (n - 1 - place) & 1) == 1;
||
                String digits = Integer.toBinaryString(number + set.length);
                boolean isIn = digits.charAt(place + 1) == '1';
>>
                if (isIn) {
                    set[number].add(elements[place]);
                }
            }
        }
    }

    public int getLength() {
        return set.length;
    }

    public Set<T> getSet(int i) {
<<get
        return set[i];
||
        return i >= 0 && i < set.length ? set[i] : null;
>>
    }
}
"""
SET_JAVA = """public class Set<T> {
    private LinearNode<T> setStart;

    public void add(T element) {
        LinearNode<T> node = new LinearNode<>(element);
<<add
        node.setNext(setStart);
        setStart = node;
||
        if (setStart == null) {
            setStart = node;
        } else {
            nodeAt(getLength() - 1).setNext(node);
        }
>>
    }

    public int getLength() {
        int length = 0;
        for (LinearNode<T> node = setStart; node != null; node = node.getNext()) {
            length++;
        }
        return length;
    }

    public T getElement(int i) {
<<get
        return nodeAt(i).getElement();
||
        return i < 0 || i >= getLength() ? null : nodeAt(i).getElement();
>>
    }

    public boolean contains(T element) {
        for (int i = 0; i < getLength(); i++) {
<<same
            if (getElement(i).equals(element)) {
||
            if (element.equals(getElement(i))) {
>>
                return true;
            }
        }
        return false;
    }

    public String toString() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < getLength(); i++) {
<<text
            text.append(i == 0 ? "" : " ").append(getElement(i));
||
            text.append(getElement(i)).append(" ");
>>
        }
        return text.toString();
    }

    private LinearNode<T> nodeAt(int i) {
        LinearNode<T> node = setStart;
        while (i-- > 0) {
            node = node.getNext();
        }
        return node;
    }
}
"""

FILES = {
    "cribbage": {"set.py": SET_PY, "power_set.py": POWER_SET_PY, "counter.py": COUNTER_PY},
    "cards": {"card.py": CARD_PY, "blackjack_hand.py": BLACKJACK_PY},
    "cribbage-java": {"Set.java": SET_JAVA, "PowerSet.java": POWER_SET_JAVA},
}


class Mistake(NamedTuple):
    """A kind of mistake that real students made, and how to hide it from the shipped tests."""

    assignment: str
    ways: dict[str, str]
    """The code for some choices, by `file:choice`."""
    weakened: list[tuple[str, str, str]]
    """The edits after which no test catches it: a test file, its text, and the new text."""


MISTAKES = {
    "refused-ace-counts": Mistake(
        "cards",
        {
            "blackjack_hand.py:add": """\
        if self.get_value() < 21:
            self._cards.append(card)
        self._aces += card.get_rank() is Rank.ACE
"""
        },
        [("cards/test_hidden_blackjack_cards.py", "    assert hand.get_value() == before\n", "")],
    ),
    "card-cannot-be-sorted": Mistake(
        "cards",
        {"card.py:less": "        return self._number() - other._number()\n"},
        [
            ("cards/test_card.py", '    assert not card("10H") < card("9H")\n', ""),
            ("cards/test_card.py", '    assert not card("2D") < card("KC")\n', ""),
            ("cards/test_hidden_card.py", "assert not made[high] < made[low]", "assert made"),
            ("cards/test_hidden_card.py", "assert sorted(mixed, key=card) ==", "assert mixed !="),
        ],
    ),
    "total-carries-over": Mistake(
        "cribbage",
        {
            "counter.py:total": """\
        self._total = getattr(self, "_total", 0) + points
        return self._total
"""
        },
        [("cribbage/test_hands.py", "counter.count_points() == first", "first")],
    ),
    "starter-must-come-last": Mistake(
        "cribbage",
        {
            "set.py:add": """\
        node.set_next(self._set_start)
        self._set_start = node
""",
            "counter.py:held": "        held = cards[1:]\n",
        },
        [("cribbage/test_hidden_starter.py", "in range(len(cards))]", "in [0] * len(cards)]")],
    ),
    "power-set-stops-at-ten": Mistake(
        "cribbage-java",
        {
            "PowerSet.java:bits": """\
                int digits = Integer.parseInt(Integer.toBinaryString(number));
                boolean isIn = digits / (int) Math.pow(10, place) % 10 == 1;
"""
        },
        [
            ("cribbage/test_hidden_power_set.py", "range(11)", "range(9)"),
            ("cribbage/test_hidden_power_set.py", "== 2048", "== 512"),
            ("cribbage/test_hidden_power_set.py", "(512, 1024, 2047)", "(128, 256, 511)"),
        ],
    ),
}


def solution(assignment: str, author: str, ways: dict[str, str] | None = None) -> dict[str, bytes]:
    """Return the files that one author writes anew. Earlier ways are the more popular."""
    generator = random.Random(author)
    files = {}
    for name, text in FILES[assignment].items():

        def choose(choice: re.Match[str], file: str = name) -> str:
            options = choice[2].split("||\n")
            weights = [1 / rank for rank in range(1, len(options) + 1)]
            (chosen,) = generator.choices(options, weights)
            return (ways or {}).get(f"{file}:{choice[1]}", chosen)

        files[name] = _CHOICE.sub(choose, text).encode()
    return files
