"""Print a summary of a rainfall log."""

import rainfall


def show_month(month: str, total: float) -> None:
    """Print one line of the summary."""
    print(f"{month} {total:6.1f} mm")


def main():
    """Ask for the file, and print the summary."""
    name = input("Log file: ")
    try:
        days = rainfall.read_log(name)
    except FileNotFoundError:
        print("There is no file " + name)
        return
    totals = rainfall.monthly_totals(days)
    for month in totals:
        show_month(month, totals[month])
    spell = rainfall.longest_dry_spell(days)
    print("Longest dry spell: " + str(spell))


if __name__ == "__main__":
    main()
