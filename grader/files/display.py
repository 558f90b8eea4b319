"""Paths as the person at the terminal would type them."""

import os
from pathlib import Path


def shown(path: Path) -> str:
    """From the working folder if it lies there, so that an editor can follow it."""
    whole = Path(os.path.abspath(path))
    here = Path.cwd()
    return (whole.relative_to(here) if whole.is_relative_to(here) else whole).as_posix()
