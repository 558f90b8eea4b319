"""Tell a comment that explains something from a reminder, or from code that was switched off."""

import re

_MAX_LINE_READ = 200
_REMINDER = re.compile(r"\W*(TODO|FIXME)\b")
_STRING = re.compile(r""""[^"]*"|(?<!\w)'[^']*'""")
_TRAILING_COMMENT = re.compile(r"\s(#|//).*")
_KEYWORD = re.compile(
    r"\b(and|as|class|def|elif|else|except|extends|final|for|from|if|implements|import|in|is|new"
    r"|not|or|private|protected|public|raise|return|static|throws?|void|while|with)\b"
)
_JAVA_STATEMENT = re.compile(r".*[;{}]|(if|for|while) ?\(.*\)|else|@Override")
_PYTHON_STATEMENT = re.compile(
    r"[\w.\[\], ]+ ?[-+*/]?=.+"  # an assignment
    r"|[a-z_][\w.]*\(.*\)"  # a call
    r"|(def|class|if|elif|else|for|while|try|except|with)\b.*:"
    r"|(return|raise|import|from|assert) .+|return|pass|break|continue"
)
# Code puts an operator or a keyword between two names, but for Java's `Card first`.
_TWO_WORDS = re.compile(r"\w \w")
_THREE_WORDS = re.compile(r"\w \w+ \w")


def explains(comment: str, *, may_be_code: bool = True) -> bool:
    """Return whether some line of a comment, with or without its marks, is written for a reader."""
    for line in comment.splitlines():
        text = line[:_MAX_LINE_READ].strip().strip("#/* \t")
        is_code = may_be_code and _is_code(text)
        if re.search(r"\w", text) and not _REMINDER.match(text) and not is_code:
            return True
    return False


def _is_code(text: str) -> bool:
    code = _TRAILING_COMMENT.sub("", _STRING.sub('""', text)).strip()
    without_keywords = _KEYWORD.sub("+", code)
    if _JAVA_STATEMENT.fullmatch(code):
        return not _THREE_WORDS.search(without_keywords)
    return bool(_PYTHON_STATEMENT.fullmatch(code)) and not _TWO_WORDS.search(without_keywords)
