"""What handing in late costs. Pure: the times are given, never read from a clock or a file."""

from datetime import datetime, timedelta, timezone
from fractions import Fraction

from grader.errors import AssignmentError
from grader.results import Adjustment, show_points
from grader.rubric.late import Late
from grader.scoring import exact, stored
from grader.text import counted

_PERIODS = {"day": timedelta(days=1), "hour": timedelta(hours=1)}


def late_adjustment(
    policy: Late | None,
    submitted: datetime | None,
    max_score: float,
    *,
    deadline: datetime | None = None,
) -> Adjustment | None:
    """The penalty for work handed in at `submitted`. None if it is in time or a time is unknown.

    `deadline` replaces the policy's, as for an extension. Times without a zone are in the policy's.
    """
    if policy is None or submitted is None or (due := deadline or policy.deadline) is None:
        return None
    late = instant(submitted, policy) - instant(due, policy)
    if late <= timedelta(minutes=policy.grace_minutes):
        return None
    price = _points(policy.penalty, max_score)
    periods = 1 if policy.per == "once" else -(-late // _PERIODS[policy.per])
    cost = periods * price
    shown = instant(due, policy).astimezone(policy.zone or due.tzinfo)
    comment = f"Handed in {_span(late)} after the deadline of {shown:%Y-%m-%d %H:%M %Z}"
    if policy.per != "once":
        comment += f": {counted(periods, policy.per)} begun, at {show_points(float(price))} each"
    if policy.cap is not None and cost > (cap := _points(policy.cap, max_score)):
        cost = cap
        comment += f", capped at {show_points(float(cap))}"
    return Adjustment(kind="late", points=stored(-cost), comment=comment + ".")


def instant(moment: datetime, policy: Late) -> datetime:
    """The moment in UTC. Python subtracts two times of one zone by their clock faces."""
    if moment.tzinfo is None:
        if policy.zone is None:
            raise AssignmentError(
                f"The time {moment} has no zone. Add `timezone` to the rubric's `late` table."
            )
        moment = moment.replace(tzinfo=policy.zone)
    return moment.astimezone(timezone.utc)


def _points(amount: float | str, max_score: float) -> Fraction:
    if isinstance(amount, str):
        return Fraction(amount.strip(" %")) * exact(max_score) / 100
    return exact(amount)


def _span(late: timedelta) -> str:
    hours, minutes = divmod(-(-late // timedelta(minutes=1)), 60)
    days, hours = divmod(hours, 24)
    units = ((days, "day"), (hours, "hour"), (minutes, "minute"))
    return " ".join(counted(number, unit) for number, unit in units if number)
