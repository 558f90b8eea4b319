"""Source code as lines of HTML, coloured by the classes that the pages' style sheet has.

Five colours need only one pattern a language. Pygments takes longer to load its Python lexer
than both pages take to render, and some of its patterns are quadratic on odd text.
"""

import keyword
import re
from collections.abc import Sequence
from functools import lru_cache

from markupsafe import Markup

from grader.text import clip, legible

_LINE_LENGTH = 500
_JAVA_KEYWORDS = """
    abstract assert boolean break byte case catch char class continue default do double else enum
    extends false final finally float for if implements import instanceof int interface long new
    null package private protected public record return short static super switch synchronized
    this throw throws true try var void volatile while
"""


def _pattern(comment: str, defines: str, keywords: Sequence[str]) -> str:
    """Groups are named after their classes. A string may lack its end, so nothing backtracks."""
    return rf"""(?sx)
        (?P<c> {comment} )
      | (?P<s> "{{3}} (?: [^"\\] | \\. | "(?!"") )* "{{0,3}} | " (?: [^"\\\n] | \\. )* "?
             | '{{3}} (?: [^'\\] | \\. | '(?!'') )* '{{0,3}} | ' (?: [^'\\\n] | \\. )* '? )
      | \b (?: (?P<k> (?: {"|".join(keywords)} ) \b )
             | (?P<f> (?: {"|".join(f"(?<={word}[ ])" for word in defines.split())} ) \w+ )
             | (?P<n> \d [\w.]* ) )
    """


_PATTERNS = {
    "py": _pattern(r"\#[^\n]*", "def class", keyword.kwlist),
    "java": _pattern(r"//[^\n]* | /\* .*? (?:\*/|\Z)", "class enum record", _JAVA_KEYWORDS.split()),
}


@lru_cache(maxsize=32)
def highlight(file: str, source: str) -> tuple[Markup, ...]:
    """One piece of HTML for each line of `source`. The name of the file gives its language."""
    text = legible(source).removesuffix("\n")
    # Quotes need no escape outside a tag, and no pattern can match a part of these three.
    html = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if pattern := _PATTERNS.get(file.rpartition(".")[2]):
        html = re.sub(pattern, _coloured, html)
    return tuple(
        Markup(coloured) if len(line) <= _LINE_LENGTH else Markup.escape(clip(line, _LINE_LENGTH))
        for line, coloured in zip(text.split("\n"), html.split("\n"), strict=True)
    )


def _coloured(token: re.Match[str]) -> str:
    opening = f'<span class="{token.lastgroup}">'
    return opening + token[0].replace("\n", f"</span>\n{opening}") + "</span>"
