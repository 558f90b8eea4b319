"""The table that prices lateness."""

from grader.rubric.table import Table


class Late(Table, frozen=True, kw_only=True):
    """The deadline, and what missing it costs."""
