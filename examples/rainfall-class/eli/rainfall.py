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
    for day in days:
        month = day[0].rsplit("-", 1)[0]
        if month not in totals:
            totals[month] = 0
        totals[month] += day[1]
    return totals


def longest_dry_spell(days):
    spells = [0]
    for _, amount in days:
        if amount < DRY_BELOW:
            spells[-1] += 1
        else:
            spells.append(0)
    return max(spells)
