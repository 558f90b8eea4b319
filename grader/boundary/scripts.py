"""Lets a test run a file of the submission as a script, although only the child may run it.

`runpy`, `subprocess.Popen` and `importlib.util.spec_from_file_location` are replaced. Given a file
of the submission they send a request to the child, and given anything else they work as usual.
"""

import importlib.util
import io
import os
import re
import runpy
import shlex
import subprocess
import sys
from functools import cached_property
from importlib.machinery import ModuleSpec
from types import SimpleNamespace
from typing import Any

from grader.boundary.importer import Importer

_IGNORED_FLAGS = ("-u", "-B", "-I", "-s")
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

    def script_in(words: list[str], folder: Any) -> tuple[str, list[str]] | None:
        """Return the submission's module that a command runs, and its arguments, if it runs one."""
        if words and os.path.basename(words[0]).startswith("python"):
            words = words[1:]
        while words and words[0] in _IGNORED_FLAGS:
            del words[0]
        if not words:
            return None
        if words[0] == "-m" and len(words) > 1 and importer.serves(words[1]):
            return words[1], words[2:]
        name = module_at(os.path.join(folder or "", words[0])) or module_at(words[0])
        if not name:
            return None
        return name, words[1:]

    class Popen(real_popen):  # type: ignore[valid-type,misc]
        """Gives a `_Script` for a command that runs the submission."""

        def __new__(cls, args: Any, *more: Any, **keys: Any) -> Any:
            words = _words(args, keys) if isinstance(args, str) else [*map(os.fspath, args)]
            script = script_in(words, keys.get("cwd"))
            if script is None:
                return super().__new__(cls)
            return _Script(importer, args, *script, keys)

    vars(runpy).update(run_module=run_module, run_path=run_path)
    vars(subprocess).update(Popen=Popen)
    vars(importlib.util).update(spec_from_file_location=spec_from_file_location)


def _words(command: str, keys: dict[str, Any]) -> list[str]:
    """Split a shell command into words, or return none if it needs a real shell.

    A final `< file` is understood, and becomes `keys["stdin"]`.
    """
    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    reader.commenters = ""
    if os.name == "nt":
        reader.escape = ""
    words = list(reader)
    if words[-2:-1] == ["<"]:
        with open(os.path.join(keys.get("cwd") or "", words[-1]), "rb") as file:
            keys["stdin"] = io.BytesIO(file.read())
        del words[-2:]
    if _SHELL_OPERATOR.search(_ESCAPED_OR_QUOTED.sub("", command)):
        return []
    return words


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


class _Script:
    """Stands in for a `Popen` that runs a script of the submission.

    The script runs once, to its end, when the test first asks for its output or its exit code. So
    a test can give all the input and then read all the output, but cannot hold a dialogue.
    """

    def __init__(
        self, importer: Importer, args: Any, module: str, arguments: list[str], keys: dict[str, Any]
    ) -> None:
        self.args = args
        self.returncode: int | None = None
        self._bridge = importer.bridge
        self._module = module
        self._arguments = arguments
        self._keys = keys
        self._text = any(map(keys.get, ("text", "universal_newlines", "encoding", "errors")))
        self._results: list[Any] = []
        self._buffer: Any = io.StringIO if self._text else io.BytesIO
        self._given = self._buffer()
        self.stdin = SimpleNamespace(write=self._given.write, flush=self.kill, close=self.kill)

    @cached_property
    def stdout(self) -> Any:
        return self._buffer(self.communicate()[0])

    @cached_property
    def stderr(self) -> Any:
        return self._buffer(self.communicate()[1])

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, ...]:
        if self.returncode is None:
            merged = self._keys.get("stderr") == subprocess.STDOUT
            code, *outputs, stub_frames = self._run(self._input_bytes(input), merged)
            if stub_frames:
                stub = self._bridge.raised(NotImplementedError(), {"frames": stub_frames})
                self._bridge.events.stub = stub
            self.returncode = code
            for stream, data in zip(("stdout", "stderr"), outputs, strict=True):
                self._results.append(self._deliver(stream, data))
        return tuple(self._results)

    def _input_bytes(self, given: Any) -> Any:
        """Return the script's input, from `communicate`, a file, or writes to `self.stdin`."""
        if given is None and isinstance(self._keys.get("stdin"), io.IOBase):
            given = self._keys["stdin"].read()
        given = given or self._given.getvalue()
        if isinstance(given, str):
            return given.encode()
        return given

    def _deliver(self, stream: str, data: bytes) -> str | bytes | None:
        """Send one stream's output where the test asked. Return it if that is a pipe."""
        text = bytes.decode(data, errors="replace")  # which refuses anything but real bytes
        destination = self._keys.get(stream)
        if destination is None:
            getattr(sys, stream).write(text)
        elif isinstance(destination, io.IOBase):
            os.write(destination.fileno(), data)
        elif destination == subprocess.PIPE:
            return text if self._text else data
        return None

    def _run(self, given: bytes, merged: bool) -> Any:
        """Run the script in the child, in the folder and the environment that the test named."""
        from pytest import MonkeyPatch

        with MonkeyPatch.context() as patch:
            folder = os.path.realpath(self._keys.get("cwd") or ".")
            if folder.startswith(str(self._bridge.supervisor.workdir.scratch)):
                patch.chdir(folder)
            for name, value in (self._keys.get("env") or {}).items():
                patch.setenv(name, value)
            return self._bridge.request("script", self._module, self._arguments, given, merged)

    def wait(self, timeout: float | None = None) -> int | None:
        self.communicate()
        return self.returncode

    poll = wait

    def kill(self) -> None:
        """Do nothing, because the script either has not started or has ended."""

    terminate = kill

    def __enter__(self) -> "_Script":
        return self

    def __exit__(self, *_: object) -> None:
        pass
