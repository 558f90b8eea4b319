"""Find the modules and builtins that the rubric forbids, under whatever name they are reached."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Iterator

from grader.languages.python.inspection.program import Program
from grader.languages.python.inspection.source import Source, line_of, module_name
from grader.results import Finding
from grader.rubric.rules import Forbidden

Use = tuple[str, str]
"""A rule and the rubric's entry. The entry is empty for an import whose name is computed."""

_RUNNERS = {"builtins.eval", "builtins.exec", "builtins.compile"}


def check_forbidden(
    program: Program, files: list[str], template: Program, policy: Forbidden
) -> list[Finding]:
    """One finding for each forbidden thing, at its first use."""
    first: dict[Use, tuple[str, int]] = {}
    for source in filter(None, map(program.read, files)):
        given: Counter[tuple[Use, str]] = Counter()
        given_lines = set()
        if original := template.read(source.file):
            for use, node in _uses(template, original, policy):
                given[use, _owner(original, node)] += 1
                given_lines.add(original.line(line_of(node)).strip())
        uses = [
            (source.line(line_of(node)).strip() not in given_lines, line_of(node), use, node)
            for use, node in _uses(program, source, policy)
        ]
        # The template's uses are free, also when their lines were reformatted.
        for is_new, line, use, node in sorted(uses, key=lambda each: each[:3]):
            given[use, _owner(source, node)] -= 1
            if is_new and given[use, _owner(source, node)] < 0:
                first.setdefault(use, (source.file, line))
    return [
        Finding(
            rule=rule, category="forbidden", file=file, line=line, message=_message(rule, entry)
        )
        for (rule, entry), (file, line) in first.items()
    ]


def _message(rule: str, entry: str) -> str:
    if not entry:
        return (
            "This imports a module whose name is computed, and some modules are forbidden. "
            "Use a plain `import`."
        )
    what = f"the builtin `{entry}`" if rule == "forbidden-builtin" else f"`{entry}`"
    return f"This assignment forbids {what}. Write that part of the code yourself."


def _owner(source: Source, node: ast.AST) -> str:
    owner = source.owner[node]
    return owner.name if owner else ""


def _uses(program: Program, source: Source, policy: Forbidden) -> Iterator[tuple[Use, ast.AST]]:
    own = {module_name(file).partition(".")[0] for file in program.own}
    imported = set()
    for node, dotted in program.imports(source):
        if not dotted and policy.imports:
            yield ("forbidden-import", ""), node
        elif dotted.partition(".")[0] not in own:
            for entry in _entries(dotted, policy):
                imported.add(entry)
                yield ("forbidden-import", entry), node
    for node in source.scope_of:
        is_use = isinstance(node, ast.Call) or isinstance(getattr(node, "ctx", None), ast.Load)
        if not is_use or node in source.in_annotation:
            continue
        for dotted in program.names(source, node):
            name = dotted.removeprefix("builtins.")
            if name != dotted and name in policy.builtins:
                yield ("forbidden-builtin", name), node
            elif name == dotted and dotted.partition(".")[0] not in own:
                for entry in _entries(dotted, policy):
                    if entry not in imported and not _leads_to_abc(source, node):
                        yield ("forbidden-import", entry), node
    for call in source.calls:
        if call.args and _RUNNERS.intersection(program.names(source, call.func)):
            for use in _uses_in_text(
                program.text(source, call.args[0]) or "", source.bound, policy
            ):
                yield use, call


def _entries(dotted: str, policy: Forbidden) -> list[str]:
    """The entries that a dotted name falls under."""
    names = [dotted]
    if dotted.startswith("_") and dotted.partition(".")[0] in sys.stdlib_module_names:
        names.append(dotted[1:])  # `_heapq` is `heapq` by another name
    return [
        entry
        for entry in policy.imports
        for name in names
        if f"{name}.".startswith(f"{entry}.")
        # It holds only the names that annotations need.
        and not (entry == "collections" and name.startswith("collections.abc"))
    ]


def _leads_to_abc(source: Source, node: ast.AST) -> bool:
    return getattr(source.parent[node], "attr", None) == "abc"


def _uses_in_text(code: str, bound: set[str], policy: Forbidden) -> Iterator[Use]:
    """Code in a string has not been through the parser's trial, so it is searched by word."""
    words = set(re.findall(r"\w+", code))
    if words & {"import", "__import__", "import_module"}:
        for entry in policy.imports:
            if words.issuperset(entry.split(".")):
                yield "forbidden-import", entry
    for name in policy.builtins:
        if name in words and name not in bound:
            yield "forbidden-builtin", name
