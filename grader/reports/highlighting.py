"""Turn source code into lines of HTML, coloured by Pygments with the classes of `base.css`.

Pygments' lexers take quadratic time on some odd text, and a submission can hold any text. So a
file that is too large, or too slow to lex, is shown without colour.
"""

import html
import time
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from markupsafe import Markup

from grader.languages.interface import source_suffixes
from grader.notebook_script import is_cell_name
from grader.text import clip, legible

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from pygments.token import _TokenType

MAX_LINE_LENGTH = 500
"""A longer line is clipped, and has no colour."""
MAX_HIGHLIGHTED_CHARACTERS = 50_000
"""A larger file has no colour."""

# The CPU time that lexing one file may take. Ordinary code needs about a tenth of it.
_SECONDS_PER_FILE = 0.05
_SECONDS_PER_CHARACTER = 20e-6
_TOKENS_BETWEEN_CLOCK_READS = 64

# More than a page lists, so that the staff report and the feedback page share each file's work.
_CACHED_FILES = 64

# By the start of a Pygments token type.
_CSS_CLASSES = {
    ("Comment",): "c",
    ("Keyword",): "k",
    ("Operator", "Word"): "k",
    ("Literal", "String"): "s",
    ("Literal", "Number"): "n",
    ("Name", "Class"): "f",
    ("Name", "Function"): "f",
}

_Token = tuple[str, str]
"""A CSS class, which is empty for no colour, and a piece of the source."""


@lru_cache(maxsize=_CACHED_FILES)
def highlight(file: str, source: str) -> tuple[Markup, ...]:
    """Return one piece of HTML for each line of `source`. The file's name gives its language."""
    lines = legible(source).removesuffix("\n").split("\n")
    # One match in a long line could take very long, so the lexer gets an empty line instead.
    text = "".join(f"{line}\n" if len(line) <= MAX_LINE_LENGTH else "\n" for line in lines)
    tokens = _lex(file, text) or [("", text)]
    html_lines = _to_html(tokens).removesuffix("\n").split("\n")

    shown = []
    for line, html_line in zip(lines, html_lines, strict=True):
        if len(line) <= MAX_LINE_LENGTH:
            shown.append(Markup(html_line))
        else:
            shown.append(Markup.escape(clip(line, MAX_LINE_LENGTH)))
    return tuple(shown)


def _lex(file: str, text: str) -> list[_Token] | None:
    """Split `text` into tokens, or return None if it must be shown without colour."""
    if len(text) > MAX_HIGHLIGHTED_CHARACTERS:
        return None
    lexer = _lexer_for(".py" if is_cell_name(file) else PurePosixPath(file).suffix)
    if lexer is None:
        return None
    deadline = time.thread_time() + _SECONDS_PER_FILE + _SECONDS_PER_CHARACTER * len(text)
    tokens = []
    # Unlike `get_tokens`, this strips no blank lines, so the line numbers stay right.
    for _, token_type, piece in lexer.get_tokens_unprocessed(text):
        tokens.append((_css_class(token_type), piece))
        if len(tokens) % _TOKENS_BETWEEN_CLOCK_READS == 0 and time.thread_time() > deadline:
            return None
    # The page must show the source as it was graded, even if a lexer drops some of it.
    if "".join(piece for _, piece in tokens) != text:
        return None
    return tokens


@cache
def _lexer_for(suffix: str) -> "Lexer | None":
    """Return the lexer for a source file of a language that we grade."""
    if suffix not in source_suffixes():
        return None
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        # Lexers also go by their suffix. `get_lexer_for_filename` would first search every
        # installed package for plugins, which takes longer than loading the lexer.
        return get_lexer_by_name(suffix.removeprefix("."))
    except ClassNotFound:
        return None


@cache
def _css_class(token_type: "_TokenType") -> str:
    for start, css_class in _CSS_CLASSES.items():
        if token_type[: len(start)] == start:
            return css_class
    return ""


def _to_html(tokens: list[_Token]) -> str:
    """Escape the tokens, and put each run of one colour in a span that ends with its line."""
    parts = []
    for css_class, run in groupby(tokens, key=itemgetter(0)):
        # Quotes need no escape outside a tag.
        escaped = html.escape("".join(map(itemgetter(1), run)), quote=False)
        if css_class:
            escaped = "\n".join(_span(css_class, line) for line in escaped.split("\n"))
        parts.append(escaped)
    return "".join(parts)


def _span(css_class: str, escaped: str) -> str:
    if not escaped:
        return ""
    return f'<span class="{css_class}">{escaped}</span>'
