"""A synthetic submission."""

DRY_BELOW = 0.2


def read_log(path):
    with open(path) as file:
        rows = [line.split(",") for line in file.read().split()]
    return [(row[0], float(row[1])) for row in rows]


def monthly_totals(days):
    totals = {days[0][0][:7]: days[0][1]}
    for date, amount in days[1:]:
        totals[date[:7]] = totals.get(date[:7], 0) + amount
    return totals


def longest_dry_spell(days):
    spells = [0]
    for _, amount in days:
        if amount < DRY_BELOW:
            spells[-1] += 1
        else:
            spells.append(0)
    return max(spells)
