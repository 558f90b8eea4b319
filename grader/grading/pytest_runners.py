"""The runners of the suites that pytest collects: its own files, and doctests."""

import os

from grader.kinds.runner import Runner, RunnerSetup
from grader.running.doctest_files import DoctestFile
from grader.running.job_setup import worker_setup
from grader.running.worker_client import Worker


def make_runner(setup: RunnerSetup) -> Runner:
    doctests = _read_doctests(setup)
    if setup.isolation == "shared":
        from grader.grading.shared_suites.shared_worker import SharedWorker  # few suites need it

        return SharedWorker(setup, doctests)
    worker = worker_setup(setup.assignment, setup.suites, setup.sources, setup.sandbox.hidden)
    for name, file in doctests.items():
        worker.doctests[os.path.normpath(os.path.join(worker.root, name))] = file
    return Worker(worker)


def _read_doctests(setup: RunnerSetup) -> dict[str, DoctestFile]:
    if not any(suite.kind == "doctest" for suite in setup.suites):
        return {}
    from grader.kinds.doctests.reading import doctest_files  # doctest is slow to import

    return doctest_files(setup.assignment, setup.suites, setup.sources)
