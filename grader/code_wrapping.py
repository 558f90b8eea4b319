"""Breaks long statements of Python or Java, so that they fit a terminal and still run."""

import re

_WIDTH = 64
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|, |  (?:#|//) .*|.""")


def wrap_statement(line: str) -> str:
    """Break a line after its outermost commas. A comment that does not fit goes above it."""
    if len(line) <= _WIDTH or line.startswith(("#", "//")) or "\n" in line:
        return line
    tokens = _TOKEN.findall(line)
    indent = " " * (len(line) - len(line.lstrip()))
    lines = []
    if tokens[-1].startswith(("  #", "  //")):
        lines.append(indent + tokens.pop().strip())
    current = ""
    for piece in _pieces(tokens, _breaks(tokens), 0, len(tokens)):
        if current and len((current + piece).rstrip()) > _WIDTH:
            lines.append(current.rstrip())
            current = indent + "    "
        current += piece
    return "\n".join([*lines, current])


def _breaks(tokens: list[str]) -> dict[int, int]:
    """Find the tokens inside brackets before which a line may break, each with its depth."""
    depth = 0
    breaks = {}
    for index, token in enumerate(tokens, 1):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        elif depth and (token == ", " or "".join(tokens[index - 1 : index + 4]) == " for "):
            breaks[index] = 2 * depth - (token != ", ")  # rather before a `for`
    return breaks


def _pieces(tokens: list[str], breaks: dict[int, int], start: int, end: int) -> list[str]:
    """Split a run of tokens at its outermost breaks, until each piece fits a line."""
    text = "".join(tokens[start:end])
    inside = {index: depth for index, depth in breaks.items() if start < index < end}
    if len(text) <= _WIDTH - 4 or not inside:
        return [text]
    least = min(inside.values())
    outermost = [index for index, depth in inside.items() if depth == least]
    pieces = []
    for first, last in zip([start, *outermost], [*outermost, end], strict=True):
        pieces += _pieces(tokens, inside, first, last)
    return pieces
