"""Cut the secret tests out of a file that also has visible ones, with whatever only they use."""

import ast
import functools
import re
from collections.abc import Collection, Iterator, Mapping

from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.removal import remove_nodes
from grader.languages.python.authoring.statements import definition_names
from grader.languages.python.authoring.syntax import Function, last_name
from grader.test_id import TestId

_SET_UP = re.compile(r"set_?up(_?class|_method)?", re.IGNORECASE)
_NAMES_IN_TEXT = re.compile(r"\w+(\s*[,.]\s*\w+)*")


def without_secret_tests(
    files: Mapping[str, bytes],
    collected: Collection[str],
    set_aside: Collection[str],
    *,
    keep_lines: bool = False,
) -> dict[str, bytes]:
    """Return the files without the tests that a reference run has `set_aside` of all `collected`.

    A file that has no other test is left out. With `keep_lines`, the rest stays on its lines.
    """
    secret = set(set_aside)
    kept = dict(files)
    for file in {TestId.parse(key).file for key in secret} & files.keys():
        tests = {TestId.parse(key) for key in collected if TestId.parse(key).file == file}
        visible = frozenset(test.function_name for test in tests if str(test) not in secret)
        hidden = frozenset(test.function_name for test in tests if str(test) in secret)
        if not visible and not _is_imported(file, files):
            del kept[file]
        else:
            others = frozenset(_words_of_importers(file, files))
            kept[file] = _cut(file, files[file], visible, hidden, others, keep_lines)
    return kept


def _importers(file: str, files: Mapping[str, bytes]) -> Iterator[bytes]:
    module = re.escape(file.rpartition("/")[2].removesuffix(".py")).encode()
    for name, data in files.items():
        if (
            name != file
            and name.endswith(".py")
            and re.search(rb"(import|from) .*\b%b\b" % module, data)
        ):
            yield data


def _is_imported(file: str, files: Mapping[str, bytes]) -> bool:
    return any(_importers(file, files))


def _words_of_importers(file: str, files: Mapping[str, bytes]) -> Iterator[str]:
    for data in _importers(file, files):
        yield from _words(syntax.parse_or_empty(data), ())


@functools.lru_cache(maxsize=64)  # a shared suite needs this for each submission
def _cut(
    file: str,
    data: bytes,
    visible: frozenset[str],
    hidden: frozenset[str],
    used_elsewhere: frozenset[str],
    keep_lines: bool,
) -> bytes:
    """`visible` and `hidden` name test functions, as `Class::test`. One with both has cases."""
    text = decode_text(data)[0]
    tree = syntax.parse(text, file)
    lines = text.split("\n")
    tests = {name: _definitions(tree, name, visible) for name in hidden - visible}
    cases = list(_hidden_cases(tree))
    gone: set[ast.AST] = {*cases, *(node for nodes in tests.values() for node in nodes)}

    parts = {node: names for node, names in _parts(tree, lines) if node not in gone}
    # A class of secret tests goes whole, unless the rest of the file builds on it.
    classes = {name.partition("::")[0] for name in hidden}
    classes -= {name.partition("::")[0] for name in visible}
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name in classes:
            parts[node] = {node.name}
    gone |= _used_only_by(gone, classes, parts, tree, used_elsewhere | {"pytest"})

    cut_classes = {node.name for node in gone if isinstance(node, ast.ClassDef)}
    stuck = {name for name, nodes in tests.items() if not nodes}
    stuck = {name for name in stuck if name.partition("::")[0] not in cut_classes}
    if not cases or any(map(_is_hidden_marker, _walk(tree, gone))):
        stuck |= hidden & visible
    if stuck:
        raise AssignmentError(
            f"{file}: the hidden test {min(stuck)} cannot be cut out of the file, so students "
            "could read it. Move it to a file that has no visible test."
        )
    stand_ins: dict[ast.expr, str] = {case: _stand_in(case) for case in cases}
    return remove_nodes(lines, tree, gone, stand_ins, keep_lines=keep_lines).encode()


def _stand_in(case: ast.Call) -> str:
    """Write a case without values. Were it left out, the IDs of the others could change."""
    values = "None, " * len(case.args)
    return f'pytest.param({values}marks=pytest.mark.skip(reason="hidden"))'


def _definitions(tree: ast.Module, name: str, visible: Collection[str]) -> list[ast.AST]:
    """Find the `def` of a test, in its own class or in another of the file that it inherits."""
    function = name.rpartition("::")[2]
    alike = [(path, node) for path, node in syntax.tests_in(tree) if node.name == function]
    own: list[ast.AST] = [node for path, node in alike if path == name]
    if own or any(other.rpartition("::")[2] == function for other in visible):
        return own
    return [node for _, node in alike]


def _hidden_cases(tree: ast.Module) -> Iterator[ast.Call]:
    """Find each `pytest.param(..., marks=pytest.mark.hidden)` that a list spells out."""
    markers = {"hidden"}
    for statement in tree.body:
        if isinstance(statement, ast.Assign) and any(
            map(_is_hidden_marker, ast.walk(statement.value))
        ):
            markers.update(map(last_name, statement.targets))
    for node in ast.walk(tree):
        if not isinstance(node, ast.List | ast.Tuple):
            continue
        for case in node.elts:
            match case:
                case ast.Call(ast.Attribute(ast.Name("pytest"), "param"), _, keywords):
                    marks = [keyword.value for keyword in keywords if keyword.arg == "marks"]
                    if any(markers & _words(mark, ()) for mark in marks):
                        yield case


def _is_hidden_marker(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and (last_name(node.value), node.attr) == (
        "mark",
        "hidden",
    )


def _parts(tree: ast.Module, lines: list[str]) -> Iterator[tuple[ast.AST, set[str]]]:
    """Yield each part of the file that can go if nothing names it, with its names."""
    variables = set()
    for each in ast.walk(tree):
        if isinstance(each, ast.Name | ast.Attribute) and isinstance(each.ctx, ast.Store):
            variables.add(last_name(each))
    statements = list(tree.body)
    for node in statements:  # the list grows as classes of tests and their set-up are found
        if isinstance(node, Function | ast.ClassDef) and _serves_several_tests(node):
            statements += node.body
        elif not _has_own_lines(node, lines):
            continue
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from ((alias, {syntax.imported_name(alias)}) for alias in node.names)
        elif isinstance(node, Function | ast.ClassDef):
            if not node.name.lower().startswith("test"):
                yield node, set(definition_names(node))
        else:
            yield node, _assigned(node, variables)


def _serves_several_tests(node: Function | ast.ClassDef) -> bool:
    if isinstance(node, Function):
        return bool(_SET_UP.fullmatch(node.name))
    return any(isinstance(each, Function) and each.name.startswith("test") for each in node.body)


def _has_own_lines(node: ast.stmt, lines: list[str]) -> bool:
    before = lines[node.lineno - 1].encode()[: node.col_offset]
    after = lines[(node.end_lineno or 0) - 1].encode()[node.end_col_offset :]
    return not before.strip() and after.strip()[:1] in (b"", b"#")


def _assigned(statement: ast.stmt, variables: Collection[str]) -> set[str]:
    """Return the variables and fields that a statement sets, or fills as in `CASES.append(1)`.

    It returns none for a statement that has another effect, such as `sys.path.append("..")`.
    """
    targets: list[ast.expr] = []
    match statement:
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            targets += syntax.targets_of(statement)
        case ast.Expr(ast.Call(ast.Attribute(holder))):
            targets.append(holder)
        case ast.With(body=body) | ast.For(body=body, orelse=[]):
            each = [_assigned(inner, variables) for inner in body]
            return set().union(*each) if all(each) else set()
    names = set()
    for target in targets:  # the list grows as targets are taken apart
        match target:
            case ast.Tuple(elements) | ast.List(elements):
                targets += elements
            case ast.Subscript(holder):
                targets.append(holder)
            case ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name) if (
                name in variables
            ):
                names.add(name)
            case _:
                return set()
    return names


def _used_only_by(
    gone: set[ast.AST],
    classes: set[str],
    parts: Mapping[ast.AST, set[str]],
    tree: ast.Module,
    used_elsewhere: Collection[str],
) -> set[ast.AST]:
    """Return the parts that the secret tests and their `classes` use, and no other code does."""
    words = set(classes)
    used: set[ast.AST] = set()
    found = gone
    while True:
        for node in found:
            words |= _words(node, ())
        found = {node for node, names in parts.items() if names & words} - used
        if not found:
            break
        used |= found
    while True:
        words = _words(tree, gone | used).union(used_elsewhere)
        needed = {node for node in used if parts[node] & words}
        if not needed:
            return used
        used -= needed


def _walk(node: ast.AST, skipped: Collection[ast.AST]) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if child not in skipped and not syntax.is_docstring(child):
            yield from _walk(child, skipped)


def _words(node: ast.AST, skipped: Collection[ast.AST]) -> set[str]:
    """Return the names that code uses, also as a fixture or in text such as `"deck, hand"`."""
    words = set()
    for each in _walk(node, skipped):
        match each:
            case ast.Name(name) | ast.Attribute(attr=name) | ast.arg(name) | ast.alias(name):
                words.add(name)
            case ast.Constant(str(text)) if _NAMES_IN_TEXT.fullmatch(text):
                words.update(re.findall(r"\w+", text))
    return words
