from pathlib import Path

import pytest
from rainfall import longest_dry_spell, monthly_totals, read_log
from report import main

SPRING = Path(__file__).parent / "data" / "spring.csv"


def test_read_log():
    """read_log gives dates as text and amounts as numbers."""
    assert read_log(str(SPRING))[:2] == [("2031-03-29", 4.5), ("2031-03-30", 0)]


def test_monthly_totals():
    """monthly_totals adds up the days of each month."""
    days = [("2031-03-30", 1.5), ("2031-03-31", 2), ("2031-04-01", 4)]
    assert monthly_totals(days) == pytest.approx({"2031-03": 3.5, "2031-04": 4})


def test_longest_dry_spell():
    """longest_dry_spell counts dry days in a row."""
    days = [("2031-03-01", 0), ("2031-03-02", 0.1), ("2031-03-03", 7)]
    assert longest_dry_spell(days) == 2


def test_report(monkeypatch, capsys):
    """The program prints each month, and then the dry spell."""
    monkeypatch.setattr("builtins.input", lambda prompt="": str(SPRING))
    main()
    assert capsys.readouterr().out.splitlines() == [
        "2031-03    4.6 mm",
        "2031-04   12.5 mm",
        "Longest dry spell: 2",
    ]
