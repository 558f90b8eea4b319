"""Runs Java submissions: compiles them once, and starts a JVM as each child."""

from __future__ import annotations

import functools
import json
import posixpath
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from grader.languages.java.compiler import COMPILER
from grader.languages.java.jdk import JAR, find_jdk, runtime_jar
from grader.languages.java.runtime import BUILD, Jvms
from grader.languages.java.wording import reword

if TYPE_CHECKING:
    from grader.boundary.call_writer import CallWriter
    from grader.rubric.model import Assignment
    from grader.sandbox.launcher import Launcher

__all__ = ["build", "call_writer", "close", "reword", "runtime"]

_SOURCE_BYTES = 4_000_000


def build(assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the program with its compiled classes and the grader's own jar added."""
    kept = {}
    for name, data in program.items():
        top_folder = name.partition("/")[0]
        if top_folder.casefold() not in (JAR, BUILD):  # a submission must not replace ours
            kept[name] = data
    # Of two files that declare one class the compiler blames the later, so ours come first.
    first = [*assignment.provided, *assignment.support, *assignment.table.submit]
    rest = sorted(kept, key=lambda name: (not _declares_its_class(name, kept[name]), name))
    names = [name for name in dict.fromkeys([*first, *rest]) if name.endswith(".java")]
    built = _build(tuple((name, kept.get(name)) for name in names))
    return kept | {JAR: runtime_jar(find_jdk()), BUILD: built}


def runtime(launcher: Launcher) -> Jvms:
    return Jvms(launcher)


def call_writer() -> type[CallWriter]:
    from grader.languages.java.calls import JavaCallWriter  # only the test process needs it

    return JavaCallWriter


def close() -> None:
    COMPILER.close()


def _declares_its_class(file: str, data: bytes) -> bool:
    """`Node.java` does, and `Node (1).java` does not."""
    stem = re.escape(posixpath.basename(file).removesuffix(".java").encode())
    return bool(re.search(rb"(class|interface|enum|record)\s+%b\b" % stem, data))


@functools.lru_cache(maxsize=4)
def _build(sources: tuple[tuple[str, bytes | None], ...]) -> bytes:
    """Compile. It is cached, because the visible and the hidden tests ask for the same program."""
    files = {}
    absent = {}
    for name, data in sources:
        if data is None:
            absent[name] = (name, 0, f"`{name}` is missing.")
        else:
            files[name] = data
    result = COMPILER.ask("build", files, absent, _SOURCE_BYTES).result
    return json.dumps(result, separators=(",", ":")).encode()
