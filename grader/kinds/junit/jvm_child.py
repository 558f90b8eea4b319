"""`JUnitChild`: the grader's handle on the JVM that runs JUnit, and the events that it sends."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from grader.boundary.faults import Fault
from grader.boundary.supervisor import GARBLED, Supervisor
from grader.errors import GraderError
from grader.kinds.junit.build import SuiteBuild
from grader.kinds.junit.jars import is_framework
from grader.languages.java.jdk import JAR, compiled_jar, find_jdk, runtime_jar
from grader.languages.java.libraries import Jar
from grader.languages.java.runtime import LIBRARIES, jvm_options
from grader.sandbox.launcher import Child, Launcher, Workdir
from grader.wire.frames import HEADER, pack

JUNIT_MB = 32
"""What JUnit itself holds, on top of the rubric's limit."""
_SOURCES = Path(__file__).with_name("jvm")
_RUNNER = "runner.jar"
_CLASSES = "classes.json"
_RESOURCES = "resources"
_MOST_EVENT_BYTES = 1 << 20
_JDK_CLASS = re.compile(r"(?:javax?|jdk|sun)/[\w/]+")
_STATELESS_CLASS = re.compile(
    r"java/lang/(?!Runtime$|Thread|ClassLoader|Module|Security)\w+"
    r"|java/lang/(annotation|invoke|runtime)/\w+"
    r"|java/util/((function|regex|stream|concurrent/atomic)/)?\w+"
    r"|java/(io|math|nio|text|time)/[\w/]+"
)
"""Classes of the JDK in which a program can leave nothing that `SharedState.java` does not undo."""


class Thrown(msgspec.Struct, kw_only=True):
    """One exception."""

    type: str = ""
    message: str = ""
    is_assertion: bool = False
    expected: str | None = None
    actual: str | None = None
    thrower: str = ""
    """The class in whose code it was made."""
    frames: list[tuple[str, str, int]] = []
    """Each class, method and line outside the JDK and JUnit, outermost first."""


class Event(msgspec.Struct, kw_only=True):
    """One message from the JVM. A submission can forge all of it."""

    op: Literal["started", "finished", "exited", "done"]
    name: str = ""
    """Of a test, or of a class or method that holds tests. Empty for the file's own class."""
    is_test: bool = False
    title: str = ""
    """JUnit's display name for the test's method."""
    case: str = ""
    """JUnit's display name for this case of it."""
    timeout_ms: int = 0
    tags: list[str] = []
    """From `@Tag`, or the class names of JUnit 4's `@Category`."""
    annotations: dict[str, dict[str, str]] = {}
    """The elements of the course's own annotations, on the test or on a class around it."""
    status: Literal["SUCCESSFUL", "ABORTED", "FAILED"] = "FAILED"
    thrown: list[Thrown] = []
    """The exception, and then its causes."""
    cut: int | None = None
    """The number of the `Cut` that the test ran into."""
    output: str = ""
    found_tests: bool = True
    clean: bool = False
    """The run has left no thread running."""


class _Runtime:
    """Starts JVMs with the runner and JUnit on their class path."""

    grace = 0.5  # an assertion library's classes load during the first test that uses them

    def __init__(self, launcher: Launcher, jars: Sequence[str], classes: bytes) -> None:
        self._launcher = launcher
        self._jars = jars
        self._classes = classes

    def start(self, workdir: Workdir) -> Child:
        options = jvm_options(workdir, self._classes)
        return find_jdk().start(
            self._launcher, workdir, ["grader.junit.Main"], options, jars=self._jars
        )

    def close(self) -> None:
        """Nothing is kept warm."""


class JUnitChild:
    """Keeps at most one JVM, which holds one suite and one program.

    `begin` starts a run of some tests, with new classes and new files. It returns the first event,
    and `next_event` the others, up to `done`. A `Fault` from either has already ended the JVM.
    """

    def __init__(
        self,
        launcher: Launcher,
        workdir: Workdir,
        build: SuiteBuild,
        jars: Sequence[Jar],
        working_files: Mapping[str, bytes],
        resources: Mapping[str, bytes],
    ) -> None:
        self.build = build
        self._working_files = working_files
        self._has_run = False
        own = [
            code
            for name, code in build.classes.items()
            if name.partition("$")[0] in build.program_classes
        ]
        self._is_stateless = all(
            map(_STATELESS_CLASS.fullmatch, set(_JDK_CLASS.findall("\0".join(own))))
        )
        frameworks = {f"{LIBRARIES}/{jar.file}": jar.data for jar in jars if is_framework(jar)}
        others = {f"{LIBRARIES}/{jar.file}": jar.data for jar in jars if not is_framework(jar)}
        jdk = find_jdk()
        runner = compiled_jar(jdk, _SOURCES, (runtime_jar(jdk), *frameworks.values()))
        classes = json.dumps(build.classes, separators=(",", ":")).encode()
        files = {JAR: runtime_jar(jdk), _RUNNER: runner, _CLASSES: classes} | frameworks | others
        files |= {f"{_RESOURCES}/{name}": data for name, data in resources.items()}
        paths = [str(workdir.code / name) for name in (_CLASSES, *others, _RESOURCES)]
        runtime = _Runtime(launcher, [_RUNNER, *frameworks], classes)
        self.supervisor = Supervisor(runtime, workdir, lambda _: None)
        self.supervisor.load(files, pack({"op": "open", "args": paths}))

    @property
    def is_as_new(self) -> bool:
        """Whether a run that began now could meet nothing that an earlier one left behind."""
        return not self.supervisor.alive or not self._has_run or self._is_stateless

    def prepare(self) -> None:
        """Start a JVM if there is none, and give it new files. This is not the student's time."""
        supervisor = self.supervisor
        supervisor.workdir.clear_scratch()
        try:
            for name, data in self._working_files.items():
                path = Path(os.path.normpath(supervisor.workdir.scratch / name))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        except OSError as error:
            raise GraderError(f"Cannot copy the tests' files into the sandbox: {error}") from error
        if not supervisor.alive:
            self._has_run = False
            supervisor.start()

    def begin(self, file: str, only: Sequence[str] | None) -> Event:
        """Run the tests of one file that have these names, or else all."""
        self._has_run = True
        classes = self.build.classes_in(file)
        return self._exchange(
            {"op": "run", "stem": Path(file).stem, "classes": classes, "only": only}
        )

    def next_event(self) -> Event:
        return self._exchange({"op": "next"})

    def stop(self) -> None:
        self.supervisor.stop()

    def check_disk(self) -> None:
        """Raise `GraderError` if a failure may be the machine's fault."""
        workdir = self.supervisor.workdir
        if workdir.is_disk_full():
            self.stop()  # its own files may be what filled it
            workdir.check_disk()

    def _exchange(self, request: dict[str, Any]) -> Event:
        frame = self.supervisor.exchange(pack(request))
        self.supervisor.check()
        try:
            if len(frame) > _MOST_EVENT_BYTES:
                raise ValueError("too large")
            # A Java string may hold half of a character, which UTF-8 cannot.
            text = json.dumps(json.loads(frame[HEADER:]), ensure_ascii=False)
            event = msgspec.json.decode(text.encode(errors="replace"), type=Event)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            self.stop()
            raise Fault("crashed", GARBLED) from None
        if event.op == "exited" or (event.op == "done" and not event.clean):
            self.stop()
        return event
