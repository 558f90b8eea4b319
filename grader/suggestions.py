"""Words for a name that is not one of the valid ones."""

import difflib
from collections.abc import Iterable


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that was most likely meant, if any is close."""
    folded = {each.casefold(): each for each in valid}
    name = name.casefold()
    close = difflib.get_close_matches(name, folded, n=1) or [
        each for each in folded if len(name) > 2 and (name in each or each in name.split("_"))
    ]
    return folded[close[0]] if close else None


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence, after a space, that offers the nearest valid name or else all of them."""
    valid = list(valid)
    if meant := nearest(name, valid):
        return f" Did you mean `{meant}`?"
    return f" Choose from {listing(valid, 'or', most=40)}." if valid else ""


def listing(names: Iterable[str], joint: str = "and", most: int = 8) -> str:
    """`a`, `b` and `c`."""
    shown = [f"`{name}`" for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
