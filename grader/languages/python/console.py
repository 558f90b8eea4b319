"""Runs a Python program as `python FILE` would."""

import contextlib
import shlex
from collections.abc import Sequence

from grader.languages.console import Console, Main
from grader.sandbox.child import START_SECONDS
from grader.sandbox.launcher import Child, Launcher, Workdir
from grader.wire.frames import pack

_ENTRY = "grader.languages.python.child.scripts:main"


def _file_of(run: str, files: Sequence[str]) -> str | None:
    return run if run.endswith(".py") and run in files else None


def _command(file: str, arguments: Sequence[str]) -> str:
    return shlex.join(["python", file, *arguments])


def _start(launcher: Launcher, workdir: Workdir, main: Main, streams: Sequence[int]) -> Child:
    module = main.file.removesuffix(".py").replace("/", ".")
    request = pack(
        {
            "op": "script",
            "args": [module, main.file, *main.arguments],
            "code": str(workdir.code),
            "modules": main.modules,
            "as_module": False,
            "unbuffered": False,
            "folder": str(workdir.scratch),
            "environment": {},
            "seed": main.seed,
            "reports_in_errors": True,
        }
    )
    child = launcher.start_python(workdir, _ENTRY, streams)
    with contextlib.suppress(BrokenPipeError):  # the caller sees that it has ended
        while request:
            request = request[child.write(request, START_SECONDS) :]
    return child


CONSOLE = Console(file_of=_file_of, command=_command, start=_start, grace=0.01, entry=_ENTRY)
