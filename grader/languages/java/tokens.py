"""Java source as passages. It needs no JDK, and the source need not compile."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from grader.languages.tokens import OWN, Passage, is_name, number_word, text_word

# A string or a comment may lack its end, so nothing backtracks. `>>` may close two types.
_TOKEN = re.compile(
    r"""(?sx) \n | //[^\n]* | /\* .*? (?: \*/ | \Z )
    | "{3} (?: [^"\\]+ | \\. | "(?!"") )* "{0,3} | " (?: [^"\\\n]+ | \\[^\n] )* "?
    | ' (?: [^'\\\n] | \\[^\n] \w{0,4} ) '
    | \.?\d (?: [eE][-+]\d | [\w.] )* | [\w$]+ | @\w+
    | \.\.\. | -> | :: | \+\+ | -- | && | \|\| | << | [-+*/%&|^<>=!] =? | \S"""
)
_PRIMITIVES = frozenset("boolean byte char double float int long short var void".split())
_KINDS = frozenset("class enum interface record".split())
_KEYWORDS = (_PRIMITIVES | _KINDS - {"record"}) | frozenset(
    """
    assert break case catch continue default do else extends false finally for if implements
    instanceof new null return super switch this throw throws true try while
    """.split()
)
_MODIFIERS = frozenset("abstract final private protected public static".split())
_STUB = re.compile(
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


def passages(sources: Sequence[str]) -> list[list[Passage]]:
    """Imports, modifiers, annotations, braces and methods not written yet are left out."""
    declared = _Declared()
    files = [list(_members(source, declared)) for source in sources]
    for file in files:
        for passage in file:
            _mark_own_names(passage.words, declared)
    return files


def _words(source: str) -> Iterator[tuple[str, int]]:
    line, in_import = 1, False
    for token in _TOKEN.findall(source):
        first = token[0]
        if first == "\n":
            line, in_import = line + 1, False
        elif token.startswith(("//", "/*")):
            line += token.count("\n")
        elif in_import or token in ("import", "package"):
            in_import = token != ";"
        elif first in "\"'":
            yield text_word(token.strip(first)), line
            line += token.count("\n")
        elif first.isdigit() or (first == "." and token[1:2].isdigit()):
            yield number_word(token), line
        elif first != "@" and token not in _MODIFIERS:
            yield token, line


def _members(source: str, declared: _Declared) -> Iterator[Passage]:
    """Each heading of a type, each field and each method."""
    member, depth, body = Passage(), 0, 0  # The depth is of braces within the member.
    for word, line in _words(source):
        words = member.words
        if word == "{" and not depth and (name := _type_name(words)):
            declared.types.add(name)
            has_ended, body = True, 0
        elif word == "{":
            body = body if depth else len(words)
            depth, has_ended = depth + 1, False
        elif word == "}":
            depth = max(0, depth - 1)
            has_ended = not depth
        else:
            member.add(word, line)
            has_ended = word == ";" and not depth
        if has_ended:
            _note_declarations(words, body, declared)
            if len(words) > 1 and not (body and _is_stub(words[body:])):
                yield member
            member, body = Passage(), 0
    if member.words:
        _note_declarations(member.words, body, declared)
        yield member


def _type_name(heading: list[str]) -> str | None:
    """The arguments of an annotation may come first. `record` may be a mere name."""
    for before, (kind, name) in zip([")", *heading], pairwise(heading), strict=False):
        if before in (")", "sealed") and kind in _KINDS:
            return name
    return None


def _is_stub(body: list[str]) -> bool:
    return len(body) < 12 and bool(_STUB.fullmatch("".join(f"{word} " for word in body)))


def _note_declarations(words: list[str], body: int, declared: _Declared) -> None:
    is_field = not body or "=" in words[:body]
    for before, word, after in zip([",", *words], words, [*words[1:], ";"], strict=False):
        if after in ("(", "=", ";", ",", ")", ":") and is_name(word):
            follows_type = before in _PRIMITIVES or before in (">", "]", "...")
            follows_type = follows_type or (is_name(before) and before not in _KEYWORDS)
            if after == "(":
                if follows_type:
                    declared.methods.add(word)
            elif follows_type or after == "=" or (is_field and before == ","):
                (declared.fields if is_field else declared.variables).add(word)


def _mark_own_names(words: list[str], declared: _Declared) -> None:
    """What the language or a library has named stays as it is: nobody can rename that."""
    for place, word in enumerate(words):
        if word in _KEYWORDS or not is_name(word):
            continue
        after = words[place + 1] if place + 1 < len(words) else ""
        if word in declared.types:
            is_own = True
        elif place > 1 and words[place - 1] in (".", "::"):
            owner = words[place - 2]
            is_library = is_name(owner) and owner[0] != OWN and owner not in _KEYWORDS
            is_method = after == "(" or words[place - 1] == "::"
            is_known = word in (declared.methods if is_method else declared.fields)
            is_own = owner == "this" or (is_known and not is_library and word != "length")
        elif word[0].isupper() and not word.isupper():
            is_own = word in declared.variables or word in declared.fields
            is_own = is_own or word in declared.methods
        else:
            is_own = True
        if is_own:
            words[place] = OWN + word
