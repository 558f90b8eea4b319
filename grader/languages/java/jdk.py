"""Finds the JDK, builds the grader's own Java sources with it, and starts a confined JVM."""

import contextlib
import functools
import hashlib
import io
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import AssignmentError, GraderError
from grader.files.storage import cache_folder, write_file
from grader.sandbox.launcher import Child, Launcher, Workdir

OLDEST = 17
JAR = ".grader-runtime.jar"
"""The file in a workdir's `code` folder that holds the grader's own classes."""

_SOURCES = Path(__file__).with_name("jvm")
_ADVICE = (
    f"Install JDK {OLDEST} or later (on Debian or Ubuntu: `apt install default-jdk-headless`), "
    "and put its `bin` folder on PATH."
)
_OPTIONS = (
    *("-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions"),
    # Every class comes from javac, and the heap's size is given.
    *("-XX:-BytecodeVerificationRemote", "-XX:-UseContainerSupport"),
    # A short life on one core: no optimising compiler, and no threads for the collector.
    *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1"),
    *("-Xshare:auto", "-XX:-UsePerfData", "-XX:+DisableAttachMechanism"),
    # Standard output is the channel.
    *("-Xlog:disable", "-XX:+DisplayVMOutputToStderr", "-XX:+SuppressFatalErrorMessage"),
    # No grade may depend on the machine's settings.
    *("-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US"),
    "-Djava.awt.headless=true",
)


@dataclass(frozen=True)
class Jdk:
    """An installed JDK of version `OLDEST` or later."""

    home: Path
    version: str
    release: int
    """The first number of the version, such as 21."""

    def start(
        self,
        launcher: Launcher,
        workdir: Workdir,
        main: list[str],
        options: list[str],
        streams: Sequence[int] = (),
        jars: Sequence[str] = (),
    ) -> Child:
        """Start a JVM. `main` names a class of the jar in `workdir.code`, and its arguments.

        `jars` are further files in that folder, for the class path.
        """
        class_path = os.pathsep.join(str(workdir.code / name) for name in (JAR, *jars))
        folders = [f"-D{name}={workdir.scratch}" for name in ("java.io.tmpdir", "user.home")]
        command: list[str | Path] = [self.home / "bin" / "java", *_OPTIONS, *folders, *options]
        return launcher.start_program(
            workdir, [*command, "-cp", class_path, *main], [self.home], streams
        )


def find_jdk() -> Jdk:
    """The JDK of `javac` on PATH, or else of JAVA_HOME. Raises `AssignmentError` without one."""
    home = os.environ.get("JAVA_HOME")
    javac = shutil.which("javac")
    if not javac and home:
        javac = shutil.which("javac", path=Path(home, "bin"))
    if not javac:
        raise AssignmentError(
            f"This is a Java assignment, and no JDK was found, so nobody was graded. {_ADVICE}"
        )
    return _jdk_of(Path(javac).resolve())


@functools.cache
def _jdk_of(javac: Path) -> Jdk:
    home = javac.parent.parent
    try:
        properties = (home / "release").read_text(encoding="utf-8", errors="replace")
    except OSError:  # a launcher that stands for the real one, as on macOS
        properties = _run([javac, "-J-XshowSettings:properties", "-version"]).stdout
        real_home = re.search(r"java\.home = (.+)", properties)
        if real_home:
            home = Path(real_home[1].strip())
    version = re.search(r'(?:JAVA_VERSION="|java\.version = )((?:1\.)?(\d+)[^"\s]*)', properties)
    if not version or not shutil.which("java", path=home / "bin"):
        raise AssignmentError(f"{javac} is not part of a working JDK. {_ADVICE}")
    full_version, major_version = version.groups()
    if int(major_version) < OLDEST:
        raise AssignmentError(f"The JDK in {home} is version {full_version}. {_ADVICE}")
    return Jdk(home, full_version, int(major_version))


def runtime_jar(jdk: Jdk) -> bytes:
    """The jar of the classes in `jvm/`."""
    return compiled_jar(jdk, _SOURCES, ())


@functools.cache
def compiled_jar(jdk: Jdk, folder: Path, jars: tuple[bytes, ...]) -> bytes:
    """The jar of a folder of our own sources, which use `jars`. It is compiled once, and cached."""
    sources = sorted(folder.rglob("*.java"))
    key = hashlib.sha256(b"\0".join([*map(Path.read_bytes, sources), *jars]))
    cached = cache_folder() / "java" / f"{key.hexdigest()}.jar"
    with contextlib.suppress(OSError, zipfile.BadZipFile):
        data = cached.read_bytes()
        if zipfile.ZipFile(io.BytesIO(data)).testzip() is None:
            return data
    data = _compile(jdk, sources, jars)
    with contextlib.suppress(GraderError):  # without a cache, grading is only slower
        write_file(cached, data)
    return data


def _compile(jdk: Jdk, sources: list[Path], jars: Sequence[bytes]) -> bytes:
    archive = io.BytesIO()
    try:
        with tempfile.TemporaryDirectory(prefix="grader-") as folder:
            options = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none"]
            options += ["--release", str(OLDEST), "-XDstringConcat=inline", "-encoding", "UTF-8"]
            class_path = [folder]
            for number, data in enumerate(jars):
                class_path.append(os.path.join(folder, f"{number}.jar"))
                Path(class_path[-1]).write_bytes(data)
            options += ["-cp", os.pathsep.join(class_path), "-d", folder]
            done = _run([jdk.home / "bin" / "javac", *options, *sources])
            if done.returncode:
                raise GraderError(
                    f"The JDK in {jdk.home} cannot compile the grader's own Java sources.\n"
                    + done.stdout[-2000:]
                )
            with zipfile.ZipFile(archive, "w") as jar:
                for path in sorted(Path(folder).rglob("*.class")):
                    jar.writestr(path.relative_to(folder).as_posix(), path.read_bytes())
    except OSError as error:
        raise GraderError(f"Cannot compile the grader's own Java sources: {error}") from error
    return archive.getvalue()


def _run(command: list[Path | str]) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=600,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise AssignmentError(f"Cannot run {command[0]}: {error}. {_ADVICE}") from error
