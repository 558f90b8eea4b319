"""Split a Python file into top-level statements, and remove some of them from its text."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.files.decoding import decode_text
from grader.imports import imported_modules
from grader.languages.python.authoring import syntax

_READ_BY_PYTEST = re.compile(r"pytest_\w+|pytestmark|collect_ignore\w*|__\w+__|set_?[uU]p\w*")
# Any other decorator may enter its function in a table that the tests go through.
_INERT_DECORATORS = frozenset(
    "fixture cache lru_cache contextmanager dataclass total_ordering composite staticmethod "
    "classmethod property".split()
)


@dataclass(frozen=True, eq=False)
class Statement:
    """One top-level statement of a file: what it defines, mentions and imports."""

    file: str
    lines: range
    """Its lines, with those of its decorators, counted from 0."""
    defines: frozenset[str]
    """Empty if it has an effect even when nothing names it."""
    words: frozenset[str]
    """Its names, and the words in its strings."""
    strings: frozenset[str]
    imports: frozenset[str]
    """Dotted names, some of which are not modules. A relative one starts with its dots."""
    is_import: bool


def statements_of(file: str, data: bytes) -> list[Statement]:
    """The file's statements. One that does not parse can only be data, and has none."""
    try:
        body = ast.parse(decode_text(data)[0]).body
    except (SyntaxError, ValueError):
        return []
    spans = [_span(node) for node in body]
    found = []
    for index, (node, span) in enumerate(zip(body, spans, strict=True)):
        neighbours = spans[max(0, index - 1) : index] + spans[index + 1 : index + 2]
        shares_a_line = any(set(span) & set(other) for other in neighbours)
        names = frozenset(_defined(node))
        if shares_a_line or any(map(_READ_BY_PYTEST.fullmatch, names)):
            names = frozenset()  # it cannot be removed alone, or pytest uses it unasked
        strings = frozenset(_strings(node))
        found.append(
            Statement(
                file=file,
                lines=span,
                defines=names,
                words=frozenset((*_names(node), *re.findall(r"\w+", " ".join(strings)))),
                strings=strings,
                imports=frozenset(imported_modules(node)),
                is_import=isinstance(node, ast.Import | ast.ImportFrom),
            )
        )
    return found


def without(data: bytes, dropped: Collection[Statement]) -> bytes:
    """The file without these statements, and without the comments that belong to them."""
    if not dropped:
        return data
    lines = decode_text(data)[0].split("\n")
    removed: set[int] = set()
    for statement in dropped:
        removed.update(_lines_with_comments(statement, lines))
    text = "\n".join(line for number, line in enumerate(lines) if number not in removed)
    return f"{text.strip()}\n".lstrip().encode()


def _lines_with_comments(statement: Statement, lines: list[str]) -> range:
    start = statement.lines.start
    stop = statement.lines.stop
    while start and lines[start - 1].startswith("#"):
        start -= 1  # comments above it
    while stop < len(lines) and lines[stop][:1].isspace():
        stop += 1  # comments that end its body
    while not statement.is_import and stop < len(lines) and not lines[stop]:
        stop += 1  # blank lines below it
    return range(start, stop)


def _span(node: ast.stmt) -> range:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return range(first - 1, node.end_lineno or node.lineno)


def _defined(node: ast.stmt) -> list[str]:
    """The names that a statement defines, if defining them is all that it does."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return definition_names(node)
        case ast.Import() | ast.ImportFrom() if node.names[0].name != "*":
            return list(map(syntax.imported_name, node.names))
        case ast.Assign() | ast.AnnAssign():
            names = []
            for target in syntax.targets_of(node):
                for part in ast.walk(target):
                    if isinstance(part, ast.Attribute | ast.Subscript):
                        return []  # it changes an object
                    if isinstance(part, ast.Name):
                        names.append(part.id)
            return names
    return []


def definition_names(node: syntax.Function | ast.ClassDef) -> list[str]:
    """Its name, and any from `@fixture(name=...)`. Empty if it has an effect when not named."""
    names = [node.name]
    for decorator in node.decorator_list:
        if _last_name(getattr(decorator, "func", decorator)) not in _INERT_DECORATORS:
            return []
        for keyword in getattr(decorator, "keywords", ()):
            if keyword.arg == "autouse":
                return []
            if keyword.arg == "name":
                names += _strings(keyword)
    return names


def _last_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _strings(node: ast.AST) -> Iterator[str]:
    """The string constants, without docstrings, whose words would look like uses of names."""
    prose = {id(each.value) for each in ast.walk(node) if isinstance(each, ast.Expr)}
    for each in ast.walk(node):
        if isinstance(each, ast.Constant) and isinstance(each.value, str) and id(each) not in prose:
            yield each.value


def _names(node: ast.AST) -> Iterator[str]:
    """Every variable, attribute, parameter and imported name that the code mentions."""
    for each in ast.walk(node):
        if isinstance(each, ast.Name | ast.Attribute):
            yield _last_name(each)
        elif isinstance(each, ast.arg):
            yield each.arg
        elif isinstance(each, ast.ImportFrom):
            yield from (alias.name for alias in each.names)
