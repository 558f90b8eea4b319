"""Lines for standard output, fitted to its width, its encoding and its taste for colour.

Rich is not used, because importing it would take a good part of a short run.
"""

import os
import shutil
import sys
import textwrap

import click

from grader.text import clip, legible, printable

_WIDEST = 110
_NARROWEST = 20
_LABEL = 12
_PARAGRAPH = 2000


class Console:
    """Collects lines until `flush`. Whatever text it is given stays text."""

    def __init__(self) -> None:
        terminal = sys.stdout.isatty()
        columns = shutil.get_terminal_size((_WIDEST, 0)).columns
        self.width = max(_NARROWEST, min(_WIDEST, columns))
        # A log has no edge, and a line that is not broken can be searched for.
        self._wraps = terminal or "COLUMNS" in os.environ
        self._encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        self._blocks = terminal and self._encoding.lower().startswith("utf")
        self._coloured = not os.environ.get("NO_COLOR") and (
            os.environ.get("FORCE_COLOR", "") not in ("", "0")
            or (terminal and os.environ.get("TERM") != "dumb")
        )
        self._lines: list[str] = []

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def heading(self, text: str) -> None:
        self.gap()
        self.say(text, style="bold")

    def bar(self, share: float, length: int) -> str:
        """Full only at 1 and empty only at 0, so that a small loss or gain shows."""
        filled = min(length - 1, max(1, round(share * length))) if 0 < share < 1 else share * length
        full, empty = "\u2588\u2591" if self._blocks else "#."
        return full * int(filled) + empty * (length - int(filled))

    def say(self, text: str, *, lead: str = "", style: str = "", lead_style: str = "") -> None:
        """Prose, broken between words, and hanging after `lead`."""
        lead = self._spelled(lead)
        lines = self._spelled(clip(text, _PARAGRAPH)).split("\n")
        if self._wraps:
            room = max(1, self.width - len(lead))
            lines = [
                part
                for line in lines
                for part in textwrap.wrap(line, room, break_on_hyphens=False) or [""]
            ]
        self._hang(lead, lines, lead_style or style, style)

    def verbatim(self, text: str, *, lead: str = "", style: str = "") -> None:
        """Code or a value, in which every space counts."""
        lead = self._spelled(lead)
        lines = self._spelled(text).split("\n")
        if self._wraps:
            room = max(1, self.width - len(lead))
            wrapper = textwrap.TextWrapper(room, drop_whitespace=False, break_on_hyphens=False)
            lines = [part for line in lines for part in wrapper.wrap(line) or [""]]
        self._hang(lead, lines, "", style)

    def labelled(self, indent: str, label: str, text: str, style: str, *, prose: bool) -> None:
        """`text` beside its label, or under it where the screen is narrow."""
        lead = f"{indent}{label + ':':<{_LABEL}}"
        if self.width < 56:
            self.verbatim(lead.rstrip())
            lead = f"{indent}  "
        (self.say if prose else self.verbatim)(text, lead=lead, style=style)

    def flush(self) -> None:
        # Click knows how to show colour on Windows.
        click.echo("\n".join(self._lines).rstrip("\n"), color=self._coloured)
        self._lines.clear()

    def _spelled(self, text: str) -> str:
        data = legible(text).expandtabs(4).encode(self._encoding, "backslashreplace")
        return data.decode(self._encoding)

    def _hang(self, lead: str, lines: list[str], lead_style: str, style: str) -> None:
        for line in lines:
            whole = printable(lead + line)
            start, rest = whole[: len(lead)], whole[len(lead) :]
            self._lines.append(self._styled(start, lead_style) + self._styled(rest, style))
            lead = " " * len(lead)

    def _styled(self, text: str, style: str) -> str:
        if not (self._coloured and style and text.strip()):
            return text
        return click.style(text, bold=True) if style == "bold" else click.style(text, fg=style)
