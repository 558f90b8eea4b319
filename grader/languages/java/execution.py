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
from grader.languages.java.libraries import Jar, course_jars
from grader.languages.java.packages import packages_of
from grader.languages.java.runtime import BUILD, LIBRARIES, Jvms
from grader.languages.java.wording import reword
from grader.languages.versions import Rejection
from grader.running.program import program_of

if TYPE_CHECKING:
    from grader.boundary.call_writer import CallWriter
    from grader.rubric.model import Assignment
    from grader.sandbox.launcher import Launcher
    from grader.submission import Submission

__all__ = ["build", "call_writer", "close", "compile_errors", "reword", "runtime"]

_SOURCE_BYTES = 4_000_000
_OPTION_ADVICE = re.compile(r"; \(use -.*?\)")


def build(
    assignment: Assignment, program: Mapping[str, bytes], release: int | None = None
) -> dict[str, bytes]:
    """Return the program with its compiled classes, the course's jars and the grader's added.

    With `release`, the compiler allows only the language and the library of that earlier JDK.
    """
    kept = {}
    for name, data in program.items():
        top_folder = name.partition("/")[0]
        if top_folder.casefold() not in (
            JAR,
            BUILD,
            LIBRARIES,
        ):  # a submission must not replace ours
            kept[name] = data
    # Of two files that declare one class the compiler blames the later, so ours come first.
    first = [*assignment.provided, *assignment.support, *assignment.table.submit]
    rest = sorted(kept, key=lambda name: (not _declares_its_class(name, kept[name]), name))
    names = [name for name in dict.fromkeys([*first, *rest]) if name.endswith(".java")]
    submitted = {name: assignment.template[name] for name in assignment.table.submit}
    packages = packages_of(submitted | assignment.provided | assignment.support)
    jars = course_jars(assignment)
    sources = tuple((name, kept.get(name)) for name in names)
    built = _build(sources, tuple(packages.items()), jars, release)
    libraries = {f"{LIBRARIES}/{jar.file}": jar.data for jar in jars}
    return kept | libraries | {JAR: runtime_jar(find_jdk()), BUILD: built}


def compile_errors(built: Mapping[str, bytes]) -> list[tuple[str, int, str]]:
    """A file that only needs a faulty one has that file's error, which is given once."""
    errors = json.loads(built[BUILD])["errors"].values()
    return list(dict.fromkeys((file, line, message) for file, line, message in errors))


def rejections(assignment: Assignment, submission: Submission, release: int) -> list[Rejection]:
    """Return the errors that an earlier JDK would find in files that compile with this one."""
    if release >= find_jdk().release:
        return []
    program = program_of(assignment, submission.files)
    faulty_here = json.loads(build(assignment, program)[BUILD])["errors"]
    errors = json.loads(build(assignment, program, release)[BUILD])["errors"]
    found = set()
    # A file that only needs a faulty one has that file's error. So scratch files are left out.
    for required in set(assignment.table.submit) & errors.keys() - faulty_here.keys():
        file, line, message = errors[required]
        # The compiler's advice on its own options is of no use to a student.
        found.add(Rejection(file, line, f"Its compiler says: {_OPTION_ADVICE.sub('', message)}"))
    return sorted(found)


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


def _why_absent(file: str, sources: tuple[tuple[str, bytes | None], ...]) -> str:
    for other, data in sources:
        if data is not None and _declares_its_class(file, data):
            name = posixpath.basename(file).removesuffix(".java")
            return f"`{name}` is declared inside `{other}`. Move it to a file of its own, `{file}`."
    return f"`{file}` is missing."


@functools.lru_cache(maxsize=4)
def _build(
    sources: tuple[tuple[str, bytes | None], ...],
    packages: tuple[tuple[str, str], ...],
    jars: tuple[Jar, ...],
    release: int | None,
) -> bytes:
    """Compile. It is cached, because the visible and the hidden tests ask for the same program."""
    files = {}
    absent = {}
    for name, data in sources:
        if data is None:
            absent[name] = (name, 0, _why_absent(name, sources))
        else:
            files[name] = data
    result = COMPILER.ask(
        "build",
        files,
        absent,
        _SOURCE_BYTES,
        jars,
        packages=dict(packages),
        release=str(release or ""),
    ).result
    # Of two files with one name, a test imports the earlier: one that is handed in comes first.
    result["modules"] = list(dict.fromkeys(name for name, _ in (*packages, *sources)))
    result["libraries"] = [f"{LIBRARIES}/{jar.file}" for jar in jars]
    return json.dumps(result, separators=(",", ":")).encode()
