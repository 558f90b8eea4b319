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
    months = [date[:7] for date, _ in days]
    return {month: sum(mm for date, mm in days if date[:7] == month) for month in months}


def longest_dry_spell(days):
    marks = "".join("d" if amount < DRY_BELOW else " " for _, amount in days)
    return max(map(len, marks.split(" ")))
