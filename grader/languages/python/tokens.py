"""Python source as passages. `tokenize` gives up on faulty source, and differs by version."""

import keyword
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from grader.languages.tokens import OWN, TEXT, Passage, is_name, number_word, text_word

# A string may lack its end, so nothing backtracks.
_TOKEN = re.compile(
    r"""(?sx) \n[ \t]* | \#[^\n]* | \\\n
    | (?i: [rbuft] | [bft]r | r[bft] )?
      (?: "{3} (?: [^"\\]+ | \\. | "(?!"") )* "{0,3} | " (?: [^"\\\n]+ | \\. )* "?
        | '{3} (?: [^'\\]+ | \\. | '(?!'') )* '{0,3} | ' (?: [^'\\\n]+ | \\. )* '? )
    | \.?\d (?: [eE][-+]\d | [\w.] )* | \w+
    | \.\.\. | -> | (?: \*\* | // | << | >> | [-+*/%&|^@<>=!:] ) =? | \S"""
)
_STRING = re.compile(r"""(?s)(\w{0,2})("{3}|'{3}|["'])(.*)""")
_FIELD = re.compile(r"(?<!\{)\{([^{}]+)\}")
_KEYWORDS = frozenset(keyword.kwlist)
_HEADS = frozenset("async class def elif else except finally for if try while with".split())
# Listed, because `dir(builtins)` depends on the interpreter and on who has started it.
_BUILTINS = frozenset(
    """
    abs all any bin bool bytearray bytes callable chr classmethod complex dict divmod enumerate
    eval exit filter float format frozenset getattr hasattr hash hex id input int isinstance
    issubclass iter len list map max min next object oct open ord pow print property range repr
    reversed round set setattr slice sorted staticmethod str sum super tuple type zip __name__
    AssertionError AttributeError EOFError Exception FileNotFoundError IndexError KeyError
    NotImplemented NotImplementedError OSError RuntimeError StopIteration TypeError ValueError
    ZeroDivisionError
    """.split()
)
_TYPES = frozenset("bool dict float int list object set str tuple __name__".split())
_STUB = re.compile(
    r"(?:raise NotImplementedError [^;]*; "
    r'|return (?:(?:None|False|True|"|0|0\.0|- 1|\[ \]|\{ \}) )?; )?'
)


def passages(sources: Sequence[str]) -> list[list[Passage]]:
    """Imports, docstrings, annotations and functions that are not written yet are left out."""
    imported: set[str] = set()
    files = [list(_split(source, imported)) for source in sources]
    everything = [passage for file in files for passage in file]
    defined, members = _definitions(everything)
    files = [[passage for passage in file if not _is_stub(passage.words)] for file in files]
    for passage in everything:
        _mark_own_names(passage.words, defined, members, imported - defined - members)
    return files


def _statements(source: str) -> Iterator[tuple[int, Passage]]:
    """Each statement with its indentation. One that follows a `:` on its line counts as deeper."""
    statement, line, indent = Passage(), 0, 0
    brackets: list[bool] = []  # whether each open one is kept
    for token in _TOKEN.findall("\n" + source):
        first, words = token[0], statement.words
        if first == "\n" or token == ";":
            line += first == "\n"
            if not brackets:
                yield indent, statement
                statement = Passage()
            if first == "\n" and not brackets:
                indent = len(token[1:].expandtabs())
        elif first == "#" or token == "\\\n":
            line += first != "#"
        elif ('"' in token or "'" in token) and (string := _STRING.match(token)):
            _add_string(statement, string, line)
            line += token.count("\n")
        elif token in ("(", "[", "{"):
            # Formatters add and remove the parentheses that only group.
            last = words[-1] if words else "if"
            is_call = last in (")", "]") or (is_name(last) and last not in _KEYWORDS)
            brackets.append(token != "(" or is_call)
            if brackets[-1]:
                statement.add(token, line)
        elif token in (")", "]", "}"):
            if words and words[-1] == ",":
                statement.cut(-1)
            if not brackets or brackets.pop():
                statement.add(token, line)
        elif token in ("def", "class") and brackets:  # A bracket was never closed.
            yield indent, statement
            statement, brackets = Passage([token], [line]), []
        elif token == ":" and not brackets and words and words[0] in _HEADS:
            statement.add(token, line)
            yield indent, statement
            statement, indent = Passage(), indent + 1
        else:
            is_number = first.isdigit() or (first == "." and token[1:2].isdigit())
            statement.add(number_word(token) if is_number else token, line)
    yield indent, statement


def _add_string(statement: Passage, string: re.Match[str], line: int) -> None:
    prefix, quote, rest = string.groups()
    contents, fields = rest.removesuffix(quote), []
    if {"f", "t"} & set(prefix.lower()):
        fields = _FIELD.findall(contents)
        contents = _FIELD.sub("{}", contents)
    if statement.words and statement.words[-1][0] == TEXT and len(statement.words[-1]) < 1000:
        statement.words[-1] += text_word(contents)[1:]
    else:
        statement.add(text_word(contents), line)
    for token in _TOKEN.findall(" ".join(fields).replace("\n", " ")):
        inner = _STRING.match(token)
        statement.add(text_word(inner[3].removesuffix(inner[2])) if inner else token, line)


def _split(source: str, imported: set[str]) -> Iterator[Passage]:
    """A function is one passage, with all that is nested in it."""
    passage, function = Passage(), None
    for indent, statement in _statements(source):
        words = statement.words
        if not words:
            continue
        head = words[words[0] == "async" and len(words) > 1]
        has_ended = function is not None and indent <= function
        if has_ended or (function is None and head in ("def", "class", "@")):
            yield passage
            passage, function = Passage(), indent if head == "def" else None
        if head in ("import", "from"):
            names = words[words.index("import") :] if "import" in words else []
            imported.update(b for a, b in pairwise(names) if a != "as")
        elif len(words) > 1 or not (head in ("pass", "...") or head[0] == TEXT):
            _copy_without_annotations(statement, passage, head == "def")
            if function is None and head in ("class", "@"):
                yield passage
                passage = Passage()
    yield passage


def _copy_without_annotations(statement: Passage, passage: Passage, is_def: bool) -> None:
    words = statement.words
    is_typed = words[1:2] == [":"] or (words[1:2] == ["."] and words[3:4] == [":"])
    if is_def or (is_typed and words[0] not in _KEYWORDS):
        depth, skipping = 0, None  # the depth at which an annotation began
        for place, word in enumerate(words):
            if depth == skipping and word in (",", "=", ")", ":"):
                skipping = None
            is_colon = word == ":" and depth == is_def and place < len(words) - 1
            if skipping is None and (is_colon or word == "->"):
                skipping = depth
            depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
            if skipping is None:
                passage.add(word, statement.lines[place])
    else:
        passage.words += words
        passage.lines += statement.lines
    if words[-1] != ":":
        passage.add(";", statement.lines[-1])


def _is_stub(words: list[str]) -> bool:
    if words[:1] != ["def"] or ":" not in words:
        return not words
    body = words[words.index(":") + 1 :]
    return len(body) < 12 and bool(_STUB.fullmatch("".join(f"{word} " for word in body)))


def _definitions(everything: list[Passage]) -> tuple[set[str], set[str]]:
    """The names of the program's functions and classes, and those that may follow a dot."""
    defined, assigned = set(), set()
    for passage in everything:
        words = passage.words
        in_function = words[:1] == ["def"]
        for place, word in enumerate(words[:-1]):
            if word in ("def", "class"):
                defined.add(words[place + 1])
            elif not in_function and (words[place + 1] == "=" or _stands_alone(words, place)):
                assigned.add(word)
            elif word == "=":
                target = place - 1
                while target > 1 and words[target - 1] == ".":  # `self.a, self.b = ...`
                    assigned.add(words[target])
                    target = target - 4 if words[target - 3] == "," else 0
    defined = {name for name in defined if not name.endswith("__")}
    return defined, defined | assigned


def _stands_alone(words: list[str], place: int) -> bool:
    """As a data class's field does, once its annotation is gone."""
    return words[place + 1] == ";" and (not place or words[place - 1] == ";")


def _mark_own_names(
    words: list[str], defined: set[str], members: set[str], imported: set[str]
) -> None:
    """What the language or a library has named stays as it is: nobody can rename that."""
    bound = {a for a, b in pairwise(words) if b in ("=", "in", "+=")}
    if words[:1] == ["def"] and ":" in words:
        bound.update(b for a, b in pairwise(words[: words.index(":")]) if a != "=")
    before = ""
    for place, word in enumerate(words):
        if word not in _KEYWORDS and is_name(word):
            is_called = words[place + 1 : place + 2] == ["("]
            if before in (".", "def"):
                is_own = word in (defined if is_called else members)
            elif word in _BUILTINS and is_called:
                is_own = word in defined
            elif word in _BUILTINS:
                is_own = word in bound or not (word in _TYPES or word[0].isupper() or before == "@")
            else:
                is_own = word not in imported
            if is_own:
                words[place] = OWN + word
        before = word
