"""Word lists of names, and "Did you mean" hints, for messages."""

import difflib
from collections.abc import Iterable

_SHORTEST_FRAGMENT = 3


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """Return the valid name that was most likely meant, if any is close."""
    by_folded_name = {each.casefold(): each for each in valid}
    name = name.casefold()
    close = difflib.get_close_matches(name, by_folded_name, n=1)
    if close:
        return by_folded_name[close[0]]
    if len(name) >= _SHORTEST_FRAGMENT:
        for folded, original in by_folded_name.items():
            if name in folded or folded in name.split("_"):
                return original
    return None


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Return a sentence, after a space, that offers the nearest valid name or else all of them."""
    valid = list(valid)
    meant = nearest(name, valid)
    if meant:
        return f" Did you mean `{meant}`?"
    if not valid:
        return ""
    return f" Choose from {listing(valid, 'or', most=40)}."


def listing(names: Iterable[str], joint: str = "and", most: int = 8) -> str:
    """Return the names as "`a`, `b` and `c`". Past `most` items, the last is as "5 more"."""
    items = [f"`{name}`" for name in names]
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {joint} {items[-1]}"
