"""Read pairs of a folder and a script as JSON, and write what each script printed and raised."""

import contextlib
import io
import json
import signal
import sys
from unittest.mock import patch

CPU_SECONDS = 0.03


class Endless(BaseException):
    pass


def stop(*_):
    raise Endless


def run(folder, script):
    modules = set(sys.modules)
    sys.path.insert(0, folder)
    printed = io.StringIO()
    raised = ""
    try:
        with contextlib.redirect_stdout(printed):
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            exec(script, {"__name__": "__main__"})
    except Endless:
        raised = "timeout"
    except Exception as error:
        raised = type(error).__name__
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    patch.stopall()
    sys.path.remove(folder)
    for name in set(sys.modules) - modules:
        if (getattr(sys.modules[name], "__file__", None) or "").startswith(folder):
            del sys.modules[name]
    return printed.getvalue(), raised


signal.signal(signal.SIGVTALRM, stop)
print(json.dumps([run(folder, script) for folder, script in json.load(sys.stdin)]))
