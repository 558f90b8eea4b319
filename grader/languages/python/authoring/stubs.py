"""Turn one file of a solution into its stub."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import libcst as cst

from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.directives import (
    PROVIDED,
    STUDENT,
    code_of,
    mark_of,
    without_comments,
    without_marks,
)
from grader.languages.python.authoring.fields import undeclared_fields
from grader.languages.python.authoring.unimplemented import Unwritten

_TO_DO = cst.parse_statement("raise NotImplementedError")
_PASS = cst.parse_statement("pass")
_BLANK = cst.EmptyLine(indent=False)
_TECHNIQUES = ("cache", "lru_cache")
_ENUM_HOOKS = ("__init__", "__new__", "_generate_next_value_")
_HOOKS = ("__init_subclass__", "__set_name__", "__class_getitem__")
_RECORDS = re.compile(r"dataclass|define|frozen|NamedTuple|TypedDict|BaseModel")


@dataclass(frozen=True)
class Needs:
    """What keeps a private name or an import in the stub."""

    names: frozenset[str] = frozenset()
    """Variables of this module that kept code reads, here or in another file."""
    members: frozenset[str] = frozenset()
    """Attributes that kept code or the tests read."""
    star: bool = False
    """Kept code reads a name that only `import *` can have bound."""


@dataclass(frozen=True)
class _Note:
    """A comment in place of a statement."""

    text: str


def _parsed(node: cst.CSTNode) -> Any:
    return syntax.parse(code_of(node), "").body[0]


def _value(node: cst.BaseExpression) -> ast.expr:
    return ast.parse(f"({code_of(node)})", mode="eval").body


def _is_private(name: str) -> bool:
    return name.startswith("_") and not (len(name) > 2 and name.endswith("_"))


def _statements(suite: cst.BaseSuite | cst.Module) -> Iterator[Any]:
    """Each statement on a line of its own."""
    lines = [cst.SimpleStatementLine(suite.body)] if type(suite) is cst.SimpleStatementSuite else []
    for line in lines or suite.body:
        if not isinstance(line, cst.SimpleStatementLine):
            yield line
            continue
        for number, small in enumerate(line.body):
            alone = small.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
            yield line.with_changes(
                body=[alone], leading_lines=() if number else line.leading_lines
            )


class Stubber:
    def __init__(self, needs: Needs, unwritten: Unwritten) -> None:
        self._needs = needs
        self._unwritten = unwritten
        self._has_script = False

    def module(self, module: cst.Module) -> str:
        body, footer = self._suite(module, None)
        if self._has_script and not any(type(s) in (cst.FunctionDef, cst.ClassDef) for s in body):
            body.append(_TO_DO.with_changes(leading_lines=[_BLANK] * bool(body)))
        first = module.header[0].comment if module.header else None
        header = module.header[:1] if first and first.value.startswith("#!") else ()
        stub = module.with_changes(header=header, body=body, footer=footer)
        return stub.with_changes(has_trailing_newline=bool(body)).code

    def _suite(
        self, suite: cst.BaseSuite | cst.Module, owner: ast.ClassDef | None
    ) -> tuple[list[Any], list[cst.EmptyLine]]:
        """The statements that stay, and the comments that follow the last."""
        kept: list[Any] = []
        notes: list[cst.EmptyLine] = []
        gap = 0
        for number, statement in enumerate(_statements(suite)):
            # What follows a dropped statement inherits the space above it.
            gap = max(gap, sum(not line.comment for line in statement.leading_lines))
            gap = min(gap, 2 if isinstance(suite, cst.Module) else 1) if kept or notes else 0
            if number == 0 and syntax.is_docstring(_parsed(statement)):
                result = without_comments(statement)
            else:
                result = self._statement(statement, owner)
            if isinstance(result, _Note):
                notes += [*[_BLANK] * gap, cst.EmptyLine(comment=cst.Comment(f"# {result.text}"))]
            elif result is not None:
                comments = [line for line in result.leading_lines if line.comment]
                kept.append(result.with_changes(leading_lines=[*notes, *[_BLANK] * gap, *comments]))
                notes = []
            gap *= result is None
        return kept, notes

    def _block(self, suite: cst.BaseSuite, owner: ast.ClassDef | None) -> cst.IndentedBlock:
        body, footer = self._suite(suite, owner)
        return _indented(suite, body or [_PASS]).with_changes(footer=footer)

    def _statement(self, statement: Any, owner: ast.ClassDef | None) -> Any:
        node, mark = _parsed(statement), mark_of(statement)
        if mark == PROVIDED:
            return without_marks(statement)
        if isinstance(node, ast.Assign | ast.AnnAssign) and syntax.names_bound(node):
            return self._assignment(without_comments(statement), node, mark, owner)
        if mark == STUDENT:
            return None
        if isinstance(node, syntax.Function):
            return self._function(without_comments(statement), node, owner)
        if isinstance(node, ast.ClassDef):
            return self._class(statement, node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            return self._import(without_comments(statement), node)
        if syntax.is_main_guard(node):
            return _main_guard(without_comments(statement), node)
        if type(node).__name__ == "TypeAlias":
            return without_comments(statement)
        if syntax.is_docstring(node):
            return None  # a string that documents nothing is a comment
        if isinstance(node, ast.If | ast.Try) and _only_declares(node):
            return self._alternatives(statement, owner)
        self._has_script |= owner is None and not isinstance(node, ast.Pass)
        return None

    def _is_wanted(self, name: str) -> bool:
        needs = self._needs
        return not _is_private(name) or name in needs.names or name in needs.members

    def _assignment(
        self, line: Any, node: ast.Assign | ast.AnnAssign, mark: str | None, owner: Any
    ) -> Any:
        names = syntax.names_bound(node)
        private = all(map(_is_private, names))
        needed = bool(names & self._needs.names or (private and names & self._needs.members))
        if node.value is None:
            return None if mark == STUDENT or (private and not owner and not needed) else line
        is_constant = all(re.match(r"_*[A-Z]|__\w+__$", name) for name in names)
        if not (owner or is_constant or needed) and (private or not _is_literal(node.value)):
            self._has_script |= not private
            return None
        has_code = any(isinstance(each, ast.Lambda) for each in ast.walk(node.value))
        has_code &= syntax.last_name(node.value) not in ("field", "defaultdict")
        if not (mark == STUDENT or has_code or self._unwritten.spoils(node.value)):
            return line
        self._unwritten.values |= names
        if private and not owner and not needed:
            return None
        small = line.body[0]
        if isinstance(node, ast.AnnAssign) and owner and "ClassVar" in ast.unparse(node.annotation):
            small = small.with_changes(value=None, equal=cst.MaybeSentinel.DEFAULT)
        elif len(names) == 1:
            small = small.with_changes(value=cst.Ellipsis())
        else:
            targets = [cst.AssignTarget(cst.Name(name)) for name in sorted(names)]
            small = cst.Assign(targets, cst.Ellipsis())
        comment = cst.Comment("# Give this its value.")
        after = cst.TrailingWhitespace(cst.SimpleWhitespace("  "), comment)
        return line.with_changes(body=[small], trailing_whitespace=after)

    def _decorators(self, decorators: Sequence[cst.Decorator]) -> list[cst.Decorator]:
        return [
            each
            for each in decorators
            if syntax.last_name(value := _value(each.decorator)) not in _TECHNIQUES
            and not self._unwritten.is_called(value)
        ]

    def _function(self, function: cst.FunctionDef, node: syntax.Function, owner: Any) -> Any:
        if not self._is_wanted(node.name):
            return None
        if syntax.is_hollow(node):
            return function
        if owner and _runs_at_import(node.name, owner):
            when = "with each member's value" if node.name == "__init__" else "as this file loads"
            is_meta = "type" in map(syntax.last_name, owner.bases)
            return _Note(
                f"Add `{node.name}`. Python calls it {'for each class' if is_meta else when}."
            )
        first = next(_statements(function.body))
        body = [first.with_changes(leading_lines=())] if syntax.is_docstring(node.body[0]) else []
        parameters = function.params
        for group in ("posonly_params", "params", "kwonly_params"):
            mended = [
                each.with_changes(default=cst.Ellipsis())
                if each.default and self._unwritten.spoils_default(_value(each.default))
                else each
                for each in getattr(parameters, group)
            ]
            parameters = parameters.with_changes(**{group: mended})
        return function.with_changes(
            decorators=self._decorators(function.decorators),
            params=parameters,
            body=_indented(function.body, [*body, _TO_DO]),
        )

    def _class(self, cls: cst.ClassDef, node: ast.ClassDef) -> Any:
        if not self._is_wanted(node.name):
            return None
        block = self._block(cls.body, node)
        kinds = " ".join(map(syntax.last_name, [*node.decorator_list, *node.bases]))
        # In a record, a declaration would become a parameter of the constructor.
        if not _RECORDS.search(kinds) and not _has_provided_init(cls):
            block = _with_fields(block, undeclared_fields(node, code_of(cls)))
        head = without_comments(cls.with_changes(body=cst.IndentedBlock([_PASS])))
        return head.with_changes(decorators=self._decorators(head.decorators), body=block)

    def _import(self, line: Any, node: ast.Import | ast.ImportFrom) -> Any:
        small = line.body[0]
        if getattr(node, "module", None) == "__future__":
            return line
        if isinstance(small.names, cst.ImportStar):
            return line if self._needs.star else None
        kept = [
            alias
            for alias, each in zip(small.names, node.names, strict=True)
            if (each.asname or each.name.partition(".")[0]) in self._needs.names
        ]
        if kept:
            kept[-1] = kept[-1].with_changes(comma=small.names[-1].comma)
        return line.with_changes(body=[small.with_changes(names=kept)]) if kept else None

    def _alternatives(self, statement: Any, owner: ast.ClassDef | None) -> Any:
        """`if TYPE_CHECKING:` or `try: import`, with each of its branches stubbed."""
        blocks = []

        def branch(node: Any) -> Any:
            blocks.append(block := self._block(node.body, owner))
            parts = {key: getattr(node, key, None) for key in ("orelse", "finalbody")}
            changes = {key: branch(part) for key, part in parts.items() if part}
            if isinstance(node, cst.Try):
                changes["handlers"] = [branch(each) for each in node.handlers]
            return without_comments(node).with_changes(body=block, **changes)

        stubbed = branch(statement)
        if isinstance(statement, cst.Try):
            del blocks[1:]  # a fallback is idle without what it stands in for
        return stubbed if any(list(block.body) != [_PASS] for block in blocks) else None


def _indented(old: cst.BaseSuite, body: list[Any]) -> cst.IndentedBlock:
    return cst.IndentedBlock(body, indent=getattr(old, "indent", None))


def _is_literal(value: ast.expr) -> bool:
    return not any(isinstance(each, ast.Name) for each in ast.walk(value))


def _only_declares(node: ast.AST) -> bool:
    declarations = ast.Import | ast.ImportFrom | syntax.Function | ast.ClassDef
    return any(isinstance(each, declarations) for each in ast.walk(node))


def _runs_at_import(name: str, owner: ast.ClassDef) -> bool:
    bases = " ".join(map(syntax.last_name, owner.bases))
    makes_classes = re.search(r"(Enum|Flag|\btype|Meta)\b", bases)
    return name in _HOOKS or bool(makes_classes and name in _ENUM_HOOKS)


def _has_provided_init(cls: cst.ClassDef) -> bool:
    methods = [each for each in _statements(cls.body) if isinstance(each, cst.FunctionDef)]
    return any(each.name.value == "__init__" and mark_of(each) == PROVIDED for each in methods)


def _with_fields(block: cst.IndentedBlock, fields: dict[str, str]) -> cst.IndentedBlock:
    """Declare the fields above the first method."""
    if not fields:
        return block
    body: list[Any] = [each for each in block.body if each is not _PASS]
    start = next((n for n, each in enumerate(body) if isinstance(each, cst.FunctionDef)), len(body))
    lines = []
    for name, annotation in fields.items():
        # Quoted, because it may name a class that is defined further down.
        is_plain = re.fullmatch(r"([a-z]+|None|[][, |.])+", annotation) and "." not in annotation
        text = annotation if is_plain or annotation[0] in "'\"" else repr(annotation)
        lines.append(
            cst.parse_statement(f"{name}: {text}".replace("'", '"', 2 * ('"' not in text)))
        )
    lines[0] = lines[0].with_changes(leading_lines=[_BLANK] * bool(start))
    if start == 0 and body:
        body[0] = body[0].with_changes(leading_lines=[_BLANK, *body[0].leading_lines])
    return block.with_changes(body=[*body[:start], *lines, *body[start:]])


def _main_guard(guard: cst.If, node: ast.If) -> cst.If:
    """It stays whole if it only hands over to a function, as `sys.exit(main())` does."""
    calls = [each for each in ast.walk(node) if isinstance(each, ast.Call)]
    hands_over = (
        len(node.body) == 1
        and isinstance(node.body[0], ast.Expr | ast.Raise)
        and len({syntax.last_name(call) for call in calls} - {"exit", "SystemExit", "run"}) == 1
        and "print" not in map(syntax.last_name, calls)
    )
    body = guard.body if hands_over else _indented(guard.body, [_TO_DO])
    return guard.with_changes(body=body, orelse=None)
