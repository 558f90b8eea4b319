"""The table of LMSs. The rest of the grader reaches an LMS's file only through it.

The command line reads the names at start-up, so each file is imported only when it is needed.
"""

from __future__ import annotations

import functools
import importlib
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from grader.classroom.lms.interface import DownloadFormat, GradebookFormat


class Lms(NamedTuple):
    """One row of the table."""

    name: str
    """The name of its file in this folder, of its layout, and of its choice in `export --to`."""
    recognition_order: int
    """The lowest is tried first. Names that are likely to fit by chance must come late."""
    has_gradebook: bool
    """Whether its file defines `GRADEBOOK`."""


TABLE = (
    Lms("canvas", recognition_order=60, has_gradebook=True),
    Lms("moodle", recognition_order=20, has_gradebook=True),
    Lms("brightspace", recognition_order=40, has_gradebook=True),
    Lms("blackboard", recognition_order=30, has_gradebook=True),
    Lms("sakai", recognition_order=50, has_gradebook=False),
    Lms("gradescope", recognition_order=10, has_gradebook=False),
)

PLAIN = "plain"
"""The layout of a download that no LMS made."""

EXPORT_CHOICES = tuple(lms.name for lms in TABLE if lms.has_gradebook)
RECOGNITION_ORDER = tuple(lms.name for lms in sorted(TABLE, key=attrgetter("recognition_order")))


@functools.cache
def download_format(layout: str) -> DownloadFormat:
    """How a download of this layout is named. A layout that is not in the table counts as plain."""
    if layout not in RECOGNITION_ORDER:
        layout = PLAIN
    found: DownloadFormat = importlib.import_module(f"{__package__}.{layout}").DOWNLOAD
    return found


def gradebook_format(name: str) -> GradebookFormat:
    """What the gradebook of an LMS imports. `name` is one of `EXPORT_CHOICES`."""
    found: GradebookFormat = importlib.import_module(f"{__package__}.{name}").GRADEBOOK
    return found
