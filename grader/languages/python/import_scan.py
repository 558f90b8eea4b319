"""Python's import statements, found by pattern: the source may not parse, or be safe to."""

import re
from collections.abc import Mapping

_START = r"(?:^|(?<=[;:]))[ \t]{0,200}"
_FROM = re.compile(
    _START + r"from[ \t]+(?P<module>[\w.]+)[ \t]+(?:\\\n[ \t]*)?import\b"
    r"(?P<names>[ \t]*\([^()]*\)|(?:[\w ,\t*]|\\\n)*)",
    re.MULTILINE,
)
_IMPORT = re.compile(_START + r"import[ \t](?P<names>(?:[\w ,.\t]|\\\n)+)", re.MULTILINE)
_CALL = re.compile(r"""(?:import_module|__import__|run_module)\(\s*["'](?P<module>[\w.]+)["']""")
_NAME = re.compile(r"(?P<name>[\w.]+)(?P<alias>[ \t]+as[ \t]+\w+)?")


def imported_names(source: str) -> set[str]:
    """Every part of the name of every module that the source imports."""
    modules = [found["module"] for pattern in (_FROM, _CALL) for found in pattern.finditer(source)]
    modules += (
        name["name"]
        for found in _IMPORT.finditer(source)
        for name in _NAME.finditer(found["names"])
    )
    return {part for module in modules for part in module.split(".")}


def redirect_imports(source: str, path: str, moved: Mapping[str, str]) -> str:
    """Make the file at `path` import each moved module by its new name. No line moves.

    A forwarding `Set.py` beside `set.py` would overwrite it on macOS and Windows, and would be
    inspected and shown as if the student had written it.
    """
    package = path.split("/")[:-1]

    def absolute(module: str) -> str:
        name = module.lstrip(".")
        dots = len(module) - len(name)
        if not 0 < dots <= len(package):
            return module
        return ".".join(filter(None, [*package[: len(package) - dots + 1], name]))

    def swap(found: re.Match[str], group: str, text: str) -> str:
        start, end = (index - found.start() for index in found.span(group))
        return found[0][:start] + text + found[0][end:]

    def redirect_module(found: re.Match[str]) -> str:
        return swap(found, "module", moved.get(absolute(found["module"]), found["module"]))

    def redirect_from(found: re.Match[str]) -> str:
        module = absolute(found["module"])
        if module in moved:
            return redirect_module(found)

        def member(name: re.Match[str]) -> str:
            home, _, new = moved.get(f"{module}.{name['name']}", "").rpartition(".")
            return new + (name["alias"] or f" as {name['name']}") if home == module else name[0]

        return swap(found, "names", _NAME.sub(member, found["names"]))

    def whole_module(name: re.Match[str]) -> str:
        old = name["name"]
        if old not in moved or ("." in old and not name["alias"]):
            return name[0]
        return moved[old] + (name["alias"] or f" as {old}")

    source = _CALL.sub(redirect_module, _FROM.sub(redirect_from, source))
    return _IMPORT.sub(
        lambda found: swap(found, "names", _NAME.sub(whole_module, found["names"])), source
    )
