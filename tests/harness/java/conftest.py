"""Graders that stay warm: each start of the JDK's compiler takes a second."""

from contextlib import ExitStack
from functools import cache

import pytest
from courses import ROOT, need_tool

from grader import Grader, load_rubric, open_assignment


@pytest.fixture(scope="package", autouse=True)
def _jdk():
    need_tool("javac")


@pytest.fixture(scope="package")
def shipped():
    """The Grader of `cribbage` or `cards` in Java."""
    rubric = load_rubric(ROOT / "rubric.toml")
    with ExitStack() as stack:
        yield cache(
            lambda name: stack.enter_context(
                Grader(open_assignment(rubric, f"{name}-java"), experiments=False)
            )
        )
