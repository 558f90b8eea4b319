"""Source as `grader similarity` reads it: without comments, layout or the order of functions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

OWN = "$"
"""Starts a name that the author chose, and so could change."""
TEXT = '"'
"""Starts the contents of a string."""

_QUOTE_ESCAPE = re.compile(r"""\\(["'\n])""")


@dataclass
class Passage:
    """One function, or the code between two. Each statement ends in `;`."""

    words: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    """The line of each word, from 1."""

    def add(self, word: str, line: int) -> None:
        self.words.append(word)
        self.lines.append(line)

    def cut(self, start: int) -> None:
        """Remove the words from `start` on."""
        del self.words[start:], self.lines[start:]


Tokenizer = Callable[[Sequence[str]], list[list[Passage]]]


def is_name(word: str) -> bool:
    return word[:1].isalpha() or word[:1] in ("_", "$")


def text_word(contents: str) -> str:
    """The same word whichever quotes were used."""
    if "\\" in contents:
        contents = _QUOTE_ESCAPE.sub(lambda found: found[1].strip(), contents)
    return TEXT + contents.replace("\n", "\\n")


def number_word(literal: str) -> str:
    """The same word for `1_000.`, `1000.0` and `1e3`."""
    if literal.isdigit() or len(literal) > 40:
        return literal
    try:
        return str(int(literal, 0))
    except ValueError:
        try:
            return repr(float(literal))
        except ValueError:
            return literal
