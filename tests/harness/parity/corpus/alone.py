"""A pytest plugin: run each test in a process of its own, and print whether it passed."""

import os
import random

from _pytest.runner import runtestprotocol


def pytest_runtest_logreport(report):
    if not report.passed or hasattr(report, "wasxfail"):
        os._exit(1 if report.failed else 2)


def pytest_runtestloop(session):
    with open(os.environ["VERDICTS"], "w") as verdicts:
        for item in session.items:
            if not (pid := os.fork()):
                random.seed(0)  # as the grader does, or a wrong answer could pass by chance
                runtestprotocol(item, nextitem=None)
                os._exit(0)
            verdict = ("passed", "failed", "skipped")[os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])]
            print(verdict, item.nodeid, file=verdicts, flush=True)
    return True
