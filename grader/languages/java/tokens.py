"""Tokenizes Java source for `grader similarity`. It needs no JDK, and the code need not compile."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from grader.languages.tokens import IDENTIFIER, TokenSequence, is_name, number_token, string_token

# A string or a comment may lack its end, so nothing backtracks. `>>` may close two types.
_TOKEN = re.compile(
    r"""(?sx) \n | //[^\n]* | /\* .*? (?: \*/ | \Z )
    | "{3} (?: [^"\\]+ | \\. | "(?!"") )* "{0,3} | " (?: [^"\\\n]+ | \\[^\n] )* "?
    | ' (?: [^'\\\n] | \\[^\n] \w{0,4} ) '
    | \.?\d (?: [eE][-+]\d | [\w.] )* | [\w$]+ | @\w+
    | \.\.\. | -> | :: | \+\+ | -- | && | \|\| | << | [-+*/%&|^<>=!] =? | \S"""
)
_PRIMITIVES = frozenset("boolean byte char double float int long short var void".split())
_TYPE_KEYWORDS = frozenset("class enum interface record".split())
_KEYWORDS = (_PRIMITIVES | _TYPE_KEYWORDS - {"record"}) | frozenset(
    """
    assert break case catch continue default do else extends false finally for if implements
    instanceof new null return super switch this throw throws true try while
    """.split()
)
_MODIFIERS = frozenset("abstract final private protected public static".split())
_STUB_TOKENS = 12  # A body with this many tokens is never a stub.
_STUB_BODY = re.compile(
    r"(?:throw new (?:UnsupportedOperation|NotImplemented|Runtime|IllegalState)Exception [^;]*; "
    r'|return (?:(?:null|false|true|"|0|0\.0|- 1) )?; )?'
)


@dataclass
class _Declared:
    """The names that a program declares."""

    types: set[str] = field(default_factory=set)
    methods: set[str] = field(default_factory=set)
    fields: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)


def tokenize(sources: Sequence[str]) -> list[list[TokenSequence]]:
    """Tokenize the files of one program.

    Imports, modifiers, annotations, braces and stubs (methods not written yet) are left out.
    """
    declared = _Declared()
    files = [list(_members(source, declared)) for source in sources]
    for file in files:
        for sequence in file:
            _mark_identifiers(sequence.tokens, declared)
    return files


def _split(source: str) -> list[str]:
    """Split source into tokens. A comment or text block that is never closed is read as code."""
    tokens: list[str] = _TOKEN.findall(source)
    for opening, closing in (("/*", "*/"), ('"""', '"""')):
        if tokens and tokens[-1].startswith(opening) and not tokens[-1][2:].endswith(closing):
            swallowed = tokens.pop()
            tokens += _TOKEN.findall(swallowed.replace(opening, " "))
    return tokens


def _lex(source: str) -> Iterator[tuple[str, int]]:
    """Yield each token with its line, skipping comments, imports, annotations and modifiers."""
    line = 1
    in_import = False
    for token in _split(source):
        first = token[0]
        if first == "\n":
            line += 1
            in_import = False
        elif token.startswith(("//", "/*")):
            line += token.count("\n")
        elif in_import or token in ("import", "package"):
            in_import = token != ";"
        elif first in "\"'":
            yield string_token(token.strip(first)), line
            line += token.count("\n")
        elif first.isdigit() or (first == "." and token[1:2].isdigit()):
            yield number_token(token), line
        elif first != "@" and token not in _MODIFIERS:
            yield token, line


def _members(source: str, declared: _Declared) -> Iterator[TokenSequence]:
    """Yield each heading of a type, each field and each method. Their names go in `declared`."""
    member = TokenSequence()
    depth = 0  # Of braces within the member.
    body_start = 0  # The index of the first token in the member's braces, or 0 without any.
    for token, line in _lex(source):
        tokens = member.tokens
        has_ended = False
        if token == "{" and depth:
            depth += 1
        elif token == "{":
            type_name = _type_name(tokens)
            if type_name:  # What follows in these braces are members of their own.
                declared.types.add(type_name)
                has_ended = True
                body_start = 0
            else:
                body_start = len(tokens)
                depth = 1
        elif token == "}":
            depth = max(0, depth - 1)
            has_ended = not depth
        else:
            member.add(token, line)
            has_ended = token == ";" and not depth
        if has_ended:
            _note_declarations(tokens, body_start, declared)
            if len(tokens) > 1 and not (body_start and _is_stub(tokens[body_start:])):
                yield member
            member = TokenSequence()
            body_start = 0
    if member.tokens:
        _note_declarations(member.tokens, body_start, declared)
        yield member


def _type_name(heading: list[str]) -> str | None:
    """The name of the type that `heading` declares, or None if it declares none.

    The keyword must come first, or follow `sealed` or the arguments of an annotation. Anywhere
    else, `record` is an ordinary name.
    """
    for before, (kind, name) in zip([")", *heading], pairwise(heading), strict=False):
        if before in (")", "sealed") and kind in _TYPE_KEYWORDS:
            return name
    return None


def _is_stub(body: list[str]) -> bool:
    """Whether the body of a method is empty, or only a placeholder."""
    if len(body) >= _STUB_TOKENS:
        return False
    return bool(_STUB_BODY.fullmatch("".join(f"{token} " for token in body)))


def _note_declarations(tokens: list[str], body_start: int, declared: _Declared) -> None:
    """Add to `declared` the methods, fields and variables that one member declares."""
    is_field = not body_start or "=" in tokens[:body_start]
    for before, token, after in zip([",", *tokens], tokens, [*tokens[1:], ";"], strict=False):
        if after in ("(", "=", ";", ",", ")", ":") and is_name(token):
            follows_type = before in _PRIMITIVES or before in (">", "]", "...")
            follows_type = follows_type or (is_name(before) and before not in _KEYWORDS)
            if after == "(":
                if follows_type:
                    declared.methods.add(token)
            elif follows_type or after == "=" or (is_field and before == ","):
                if is_field:
                    declared.fields.add(token)
                else:
                    declared.variables.add(token)


def _mark_identifiers(tokens: list[str], declared: _Declared) -> None:
    """Put `IDENTIFIER` before each name that the author chose.

    What the language or a library has named stays as it is, since nobody can rename that.
    """
    for index, token in enumerate(tokens):
        if token in _KEYWORDS or not is_name(token):
            continue
        if token in declared.types:
            is_own = True
        elif index > 1 and tokens[index - 1] in (".", "::"):
            is_own = _is_own_member(tokens, index, declared)
        elif token[0].isupper() and not token.isupper():  # Spelled as a library's class would be.
            is_own = (
                token in declared.variables or token in declared.fields or token in declared.methods
            )
        else:
            is_own = True
        if is_own:
            tokens[index] = IDENTIFIER + token


def _is_own_member(tokens: list[str], index: int, declared: _Declared) -> bool:
    """Whether the author chose the name after a `.` or `::`. Earlier tokens are marked already."""
    owner, separator, name = tokens[index - 2 : index + 1]
    if owner == "this":
        return True
    is_of_library = is_name(owner) and owner[0] != IDENTIFIER and owner not in _KEYWORDS
    if is_of_library or name == "length":
        return False
    if separator == "::" or tokens[index + 1 : index + 2] == ["("]:
        return name in declared.methods
    return name in declared.fields
