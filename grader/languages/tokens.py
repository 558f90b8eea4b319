"""What the tokenizers of all languages share. Runs in the grader, for `grader similarity`.

A tokenizer drops whatever a copier can change for free: comments, layout and the order of
functions. It also marks the names that the author chose, so that renaming them changes nothing.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

IDENTIFIER = "$"
"""The prefix of a name that the author chose, and so could change."""
STRING = '"'
"""The prefix of the contents of a string literal."""

_LONGEST_NUMBER = 40

_QUOTE_ESCAPE = re.compile(r"""\\(["'\n])""")


@dataclass
class TokenSequence:
    """The tokens of one function, or of the code between two. Each statement ends in `;`."""

    tokens: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    """The line of each token, from 1."""

    def add(self, token: str, line: int) -> None:
        self.tokens.append(token)
        self.lines.append(line)

    def cut(self, start: int) -> None:
        """Remove the tokens from `start` on."""
        del self.tokens[start:], self.lines[start:]


Tokenizer = Callable[[Sequence[str]], list[list[TokenSequence]]]
"""Takes the text of each file of one program, and returns the sequences of each file."""


def is_name(token: str) -> bool:
    return token[:1].isalpha() or token[:1] in ("_", "$")


def string_token(contents: str) -> str:
    """The token for a string literal, which is the same whichever quotes were used."""
    if "\\" in contents:
        contents = _QUOTE_ESCAPE.sub(lambda found: found[1].strip(), contents)
    return STRING + contents.replace("\n", "\\n")


def number_token(literal: str) -> str:
    """The token for a number, which is the same for `1_000.`, `1000.0` and `1e3`."""
    if literal.isdigit() or len(literal) > _LONGEST_NUMBER:
        return literal
    try:
        return str(int(literal, 0))
    except ValueError:
        try:
            return repr(float(literal))
        except ValueError:
            return literal
