"""A synthetic submission: a dry spell that lasts until the log ends is not counted."""

DRY_BELOW = 0.2


def read_log(path):
    with open(path) as file:
        rows = [line.split(",") for line in file if line.strip()]
    return [(date, float(amount)) for date, amount in rows]


def monthly_totals(days):
    totals = {}
    for date, amount in days:
        totals[date[:7]] = totals.get(date[:7], 0) + amount
    return totals


def longest_dry_spell(days):
    longest = current = 0
    for _, amount in days:
        if amount < DRY_BELOW:
            current += 1
        else:
            longest = max(longest, current)
            current = 0
    return longest
