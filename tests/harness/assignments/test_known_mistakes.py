"""The table of mistakes against suites. `test_shipped.py` grades each of its rows."""

from pathlib import Path

import pytest
import tomli
from courses import ROOT

pytestmark = pytest.mark.quick

MISTAKES = tomli.loads(Path(__file__).with_name("mistakes.toml").read_text("utf-8"))["cribbage"]
LOSING = {name: mistake for name, mistake in MISTAKES.items() if "loses" in mistake}


def topics_lost(mistake):
    """`Runs` stands for `Runs: edge cases` too."""
    return {suite.partition(":")[0] for suite in mistake["loses"]}


def test_a_mistake_in_one_rule_fails_no_other_rule():
    for name, mistake in LOSING.items():
        assert len(topics_lost(mistake) - {"Whole hands"}) <= 1, name


def test_the_table_shows_what_each_mistake_loses():
    text = (ROOT / "known" / "README.md").read_text("utf-8").partition("## Mistakes against")[2]
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    heading, *rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]
    shown = {}
    for row in rows:
        marked = {topic for topic, cell in zip(heading, row, strict=True) if cell == "x"}
        shown[row[0]] = (marked, float(row[-1]))
    assert shown == {name: (topics_lost(each), each["score"]) for name, each in LOSING.items()}
