"""Make anybody's text safe to show: it may be read, but it commands nothing."""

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


def legible(text: str) -> str:
    """Spell out, as Python would, each character that acts or hides. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def printable(text: str) -> str:
    """Text for a terminal or a CI log: `legible`, and with no workflow command in it.

    Apply it after wrapping, which can bring `::` to the start of a line. Twice is as once.
    """
    return _INLINE_COMMAND.sub(r"##\\", _LINE_COMMAND.sub(r"\1:\\", legible(text)))


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, marked where the rest was cut."""
    return text if len(text) <= limit else text[: limit - 4] + " ..."


def excerpt(text: str, lines: int, limit: int) -> str:
    """The start and the end of a long text, within about `lines` lines and `limit` characters."""
    text = text.rstrip("\n")
    if len(text) <= limit and text.count("\n") < lines:
        return text
    head = "\n".join(text[: limit // 2].split("\n")[: lines // 2])
    tail = "\n".join(text[len(head) :][-(limit // 2) :].split("\n")[-(lines // 2) :])
    return f"{head}\n... {counted(len(text) - len(head) - len(tail), 'character')} cut ...\n{tail}"


def counted(number: int, noun: str) -> str:
    """`1 test`, `2 tests`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
