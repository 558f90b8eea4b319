"""Runs a Java program as `java CLASS` would."""

import json
import posixpath
import shlex
from collections.abc import Sequence

from grader.languages.console import Console, Main
from grader.languages.java.jdk import find_jdk
from grader.languages.java.runtime import heap_option
from grader.sandbox.launcher import Child, Launcher, Workdir

_OPTIONS = ("-Xss4m", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8")


def _file_of(run: str, files: Sequence[str]) -> str | None:
    """`run` is a file, or a class with or without its package."""
    path = run if run.endswith(".java") else run.replace(".", "/") + ".java"
    if path in files:
        return path
    # The sources may lie below `src/`, or in one flat folder whatever their package.
    for ending in (path, posixpath.basename(path)):
        matches = [file for file in files if f"/{file}".endswith(f"/{ending}")]
        if len(matches) == 1:
            return matches[0]
    return None


def _command(file: str, arguments: Sequence[str]) -> str:
    return shlex.join(["java", posixpath.basename(file).removesuffix(".java"), *arguments])


def _start(launcher: Launcher, workdir: Workdir, main: Main, streams: Sequence[int]) -> Child:
    # As JSON, which is ASCII: the JVM decodes its command line by the machine's locale.
    request = {"folder": str(workdir.code), "file": main.file, "arguments": main.arguments}
    command = ["grader.child.Script", json.dumps(request, separators=(",", ":"))]
    options = [*_OPTIONS, heap_option(workdir.memory_mb)]
    return find_jdk().start(launcher, workdir, command, options, streams)


CONSOLE = Console(file_of=_file_of, command=_command, start=_start, grace=0.3)
