"""Print a summary of a rainfall log."""

from rainfall import longest_dry_spell, monthly_totals, read_log


# grader: provided
def show_month(month: str, total: float) -> None:
    """Print one line of the summary."""
    print(f"{month} {total:6.1f} mm")


def main() -> None:
    """Ask for a log, and print each month's total and then the longest dry spell."""
    path = input("Log file: ")
    try:
        days = read_log(path)
    except FileNotFoundError:
        print(f"There is no file {path}")
        return
    for month, total in monthly_totals(days).items():
        show_month(month, total)
    print(f"Longest dry spell: {longest_dry_spell(days)}")


if __name__ == "__main__":
    main()
