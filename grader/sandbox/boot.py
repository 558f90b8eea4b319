"""The script that every helper and every new Python child runs: `boot.py MODULE ARGUMENT...`.

It calls `main(ARGUMENT...)` of `grader.sandbox.MODULE`. `interpreter.command` builds the command.
"""

import sys


def main() -> None:
    del sys.path[0]  # This folder, whose modules would shadow others.
    import importlib
    import os
    import types

    # A bare package: the real `__init__` belongs to the trusted side, and its parent folder
    # may be the course's, which must stay off the path.
    package = types.ModuleType("grader")
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.realpath(__file__)))]
    sys.modules["grader"] = package
    module, *arguments = sys.argv[1:]
    sys.argv = [""]
    importlib.import_module(f"grader.sandbox.{module}").main(*arguments)


if __name__ == "__main__":
    main()
