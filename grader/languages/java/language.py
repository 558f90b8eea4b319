"""Java, as the rest of the grader sees it."""

from __future__ import annotations

import functools
import json
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from grader.languages.java.compiler import COMPILER
from grader.languages.java.jdk import JAR, find_jdk, runtime_jar
from grader.languages.java.wording import reword, snake_case

if TYPE_CHECKING:
    from grader.languages.interface import Observation
    from grader.results import Finding, TestResult
    from grader.rubric.model import Assignment
    from grader.sandbox.launcher import Cell, Child, Launcher
    from grader.submission import Submission

_BUILD = ".grader-build.json"
_SOURCE_BYTES = 4_000_000
_BESIDE_THE_HEAP_MB = 96
_OPTIONS = [
    "-Xms16m",
    "-Xmn8m",
    "-Xss4m",
    "-XX:-OmitStackTraceInFastThrow",
    # Each test loads the classes anew, so code generated to call them faster never pays.
    "-Dsun.reflect.inflationThreshold=2147483647",
    "-Djdk.reflect.useNativeAccessorOnly=true",
]


class _Runtime:
    grace = 0.15

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._jdk = find_jdk()

    def start(self, cell: Cell) -> Child:
        heap = max(cell.memory_mb - _BESIDE_THE_HEAP_MB, cell.memory_mb // 2)
        options = [*_OPTIONS, f"-Xmx{heap}m"]
        # `Channel` needs this to move off the standard descriptors, and it slows the start.
        if b"java/io/FileDescriptor" in (cell.code / _BUILD).read_bytes():
            options.append("--add-opens=java.base/java.io=ALL-UNNAMED")
        return self._jdk.start(self._launcher, cell, "grader.child.Server", options)

    def close(self) -> None:
        pass  # a JVM that has run one program never runs another


class _Java:
    name = "java"
    suffix = ".java"

    def modules(self, files: Iterable[str]) -> set[str]:
        names = (posixpath.basename(file) for file in files if file.endswith(self.suffix))
        return {snake_case(name.removesuffix(self.suffix)) for name in names}

    def build(self, assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
        ours = (JAR, _BUILD)
        kept = {
            name: data
            for name, data in program.items()
            if name.partition("/")[0].casefold() not in ours
        }
        # Of two files that declare one class the compiler blames the later, so ours come first.
        first = [*assignment.provided, *assignment.support, *assignment.table.submit]
        names = [name for name in dict.fromkeys([*first, *sorted(kept)]) if name[-5:] == ".java"]
        built = _build(tuple((name, kept.get(name)) for name in names))
        return kept | {JAR: runtime_jar(find_jdk()), _BUILD: built}

    def runtime(self, launcher: Launcher) -> _Runtime:
        return _Runtime(launcher)

    def watch(self, assignment: Assignment) -> Any:
        structure = assignment.table.structure
        return list(structure.linked) if structure and structure.linked else None

    def inspect(
        self, assignment: Assignment, submission: Submission, seen: Sequence[Observation]
    ) -> list[Finding]:
        table = assignment.table
        if not (table.structure or table.style or table.forbidden):
            return []
        from grader.languages.java.inspection.review import review

        return review(assignment, submission, seen)

    def reword(self, assignment: Assignment, test: TestResult) -> TestResult:
        return reword(assignment, test)

    def close(self) -> None:
        COMPILER.close()


@functools.lru_cache(maxsize=4)
def _build(sources: tuple[tuple[str, bytes | None], ...]) -> bytes:
    """The visible and the hidden tests ask for the same program, one after the other."""
    files = {name: data for name, data in sources if data is not None}
    absent = {name: (name, 0, f"`{name}` is missing.") for name, data in sources if data is None}
    result = COMPILER.ask("build", files, absent, _SOURCE_BYTES).result
    return json.dumps(result, separators=(",", ":")).encode()


LANGUAGE = _Java()
