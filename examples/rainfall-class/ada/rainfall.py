"""A synthetic submission."""

DRY_BELOW = 0.2


def read_log(path):
    days = []
    with open(path) as file:
        for line in file:
            if line.strip():
                date, amount = line.split(",")
                days.append((date, float(amount)))
    return days


def monthly_totals(days):
    totals = {}
    for date, amount in days:
        totals[date[:7]] = totals.get(date[:7], 0) + amount
    return totals


def longest_dry_spell(days):
    best = run = 0
    for _, amount in days:
        if amount >= DRY_BELOW:
            run = 0
        else:
            run += 1
            best = max(best, run)
    return best
