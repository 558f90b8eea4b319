"""The entry point of a worker: reads its setup, wires up its parts, and serves the grader."""

import contextlib
import gc
import importlib.util
import os
import sys
from pathlib import Path

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.supervisor import Supervisor
from grader.errors import AssignmentError
from grader.languages.interface import language_named
from grader.running.messages import Ready, WorkerSetup
from grader.sandbox.launcher import Launcher, remove_tree
from grader.worker import time_limits
from grader.worker.channel import Channel
from grader.worker.connection import connect


def main() -> None:
    """Serve the grader over standard input and output, and then end the process."""
    channel = Channel()
    setup = channel.receive(WorkerSetup)
    if setup:
        with channel.reporting_errors():
            _serve(setup, channel)
        remove_tree(setup.workspace)
    os._exit(0)  # a test may have left a thread


def _serve(setup: WorkerSetup, channel: Channel) -> None:
    root = os.getpid()

    def on_wait(seconds: float) -> None:
        if channel.grader_has_gone():
            if os.getpid() == root:  # a fork's end makes the root clean up
                launcher.close()
                remove_tree(setup.workspace)
            os._exit(1)
        time_limits.postpone_wall_alarm(seconds)

    with contextlib.ExitStack() as stack:
        launcher = Launcher(map(Path, setup.hidden), workspace=Path(setup.workspace))
        stack.enter_context(launcher)
        runtime = language_named(setup.language).execution().runtime(launcher)
        stack.callback(runtime.close)
        # pytest loads while the sandbox starts.
        from grader.worker import pytest_session
        from grader.worker.collection import Collection
        from grader.worker.processes import Processes

        if "mock" in setup.mentions:
            importlib.import_module("unittest.mock")
        for plugin in setup.plugins:
            if importlib.util.find_spec(plugin.partition(".")[0]) is None:
                raise AssignmentError(
                    f"The rubric names the plugin `{plugin}`: it is not installed."
                )
        pytest_session.prepare(setup)
        channel.send(Ready(launcher.probe(), launcher.serves_forks))
        workdir = stack.enter_context(launcher.workdir(setup.memory_mb))
        stack.callback(launcher.close)  # first, for a fork that died may have left its child
        stack.callback(os.chdir, setup.workspace)
        origin = CodeOrigin([setup.root, *map(os.path.dirname, setup.files)])
        importer = connect(setup, origin, Supervisor(runtime, workdir, on_wait))
        time_limits.limit_memory(max(1024, 2 * setup.memory_mb))
        sys.dont_write_bytecode = True
        collection = Collection(setup, importer, origin, channel.send)
        gc.freeze()  # what is loaded by now lives for good, and need not be searched for garbage
        gc.set_threshold(10_000)
        Processes(channel, launcher, runtime, collection).serve()
