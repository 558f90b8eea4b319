from deals import counter_for, score

EVERY_TOTAL = {
    "QD 9S 4H 10D + 7C": 0,
    "6S 3C 7D JD + KD": 1,
    "KS KH AS QS + 8S": 2,
    "4D JS KC QS + 9H": 3,
    "AS JS 9S KS + 7H": 4,
    "8D 6C 10S 9C + 4S": 5,
    "2D 8D JD 9D + 2C": 6,
    "AC 5C 2S QC + 3D": 7,
    "3S 10S KC KS + 2S": 8,
    "9S KS 10S JS + 6H": 9,
    "6C 9D 5C 7D + 5S": 10,
    "5H KH 10H 8H + 9D": 11,
    "AC QC 5C 3C + 4C": 12,
    "JS KS 2S 3S + QC": 13,
    "9C 8C AC 7C + 6D": 14,
    "QS JH QH KS + QD": 15,
    "6C 7C 7D 6D + 5C": 16,
    "JH JS 10H 10D + QS": 17,
    "3H 2H 2C 4D + 4S": 18,
    "9H 9S 7C 7H + 8S": 20,
    "5C 4S 3C 3H + 3S": 21,
    "5C 5H QS QD + 5D": 22,
    "4C 5S 5D 6C + 5H": 23,
    "9S 8S 7S 7H + 8D": 24,
    "5H 5S 5D 5C + KD": 28,
    "5H 5S JD 5C + 5D": 29,
}
MIXED_RULES = {
    "JC 4H 7C QD + AH": 4,
    "8S 3D JC 4C + QC": 3,
    "9H KH 4H 7H + AC": 6,
    "6S 9S 7S QS + 4S": 7,
    "JH 4H 8H 5H + AH": 10,
    "JH QD 3C AS + 2H": 8,
    "3D 10D JD 2D + QD": 15,
    "5D 7D 10D 6H + 4D": 8,
    "JC 9S 5D 10D + 8C": 9,
    "6H 10H 5H 4H + 7S": 12,
    "7S 8S 9S 6S + 4S": 13,
    "5H JH 10H 8H + 9H": 14,
    "9C 10S JS 8H + 7H": 7,
    "JD QH 9D 8C + 10D": 6,
    "4C 5C 2C AC + 3H": 11,
    "3C 2C 4C 5C + 6C": 14,
    "9S JS 10S 7S + 8S": 13,
    "QH JC 5C 8S + 8C": 7,
    "8S AS 7S JS + JD": 8,
    "10D 6D 8D 6H + 9D": 9,
    "JD 7H KS QS + 7D": 6,
    "7C 3C 6C 8C + 3S": 11,
    "JH 10S 10D KD + 9H": 9,
    "8D 2D 3D AD + 2S": 14,
    "5C 7H 6D 4S + 6H": 14,
    "JC 10D QS 9H + QC": 11,
    "6C 7C 4C 5C + 4S": 20,
    "8C 9D 8S 6S + 9S": 8,
    "8H JH JS 3H + 3S": 5,
    "5S 5H 5D 4C + 7C": 8,
    "JC JH JD 9D + 8D": 7,
    "5S 5C 4S 3S + 5H": 17,
    "KD JC JS JH + QH": 16,
    "9C 9H 9D 6D + 6H": 20,
    "10C JH JS 10D + 10S": 9,
    "5D 5C 5S 6D + 5H": 20,
    "QD QH QS JC + QC": 13,
}
# With the hands above, these have a run from each rank.
RUNS_FROM_EVERY_RANK = {
    "7H 3C 10C 2H + 4D": 5,
    "7S 3S 5D 4S + JD": 7,
    "6S 4C 5H 9H + AC": 9,
    "7S 6H 2D 5S + 3D": 7,
    "6D 2S 7S 8D + AH": 9,
    "AD 9H 7D 4D + 8D": 5,
    "9C AS 5H JS + 10D": 9,
    "2S JS QD 3D + 10H": 9,
    "10H JS QD KC + 6H": 4,
    "9H 10S JD QC + KS": 5,
}


def test_every_possible_total():
    """One hand for each total that cribbage allows, from 0 to 29."""
    assert {deal: score(deal) for deal in EVERY_TOTAL} == EVERY_TOTAL


def test_rules_in_combination():
    """Each shape of pairs and runs adds up with flushes, fifteens and His Knobs."""
    assert {deal: score(deal) for deal in MIXED_RULES} == MIXED_RULES


def test_runs_from_every_rank():
    """A run scores at every height, beside the fifteens that it makes."""
    assert {deal: score(deal) for deal in RUNS_FROM_EVERY_RANK} == RUNS_FROM_EVERY_RANK


def test_counters_are_independent():
    """Two counters that exist at once each score their own hand."""
    first = counter_for("JD 2S 4H 4C + 6D")
    second = counter_for("2H 4H 8H QH + 6S")
    assert [first.count_points(), second.count_points()] == [3, 4]
