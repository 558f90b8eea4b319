"""The entry point of a worker: reads its setup, wires up its parts, and starts the job loop."""

import contextlib
import gc
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable
from os import getppid
from pathlib import Path
from typing import BinaryIO

import msgspec

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.supervisor import Supervisor
from grader.errors import AssignmentError, GraderError
from grader.languages.interface import language_named
from grader.running.messages import Broke, Event, Job, Ready, Verdict, WorkerSetup
from grader.sandbox.launcher import Launcher, remove_tree
from grader.worker import time_limits
from grader.worker.connection import connect

_encode = msgspec.json.Encoder().encode


def main() -> None:
    """Serve the grader over standard input and output, and then end the process."""
    # Tests get the standard streams, so the channel moves off them.
    source = os.fdopen(os.dup(0), "rb")
    sink = os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)

    def send(event: Event) -> None:
        try:
            data = _encode(event)
        except UnicodeError:  # a submission's text can hold half a character
            data = _encode(_encodable(msgspec.to_builtins(event)))
        sink.write(data + b"\n")
        if not isinstance(event, Verdict):  # it goes with the next `Started`
            sink.flush()

    line = source.readline()
    if line:
        setup = msgspec.json.decode(line, type=WorkerSetup)
        with contextlib.suppress(OSError):
            try:
                _serve(setup, source, send)
            except (AssignmentError, GraderError) as error:
                send(Broke(str(error), isinstance(error, AssignmentError)))
            except BaseException:
                send(Broke(f"The grader's test process failed.\n{traceback.format_exc()}"))
        remove_tree(setup.workspace)
    os._exit(0)  # a test may have left a thread


def _encodable(value: object) -> object:
    """Return plain data in which lone surrogates, which JSON cannot hold, are escaped."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_encodable(key): _encodable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_encodable, value))
    return value


def _serve(setup: WorkerSetup, source: BinaryIO, send: Callable[[Event], None]) -> None:
    parent = getppid()

    def on_wait(seconds: float) -> None:
        if getppid() != parent:  # the grader has died
            launcher.close()
            remove_tree(setup.workspace)
            os._exit(1)
        time_limits.postpone_wall_alarm(seconds)

    def receive() -> Job | None:
        line = source.readline()
        if not line:
            return None
        return msgspec.json.decode(line, type=Job)

    with contextlib.ExitStack() as stack:
        launcher = Launcher(map(Path, setup.hidden), workspace=Path(setup.workspace))
        stack.enter_context(launcher)
        runtime = language_named(setup.language).execution().runtime(launcher)
        stack.callback(runtime.close)
        from grader.worker.runner import Runner  # pytest loads while the sandbox starts

        if "mock" in setup.mentions:
            importlib.import_module("unittest.mock")
        for plugin in setup.plugins:
            if importlib.util.find_spec(plugin.partition(".")[0]) is None:
                raise AssignmentError(
                    f"The rubric names the plugin `{plugin}`: it is not installed."
                )
        send(Ready(launcher.probe()))
        workdir = stack.enter_context(launcher.workdir(setup.memory_mb))
        stack.callback(os.chdir, setup.workspace)
        origin = CodeOrigin([setup.root, *map(os.path.dirname, setup.files)])
        importer = connect(setup, origin, Supervisor(runtime, workdir, on_wait))
        time_limits.limit_memory(max(1024, 2 * setup.memory_mb))
        sys.dont_write_bytecode = True
        gc.freeze()  # what is loaded by now lives for good, and need not be searched for garbage
        gc.set_threshold(10_000)
        Runner(setup, importer, origin, receive, send).serve()
