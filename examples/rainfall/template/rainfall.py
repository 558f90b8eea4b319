"""Questions about a log of daily rainfall."""

DRY_BELOW = 0.2


def read_log(path: str) -> list[tuple[str, float]]:
    """Return each line of the file as (date, millimetres). Skip blank lines."""
    raise NotImplementedError


def monthly_totals(days: list[tuple[str, float]]) -> dict[str, float]:
    """Return the rainfall of each month, such as `2031-03`, in the order of the log."""
    raise NotImplementedError


def longest_dry_spell(days: list[tuple[str, float]]) -> int:
    """Return the most days in a row that had less than DRY_BELOW."""
    raise NotImplementedError
