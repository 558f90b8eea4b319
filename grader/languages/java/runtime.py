"""Starts the JVMs in which a submission is tested. Runs in the test process."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from grader.languages.java.jdk import find_jdk

if TYPE_CHECKING:
    from grader.sandbox.launcher import Child, Launcher, Workdir

BUILD = ".grader-build.json"
"""The file in a workdir's `code` folder that holds the compiled program."""
LIBRARIES = ".grader-libraries"
"""The folder beside it that holds the jars."""

# CPU seconds that a test gets on top of its limit, for the JVM to load classes.
SHORT_GRACE = 0.03
LONG_GRACE = 0.15

_NON_HEAP_MB = 96
_STARTS_BEFORE_SPARE = 2
_OPTIONS = [
    "-Xms16m",
    "-Xmn8m",
    "-Xss4m",
    "-XX:-OmitStackTraceInFastThrow",
    # Each test loads the classes anew, so code generated to call them faster never pays.
    "-Dsun.reflect.inflationThreshold=2147483647",
    "-Djdk.reflect.useNativeAccessorOnly=true",
]
_LIBRARY_CLASS = re.compile(rb"(?:javax?|jdk|sun|org)/[\w/]+")
_QUICK_TO_LOAD = re.compile(
    rb"java/lang/\w+|java/io/(PrintStream|Serializable)"
    rb"|java/util/(\w*(List|Map|Set|Deque|Queue|Iterator|Exception)"
    rb"|Arrays|Collections?|Objects|Random|Stack|StringJoiner|Vector)"
)
_USES_PATTERNS = re.compile(rb"format|printf|split|matches|replace(All|First)")


def grace_for(build: bytes) -> float:
    """The extra CPU seconds that a compiled program gets, by the library classes that it names.

    A new JVM takes up to 0.14 s to prepare lambdas, streams, records and formats.
    """
    classes = set(_LIBRARY_CLASS.findall(build))
    if all(map(_QUICK_TO_LOAD.fullmatch, classes)) and not _USES_PATTERNS.search(build):
        return SHORT_GRACE
    return LONG_GRACE


def heap_option(memory_mb: int) -> str:
    """The option that keeps a JVM within a limit on its memory."""
    return f"-Xmx{max(memory_mb - _NON_HEAP_MB, memory_mb // 2)}m"


def jvm_options(workdir: Workdir, classes: bytes) -> list[str]:
    """The options for a JVM that runs these classes, each time in a new class loader."""
    options = [*_OPTIONS, heap_option(workdir.memory_mb)]
    # `Channel` needs this to move off the standard descriptors, and it slows the start.
    if b"java/io/FileDescriptor" in classes:
        options.append("--add-opens=java.base/java.io=ALL-UNNAMED")
    return options


class Jvms:
    """Starts a JVM each time that the tests need a new child. The caller owns that child.

    A JVM is slow to start. So once a program has needed several, a spare is started ahead of time.
    There is at most one spare, it serves only the program that it was started for, and `close`
    kills it. `grace` is the current program's `grace_for`.
    """

    def __init__(self, launcher: Launcher) -> None:
        self.grace = LONG_GRACE
        self._launcher = launcher
        self._jdk = find_jdk()
        # Without seccomp, a program could stop the spare, and that would look like our fault.
        self._may_have_spare = "seccomp" in launcher.probe().layers
        self._spare: Child | None = None
        self._program: tuple[int, bytes] | None = None
        self._starts = 0

    def start(self, workdir: Workdir) -> Child:
        path = workdir.code / BUILD
        build = path.read_bytes()
        # The same program, copied in again, may have taken the jar from under a starting spare.
        program = (path.stat().st_mtime_ns, build)
        if program != self._program:
            self.close()
            self._program = program
            self._starts = 0
            self.grace = grace_for(build)
        if self._spare and self._spare.read(0) is not None:  # it has ended
            self.close()
        child = self._spare or self._launch(workdir, build)
        self._spare = None
        self._starts += 1
        if self._may_have_spare and self._starts > _STARTS_BEFORE_SPARE:
            self._spare = self._launch(workdir, build, str(workdir.code))
        return child

    def close(self) -> None:
        spare = self._spare
        self._spare = None
        if spare:
            spare.kill()

    def _launch(self, workdir: Workdir, build: bytes, *arguments: str) -> Child:
        options = jvm_options(workdir, build)
        return self._jdk.start(
            self._launcher, workdir, ["grader.child.Server", *arguments], options
        )
