"""Make untrusted text safe to show, and cut it to size.

Safe text cannot control a terminal, hide characters, or be taken for a command by a CI runner.
"""

import re

_UNPRINTABLE = re.compile(
    "["
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, and so every escape sequence
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # these reorder the text around them
    "\u2028\u2029"  # line ends to some readers only
    "\u200b\u2060\ufeff"  # invisible, so two unequal values would look alike
    "\ud800-\udfff\ufffe\uffff"  # UTF-8 or XML cannot hold these
    "]"
)
# GitHub obeys `::name` after any indentation, and `##[name]` anywhere. Azure has `##vso[`.
_LINE_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"##(?=(?:vso)?\[)", re.IGNORECASE)
_CUT_MARK = " ..."


def legible(text: str) -> str:
    """Replace control and invisible characters by Python escapes. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(_python_escape, text.replace("\r\n", "\n"))


def _python_escape(character: re.Match[str]) -> str:
    return ascii(character[0]).strip("'")


def printable(text: str) -> str:
    """Make text `legible`, and break any CI workflow command in it, for a terminal or a log.

    Apply it after wrapping, which can bring `::` to the start of a line. It is idempotent.
    """
    return _INLINE_COMMAND.sub(r"##\\", _LINE_COMMAND.sub(r"\1:\\", legible(text)))


def clip(text: str, limit: int) -> str:
    """Cut text to at most `limit` characters, and mark the cut."""
    if len(text) <= limit:
        return text
    return text[: limit - len(_CUT_MARK)] + _CUT_MARK


def excerpt(text: str, lines: int, limit: int) -> str:
    """Keep the start and the end of a long text, in about `lines` lines and `limit` characters."""
    text = text.rstrip("\n")
    if len(text) <= limit and text.count("\n") < lines:
        return text
    half_lines = lines // 2
    half_limit = limit // 2
    head = "\n".join(text[:half_limit].split("\n")[:half_lines])
    rest = text[len(head) :]
    tail = "\n".join(rest[-half_limit:].split("\n")[-half_lines:])
    return f"{head}\n... {counted(len(rest) - len(tail), 'character')} cut ...\n{tail}"


def counted(number: int, noun: str) -> str:
    """Put a number before a noun: `1 test`, `2 tests`."""
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def percentage(share: float, decimals: int = 0) -> str:
    """Show a share from 0 to 1, with halves rounded up. Only none is 0%, and only all is 100%."""
    steps = 100 * 10**decimals
    rounded = int(round(share * steps, 6) + 0.5)
    if 0 < share < 1:
        rounded = min(max(rounded, 1), steps - 1)
    return f"{100 * rounded / steps:g}%"
