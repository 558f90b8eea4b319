"""Puts the parts of the boundary together for one worker."""

import functools
import os

from grader.boundary.bridge import Bridge
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.importer import Importer
from grader.boundary.scripts import redirect_scripts
from grader.boundary.supervisor import Supervisor
from grader.running.messages import WorkerSetup
from grader.worker.explain import explain_import


def connect(setup: WorkerSetup, origin: CodeOrigin, supervisor: Supervisor) -> Importer:
    """From now on, importing one of the program's modules in this process reaches the child."""
    bridge = Bridge(supervisor, origin, setup.root, setup.test_data, setup.hidden)
    importer = Importer(bridge, setup.modules, functools.partial(explain_import, bridge))
    redirect_scripts(importer, [setup.root, *setup.homes, *map(os.path.dirname, setup.files)])
    bridge.interpreter_state.watch_patchers()
    return importer
