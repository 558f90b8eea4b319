import io
import re
import sys

import pytest
from reports.handmade import TYPICAL, UNGRADED, everywhere, failing, graded, passing, saying, suite

from grader.reports.formats.terminal import print_feedback, print_summary
from grader.results import Frame, Sandbox, Withheld

pytestmark = pytest.mark.quick

both = pytest.mark.parametrize("show", [print_summary, print_feedback])


@pytest.fixture
def screen(monkeypatch):
    """What a function prints on a stream with the given traits."""

    def run(show, results, *, terminal=False, encoding="utf-8", **environment):
        for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "TERM"):
            monkeypatch.delenv(name, raising=False)
        stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
        stream.isatty = lambda: terminal
        with monkeypatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            patch.setattr(sys, "stdout", stream)
            show(results)
        return stream.buffer.getvalue().decode(encoding)

    return run


def test_the_summary_gives_the_score_and_a_reason_for_each_loss(screen):
    text = screen(print_summary, TYPICAL)
    assert re.search(r"Score +15.5 / 30", text)
    for reason in ("bag.py:2  Failed: Items keep", "extra field `_size`", "3 hours late"):
        assert reason in text
    assert "Hidden tests cost 5 points" in text


def test_a_check_shows_the_place_the_call_both_values_and_the_hint(screen):
    text = " ".join(screen(print_feedback, TYPICAL).split())
    assert "bag.py:2 Failed: Items keep their order (1 test, 2.5 points) " in text
    assert "Calls: Bag() Bag().add(6) Expected: [1, 2, 3, 4, 5, 6, 7, 8, 9] Actual: [1, 2" in text
    assert "Hint: Add at the end." in text
    assert text.endswith("Start here: bag.py:2 Failed: Items keep their order")


def test_a_stub_is_one_line_however_many_tests_reach_it(screen):
    stub = {"file": "bag.py", "line": 3, "traceback": (Frame("bag.py", 3, "add", "raise it"),)}
    tests = [failing(f"t{n}", "unwritten", hint="A hint.", **stub) for n in range(20)]
    text = screen(print_feedback, graded(suite("Bag", *tests)))
    assert " 1. bag.py:3  `add` is not written yet (20 tests, 10 points)\n\n" in text
    assert "A hint." not in text


def test_a_check_that_passes_says_how_many_points_are_hidden(screen):
    results = graded(suite("Bag", passing("a")), withheld=(Withheld("Edges", 40),))
    text = screen(print_feedback, results)
    assert "Hidden tests, worth 40 points more" in text
    assert text.endswith("1 test passed, and no rule is broken.\n")


@both
def test_ungraded_work_shows_its_reason_and_no_score(screen, show):
    text = screen(show, UNGRADED)
    assert "Ungraded" in text and "The disk is full." in text and "/ 30" not in text


@both
def test_a_machine_that_cannot_hide_files_says_so(screen, show):
    assert "could not hide files" in screen(show, graded(suite("A"), sandbox=Sandbox()))
    assert "Sandbox" not in screen(show, TYPICAL)


@pytest.mark.parametrize(
    ("traits", "coloured"),
    [
        ({"terminal": True}, True),
        ({"terminal": True, "NO_COLOR": "1"}, False),
        ({"terminal": True, "TERM": "dumb"}, False),
        ({}, False),
        ({"FORCE_COLOR": "0"}, False),
        ({"FORCE_COLOR": "1", "TERM": "dumb"}, True),
        ({"FORCE_COLOR": "1"}, True),
    ],
)
def test_colour_is_only_for_those_who_want_it(screen, traits, coloured):
    assert ("\x1b[" in screen(print_feedback, TYPICAL, **traits)) is coloured


@both
@pytest.mark.parametrize("width", [24, 40, 60, 80])
def test_no_line_is_wider_than_the_terminal(screen, show, width):
    for results in (TYPICAL, everywhere("a long word" * 12)):
        text = screen(show, results, terminal=True, NO_COLOR="1", COLUMNS=str(width))
        assert max(map(len, text.splitlines())) <= width


@both
def test_a_locale_without_unicode_gets_escapes(screen, show):
    text = screen(show, everywhere("\u2660 \udc80"), terminal=True, encoding="cp1252")
    assert r"\u2660 \udc80" in text


@both
@pytest.mark.parametrize("width", ["30", "100"])
def test_a_students_text_commands_neither_the_terminal_nor_the_ci_runner(screen, show, width):
    text = screen(show, everywhere("\x1b[2J\r\n::error::x ##[error]y" + " ::a" * 30), COLUMNS=width)
    assert "\x1b" not in text and "\r" not in text and "##[" not in text
    assert not re.search(r"^\s*::", text, re.MULTILINE)


@both
def test_a_students_text_is_never_read_as_rich_markup(screen, show):
    text = "[red]x[/blue] :smile:"
    assert text in screen(show, everywhere(text), terminal=True, COLUMNS="100")


def test_a_wrapped_value_keeps_every_space(screen):
    results = graded(suite("Bag", failing("t", expected="<" + " " * 99 + ">")))
    text = screen(print_feedback, results, COLUMNS="60")
    assert "<" + " " * 99 + ">" in text.replace("\n" + " " * 16, "")


def test_a_dumb_terminal_is_as_wide_as_it_says(screen):
    text = screen(print_feedback, TYPICAL, terminal=True, TERM="dumb", COLUMNS="40")
    assert max(map(len, text.splitlines())) <= 40


@both
def test_floods_are_cut_short(screen, show):
    tests = [saying("x" * 50_000, line=line) for line in range(200)]
    assert len(screen(show, graded(suite("Bag", *tests)))) < 50_000
