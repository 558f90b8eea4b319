"""Rainfall questions, split into small functions."""

DRY_BELOW = 0.2


def to_day(line):
    """Turn one line into (date, amount)."""
    date, amount = line.strip().split(",")
    return (date, float(amount))


def month_of(date):
    """The year and the month of a date."""
    year, month, _ = date.split("-")
    return year + "-" + month


def is_dry(amount):
    """Whether a day with this much rain is dry."""
    return amount < DRY_BELOW


def dry_spells(days):
    """The length of every dry spell."""
    spells = []
    length = 0
    for _, amount in days:
        if is_dry(amount):
            length += 1
        else:
            spells.append(length)
            length = 0
    spells.append(length)
    return spells


def read_log(path: str) -> list[tuple[str, float]]:
    """Return each line of the file as (date, millimetres). Skip blank lines."""
    with open(path, encoding="utf-8") as file:
        lines = file.readlines()
    return [to_day(line) for line in lines if line.strip()]


def monthly_totals(days: list[tuple[str, float]]) -> dict[str, float]:
    """Return the rainfall of each month, such as `2031-03`, in the order of the log."""
    totals = {}
    for date, amount in days:
        month = month_of(date)
        totals[month] = totals.get(month, 0) + amount
    return totals


def longest_dry_spell(days: list[tuple[str, float]]) -> int:
    """Return the most days in a row that had less than DRY_BELOW."""
    return max(dry_spells(days))
