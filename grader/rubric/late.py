"""The rubric's `late` table: the deadline and the penalty for missing it."""

import re
from datetime import datetime, tzinfo
from typing import Annotated, Literal

from msgspec import Meta

from grader.rubric.table import Points, Table

PERCENTAGE = re.compile(r" *([0-9]+(?:\.[0-9]+)?) *% *")


class Late(Table, frozen=True, kw_only=True):
    """The deadline, and what missing it costs."""

    deadline: datetime | None = None
    """With an offset, or with `timezone`. Gradescope has its own, so there it is optional."""
    timezone: str | None = None
    """A name such as "America/Toronto". Times that lack a zone are read in it."""
    grace_minutes: Annotated[int, Meta(ge=0, le=1_000_000)] = 0
    """Work this late is free. Later work is charged from the deadline itself."""
    penalty: Points | str
    """Points, or a share of the maximum such as "10%"."""
    per: Literal["day", "hour", "once"] = "day"
    """Each one that has begun costs `penalty`."""
    cap: Points | str | None = None
    """The most that lateness costs: points, or a share of the maximum."""

    def __post_init__(self) -> None:
        for key, amount in (("penalty", self.penalty), ("cap", self.cap)):
            if isinstance(amount, str) and not PERCENTAGE.fullmatch(amount):
                raise ValueError(f'`{key}` is "{amount}". Write points, as 5, or a share, as "10%"')
        if self.zone is None and self.deadline is not None:
            raise ValueError(
                '`deadline` has no time zone. Add a line such as timezone = "America/Toronto"'
            )

    @property
    def zone(self) -> tzinfo | None:
        """The zone of the course: `timezone`, or else the deadline's offset."""
        if self.timezone is None:
            return self.deadline.tzinfo if self.deadline else None
        import zoneinfo

        try:
            return zoneinfo.ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            import difflib

            names = sorted(zoneinfo.available_timezones())
            near = difflib.get_close_matches(self.timezone, names, 1) or ["America/Toronto"]
            raise ValueError(
                f'`timezone` "{self.timezone}" is unknown. Use a name such as "{near[0]}"'
            ) from None
