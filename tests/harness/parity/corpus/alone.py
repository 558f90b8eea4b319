"""Run plain pytest in each folder that is named, and write each test's verdict to `verdicts` there.

Each folder gets a process of its own, and so does each test. They are forks, to import pytest once.
"""

import gc
import os
import random
import sys

import pytest


class Alone:
    def pytest_runtest_logreport(self, report):
        if not report.passed or hasattr(report, "wasxfail"):
            os._exit(1 if report.failed else 2)

    def pytest_runtestloop(self, session):
        with open("verdicts", "w") as verdicts:
            for item in session.items:
                if not (pid := os.fork()):
                    random.seed(0)  # as the grader does, or a wrong answer could pass by chance
                    # Through the hook, so that plugins apply marks such as `filterwarnings`.
                    item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
                    os._exit(0)
                verdict = ("passed", "failed", "skipped")[exit_code(pid)]
                print(verdict, item.nodeid, file=verdicts, flush=True)
        return True


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


gc.freeze()
for folder in sys.argv[1:]:
    if not (pid := os.fork()):
        os.chdir(folder)
        sys.path[0] = folder  # as under `python -m pytest`
        options = ["--disable-plugin-autoload", "-p", "no:cacheprovider", "--tb=native"]
        code = pytest.main(options, plugins=[Alone()])
        sys.stdout.flush()
        os._exit(code)
    if exit_code(pid):
        sys.exit(f"pytest stopped in {folder}")
