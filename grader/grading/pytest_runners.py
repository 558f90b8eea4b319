"""The runners of the suites that pytest collects."""

from grader.grading.shared_suites.shared_worker import SharedWorker
from grader.kinds.runner import Runner, RunnerSetup
from grader.running.job_setup import worker_setup
from grader.running.worker_client import Worker


def make_runner(setup: RunnerSetup) -> Runner:
    if setup.isolation == "shared":
        return SharedWorker(setup)
    return Worker(worker_setup(setup.assignment, setup.suites, setup.sources, setup.sandbox.hidden))
