"""A synthetic student's tests. One is wrong, and none tries the bound."""

from rainfall import longest_dry_spell, monthly_totals


def test_totals():
    assert monthly_totals([("2031-06-01", 2.0), ("2031-06-09", 0.5)]) == {"2031-06": 2.5}


def test_no_days():
    assert longest_dry_spell([]) == 1
