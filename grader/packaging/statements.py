"""A Python file as top-level statements: what each defines, mentions and imports."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.files.decoding import decode_text
from grader.imports import imported_modules

_READ_BY_PYTEST = re.compile(r"pytest_\w+|pytestmark|collect_ignore\w*|__\w+__|set_?[uU]p\w*")
# Any other decorator may enter its function in a table that the tests go through.
_INERT_DECORATORS = frozenset(
    "fixture cache lru_cache contextmanager dataclass total_ordering composite".split()
)


@dataclass(frozen=True, eq=False)
class Statement:
    file: str
    lines: range
    """Counted from 0, with its decorators."""
    defines: frozenset[str]
    """Empty if it has an effect even when nothing names it."""
    words: frozenset[str]
    """Its names, and the words in its strings."""
    strings: frozenset[str]
    imports: frozenset[str]
    """Dotted names, some of which are not modules. A relative one starts with its dots."""
    is_import: bool


def statements_of(file: str, data: bytes) -> list[Statement]:
    """Nothing, if it does not parse: such a file can only be data."""
    try:
        body = ast.parse(decode_text(data)[0]).body
    except (SyntaxError, ValueError):
        return []
    spans = [_span(node) for node in body]
    found = []
    for index, (node, span) in enumerate(zip(body, spans, strict=True)):
        neighbours = spans[max(0, index - 1) : index] + spans[index + 1 : index + 2]
        shares_a_line = any(set(span) & set(other) for other in neighbours)
        names = frozenset(() if shares_a_line else _defined(node))
        strings = frozenset(_strings(node))
        found.append(
            Statement(
                file=file,
                lines=span,
                defines=frozenset() if any(map(_READ_BY_PYTEST.fullmatch, names)) else names,
                words=frozenset((*_names(node), *re.findall(r"\w+", " ".join(strings)))),
                strings=strings,
                imports=frozenset(imported_modules(node)),
                is_import=isinstance(node, ast.Import | ast.ImportFrom),
            )
        )
    return found


def without(data: bytes, dropped: Collection[Statement]) -> bytes:
    """The file, less these statements and the comments that head them."""
    if not dropped:
        return data
    lines = decode_text(data)[0].split("\n")
    gone: set[int] = set()
    for statement in dropped:
        start, stop = statement.lines.start, statement.lines.stop
        while start and lines[start - 1].startswith("#"):
            start -= 1
        while stop < len(lines) and lines[stop][:1].isspace():
            stop += 1  # comments that end its body
        while not statement.is_import and stop < len(lines) and not lines[stop]:
            stop += 1
        gone.update(range(start, stop))
    text = "\n".join(line for number, line in enumerate(lines) if number not in gone)
    return f"{text.strip()}\n".lstrip().encode()


def _span(node: ast.stmt) -> range:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return range(first - 1, node.end_lineno or node.lineno)


def _defined(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            names = [node.name]
            for decorator in node.decorator_list:
                keys = getattr(decorator, "keywords", ())
                called = _last_name(getattr(decorator, "func", decorator))
                if called not in _INERT_DECORATORS or any(key.arg == "autouse" for key in keys):
                    return []
                names += (text for key in keys if key.arg == "name" for text in _strings(key))
            return names
        case ast.Import() | ast.ImportFrom() if node.names[0].name != "*":
            return [each.asname or each.name.partition(".")[0] for each in node.names]
        case ast.Assign() | ast.AnnAssign():
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = [part for target in targets for part in ast.walk(target)]
            if not any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
                return [part.id for part in parts if isinstance(part, ast.Name)]
    return []


def _last_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _strings(node: ast.AST) -> Iterator[str]:
    """Without docstrings, whose words would seem to be uses."""
    prose = {id(each.value) for each in ast.walk(node) if isinstance(each, ast.Expr)}
    for each in ast.walk(node):
        if isinstance(each, ast.Constant) and isinstance(each.value, str) and id(each) not in prose:
            yield each.value


def _names(node: ast.AST) -> Iterator[str]:
    for each in ast.walk(node):
        if isinstance(each, ast.Name | ast.Attribute):
            yield _last_name(each)
        elif isinstance(each, ast.arg):
            yield each.arg
        elif isinstance(each, ast.ImportFrom):
            yield from (alias.name for alias in each.names)
