"""Tokenizes Python source for `grader similarity`.

It has its own lexer, because the standard `tokenize` gives up on faulty source and differs from
one version of Python to the next.
"""

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from grader.languages.tokens import (
    IDENTIFIER,
    STRING,
    TokenSequence,
    is_name,
    number_token,
    string_token,
)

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
_ENDS_AT_A_DOCSTRING = re.compile(r""":\s*\n[ \t]+("{3}|'{3})\Z""")
_FORMAT_FIELD = re.compile(r"(?<!\{)\{([^{}]+)\}")
_KEYWORDS = frozenset(keyword.kwlist)
_BLOCK_KEYWORDS = frozenset(
    "async class def elif else except finally for if try while with".split()
)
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
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")
# Adjacent strings are joined only up to this length, or a long series would take quadratic time.
_LONGEST_JOINED_STRING = 1000
_DOCSTRING_LEAD = 200  # So many characters are enough for a colon, an indent and the quotes.
_STUB_TOKENS = 12  # A body with this many tokens is never a stub.
_STUB_BODY = re.compile(
    r"(?:raise NotImplementedError [^;]*; "
    r'|return (?:(?:None|False|True|"|0|0\.0|- 1|\[ \]|\{ \}) )?; )?'
)


def tokenize(sources: Sequence[str]) -> list[list[TokenSequence]]:
    """Tokenize the files of one program.

    Imports, docstrings, annotations and stubs (functions not written yet) are left out.
    """
    imported: set[str] = set()
    files = [list(_split_at_functions(source, imported)) for source in sources]
    defined, members = _definitions(chain.from_iterable(files))
    library_names = imported - defined - members
    for file in files:
        file[:] = [sequence for sequence in file if not _is_stub(sequence.tokens)]
        for sequence in file:
            _mark_identifiers(sequence.tokens, defined, members, library_names)
    return files


def _lex(source: str) -> list[str]:
    """Split source into tokens. A triple quote that is never closed is dropped, with its line.

    Such a quote pairs off with the next docstring's, and so would turn all later code into strings.
    """
    tokens: list[str] = _TOKEN.findall(source)
    last = _STRING.match(tokens[-1])
    if not last or len(last[2]) == 1 or last[3].endswith(last[2]):
        return tokens
    for stray in _TOKEN.finditer(source):
        if _ENDS_AT_A_DOCSTRING.search(stray[0][-_DOCSTRING_LEAD:]):
            break
    _, newline, rest = source[stray.start() :].partition("\n")
    return _TOKEN.findall(source[: stray.start()] + newline + rest)


def _statements(source: str) -> Iterator[tuple[int, TokenSequence]]:
    """Yield the indentation and the tokens of each statement, some of them empty.

    A statement that follows a `:` on the same line counts as indented further.
    """
    statement = TokenSequence()
    line = 0
    indent = 0
    brackets: list[bool] = []  # For each open bracket, whether it is kept as a token.
    for token in _lex("\n" + source):
        first = token[0]
        if first == "\n":  # The token includes the next line's indentation.
            line += 1
            if not brackets:
                yield indent, statement
                statement = TokenSequence()
                indent = len(token[1:].expandtabs())
        elif token == ";":
            if not brackets:
                yield indent, statement
                statement = TokenSequence()
        elif first == "#":
            continue
        elif token == "\\\n":
            line += 1
        elif ('"' in token or "'" in token) and (string := _STRING.match(token)):
            _add_string(statement, string, line)
            line += token.count("\n")
        elif token in _OPENING:
            _open_bracket(statement, brackets, token, line)
        elif token in _CLOSING:
            _close_bracket(statement, brackets, token, line)
        elif token in ("def", "class") and brackets:  # A bracket was never closed.
            yield indent, statement
            statement = TokenSequence([token], [line])
            brackets = []
        elif token == ":" and _colon_opens_block(statement, brackets):
            statement.add(token, line)
            yield indent, statement
            statement = TokenSequence()
            indent += 1
        elif first.isdigit() or (first == "." and token[1:2].isdigit()):
            statement.add(number_token(token), line)
        else:
            statement.add(token, line)
    yield indent, statement


def _open_bracket(statement: TokenSequence, brackets: list[bool], token: str, line: int) -> None:
    """Parentheses that only group are dropped, because formatters add and remove them."""
    is_kept = token != "("
    if not is_kept and statement.tokens:  # Those of a call are kept.
        last = statement.tokens[-1]
        is_kept = last in (")", "]") or (is_name(last) and last not in _KEYWORDS)
    brackets.append(is_kept)
    if is_kept:
        statement.add(token, line)


def _close_bracket(statement: TokenSequence, brackets: list[bool], token: str, line: int) -> None:
    """A trailing comma is dropped, and so is the bracket if its opening one was."""
    if statement.tokens and statement.tokens[-1] == ",":
        statement.cut(-1)
    if not brackets or brackets.pop():
        statement.add(token, line)


def _colon_opens_block(statement: TokenSequence, brackets: list[bool]) -> bool:
    return not brackets and bool(statement.tokens) and statement.tokens[0] in _BLOCK_KEYWORDS


def _add_string(statement: TokenSequence, string: re.Match[str], line: int) -> None:
    """Add a string literal, joined to one just before it, and then the code in its `{}` fields."""
    prefix, quote, rest = string.groups()
    contents = rest.removesuffix(quote)
    fields = []
    if {"f", "t"} & set(prefix.lower()):
        fields = _FORMAT_FIELD.findall(contents)
        contents = _FORMAT_FIELD.sub("{}", contents)
    tokens = statement.tokens
    if tokens and tokens[-1][0] == STRING and len(tokens[-1]) < _LONGEST_JOINED_STRING:
        tokens[-1] += string_token(contents).removeprefix(STRING)
    else:
        statement.add(string_token(contents), line)
    for token in _TOKEN.findall(" ".join(fields).replace("\n", " ")):
        inner = _STRING.match(token)
        if inner:
            _, quote, rest = inner.groups()
            statement.add(string_token(rest.removesuffix(quote)), line)
        else:
            statement.add(token, line)


def _split_at_functions(source: str, imported: set[str]) -> Iterator[TokenSequence]:
    """Yield a file's sequences, and add the names that it imports to `imported`.

    A function is one sequence, with all that is nested in it. Outside functions, so is each
    decorator and each heading of a class.
    """
    sequence = TokenSequence()
    function_indent = None  # That of the `def` that is being read, if any.
    for indent, statement in _statements(source):
        tokens = statement.tokens
        if not tokens:
            continue
        head = tokens[0]
        if head == "async" and len(tokens) > 1:
            head = tokens[1]
        if function_indent is None:
            starts_sequence = head in ("def", "class", "@")
        else:
            starts_sequence = indent <= function_indent
        if starts_sequence:
            yield sequence
            sequence = TokenSequence()
            function_indent = indent if head == "def" else None
        does_nothing = len(tokens) == 1 and (head in ("pass", "...") or head[0] == STRING)
        if head in ("import", "from"):
            imported.update(_imported_names(tokens))
        elif not does_nothing:
            _add_statement(sequence, statement, is_def=head == "def")
            if function_indent is None and head in ("class", "@"):
                yield sequence
                sequence = TokenSequence()
    yield sequence


def _imported_names(tokens: list[str]) -> Iterator[str]:
    """Yield what follows `import`, except the aliases, which the author chose."""
    if "import" in tokens:
        for before, token in pairwise(tokens[tokens.index("import") :]):
            if before != "as":
                yield token


def _add_statement(sequence: TokenSequence, statement: TokenSequence, *, is_def: bool) -> None:
    tokens = statement.tokens
    # As in `x: int` or `self.x: int`.
    is_annotated = tokens[1:2] == [":"] or (tokens[1:2] == ["."] and tokens[3:4] == [":"])
    if is_def:
        _add_without_annotations(sequence, statement, colon_depth=1)
    elif is_annotated and tokens[0] not in _KEYWORDS:
        _add_without_annotations(sequence, statement, colon_depth=0)
    else:
        sequence.tokens += tokens
        sequence.lines += statement.lines
    if tokens[-1] != ":":
        sequence.add(";", statement.lines[-1])


def _add_without_annotations(
    sequence: TokenSequence, statement: TokenSequence, colon_depth: int
) -> None:
    """An annotation begins at `->`, or at a colon inside `colon_depth` brackets."""
    tokens = statement.tokens
    depth = 0
    annotation_depth = None  # The depth at which the annotation that is being skipped began.
    for index, token in enumerate(tokens):
        if depth == annotation_depth and token in (",", "=", ")", ":"):
            annotation_depth = None
        is_colon = token == ":" and depth == colon_depth and index < len(tokens) - 1
        if annotation_depth is None and (is_colon or token == "->"):
            annotation_depth = depth
        if token in _OPENING:
            depth += 1
        elif token in _CLOSING:
            depth -= 1
        if annotation_depth is None:
            sequence.add(token, statement.lines[index])


def _is_stub(tokens: list[str]) -> bool:
    """Whether a sequence is empty, or is a function with only a placeholder for a body."""
    if tokens[:1] != ["def"] or ":" not in tokens:
        return not tokens
    body = tokens[tokens.index(":") + 1 :]
    return len(body) < _STUB_TOKENS and bool(
        _STUB_BODY.fullmatch("".join(f"{token} " for token in body))
    )


def _definitions(sequences: Iterable[TokenSequence]) -> tuple[set[str], set[str]]:
    """Return the names of the program's functions and classes, and those of its members.

    The members are all of its own names that may follow a dot: the functions and classes again,
    the attributes that it assigns, and the variables of its modules and classes.
    """
    defined = set()
    assigned = set()
    for sequence in sequences:
        tokens = sequence.tokens
        in_function = tokens[:1] == ["def"]
        for index, token in enumerate(tokens[:-1]):
            if token in ("def", "class"):
                defined.add(tokens[index + 1])
            elif not in_function and (tokens[index + 1] == "=" or _stands_alone(tokens, index)):
                assigned.add(token)
            elif token == "=":
                target = index - 1
                while target > 1 and tokens[target - 1] == ".":  # `self.a, self.b = ...`
                    assigned.add(tokens[target])
                    if tokens[target - 3] != ",":
                        break
                    target -= 4
    defined = {name for name in defined if not name.endswith("__")}
    return defined, defined | assigned


def _stands_alone(tokens: list[str], index: int) -> bool:
    """Whether a token is a whole statement, as a data class's field is without its annotation."""
    return tokens[index + 1] == ";" and (not index or tokens[index - 1] == ";")


def _bound_names(tokens: list[str]) -> set[str]:
    """The tokens that a sequence assigns to, loops with, or takes as parameters."""
    bound = {token for token, after in pairwise(tokens) if after in ("=", "in", "+=")}
    if tokens[:1] == ["def"] and ":" in tokens:
        for before, token in pairwise(tokens[: tokens.index(":")]):
            if before != "=":
                bound.add(token)
    return bound


def _mark_identifiers(
    tokens: list[str], defined: set[str], members: set[str], imported: set[str]
) -> None:
    """Put `IDENTIFIER` before each name that the author chose.

    What the language or a library has named stays as it is, since nobody can rename that.
    """
    bound = _bound_names(tokens)
    before = ""
    for index, token in enumerate(tokens):
        if token not in _KEYWORDS and is_name(token):
            is_called = tokens[index + 1 : index + 2] == ["("]
            if before in (".", "def"):
                is_own = token in (defined if is_called else members)
            elif token in _BUILTINS and is_called:
                is_own = token in defined
            elif token in _BUILTINS:
                # A builtin function that is not called is more likely a variable, such as `max`.
                is_used_uncalled = token in _TYPES or token[0].isupper() or before == "@"
                is_own = token in bound or not is_used_uncalled
            else:
                is_own = token not in imported
            if is_own:
                tokens[index] = IDENTIFIER + token
        before = token
