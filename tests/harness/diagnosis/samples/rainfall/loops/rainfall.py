"""Rainfall questions, answered with plain loops."""

DRY_BELOW = 0.2


def read_log(path):
    """Read the file into a list of (date, amount)."""
    days = []
    with open(path, encoding="utf-8") as file:
        for line in file:
            line = line.strip()
            if line == "":
                continue
            parts = line.split(",")
            days.append((parts[0], float(parts[1])))
    return days


def monthly_totals(days):
    """Add up each month."""
    totals = {}
    for date, amount in days:
        month = date[0:7]
        if month not in totals:
            totals[month] = 0
        totals[month] += amount
    return totals


def longest_dry_spell(days):
    """Count dry days, and remember the best count."""
    best = 0
    count = 0
    i = 0
    while i < len(days):
        if days[i][1] < DRY_BELOW:
            count += 1
            if count > best:
                best = count
        else:
            count = 0
        i += 1
    return best
