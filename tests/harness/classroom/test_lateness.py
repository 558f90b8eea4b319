from datetime import datetime

import msgspec
import pytest
import tomli

from grader.classroom.lateness import late_adjustment
from grader.rubric.late import Late

pytestmark = pytest.mark.quick

DUE = 'deadline = 2026-03-04T23:59:00\ntimezone = "America/Toronto"\n'


def policy(text):
    return msgspec.convert(tomli.loads(text), Late)


def cost(text, submitted, **more):
    found = late_adjustment(policy(text), datetime.fromisoformat(submitted), 40, **more)
    return found and -found.points


@pytest.mark.parametrize(
    ("keys", "submitted", "points"),
    [
        ("penalty = 3", "2026-03-04T23:59:00", None),
        ("penalty = 3", "2026-03-04T23:59:01", 3),
        ("penalty = 3", "2026-03-05T23:59:00", 3),
        ("penalty = 3", "2026-03-06T00:00:00", 6),
        ("penalty = 3", "2026-03-05T04:58:00+00:00", None),
        ("penalty = 3", "2026-03-04T21:15:00-08:00", 3),
        ("penalty = 3\ngrace_minutes = 15", "2026-03-05T00:14:00", None),
        ("penalty = 3\ngrace_minutes = 15", "2026-03-05T00:15:00", 3),
        ('penalty = "10%"', "2026-03-06T12:00:00", 8),
        ('penalty = "10%"\ncap = "25%"', "2026-04-01T12:00:00", 10),
        ('penalty = 0.1\nper = "hour"', "2026-03-05T02:30:00", 0.3),
        ('penalty = 5\nper = "once"', "2026-04-01T12:00:00", 5),
    ],
)
def test_each_period_begun_after_the_grace_costs_the_penalty(keys, submitted, points):
    assert cost(DUE + keys, submitted) == points


def test_the_hour_that_the_clocks_skip_is_not_charged():
    keys = 'deadline = 2026-03-08T01:30:00\ntimezone = "America/Toronto"\npenalty = 1\nper = "hour"'
    assert cost(keys, "2026-03-08T03:30:00") == 1


def test_an_extension_replaces_the_deadline():
    assert cost(DUE + "penalty = 3", "2026-03-07T10:00:00", deadline=datetime(2026, 3, 7, 9)) == 3


def test_an_unknown_time_costs_nothing():
    assert late_adjustment(policy(DUE + "penalty = 3"), None, 40) is None


def test_the_comment_says_how_the_penalty_adds_up():
    found = late_adjustment(policy(DUE + "penalty = 4\ncap = 6"), datetime(2026, 3, 6, 2, 0), 40)
    assert found.comment == (
        "Handed in 1 day 2 hours 1 minute after the deadline of 2026-03-04 23:59 EST: "
        "2 days begun, at 4 each, capped at 6."
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deadline = 2026-03-04T23:59:00\npenalty = 1", "no time zone"),
        ('timezone = "Europe/Berln"\npenalty = 1', "Europe/Berlin"),
        (DUE + 'penalty = "ten"', "`penalty`"),
    ],
)
def test_a_faulty_policy_is_refused_with_its_key(text, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        policy(text)
