"""The files that run together, and what a name in them stands for."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache

from grader.errors import AssignmentError
from grader.languages.python.inspection.parsing import parse, try_parsing
from grader.languages.python.inspection.source import Binding, Definition, Source, module_name

Meaning = str | tuple[Source, ast.AST | None]
"""A dotted name such as `builtins.len`, or a definition or value in one of the files."""

IMPORTERS = frozenset({"builtins.__import__", "importlib.__import__", "importlib.import_module"})
_FINDERS = frozenset({"importlib.util.find_spec"})  # the first step of an import by hand
_DEPTH = 40  # aliases followed in a row
_BREADTH = 16  # meanings kept for one name
_TEXT = 2000  # characters of a computed string


class Program:
    """Some files of the student's, or of the template, beside the provided ones."""

    def __init__(
        self, own: Iterable[str], provided: Iterable[str], read: Callable[[str], Source | None]
    ) -> None:
        self.own = set(own)
        self.read = read
        """Gives None for a file that is absent or cannot be parsed."""
        self._files = {module_name(file): file for file in [*sorted(self.own), *provided]}
        self._meanings: dict[ast.AST | str, list[Meaning]] = {}
        self._texts: dict[ast.AST, str | None] = {}

    def reachable(self, files: Iterable[str]) -> list[str]:
        """These files and the own files that they import. A scratch file is nobody's concern."""
        found = [file for file in files if file in self.own]
        for file in found:
            source = self.read(file)
            for dotted in sorted({name for _, name in self.imports(source)} if source else ()):
                parts = (dotted or "").split(".")[:_DEPTH]
                for end in range(len(parts)):
                    other = self._files.get(".".join(parts[: end + 1]))
                    if other in self.own and other not in found:
                        found.append(other)
        return found

    def imports(self, source: Source) -> Iterator[tuple[ast.AST, str]]:
        """What a file imports, by statement or call. A name that cannot be told is empty."""
        yield from source.imports
        for call in source.calls:
            if (IMPORTERS | _FINDERS).intersection(self.names(source, call.func)):
                yield call, self._imported(source, call, 0) or ""

    def names(self, source: Source, node: ast.AST) -> list[str]:
        """The dotted names outside the program that an expression may stand for."""
        return [each for each in self.meanings(source, node) if isinstance(each, str)]

    def meanings(self, source: Source, node: ast.AST, depth: int = 0) -> list[Meaning]:
        if node not in self._meanings:
            if depth > _DEPTH:
                return []
            self._meanings[node] = []  # ends a cycle of aliases
            self._meanings[node] = _few(self._evaluate(source, node, depth + 1))
        return self._meanings[node]

    def exported(self, source: Source, name: str, depth: int = 0) -> list[Meaning]:
        """What `from source import name` may give."""
        key = f"{source.file}:{name}"
        if key not in self._meanings and depth <= _DEPTH:
            self._meanings[key] = []
            if bindings := source.top.bindings.get(name):
                found = self._bound(source, bindings, depth + 1)
            else:
                found = self._starred(source, name, depth + 1)
            self._meanings[key] = _few(found)
        return self._meanings.get(key, [])

    def text(self, source: Source, node: ast.AST, depth: int = 0) -> str | None:
        """The string that an expression always gives, if that is plain to see."""
        if node not in self._texts and depth <= _DEPTH:
            self._texts[node] = None
            text = self._fold(source, node, depth + 1)
            self._texts[node] = text and text[:_TEXT]
        return self._texts.get(node)

    def _fold(self, source: Source, node: ast.AST, depth: int) -> str | None:
        parts: list[ast.AST]
        glue: str | None = ""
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
                parts, glue = [*items], self.text(source, joiner, depth)
            case _:
                return None
        texts = [self.text(source, part, depth) for part in parts[:_TEXT]]
        known = [text for text in texts if text is not None]
        return glue.join(known) if glue is not None and len(known) == len(texts) else None

    def _evaluate(self, source: Source, node: ast.AST, depth: int) -> list[Meaning]:
        match node:
            case ast.Name(id="__builtins__"):
                return ["builtins"]
            case ast.Name():
                if bindings := source.lookup(node):
                    return self._bound(source, bindings, depth)
                starred = self._starred(source, node.id, depth)
                if any(isinstance(each, tuple) for each in starred):
                    return starred
                return [*starred, f"builtins.{node.id}"]
            case ast.Attribute():
                return self._member(source, node.value, node.attr, depth)
            case ast.Subscript():
                key = self.text(source, node.slice)
                found = self._item(source, node.value, key, depth) if key else []
                return found or [(source, node)]
            case ast.Call():
                return self._result(source, node, depth) or [(source, node)]
        return [(source, node)]

    def _result(self, source: Source, call: ast.Call, depth: int) -> list[Meaning]:
        called = self.meanings(source, call.func, depth)
        if IMPORTERS.intersection(called) and (name := self._imported(source, call, depth)):
            whole = "importlib.import_module" in called or len(call.args) > 3 or call.keywords
            return self._dotted(name if whole else name.partition(".")[0], depth)
        if "builtins.globals" in called:
            return ["builtins.globals()"]
        match call:
            case ast.Call(args=[holder, key, *_]) if "builtins.getattr" in called:
                name = self.text(source, key)
                return self._member(source, holder, name, depth) if name else []
            case ast.Call(args=[holder]) if "builtins.vars" in called:
                return self._member(source, holder, "__dict__", depth)
            case ast.Call(func=ast.Attribute(attr="get", value=holder), args=[key, *_]):
                name = self.text(source, key)
                return self._item(source, holder, name, depth) if name else []
        return []

    def _imported(self, source: Source, call: ast.Call, depth: int) -> str | None:
        given = call.args or [each.value for each in call.keywords if each.arg == "name"]
        name = self.text(source, given[0], depth) if given else None
        if name and name.startswith("."):
            return ".".join([*source.file.split("/")[:-1], name.lstrip(".")])
        return name

    def _item(self, source: Source, holder: ast.AST, key: str, depth: int) -> list[Meaning]:
        found: list[Meaning] = []
        for each in self.meanings(source, holder, depth):
            if each == "sys.modules":
                found += self._dotted(key, depth)
            elif each == "builtins.globals()":
                found += ["builtins"] if key == "__builtins__" else []
            elif isinstance(each, str) and (each == "builtins" or each.endswith(".__dict__")):
                found += self._dotted(f"{each.removesuffix('.__dict__')}.{key}", depth)
        return found

    def _member(self, source: Source, holder: ast.AST, name: str, depth: int) -> list[Meaning]:
        holders = [each for each in self.meanings(source, holder, depth) if isinstance(each, str)]
        return [found for each in holders for found in self._dotted(f"{each}.{name}", depth)]

    def _bound(self, source: Source, bindings: list[Binding], depth: int) -> list[Meaning]:
        found: list[Meaning] = []
        for binding in bindings[-_BREADTH:]:
            if isinstance(binding.value, str):
                found += self._dotted(binding.value, depth)
            elif binding.value is None or isinstance(binding.value, Definition):
                found.append((source, binding.value))
            else:
                found += self.meanings(source, binding.value, depth) or [(source, None)]
        return found

    def _starred(self, source: Source, name: str, depth: int) -> list[Meaning]:
        stars = source.stars[:_BREADTH]
        return [found for star in stars for found in self._dotted(f"{star}.{name}", depth)]

    def _dotted(self, dotted: str, depth: int) -> list[Meaning]:
        module, _, name = dotted.rpartition(".")
        if module in self._files and dotted not in self._files:
            source = self.read(self._files[module])
            return self.exported(source, name, depth) if source else [dotted]
        return [dotted]


def _few(meanings: list[Meaning]) -> list[Meaning]:
    return list(dict.fromkeys(meanings))[-_BREADTH:]


@lru_cache(maxsize=256)
def template_source(file: str, data: bytes) -> Source:
    try:
        return Source(file, data, parse(data))
    except (SyntaxError, ValueError) as error:
        raise AssignmentError(f"The template's {file} is not valid Python: {error}") from error


def read_template(template: Mapping[str, bytes]) -> Program:
    files = {file: data for file, data in template.items() if file.endswith(".py")}
    return Program(
        files, (), lambda file: template_source(file, files[file]) if file in files else None
    )


def read_submission(
    files: Mapping[str, bytes], submit: Iterable[str], provided: Mapping[str, bytes]
) -> tuple[Program, set[str]]:
    """The program, and a set that gains each file asked for that is too much to parse."""
    own = {file: files[file] for file in submit if file in files and file.endswith(".py")}
    for file in sorted(files, key=lambda file: (len(files[file]), file)):
        # The student's modules never shadow the standard library or a provided file.
        shadows = module_name(file).partition(".")[0] in sys.stdlib_module_names
        if file.endswith(".py") and file not in provided and not shadows:
            own.setdefault(file, files[file])
    given = read_template(provided)
    verdicts = try_parsing(own)
    excessive: set[str] = set()

    @cache
    def read(file: str) -> Source | None:
        if file not in own:
            return given.read(file)
        if verdicts[file] == "broken":
            return None
        try:
            if verdicts[file] == "sound":
                return Source(file, own[file], parse(own[file]))
        except RecursionError:
            pass  # this process is deeper in its stack than the trial was
        excessive.add(file)
        return None

    return Program(own, sorted(given.own), read), excessive
