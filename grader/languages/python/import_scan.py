"""Find and rewrite Python's import statements.

This works by regular expression, because a student's source may not parse, or be safe to parse.
"""

import re
from collections.abc import Mapping

_STATEMENT_START = r"(?:^|(?<=[;:]))[ \t]{0,200}"
_FROM = re.compile(
    _STATEMENT_START + r"from[ \t]+(?P<module>[\w.]+)[ \t]+(?:\\\n[ \t]*)?import\b"
    r"(?P<names>[ \t]*\([^()]*\)|(?:[\w ,\t*]|\\\n)*)",
    re.MULTILINE,
)
_IMPORT = re.compile(_STATEMENT_START + r"import[ \t](?P<names>(?:[\w ,.\t]|\\\n)+)", re.MULTILINE)
_CALL = re.compile(r"""(?:import_module|__import__|run_module)\(\s*["'](?P<module>[\w.]+)["']""")
_NAME = re.compile(r"(?P<name>[\w.]+)(?P<alias>[ \t]+as[ \t]+\w+)?")


def imported_names(source: str) -> set[str]:
    """Return every part of the name of every module that the source imports."""
    modules = []
    for pattern in (_FROM, _CALL):
        for statement in pattern.finditer(source):
            modules.append(statement["module"])
    for statement in _IMPORT.finditer(source):
        for name in _NAME.finditer(statement["names"]):
            modules.append(name["name"])
    parts: set[str] = set()
    for module in modules:
        parts.update(module.split("."))
    return parts


def redirect_imports(source: str, path: str, moved: Mapping[str, str]) -> str:
    """Make the file at `path` import each moved module by its new name. No line moves.

    A forwarding `Set.py` beside `set.py` would overwrite it on macOS and Windows, and would be
    inspected and shown as if the student had written it.
    """
    rewriter = _ImportRewriter(path, moved)
    source = _FROM.sub(rewriter.rewrite_from, source)
    source = _CALL.sub(rewriter.rewrite_module, source)
    return _IMPORT.sub(rewriter.rewrite_import, source)


class _ImportRewriter:
    """Gives the new text of each import in one file. `moved` has new module names by old."""

    def __init__(self, path: str, moved: Mapping[str, str]) -> None:
        self._package = path.split("/")[:-1]
        self._moved = moved

    def rewrite_module(self, statement: re.Match[str]) -> str:
        """Rewrite the module in `from Old import x` or `import_module("Old")`."""
        old = statement["module"]
        return _replace_group(statement, "module", self._moved.get(self._absolute(old), old))

    def rewrite_from(self, statement: re.Match[str]) -> str:
        """Rewrite `from Old import x`, or `from package import Old`."""
        module = self._absolute(statement["module"])
        if module in self._moved:
            return self.rewrite_module(statement)

        def rewrite_member(name: re.Match[str]) -> str:
            new_module = self._moved.get(f"{module}.{name['name']}", "")
            new_package, _, new_name = new_module.rpartition(".")
            if new_package != module:
                return name[0]
            return _under_old_name(new_name, name)

        return _replace_group(statement, "names", _NAME.sub(rewrite_member, statement["names"]))

    def rewrite_import(self, statement: re.Match[str]) -> str:
        """Rewrite `import Old` as `import new as Old`."""
        names = _NAME.sub(self._rewrite_imported_module, statement["names"])
        return _replace_group(statement, "names", names)

    def _rewrite_imported_module(self, name: re.Match[str]) -> str:
        old = name["name"]
        # `import a.B` stays, because an alias cannot have a dot.
        if old not in self._moved or ("." in old and not name["alias"]):
            return name[0]
        return _under_old_name(self._moved[old], name)

    def _absolute(self, module: str) -> str:
        """Resolve a relative module name, such as `..cards`, against this file's package."""
        name = module.lstrip(".")
        dots = len(module) - len(name)
        if not 0 < dots <= len(self._package):
            return module
        base = self._package[: len(self._package) - dots + 1]
        return ".".join(filter(None, [*base, name]))


def _under_old_name(new_name: str, old: re.Match[str]) -> str:
    """Import `new_name` under the name that the rest of the file uses."""
    return new_name + (old["alias"] or f" as {old['name']}")


def _replace_group(match: re.Match[str], group: str, text: str) -> str:
    """Return the matched text, with `text` in place of one group."""
    start = match.start(group) - match.start()
    end = match.end(group) - match.start()
    return match[0][:start] + text + match[0][end:]
