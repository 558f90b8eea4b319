"""Remove statements and imported names from Python source, and leave the rest as it was typed."""

import ast
from collections.abc import Collection, Mapping


def remove_nodes(
    lines: list[str],
    tree: ast.Module,
    gone: Collection[ast.AST],
    replacements: Mapping[ast.expr, str],
    *,
    keep_lines: bool,
) -> str:
    """Return the text without the nodes that are `gone`, and without their comments.

    Some expressions get `replacements` of one line. With `keep_lines`, no line changes its number.
    """
    edited: list[str | None] = list(lines)
    for node in sorted(replacements, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        _replace(edited, node, replacements[node])
    _remove_within(tree, gone, lines, edited)
    if keep_lines:
        return "\n".join(line or "" for line in edited)
    return "\n".join(line for line in edited if line is not None).strip() + "\n"


def _replace(edited: list[str | None], node: ast.expr | ast.stmt, text: str) -> None:
    first = node.lineno - 1
    last = (node.end_lineno or node.lineno) - 1
    # Python counts columns in bytes.
    before = (edited[first] or "").encode()[: node.col_offset].decode()
    after = (edited[last] or "").encode()[node.end_col_offset :].decode()
    code, sign, _ = after.partition("#")
    if sign and not code.strip(" ,"):
        after = code.rstrip()  # the comment was about the old text
    edited[first : last + 1] = [before + text + after, *[None] * (last - first)]


def _remove_within(
    scope: ast.Module | ast.stmt,
    gone: Collection[ast.AST],
    lines: list[str],
    edited: list[str | None],
) -> None:
    for field in ("body", "orelse", "finalbody"):
        block: list[ast.stmt] = getattr(scope, field, [])
        removed = [node for node in block if _is_gone(node, gone)]
        for node in block:
            if node in removed:
                for number in _lines_with_comments(node, lines):
                    edited[number] = None
            elif isinstance(node, ast.Import | ast.ImportFrom):
                names = [alias for alias in node.names if alias not in gone]
                if names != node.names:
                    node.names = names
                    _replace(edited, node, ast.unparse(node))
            else:
                _remove_within(node, gone, lines, edited)
        if removed and removed == block and scope.__class__ is not ast.Module:
            first = block[0]
            edited[first.lineno - 1] = lines[first.lineno - 1][: first.col_offset] + "pass"


def _is_gone(node: ast.stmt, gone: Collection[ast.AST]) -> bool:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return all(alias in gone for alias in node.names)
    return node in gone


def _lines_with_comments(node: ast.stmt, lines: list[str]) -> range:
    """Return a statement's lines, with the gap above it and the comments that end its body."""
    start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
    stop = node.end_lineno or node.lineno
    while (
        start and lines[start - 1].strip()[:1] in ("", "#") and not _may_end_text(lines[start - 1])
    ):
        start -= 1
    for number in range(stop, len(lines)):
        line = lines[number]
        if line.strip():
            if not line.lstrip().startswith("#") or line.index("#") <= node.col_offset:
                break
            stop = number + 1
    return range(start, stop)


def _may_end_text(line: str) -> bool:
    """Whether a line that looks like a comment may be the last of a string of several lines."""
    return '"""' in line or "'''" in line
