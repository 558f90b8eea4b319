"""Lets a test run a file of the submission as a script, although only a child may run it.

`runpy`, `subprocess.Popen` and `importlib.util.spec_from_file_location` are replaced. Given a file
of the submission they have a child run it, and given anything else they work as usual.
"""

import importlib.util
import os
import re
import runpy
import shlex
import subprocess
from abc import ABCMeta
from importlib.machinery import ModuleSpec
from typing import Any

from grader.boundary.importer import Importer
from grader.boundary.script_process import Command, ScriptProcess, Scripts

_FLAGS = ("-u", "-B", "-I", "-s")
_ESCAPED_OR_QUOTED = re.compile(r"\\.|'[^']*'|\"[^\"]*\"")
_SHELL_OPERATOR = re.compile(r"[|&;>`]|<.*<")


def redirect_scripts(importer: Importer, homes: list[str]) -> None:
    """Install the replacements. A test may believe that the submission lies in any of `homes`."""
    bridge = importer.bridge
    real_module = runpy.run_module
    real_path = runpy.run_path
    real_popen = subprocess.Popen
    real_spec = importlib.util.spec_from_file_location
    workdir = bridge.supervisor.workdir
    scripts = Scripts(importer)
    places = [os.path.realpath(each) for each in (str(workdir.code), str(workdir.scratch), *homes)]

    def module_at(path: Any) -> str | None:
        """Return the name of the submission's module that a path stands for, if any."""
        whole: str = os.path.realpath(os.fspath(path))
        for place in places:
            if whole.startswith(place + os.sep) and whole.endswith(".py"):
                name = whole.removeprefix(place + os.sep).removesuffix(".py").replace(os.sep, ".")
                if importer.serves(name):
                    return name
        return None

    def run_module(name: str, init_globals: Any = None, run_name: Any = None, **keys: Any) -> Any:
        if not importer.serves(name):
            return real_module(name, init_globals, run_name, **keys)
        return bridge.request("run", name, init_globals, run_name)

    def run_path(path: Any, init_globals: Any = None, run_name: Any = None) -> Any:
        name = module_at(path)
        if name:
            return bridge.request("run", name, init_globals, run_name or "<run_path>")
        return real_path(path, init_globals, run_name)

    def spec_from_file_location(name: str, location: Any = None, **keys: Any) -> Any:
        module = location and module_at(location)
        if module:
            return ModuleSpec(module, _ByPath(importer, module, name))  # type: ignore[arg-type]
        return real_spec(name, location, **keys)

    def command_in(args: Any, folder: Any) -> Command | None:
        """Return what a command line asks for, if it runs a module of the submission."""
        words, input_file = _words(args)
        folder = os.fsdecode(folder or "")
        if input_file:
            input_file = os.path.join(folder, input_file)
        if words and os.path.basename(words[0]).startswith("python") and not module_at(words[0]):
            del words[0]
        flags = []
        while words and words[0] in _FLAGS:
            flags.append(words.pop(0))
        unbuffered = "-u" in flags
        if not words:
            return None
        if words[0] == "-m" and len(words) > 1 and importer.serves(words[1]):
            return Command(words[1], ["-m", *words[2:]], True, unbuffered, input_file)
        name = module_at(os.path.join(folder, words[0])) or module_at(words[0])
        if not name:
            return None
        file = name.replace(".", os.sep) + ".py"
        if os.path.normpath(words[0]) != file:  # It names a place that the script cannot see.
            words[0] = str(workdir.code / file)
        return Command(name, words, False, unbuffered, input_file)

    class Popen(real_popen, metaclass=ABCMeta):  # type: ignore[valid-type,misc]
        """Gives a `ScriptProcess` for a command that runs the submission."""

        def __new__(cls, args: Any, *more: Any, **keys: Any) -> Any:
            command = command_in(args, keys.get("cwd"))
            if command is None or not hasattr(bridge.supervisor.runtime, "start_script"):
                return super().__new__(cls)
            return ScriptProcess(scripts, command, args, *more, **keys)

    Popen.register(ScriptProcess)
    vars(runpy).update(run_module=run_module, run_path=run_path)
    vars(subprocess).update(Popen=Popen)
    vars(importlib.util).update(spec_from_file_location=spec_from_file_location)


def _words(command: Any) -> tuple[list[str], str | None]:
    """Return a command's words, and the file after a final `<`. No words if it needs a shell."""
    if isinstance(command, bytes | os.PathLike):
        return [os.fsdecode(command)], None
    if not isinstance(command, str):
        return list(map(os.fsdecode, command)), None
    if _SHELL_OPERATOR.search(_ESCAPED_OR_QUOTED.sub("", command)):
        return [], None
    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    reader.commenters = ""
    if os.name == "nt":
        reader.escape = ""
    words = list(reader)
    if words[-2:-1] == ["<"]:
        return words[:-2], words[-1]
    return words, None


class _ByPath:
    """The loader of a module that a test makes with `module_from_spec`."""

    def __init__(self, importer: Importer, module: str, alias: str) -> None:
        self._bridge = importer.bridge
        self._module = module
        self._alias = alias

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._bridge.request("import", self._module, "empty")

    def exec_module(self, module: Any) -> None:
        if self._alias == "__main__":
            self._bridge.request("run", self._module, None, self._alias)
        else:
            self._bridge.request("import", self._module, "reload")
