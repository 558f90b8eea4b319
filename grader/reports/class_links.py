"""What a staff report in a class folder shows beyond the student's own results."""

from msgspec import Struct


class Neighbour(Struct, frozen=True):
    """Another student, and their folder under `students/`."""

    name: str
    folder: str


class ClassLinks(Struct, frozen=True, kw_only=True):
    """Who the report is about, and who comes before and after them in the gradebook."""

    student: str
    name: str
    """No other student of the class is called this."""
    section: str
    marked_late: bool
    previous: Neighbour | None
    next: Neighbour | None
