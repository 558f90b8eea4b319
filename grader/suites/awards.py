"""What a test says while it runs: the part of its points that it gives, or a leaderboard's value.

The values may have come from the submission, so only plain numbers and text are taken.
"""

from typing import Any

import pytest

from grader.results import Failure, show_points
from grader.running.messages import Award
from grader.suites import gradescope_decorators as decorators
from grader.suites.description import plain_number
from grader.text import legible

CREDIT = "credit"
"""A pytest test gives part of its points with `record_property("credit", 0.5)`."""
_LONGEST_VALUE = 200


def forget_award(item: pytest.Item) -> None:
    """Prepare a test for a run."""
    item.user_properties.clear()
    decorators.forget_values(item)


def take_award(item: pytest.Item) -> tuple[Award | None, Failure | None]:
    """Return what the test has just awarded, and a failure if that is less than all its points."""
    if decorators.attribute(item, "__leaderboard_column__"):
        value = decorators.attribute(item, decorators.LEADERBOARD_VALUE)
        return Award(leaderboard_value=_leaderboard_value(value)), None

    given = decorators.attribute(item, decorators.SCORE)
    if given is not None:
        score = plain_number(given)
        if score is None:
            return Award(score=0), Failure(message="The test's `set_score` was given no number.")
        out_of = plain_number(decorators.attribute(item, "__weight__")) or 0
        part = f"{show_points(score)} out of {show_points(out_of)}"
        return _with_failure(Award(score, out_of), part, is_full=score >= out_of)

    credits = [value for name, value in item.user_properties if name == CREDIT]
    if not credits:
        return None, None
    credit = plain_number(credits[-1])
    if credit is None or not 0 <= credit <= 1:
        return Award(score=0), Failure(message="The test's `credit` is no number from 0 to 1.")
    part = f"{show_points(100 * credit)}% of its points"
    return _with_failure(Award(credit), part, is_full=credit == 1)


def is_sound(award: Award) -> bool:
    """Whether `take_award` could have made this award, which came from the sandbox."""
    value = award.leaderboard_value
    if value != _leaderboard_value(value):
        return False
    numbers = (award.score or 0, award.out_of)
    return all(plain_number(number) is not None for number in numbers) and award.out_of >= 0


def _with_failure(award: Award, part: str, *, is_full: bool) -> tuple[Award, Failure | None]:
    return award, None if is_full else Failure(message=f"The test gave your code {part}.")


def _leaderboard_value(value: Any) -> int | float | str | None:
    if type(value) is str:
        return legible(value)[:_LONGEST_VALUE]
    return plain_number(value)
