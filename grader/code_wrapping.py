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
    for piece in _pieces(tokens):
        if current and len((current + piece).rstrip()) > _WIDTH:
            lines.append(current.rstrip())
            current = indent + "    "
        current += piece
    return "\n".join([*lines, current])


def _pieces(tokens: list[str]) -> list[str]:
    """Join the tokens between which a line should not break, as in a short call."""
    depth = 0
    depths = {}
    for index, token in enumerate(tokens):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        elif token == ", " and index + 1 < len(tokens):
            depths[index + 1] = depth
    if not depths:
        return ["".join(tokens)]
    outermost = min(depths.values())
    breaks = [index for index, each in depths.items() if each == outermost]
    pieces = []
    for start, end in zip([0, *breaks], [*breaks, len(tokens)], strict=True):
        part = tokens[start:end]
        pieces += _pieces(part) if len("".join(part)) > _WIDTH - 4 else ["".join(part)]
    return pieces
