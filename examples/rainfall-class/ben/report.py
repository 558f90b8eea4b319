"""A synthetic submission."""

import os

from rainfall import longest_dry_spell, monthly_totals, read_log


def show_month(month, total):
    print(f"{month} {total:6.1f} mm")


def main():
    path = input("Log file: ")
    if not os.path.exists(path):
        print("There is no file", path)
        return
    days = read_log(path)
    for month, total in monthly_totals(days).items():
        show_month(month, total)
    print("Longest dry spell:", longest_dry_spell(days))


if __name__ == "__main__":
    main()
