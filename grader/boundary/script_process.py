"""The `Popen` that a test gets for a script of the submission."""

from __future__ import annotations

import contextlib
import random
import signal
import subprocess
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.boundary.script_run import ScriptRun, copy_input, copy_output
from grader.unpatched import OWN_BUILTINS, os
from grader.wire.frames import pack

if TYPE_CHECKING:
    from grader.boundary.importer import Importer

__builtins__ = OWN_BUILTINS

_NO_STREAM = -1
# Where `Popen` puts these among the arguments of `_execute_child`, on every system.
_FOLDER = 5
_ENVIRONMENT = 6
_STREAMS = slice(10, 16)


class Command(NamedTuple):
    """A command line that runs a module of the submission."""

    module: str
    argv: list[str]
    as_module: bool
    """It was named with `-m`, and not as a file."""
    unbuffered: bool
    input_file: str | None
    """The file after a shell's `<`."""


class Scripts:
    """Starts the scripts of one test after another. None of them outlives its test."""

    def __init__(self, importer: Importer) -> None:
        self.bridge = bridge = importer.bridge
        self._serves = importer.serves
        self._inherited = dict(os.environ)
        self._runs: list[ScriptRun] = []
        self._processes: list[ScriptProcess] = []
        bridge.supervisor.end_scripts = self._end_all

    def request(self, command: Command, folder: Any, environment: Any) -> bytes:
        """Return the frame that tells a new child what to run, and in what surroundings."""
        workdir = self.bridge.supervisor.workdir
        folder = os.path.realpath(os.fsdecode(folder or "."))
        if not folder.startswith(str(workdir.folder) + os.sep):
            folder = str(workdir.scratch)
        variables = {}
        for name, value in (os.environ if environment is None else environment).items():
            variables[os.fsdecode(name)] = os.fsdecode(value)
        # The script learns only what the test has set. pytest's variables name hidden tests.
        changed = {
            name: value
            for name, value in variables.items()
            if self._inherited.get(name) != value and not name.startswith("PYTEST_")
        }
        is_unbuffered = command.unbuffered or bool(variables.get("PYTHONUNBUFFERED"))
        message = {
            "op": "script",
            "args": [command.module, *map(self.bridge.folder.lend, command.argv)],
            "code": str(workdir.code),
            "modules": sorted(filter(self._serves, sys.stdlib_module_names)),
            "as_module": command.as_module,
            "unbuffered": is_unbuffered,
            "folder": folder,
            "environment": changed,
            # The same at each grading, and different for each script of a test.
            "seed": hash((random.getstate()[1], len(self._runs))),
        }
        return pack(message)

    def start(self, process: ScriptProcess, request: bytes, streams: list[int | None]) -> ScriptRun:
        """Start a script on the test's `streams`, which are closed when it has done with them.

        The third is None if standard error goes to standard output.
        """
        bridge = self.bridge
        bridge.requests += 1
        bridge.folder.read_program = True  # No replay would notice another program's answer.
        source, output, errors = streams
        assert source is not None
        reader, writer = os.pipe()
        copy_input(source, writer, bridge.supervisor.workdir)
        theirs = [reader]
        awaited = []
        for target, pipe in ((output, process.stdout), (errors, process.stderr)):
            if target is not None:
                reader, writer = os.pipe()
                theirs.append(writer)
                copier = copy_output(reader, target)
                if pipe is None:  # The test may read its own pipe later, or never.
                    awaited.append(copier)
        runtime: Any = bridge.supervisor.runtime  # Only Python has scripts.
        try:
            with bridge.unguarded():  # Without a zygote, this process starts the child itself.
                child = runtime.start_script(bridge.supervisor.workdir, [*theirs[:2], theirs[-1]])
        finally:
            for fd in theirs:
                os.close(fd)
        self._processes.append(process)
        return ScriptRun(bridge, self._runs, child, request, awaited)

    def _end_all(self) -> None:
        runs, processes = self._runs, self._processes
        self._runs, self._processes = [], []
        for run in runs:
            run.stop()
        # Closing the test's ends of the pipes lets the copying threads end.
        for process in processes:
            for pipe in (process.stdout, process.stderr, process.stdin):
                if pipe:
                    with contextlib.suppress(OSError, ValueError, RuntimeError):
                        pipe.close()


class ScriptProcess(subprocess.Popen[Any]):
    """A `Popen` whose process is confined. The pipes and `communicate` are the library's own."""

    def __init__(self, scripts: Scripts, command: Command, *options: Any, **keys: Any) -> None:
        self._scripts = scripts
        self._command = command
        super().__init__(*options, **keys)

    def _execute_child(self, *options: Any) -> None:
        """Start the script where `Popen` would start a process."""
        bridge = self._scripts.bridge
        if bridge.dead:
            raise bridge.dead.with_traceback(None)
        request = self._scripts.request(self._command, options[_FOLDER], options[_ENVIRONMENT])
        source, _, _, output, _, errors = pipes = options[_STREAMS]
        if self._command.input_file:
            source = os.open(self._command.input_file, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        elif source == _NO_STREAM:
            source = os.open(os.devnull, os.O_RDONLY)
        else:
            source = _duplicate(source, 0)
        is_merged = errors == output != _NO_STREAM
        streams = [source, _duplicate(output, 1), None if is_merged else _duplicate(errors, 2)]
        self._run = self._scripts.start(self, request, streams)
        self.pid = self._run.pid
        self._close_pipe_fds(*pipes)  # type: ignore[attr-defined]

    def poll(self) -> int | None:
        run = self._run
        if run.ended.is_set():
            if run.error:
                raise run.error
            self.returncode = run.exit_code
            if run.fault:
                fault = run.fault
                run.fault = None
                raise fault
        return self.returncode

    def wait(self, timeout: float | None = None) -> Any:
        if not self._run.ended.wait(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout or 0)
        return self.poll()

    def send_signal(self, sig: int) -> None:
        self._run.send_signal(sig)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))


def _duplicate(stream: Any, default: int) -> int:
    """Return a new descriptor for a stream as `Popen` holds it, or else for `default`."""
    if stream == _NO_STREAM:
        return os.dup(default)
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        me = _winapi.GetCurrentProcess()
        handle = _winapi.DuplicateHandle(me, stream, me, 0, False, _winapi.DUPLICATE_SAME_ACCESS)
        return msvcrt.open_osfhandle(handle, os.O_BINARY)
    return os.dup(stream)
