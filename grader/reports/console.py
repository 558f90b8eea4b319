"""Print for a person: Rich colours the lines, and fits them to the terminal's width."""

import os
import sys
import textwrap
from typing import Literal

import rich.console
from rich.text import Text

from grader.text import clip, legible, printable

_MAX_WIDTH = 110
_MIN_WIDTH = 20
_MIN_WIDTH_FOR_LABELS_BESIDE_TEXT = 56
_LABEL_WIDTH = 12
_MAX_PARAGRAPH_LENGTH = 2000


class Console:
    """Collects lines, and prints them on standard output at `flush`.

    Any text may be a student's, so it stays text: it is never read as Rich's markup, and control
    characters and CI commands in it are escaped. A `style` is `bold` or the name of a colour.
    """

    def __init__(self) -> None:
        is_terminal = sys.stdout.isatty()
        self._rich = rich.console.Console(
            color_system=_color_system(),
            force_terminal=is_terminal,
            force_jupyter=False,
            height=1,  # without a height, Rich ignores COLUMNS on a dumb terminal
        )
        # A log has no edge, and a line that is not broken can be searched for.
        self._wraps = is_terminal or "COLUMNS" in os.environ
        self.width = _MAX_WIDTH
        if self._wraps and self._rich.width:
            self.width = max(_MIN_WIDTH, min(_MAX_WIDTH, self._rich.width))
        self._draws_blocks = is_terminal and self._rich.encoding.startswith("utf")
        self._lines: list[Text] = []

    def gap(self) -> None:
        """Add a blank line, unless it would be the first line or follow another blank one."""
        if self._lines and self._lines[-1].plain:
            self._lines.append(Text())

    def heading(self, text: str) -> None:
        self.gap()
        self.say(text, style="bold")

    def bar(self, share: float, length: int) -> str:
        """Draw a bar that is full only at 1 and empty only at 0, so that a small loss shows."""
        if 0 < share < 1:
            filled = min(length - 1, max(1, round(share * length)))
        else:
            filled = int(share * length)
        full, empty = "\u2588\u2591" if self._draws_blocks else "#."
        return full * filled + empty * (length - filled)

    def say(self, text: str, *, lead: str = "", style: str = "", lead_style: str = "") -> None:
        """Add prose, wrapped between words. Its first line follows `lead`; the rest line up."""
        lead = self._escaped(lead)
        text = self._escaped(clip(text, _MAX_PARAGRAPH_LENGTH))
        if self._wraps:
            wrapped = Text(text).wrap(self._rich, self._room_after(lead))
            lines = [line.plain.rstrip() for line in wrapped]
        else:
            lines = text.split("\n")
        self._add(lead, lines, lead_style or style, style)

    def verbatim(self, text: str, *, lead: str = "", style: str = "") -> None:
        """Add code or a value, in which every space counts."""
        lead = self._escaped(lead)
        lines = self._escaped(text).split("\n")
        if self._wraps:
            lines = _wrap_keeping_spaces(lines, self._room_after(lead))
        self._add(lead, lines, "", style)

    def script(self, text: str) -> None:
        """Add code to be pasted. An indent, or a line break of ours, would stop it from running."""
        self.gap()
        self._add("", self._escaped(text).split("\n"), "", "")
        self.gap()

    def labelled(self, indent: str, label: str, text: str, style: str, *, prose: bool) -> None:
        """Add `text` beside its label, or under it where the screen is narrow."""
        lead = indent + f"{label}:".ljust(_LABEL_WIDTH)
        if self.width < _MIN_WIDTH_FOR_LABELS_BESIDE_TEXT:
            self.verbatim(lead.rstrip())
            lead = f"{indent}  "
        if prose:
            self.say(text, lead=lead, style=style)
        else:
            self.verbatim(text, lead=lead, style=style)

    def flush(self) -> None:
        """Print the lines collected so far, without blank lines at the end."""
        while self._lines and not self._lines[-1].plain:
            self._lines.pop()
        # The lines are wrapped already, and `soft_wrap` makes Rich leave them as they are.
        self._rich.print(Text("\n").join(self._lines), soft_wrap=True)
        self._lines.clear()

    def _room_after(self, lead: str) -> int:
        return max(1, self.width - len(lead))

    def _escaped(self, text: str) -> str:
        """Escape control characters, and those that the output's encoding lacks."""
        encoding = self._rich.encoding
        return legible(text).expandtabs(4).encode(encoding, "backslashreplace").decode(encoding)

    def _add(self, lead: str, lines: list[str], lead_style: str, style: str) -> None:
        """Add the first line after `lead`, and the others after as many spaces."""
        for line in lines:
            safe = printable(lead + line)
            styled = Text()
            styled.append(safe[: len(lead)], lead_style)
            styled.append(safe[len(lead) :], style)
            self._lines.append(styled)
            lead = " " * len(lead)
            lead_style = ""


def _color_system() -> Literal["auto", "standard"] | None:
    """Rich alone would print bold under NO_COLOR, and take FORCE_COLOR=0 for a yes."""
    if os.environ.get("NO_COLOR"):
        return None
    if os.environ.get("FORCE_COLOR", "") not in ("", "0"):
        return "standard"
    return "auto"


def _wrap_keeping_spaces(lines: list[str], width: int) -> list[str]:
    """Rich drops the spaces at a line break, which would make two unequal values look alike."""
    wrapper = textwrap.TextWrapper(width, drop_whitespace=False, break_on_hyphens=False)
    wrapped = []
    for line in lines:
        wrapped += wrapper.wrap(line) or [""]
    return wrapped
