"""A synthetic submission."""

DRY_BELOW = 0.2


def read_log(path):
    with open(path) as file:
        rows = [line.split(",") for line in file.read().split()]
    return [(row[0], float(row[1])) for row in rows]


def monthly_totals(days):
    totals = {}
    for date, amount in days:
        totals[date[:7]] = totals.get(date[:7], 0) + amount
    return totals


def longest_dry_spell(days):
    marks = "".join("d" if amount < DRY_BELOW else " " for _, amount in days)
    return max(map(len, marks.split(" ")))
