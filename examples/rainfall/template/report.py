"""Print a summary of a rainfall log."""


def show_month(month: str, total: float) -> None:
    """Print one line of the summary."""
    print(f"{month} {total:6.1f} mm")


def main() -> None:
    """Ask for a log, and print each month's total and then the longest dry spell."""
    raise NotImplementedError


if __name__ == "__main__":
    main()
