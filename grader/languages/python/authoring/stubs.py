"""Turn one file of a solution into its stub.

Each statement is seen in two forms. LibCST's keeps the layout, and is the one that is rewritten.
The standard `ast` form, always called `node` here, is the easier one to ask questions about.
"""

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
    directive_of,
    without_comments,
    without_directives,
)
from grader.languages.python.authoring.fields import undeclared_fields, with_declarations
from grader.languages.python.authoring.unimplemented import Unimplemented

_TO_DO = cst.parse_statement("raise NotImplementedError")
_PASS = cst.parse_statement("pass")
_BLANK = cst.EmptyLine(indent=False)
_CACHE_DECORATORS = ("cache", "lru_cache")
"""Caching is part of the answer, so a stub does not show it."""
_ENUM_HOOKS = ("__init__", "__new__", "_generate_next_value_")
_CLASS_HOOKS = ("__init_subclass__", "__set_name__", "__class_getitem__")
_RECORD_TYPES = re.compile(r"dataclass|define|frozen|NamedTuple|TypedDict|BaseModel")


@dataclass(frozen=True)
class Needs:
    """The uses that keep a private name or an import in the stub."""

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


def _statement_node(node: cst.CSTNode) -> Any:
    return syntax.parse(code_of(node), "").body[0]


def _expression_node(node: cst.BaseExpression) -> ast.expr:
    return ast.parse(f"({code_of(node)})", mode="eval").body


def _is_private(name: str) -> bool:
    return name.startswith("_") and not (len(name) > 2 and name.endswith("_"))


def _statements(suite: cst.BaseSuite | cst.Module) -> Iterator[Any]:
    """The statements of a block, with `a; b` split into a line for each."""
    lines: Sequence[Any] = suite.body
    if isinstance(suite, cst.SimpleStatementSuite):
        lines = [cst.SimpleStatementLine(suite.body)]
    for line in lines:
        if not isinstance(line, cst.SimpleStatementLine):
            yield line
            continue
        leading_lines = line.leading_lines
        for statement in line.body:
            alone = statement.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
            yield line.with_changes(body=[alone], leading_lines=leading_lines)
            leading_lines = ()


class Stubber:
    """Rewrites one module as its stub. Make a new one for each call of `module`.

    It keeps docstrings, signatures, constants and the imports that those need. It replaces function
    bodies with `raise NotImplementedError`, and drops comments and private names that nobody uses.
    The stub must still import, so a value that needs the student's code becomes `...`, and its
    name is added to `unimplemented.constants`.

    Each method for one kind of statement returns its replacement, or None to drop it. `owner` is
    the class that the statement is in.
    """

    def __init__(self, needs: Needs, unimplemented: Unimplemented) -> None:
        self._needs = needs
        self._unimplemented = unimplemented
        self._has_script = False
        """Whether a top-level statement that does some work has been dropped."""

    def module(self, module: cst.Module) -> str:
        """The text of the stub."""
        body, footer = self._suite(module, None)
        has_definitions = any(isinstance(each, cst.FunctionDef | cst.ClassDef) for each in body)
        if self._has_script and not has_definitions:
            body.append(_TO_DO.with_changes(leading_lines=[_BLANK] if body else []))
        stub = module.with_changes(header=_shebang(module), body=body, footer=footer)
        return stub.with_changes(has_trailing_newline=bool(body)).code

    def _suite(
        self, suite: cst.BaseSuite | cst.Module, owner: ast.ClassDef | None
    ) -> tuple[list[Any], list[cst.EmptyLine]]:
        """The statements that stay, and the comments that follow the last."""
        widest_gap = 2 if isinstance(suite, cst.Module) else 1
        kept: list[Any] = []
        notes: list[cst.EmptyLine] = []
        gap = 0
        for number, statement in enumerate(_statements(suite)):
            if kept or notes:
                blank_lines = sum(not line.comment for line in statement.leading_lines)
                gap = min(max(gap, blank_lines), widest_gap)
            if number == 0 and syntax.is_docstring(_statement_node(statement)):
                result = without_comments(statement)
            else:
                result = self._statement(statement, owner)
            if result is None:
                continue  # the next statement inherits the gap above this one
            blanks = [_BLANK] * gap
            gap = 0
            if isinstance(result, _Note):
                notes += [*blanks, cst.EmptyLine(comment=cst.Comment(f"# {result.text}"))]
            else:
                comments = [line for line in result.leading_lines if line.comment]
                kept.append(result.with_changes(leading_lines=[*notes, *blanks, *comments]))
                notes = []
        return kept, notes

    def _block(self, suite: cst.BaseSuite, owner: ast.ClassDef | None) -> cst.IndentedBlock:
        body, footer = self._suite(suite, owner)
        return _indented(suite, body or [_PASS]).with_changes(footer=footer)

    def _statement(self, statement: Any, owner: ast.ClassDef | None) -> Any:
        node = _statement_node(statement)
        directive = directive_of(statement)
        if directive == PROVIDED:
            return without_directives(statement)
        if isinstance(node, ast.Assign | ast.AnnAssign) and syntax.names_bound(node):
            return self._assignment(without_comments(statement), node, directive, owner)
        if directive == STUDENT:
            return None
        if isinstance(node, syntax.Function):
            return self._function(without_comments(statement), node, owner)
        if isinstance(node, ast.ClassDef):
            return self._class(statement, node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            return self._import(without_comments(statement), node)
        if syntax.is_main_guard(node):
            return _main_guard(without_comments(statement), node)
        if type(node).__name__ == "TypeAlias":  # `ast` has this class only from Python 3.12
            return without_comments(statement)
        if syntax.is_docstring(node):
            return None  # a string that documents nothing is a comment
        if isinstance(node, ast.If | ast.Try) and _has_declarations(node):
            return self._conditional(statement, owner)
        if owner is None and not isinstance(node, ast.Pass):
            self._has_script = True
        return None

    def _is_wanted(self, name: str) -> bool:
        needs = self._needs
        return not _is_private(name) or name in needs.names or name in needs.members

    def _assignment(
        self,
        line: Any,
        node: ast.Assign | ast.AnnAssign,
        directive: str | None,
        owner: ast.ClassDef | None,
    ) -> Any:
        """Keep constants and class attributes, and drop the variables that only the answer uses."""
        names = syntax.names_bound(node)
        is_private = all(map(_is_private, names))
        is_needed = bool(names & self._needs.names or (is_private and names & self._needs.members))
        is_unused_global = owner is None and not is_needed
        is_unused_private_global = is_unused_global and is_private
        if node.value is None:
            if directive == STUDENT or is_unused_private_global:
                return None
            return line
        if is_unused_global and not all(map(_is_constant, names)):
            if is_private:
                return None
            if not _is_literal(node.value):
                self._has_script = True
                return None
        if not self._is_left_to_student(node.value, directive):
            return line
        self._unimplemented.constants |= names
        if is_unused_private_global:
            return None
        return _without_value(line, node, owner)

    def _is_left_to_student(self, value: ast.expr, directive: str | None) -> bool:
        """Whether an assigned value is part of the answer, or cannot be computed without it."""
        is_factory = syntax.last_name(value) in ("field", "defaultdict")
        has_code = bool(syntax.nodes_of(value, ast.Lambda)) and not is_factory
        return directive == STUDENT or has_code or self._unimplemented.breaks(value)

    def _decorators(self, decorators: Sequence[cst.Decorator]) -> list[cst.Decorator]:
        kept = []
        for decorator in decorators:
            node = _expression_node(decorator.decorator)
            is_cache = syntax.last_name(node) in _CACHE_DECORATORS
            if not is_cache and not self._unimplemented.breaks_decorator(node):
                kept.append(decorator)
        return kept

    def _function(
        self, function: cst.FunctionDef, node: syntax.Function, owner: ast.ClassDef | None
    ) -> Any:
        if not self._is_wanted(node.name):
            return None
        if syntax.has_empty_body(node):
            return function
        if owner and _runs_at_import(node.name, owner):
            # A stub would raise while the file loads.
            return _Note(f"Add `{node.name}`. Python calls it {_when_called(node.name, owner)}.")
        body = [_TO_DO]
        if syntax.is_docstring(node.body[0]):
            docstring = next(_statements(function.body))
            body.insert(0, docstring.with_changes(leading_lines=()))
        parameters = function.params
        return function.with_changes(
            decorators=self._decorators(function.decorators),
            params=parameters.with_changes(
                posonly_params=list(map(self._parameter, parameters.posonly_params)),
                params=list(map(self._parameter, parameters.params)),
                kwonly_params=list(map(self._parameter, parameters.kwonly_params)),
            ),
            body=_indented(function.body, body),
        )

    def _parameter(self, parameter: cst.Param) -> cst.Param:
        default = parameter.default
        if default and self._unimplemented.breaks_default(_expression_node(default)):
            return parameter.with_changes(default=cst.Ellipsis())
        return parameter

    def _class(self, cls: cst.ClassDef, node: ast.ClassDef) -> Any:
        if not self._is_wanted(node.name):
            return None
        block = self._block(cls.body, node)
        kinds = " ".join(map(syntax.last_name, [*node.decorator_list, *node.bases]))
        # In a record, a declaration would become a parameter of the constructor.
        if not _RECORD_TYPES.search(kinds) and not _has_provided_init(cls):
            fields = undeclared_fields(node, code_of(cls))
            if fields:
                members = [each for each in block.body if each is not _PASS]
                block = block.with_changes(body=with_declarations(members, fields))
        head = without_comments(cls.with_changes(body=cst.IndentedBlock([_PASS])))
        return head.with_changes(decorators=self._decorators(head.decorators), body=block)

    def _import(self, line: Any, node: ast.Import | ast.ImportFrom) -> Any:
        statement = line.body[0]
        if getattr(node, "module", None) == "__future__":
            return line
        if isinstance(statement.names, cst.ImportStar):
            return line if self._needs.star else None
        kept = []
        for alias, alias_node in zip(statement.names, node.names, strict=True):
            if syntax.imported_name(alias_node) in self._needs.names:
                kept.append(alias)
        if not kept:
            return None
        kept[-1] = kept[-1].with_changes(comma=statement.names[-1].comma)
        return line.with_changes(body=[statement.with_changes(names=kept)])

    def _conditional(self, statement: Any, owner: ast.ClassDef | None) -> Any:
        """Stub each branch of an `if TYPE_CHECKING:` or a `try: import`."""
        blocks = []

        def stub_branch(branch: Any) -> Any:
            block = self._block(branch.body, owner)
            blocks.append(block)
            changes = {}
            for key in ("orelse", "finalbody"):
                if getattr(branch, key, None):
                    changes[key] = stub_branch(getattr(branch, key))
            if isinstance(branch, cst.Try):
                changes["handlers"] = list(map(stub_branch, branch.handlers))
            return without_comments(branch).with_changes(body=block, **changes)

        stubbed = stub_branch(statement)
        if isinstance(statement, cst.Try):
            del blocks[1:]  # a fallback is of no use once the `try` block is empty
        if all(list(block.body) == [_PASS] for block in blocks):
            return None
        return stubbed


def _shebang(module: cst.Module) -> Sequence[cst.EmptyLine]:
    """The module's `#!` line, if it has one."""
    if module.header:
        comment = module.header[0].comment
        if comment and comment.value.startswith("#!"):
            return module.header[:1]
    return ()


def _without_value(line: Any, node: ast.Assign | ast.AnnAssign, owner: ast.ClassDef | None) -> Any:
    """An assignment with its value removed, and a comment that asks the student for one."""
    names = syntax.names_bound(node)
    statement = line.body[0]
    if isinstance(node, ast.AnnAssign) and owner and "ClassVar" in ast.unparse(node.annotation):
        statement = statement.with_changes(value=None, equal=cst.MaybeSentinel.DEFAULT)
    elif len(names) == 1:
        statement = statement.with_changes(value=cst.Ellipsis())
    else:
        targets = [cst.AssignTarget(cst.Name(name)) for name in sorted(names)]
        statement = cst.Assign(targets, cst.Ellipsis())
    comment = cst.Comment("# Give this its value.")
    after = cst.TrailingWhitespace(cst.SimpleWhitespace("  "), comment)
    return line.with_changes(body=[statement], trailing_whitespace=after)


def _indented(old: cst.BaseSuite, body: list[Any]) -> cst.IndentedBlock:
    return cst.IndentedBlock(body, indent=getattr(old, "indent", None))


def _is_constant(name: str) -> bool:
    return bool(re.match(r"_*[A-Z]|__\w+__$", name))


def _is_literal(value: ast.expr) -> bool:
    return not syntax.nodes_of(value, ast.Name)


def _has_declarations(node: ast.AST) -> bool:
    declarations = ast.Import | ast.ImportFrom | syntax.Function | ast.ClassDef
    return any(isinstance(each, declarations) for each in ast.walk(node))


def _runs_at_import(name: str, owner: ast.ClassDef) -> bool:
    bases = " ".join(map(syntax.last_name, owner.bases))
    makes_classes = re.search(r"(Enum|Flag|\btype|Meta)\b", bases)
    return name in _CLASS_HOOKS or bool(makes_classes and name in _ENUM_HOOKS)


def _when_called(hook: str, owner: ast.ClassDef) -> str:
    """When Python calls a method that runs at import, in words for the student."""
    if "type" in map(syntax.last_name, owner.bases):
        return "for each class"
    if hook == "__init__":
        return "with each member's value"
    return "as this file loads"


def _has_provided_init(cls: cst.ClassDef) -> bool:
    for member in _statements(cls.body):
        is_init = isinstance(member, cst.FunctionDef) and member.name.value == "__init__"
        if is_init and directive_of(member) == PROVIDED:
            return True
    return False


def _main_guard(guard: cst.If, node: ast.If) -> cst.If:
    """Stub `if __name__ == "__main__":`, unless it only calls a function: `sys.exit(main())`."""
    called = set(map(syntax.last_name, syntax.nodes_of(node, ast.Call)))
    only_delegates = (
        len(node.body) == 1
        and isinstance(node.body[0], ast.Expr | ast.Raise)
        and len(called - {"exit", "SystemExit", "run"}) == 1
        and "print" not in called
    )
    body = guard.body if only_delegates else _indented(guard.body, [_TO_DO])
    return guard.with_changes(body=body, orelse=None)
