"""The model of the tests that students write."""

from rainfall import DRY_BELOW, longest_dry_spell, monthly_totals


def test_the_days_of_a_month_add_up():
    assert monthly_totals([("2031-05-01", 1.0), ("2031-05-02", 2.0)]) == {"2031-05": 3.0}


def test_a_day_at_the_bound_is_not_dry():
    assert longest_dry_spell([("2031-05-01", DRY_BELOW)]) == 0
