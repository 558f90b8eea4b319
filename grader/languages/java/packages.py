"""Reads which package a Java file is in. It needs no JDK, and the file need not compile."""

import posixpath
import re
from collections.abc import Mapping

_COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|'\\?.'|"(?:\\.|[^"\\\n])*"?""")
_PACKAGE_LINE = re.compile(r"\s*package\s([\w$.\s]+);")


def code_only(source: str) -> str:
    """Return the source without its comments and literals."""
    return _COMMENT_OR_LITERAL.sub(" ", source)


def package_of(source: str) -> str:
    """Return the package that the source declares, such as `shop.model`, or else nothing."""
    line = _PACKAGE_LINE.match(code_only(source))
    return "".join(line[1].split()) if line else ""


def packages_of(files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the package of each source file among these, which are in UTF-8."""
    packages = {}
    for name, data in files.items():
        if name.endswith(".java"):
            packages[name] = package_of(data.decode(errors="replace"))
    return packages


def class_name(file: str, data: bytes) -> str:
    """Return the full name of the class that a file is named after."""
    stem = posixpath.basename(file).removesuffix(".java")
    return f"{package_of(data.decode(errors='replace'))}.{stem}".removeprefix(".")
