"""The Python files that run together, and what a name or expression in them stands for."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import cast

from grader.errors import AssignmentError
from grader.languages.python.inspection.parsing import parse, try_parsing
from grader.languages.python.inspection.source import (
    MAX_DOTTED_NAME,
    Binding,
    Definition,
    Source,
    module_name,
)

Meaning = str | tuple[Source, ast.AST | None]
"""A dotted name such as `builtins.len`, or a definition or value in one of the files."""

IMPORTERS = frozenset({"builtins.__import__", "importlib.__import__", "importlib.import_module"})
_FINDERS = frozenset({"importlib.util.find_spec"})  # the first step of an import by hand
_MAX_DEPTH = 40  # aliases followed in a row
_MAX_MEANINGS = 16  # meanings kept for one name
_MAX_TEXT = 2000  # characters of a computed string


class ParsedProgram:
    """The student's files, or the template's, beside the provided ones.

    It follows imports and aliases without running any code, to tell what an expression may stand
    for. One is made for each inspection, and it remembers its answers. Every search is bounded in
    depth and breadth, since the source is untrusted: past a bound, the meaning is unknown.
    """

    def __init__(
        self, own: Iterable[str], provided: Iterable[str], read: Callable[[str], Source | None]
    ) -> None:
        self.own = set(own)
        """The names of the files that are not provided."""
        self.read = read
        """Gives None for a file that is absent or cannot be parsed."""
        self._files = {module_name(file): file for file in [*sorted(self.own), *provided]}
        self._meanings: dict[ast.AST | str, list[Meaning]] = {}
        self._texts: dict[ast.AST, str | None] = {}

    def read_all(self, files: Iterable[str]) -> list[Source]:
        """Return those of these files that exist and can be parsed."""
        return list(filter(None, map(self.read, files)))

    def reachable(self, files: Iterable[str]) -> list[str]:
        """Return these files and the own files that they import. Scratch files are left out."""
        found = [file for file in files if file in self.own]
        unreached = self.own.difference(found)
        for file in found:  # the list grows as more files are reached
            source = self.read(file)
            if source is None:
                continue
            for dotted in sorted({name for _, name in self.imports(source)}):
                parts = dotted.split(".")[:_MAX_DEPTH]
                for end in range(len(parts)):
                    other = self._files.get(".".join(parts[: end + 1]))
                    if other in unreached:
                        unreached.remove(other)
                        found.append(other)
        return found

    def imports(self, source: Source) -> Iterator[tuple[ast.AST, str]]:
        """Yield what a file imports, by statement or call. A name that is computed is empty."""
        yield from source.imports
        for call in source.calls:
            if (IMPORTERS | _FINDERS).intersection(self.names(source, call.func)):
                yield call, self._imported_name(source, call, 0) or ""

    def names(self, source: Source, node: ast.AST) -> list[str]:
        """Return the dotted names outside the program that an expression may stand for."""
        return [meaning for meaning in self.meanings(source, node) if isinstance(meaning, str)]

    def meanings(self, source: Source, node: ast.AST, depth: int = 0) -> list[Meaning]:
        """Return all that an expression may stand for."""
        if node not in self._meanings:
            if depth > _MAX_DEPTH:
                return []
            self._meanings[node] = []  # ends a cycle of aliases
            self._meanings[node] = _latest_distinct(self._evaluate(source, node, depth + 1))
        return self._meanings[node]

    def exported(self, source: Source, name: str, depth: int = 0) -> list[Meaning]:
        """Return what `from source import name` may give."""
        key = f"{source.file}:{name}"
        if key not in self._meanings and depth <= _MAX_DEPTH:
            self._meanings[key] = []
            bindings = source.top.bindings.get(name)
            if bindings:
                found = self._binding_meanings(source, bindings, depth + 1)
            else:
                found = self._star_import_meanings(source, name, depth + 1)
            self._meanings[key] = _latest_distinct(found)
        return self._meanings.get(key, [])

    def text(self, source: Source, node: ast.AST, depth: int = 0) -> str | None:
        """Return the string that an expression always gives, if that is plain to see."""
        if node not in self._texts and depth <= _MAX_DEPTH:
            self._texts[node] = None
            text = self._fold_string(source, node, depth + 1)
            self._texts[node] = text and text[:_MAX_TEXT]
        return self._texts.get(node)

    def _fold_string(self, source: Source, node: ast.AST, depth: int) -> str | None:
        parts: list[ast.AST]
        separator: str | None = ""
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id="__name__"):
                return source.module
            case ast.Name():
                bindings = source.lookup(node)
                if len(bindings) != 1 or not isinstance(bindings[0].value, ast.expr):
                    return None
                parts = [bindings[0].value]
            case ast.BinOp(op=ast.Add()):
                parts = [node.left, node.right]
            case ast.JoinedStr():
                parts = [*node.values]
            case ast.FormattedValue(format_spec=None):
                parts = [node.value]
            case ast.Call(
                func=ast.Attribute(attr="join", value=joiner),
                args=[ast.List(elts=items) | ast.Tuple(elts=items)],
            ):
                parts = [*items]
                separator = self.text(source, joiner, depth)
            case _:
                return None
        texts = [self.text(source, part, depth) for part in parts[:_MAX_TEXT]]
        if separator is None or None in texts:
            return None
        return separator.join(cast(list[str], texts))

    def _evaluate(self, source: Source, node: ast.AST, depth: int) -> list[Meaning]:
        match node:
            case ast.Name(id="__builtins__"):
                return ["builtins"]
            case ast.Name():
                bindings = source.lookup(node)
                if bindings:
                    return self._binding_meanings(source, bindings, depth)
                starred = self._star_import_meanings(source, node.id, depth)
                if any(isinstance(meaning, tuple) for meaning in starred):
                    return starred
                return [*starred, f"builtins.{node.id}"]
            case ast.Attribute():
                return self._attribute_meanings(source, node.value, node.attr, depth)
            case ast.Subscript():
                key = self.text(source, node.slice)
                return self._item_meanings(source, node.value, key, depth) or [(source, node)]
            case ast.Call():
                return self._call_meanings(source, node, depth) or [(source, node)]
        return [(source, node)]

    def _call_meanings(self, source: Source, call: ast.Call, depth: int) -> list[Meaning]:
        """Follow the calls that look something up by name, such as `__import__` and `getattr`."""
        called = self.meanings(source, call.func, depth)
        if IMPORTERS.intersection(called):
            name = self._imported_name(source, call, depth)
            if name:
                # `__import__("a.b")` gives `a`, unless its fourth argument lists names to take.
                if "importlib.import_module" in called or len(call.args) > 3 or call.keywords:
                    return self._dotted_meanings(name, depth)
                return self._dotted_meanings(name.partition(".")[0], depth)
        if "builtins.globals" in called:
            return ["builtins.globals()"]
        match call:
            case ast.Call(args=[holder, key, *_]) if "builtins.getattr" in called:
                return self._attribute_meanings(source, holder, self.text(source, key), depth)
            case ast.Call(args=[holder]) if "builtins.vars" in called:
                return self._attribute_meanings(source, holder, "__dict__", depth)
            case ast.Call(func=ast.Attribute(attr="get", value=holder), args=[key, *_]):
                return self._item_meanings(source, holder, self.text(source, key), depth)
        return []

    def _imported_name(self, source: Source, call: ast.Call, depth: int) -> str | None:
        """Return the absolute name of the module that a call imports, if it is plain to see."""
        arguments = call.args or [each.value for each in call.keywords if each.arg == "name"]
        if not arguments:
            return None
        name = self.text(source, arguments[0], depth)
        if name and name.startswith("."):
            return ".".join([*source.file.split("/")[:-1], name.lstrip(".")])
        return name

    def _item_meanings(
        self, source: Source, holder: ast.AST, key: str | None, depth: int
    ) -> list[Meaning]:
        """Follow `holder[key]`, where the holder is `sys.modules` or a namespace."""
        if not key:
            return []
        found: list[Meaning] = []
        for meaning in self.meanings(source, holder, depth):
            if not isinstance(meaning, str):
                continue
            if meaning == "sys.modules":
                found += self._dotted_meanings(key, depth)
            elif meaning == "builtins.globals()" and key == "__builtins__":
                found.append("builtins")
            elif meaning == "builtins" or meaning.endswith(".__dict__"):
                module = meaning.removesuffix(".__dict__")
                found += self._dotted_meanings(f"{module}.{key}", depth)
        return found

    def _attribute_meanings(
        self, source: Source, holder: ast.AST, name: str | None, depth: int
    ) -> list[Meaning]:
        if not name:
            return []
        found: list[Meaning] = []
        for meaning in self.meanings(source, holder, depth):
            if isinstance(meaning, str):
                found += self._dotted_meanings(f"{meaning}.{name}", depth)
        return found

    def _binding_meanings(
        self, source: Source, bindings: list[Binding], depth: int
    ) -> list[Meaning]:
        found: list[Meaning] = []
        for binding in bindings[-_MAX_MEANINGS:]:
            if isinstance(binding.value, str):
                found += self._dotted_meanings(binding.value, depth)
            elif binding.value is None or isinstance(binding.value, Definition):
                found.append((source, binding.value))
            else:
                found += self.meanings(source, binding.value, depth) or [(source, None)]
        return found

    def _star_import_meanings(self, source: Source, name: str, depth: int) -> list[Meaning]:
        found: list[Meaning] = []
        for module in source.star_imports[:_MAX_MEANINGS]:
            found += self._dotted_meanings(f"{module}.{name}", depth)
        return found

    def _dotted_meanings(self, dotted: str, depth: int) -> list[Meaning]:
        """Follow a dotted name into the program's own files. Any other name stands for itself."""
        module, _, name = dotted.rpartition(".")
        if module in self._files and dotted not in self._files:
            source = self.read(self._files[module])
            if source is not None:
                return self.exported(source, name, depth)
        return [dotted]


def _latest_distinct(meanings: list[Meaning]) -> list[Meaning]:
    cut = [each[:MAX_DOTTED_NAME] if isinstance(each, str) else each for each in meanings]
    return list(dict.fromkeys(cut))[-_MAX_MEANINGS:]


@lru_cache(maxsize=256)
def template_source(file: str, data: bytes) -> Source:
    try:
        return Source(file, data, parse(data))
    except (SyntaxError, ValueError) as error:
        raise AssignmentError(f"The template's {file} is not valid Python: {error}") from error


def read_template(template: Mapping[str, bytes]) -> ParsedProgram:
    """Return the instructor's files as a program. They are trusted, and parsed only once."""
    files = {file: data for file, data in template.items() if file.endswith(".py")}

    def read(file: str) -> Source | None:
        if file not in files:
            return None
        return template_source(file, files[file])

    return ParsedProgram(files, (), read)


def read_submission(
    files: Mapping[str, bytes], submit: Iterable[str], provided: Mapping[str, bytes]
) -> tuple[ParsedProgram, set[str]]:
    """Return the student's program, and the set of its files that are too complex to parse.

    Files are parsed when they are first read, so the set fills as the program is inspected.
    """
    own = {file: files[file] for file in submit if file in files and file.endswith(".py")}
    for file in sorted(files, key=lambda file: (len(files[file]), file)):
        # The student's modules never shadow the standard library or a provided file.
        shadows = module_name(file).partition(".")[0] in sys.stdlib_module_names
        if file.endswith(".py") and file not in provided and not shadows:
            own.setdefault(file, files[file])
    provided_program = read_template(provided)
    results = try_parsing(own)
    too_complex: set[str] = set()

    @cache
    def read(file: str) -> Source | None:
        if file not in own:
            return provided_program.read(file)
        if results[file] == "invalid":
            return None
        try:
            if results[file] == "valid":
                return Source(file, own[file], parse(own[file]))
        except RecursionError:
            pass  # its scopes nest too deeply, or this process has less stack than the helper
        too_complex.add(file)
        return None

    return ParsedProgram(own, sorted(provided_program.own), read), too_complex
