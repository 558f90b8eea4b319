"""Start the JVMs in which a program is tested."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from grader.languages.java.jdk import find_jdk

if TYPE_CHECKING:
    from grader.sandbox.launcher import Child, Launcher, Workdir

BUILD = ".grader-build.json"
"""The compiled program, in a cell."""
PLAIN_GRACE, LIBRARY_GRACE = 0.03, 0.15

_BESIDE_THE_HEAP_MB = 96
_USUAL_STARTS = 2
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
    """A new JVM takes up to 0.14 s to prepare lambdas, streams, records and formats."""
    named = set(_LIBRARY_CLASS.findall(build))
    plain = all(map(_QUICK_TO_LOAD.fullmatch, named)) and not _USES_PATTERNS.search(build)
    return PLAIN_GRACE if plain else LIBRARY_GRACE


class Jvms:
    """A program that keeps ending its JVM has the next one started while it runs."""

    def __init__(self, launcher: Launcher) -> None:
        self.grace = LIBRARY_GRACE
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
        if (program := (path.stat().st_mtime_ns, build)) != self._program:
            self.close()
            self._program, self._starts, self.grace = program, 0, grace_for(build)
        if self._spare and self._spare.read(0) is not None:  # it has ended
            self.close()
        child, self._spare = self._spare or self._launch(workdir, build), None
        self._starts += 1
        if self._may_have_spare and self._starts > _USUAL_STARTS:
            self._spare = self._launch(workdir, build, str(workdir.code))
        return child

    def close(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.kill()

    def _launch(self, workdir: Workdir, build: bytes, *arguments: str) -> Child:
        heap = max(workdir.memory_mb - _BESIDE_THE_HEAP_MB, workdir.memory_mb // 2)
        options = [*_OPTIONS, f"-Xmx{heap}m"]
        # `Channel` needs this to move off the standard descriptors, and it slows the start.
        if b"java/io/FileDescriptor" in build:
            options.append("--add-opens=java.base/java.io=ALL-UNNAMED")
        return self._jdk.start(
            self._launcher, workdir, ["grader.child.Server", *arguments], options
        )
