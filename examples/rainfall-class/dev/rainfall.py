"""A synthetic submission."""

DRY_BELOW = 0.2


def read_log(path):
    with open(path) as file:
        rows = [line.split(",") for line in file.read().split()]
    return [(row[0], float(row[1])) for row in rows]


def monthly_totals(days):
    totals = {}
    for day in days:
        month = day[0].rsplit("-", 1)[0]
        if month not in totals:
            totals[month] = 0
        totals[month] += day[1]
    return totals


def longest_dry_spell(days):
    previous = current = 0
    for _, amount in days:
        if amount < DRY_BELOW:
            current += 1
        else:
            previous = current
            current = 0
    return max(previous, current)
