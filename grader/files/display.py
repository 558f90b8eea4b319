"""Show paths as the person at the terminal would type them."""

import os
from pathlib import Path


def shown(path: Path) -> str:
    """Return the path relative to the working folder if it lies there, or else in full.

    An editor can follow either form from the terminal.
    """
    absolute = Path(os.path.abspath(path))
    here = Path.cwd()
    if absolute.is_relative_to(here):
        return absolute.relative_to(here).as_posix()
    return absolute.as_posix()
