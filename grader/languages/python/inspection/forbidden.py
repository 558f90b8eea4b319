"""Find the modules and builtins that the rubric forbids, under whatever name they are reached."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from grader.inspection.forbidden import computed_import, forbidden_use
from grader.languages.python.inspection.program import ParsedProgram
from grader.languages.python.inspection.source import Source, line_of, module_name
from grader.results import Finding
from grader.rubric.rules import Forbidden

_CODE_RUNNERS = {"builtins.eval", "builtins.exec", "builtins.compile"}
_COMPUTED_NAME_MESSAGE = (
    "This imports a module whose name is computed, and some modules are forbidden. "
    "Use a plain `import`."
)


class _Ban(NamedTuple):
    """One thing that the rubric forbids."""

    rule: str
    entry: str
    """As the rubric lists it."""


_COMPUTED_IMPORT = _Ban("forbidden-import", "")


class _Use(NamedTuple):
    """One use of a forbidden thing."""

    ban: _Ban
    node: ast.AST


def forbidden_findings(
    program: ParsedProgram, files: list[str], template: ParsedProgram, policy: Forbidden
) -> list[Finding]:
    """Report each forbidden thing once, at its first use."""
    findings: dict[_Ban, Finding] = {}
    for source in program.read_all(files):
        for ban, node in _new_uses(program, source, template, policy):
            if ban not in findings:
                findings[ban] = _finding(ban, source.file, line_of(node))
    return list(findings.values())


def _finding(ban: _Ban, file: str, line: int) -> Finding:
    if ban == _COMPUTED_IMPORT:
        return computed_import(_COMPUTED_NAME_MESSAGE, file, line)
    if ban.rule == "forbidden-builtin":
        return forbidden_use(ban.rule, f"the builtin `{ban.entry}`", file, line)
    return forbidden_use(ban.rule, f"`{ban.entry}`", file, line)


def _new_uses(
    program: ParsedProgram, source: Source, template: ParsedProgram, policy: Forbidden
) -> Iterator[_Use]:
    """Yield the uses that the student added, in order.

    The template's uses are free, even if their lines were reformatted. So each function may have
    as many uses of a thing as it has in the template.
    """
    allowance: Counter[tuple[_Ban, str]] = Counter()
    template_lines = set()
    original = template.read(source.file)
    if original is not None:
        for ban, node in _uses(template, original, policy):
            allowance[ban, _owner_name(original, node)] += 1
            template_lines.add(original.line(line_of(node)).strip())

    @cache  # a long line may have many uses
    def is_new_line(number: int) -> bool:
        return source.line(number).strip() not in template_lines

    def unchanged_lines_first(use: _Use) -> tuple[bool, int, _Ban]:
        return is_new_line(line_of(use.node)), line_of(use.node), use.ban

    for use in sorted(_uses(program, source, policy), key=unchanged_lines_first):
        key = use.ban, _owner_name(source, use.node)
        allowance[key] -= 1
        if is_new_line(line_of(use.node)) and allowance[key] < 0:
            yield use


def _owner_name(source: Source, node: ast.AST) -> str:
    owner = source.owner[node]
    return owner.name if owner else ""


def _uses(program: ParsedProgram, source: Source, policy: Forbidden) -> list[_Use]:
    own_modules = {_top_level(module_name(file)) for file in program.own}
    uses = list(_uses_by_import(program, source, policy, own_modules))
    imported = {use.ban for use in uses}
    for use in _uses_by_name(program, source, policy, own_modules):
        # An import stands for all the later uses of what it imports.
        if use.ban not in imported:
            uses.append(use)
    uses += _uses_in_strings(program, source, policy)
    return uses


def _uses_by_import(
    program: ParsedProgram, source: Source, policy: Forbidden, own_modules: set[str]
) -> Iterator[_Use]:
    for node, dotted in program.imports(source):
        if not dotted and policy.imports:
            yield _Use(_COMPUTED_IMPORT, node)
        elif _top_level(dotted) not in own_modules:
            for ban in _import_bans(dotted, policy):
                yield _Use(ban, node)


def _uses_by_name(
    program: ParsedProgram, source: Source, policy: Forbidden, own_modules: set[str]
) -> Iterator[_Use]:
    """Find the expressions that stand for something forbidden. Annotations are free."""
    for node in source.scope_of:
        is_read = isinstance(node, ast.Call) or isinstance(getattr(node, "ctx", None), ast.Load)
        if not is_read or node in source.in_annotation:
            continue
        for dotted in program.names(source, node):
            if dotted.startswith("builtins."):
                builtin = dotted.removeprefix("builtins.")
                if builtin in policy.builtins:
                    yield _Use(_Ban("forbidden-builtin", builtin), node)
            elif _top_level(dotted) not in own_modules and not _leads_to_abc(source, node):
                for ban in _import_bans(dotted, policy):
                    yield _Use(ban, node)


def _uses_in_strings(program: ParsedProgram, source: Source, policy: Forbidden) -> Iterator[_Use]:
    """Search the code given to `eval` and the like by word, since it is not safe to parse."""
    for call in source.calls:
        if not call.args or _CODE_RUNNERS.isdisjoint(program.names(source, call.func)):
            continue
        code = program.text(source, call.args[0]) or ""
        words = set(re.findall(r"\w+", code))
        if words & {"import", "__import__", "import_module"}:
            for entry in policy.imports:
                if words.issuperset(entry.split(".")):
                    yield _Use(_Ban("forbidden-import", entry), call)
        for builtin in policy.builtins:
            if builtin in words and builtin not in source.bound:
                yield _Use(_Ban("forbidden-builtin", builtin), call)


def _import_bans(dotted: str, policy: Forbidden) -> Iterator[_Ban]:
    """Yield the entries of the rubric's `imports` that a dotted name falls under."""
    names = [dotted]
    if dotted.startswith("_") and _top_level(dotted) in sys.stdlib_module_names:
        names.append(dotted[1:])  # `_heapq` is `heapq` by another name
    for entry in policy.imports:
        for name in names:
            if entry == "collections" and name.startswith("collections.abc"):
                continue  # it holds only the names that annotations need
            if f"{name}.".startswith(f"{entry}."):
                yield _Ban("forbidden-import", entry)


def _leads_to_abc(source: Source, node: ast.AST) -> bool:
    """Return whether the node is the `collections` of `collections.abc`."""
    return getattr(source.parent[node], "attr", None) == "abc"


def _top_level(dotted: str) -> str:
    return dotted.partition(".")[0]
