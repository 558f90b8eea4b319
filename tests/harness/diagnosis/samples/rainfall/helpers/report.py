"""Print a summary of a rainfall log."""

from rainfall import longest_dry_spell, monthly_totals, read_log


def show_month(month: str, total: float) -> None:
    """Print one line of the summary."""
    print(f"{month} {total:6.1f} mm")


def show_summary(days):
    """Print the months and the dry spell."""
    for month, total in monthly_totals(days).items():
        show_month(month, total)
    print("Longest dry spell:", longest_dry_spell(days))


def main() -> None:
    """Ask for a log, and print each month's total and then the longest dry spell."""
    path = input("Log file: ")
    try:
        show_summary(read_log(path))
    except FileNotFoundError:
        print("There is no file", path)


if __name__ == "__main__":
    main()
