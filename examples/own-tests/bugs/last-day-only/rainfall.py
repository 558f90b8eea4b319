"""Questions about a log of daily rainfall."""

from collections import defaultdict

DRY_BELOW = 0.2


def read_log(path: str) -> list[tuple[str, float]]:
    """Return each line of the file as (date, millimetres). Skip blank lines."""
    with open(path, encoding="utf-8") as file:
        return [_parse(line) for line in file if line.strip()]


def monthly_totals(days: list[tuple[str, float]]) -> dict[str, float]:
    """Return the rainfall of each month, such as `2031-03`, in the order of the log."""
    totals = defaultdict(float)
    for date, amount in days:
        totals[date[:7]] = amount
    return dict(totals)


def longest_dry_spell(days: list[tuple[str, float]]) -> int:
    """Return the most days in a row that had less than DRY_BELOW."""
    longest = current = 0
    for _, amount in days:
        # A wet day ends the spell.
        current = current + 1 if amount < DRY_BELOW else 0
        longest = max(longest, current)
    return longest


def _parse(line: str) -> tuple[str, float]:
    date, amount = line.split(",")
    return date, float(amount)
