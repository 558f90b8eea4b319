"""Work out the penalty for late work. The times are given, never read from a clock or a file."""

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
    if policy is None or submitted is None:
        return None
    due = deadline or policy.deadline
    if due is None:
        return None
    late = in_utc(submitted, policy) - in_utc(due, policy)
    if late <= timedelta(minutes=policy.grace_minutes):
        return None
    local_due = in_utc(due, policy).astimezone(policy.zone or due.tzinfo)
    if policy.per == "day":
        on_the_clock = _on_the_clock(local_due, in_utc(submitted, policy))
        if max(late, on_the_clock) > _PERIODS["day"]:  # Within the first, tell the true time.
            late = on_the_clock
    comment = f"Handed in {_in_words(late)} after the deadline of {local_due:%Y-%m-%d %H:%M %Z}"
    cost = _points(policy.penalty, max_score)
    if policy.per != "once":
        periods = _periods_begun(late, _PERIODS[policy.per])
        comment += f": {counted(periods, policy.per)} begun, at {show_points(float(cost))} each"
        cost *= periods
    if policy.cap is not None:
        cap = _points(policy.cap, max_score)
        if cost > cap:
            cost = cap
            comment += f", capped at {show_points(float(cap))}"
    return Adjustment(kind="late", points=stored(-cost), comment=comment + ".")


def in_utc(moment: datetime, policy: Late) -> datetime:
    """The moment in UTC, reading one without a zone in the policy's.

    Python subtracts two times of one zone by their clock faces, which is an hour out when the
    clocks change between them. So subtract and compare only what this returns.
    """
    if moment.tzinfo is None:
        if policy.zone is None:
            raise AssignmentError(
                f"The time {moment} has no zone. Add `timezone` to the rubric's `late` table."
            )
        moment = moment.replace(tzinfo=policy.zone)
    return moment.astimezone(timezone.utc)


def _on_the_clock(due: datetime, submitted: datetime) -> timedelta:
    """How far the deadline's own clock has moved on, so that a day ends at the same hour."""
    local = submitted.astimezone(due.tzinfo)
    return local.replace(tzinfo=None) - due.replace(tzinfo=None)


def _points(amount: float | str, max_score: float) -> Fraction:
    """An amount of the rubric, which is a number of points or a share such as "10%"."""
    if isinstance(amount, str):
        return Fraction(amount.strip(" %")) * exact(max_score) / 100
    return exact(amount)


def _periods_begun(duration: timedelta, period: timedelta) -> int:
    whole, rest = divmod(duration, period)
    return whole + 1 if rest else whole


def _in_words(duration: timedelta) -> str:
    """As in "1 day 2 hours 1 minute", rounded up."""
    hours, minutes = divmod(_periods_begun(duration, timedelta(minutes=1)), 60)
    days, hours = divmod(hours, 24)
    words = []
    for number, unit in ((days, "day"), (hours, "hour"), (minutes, "minute")):
        if number:
            words.append(counted(number, unit))
    return " ".join(words)
