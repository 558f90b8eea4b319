"""`runpy`, `subprocess` and loading by path run a file of the submission in the child."""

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


def redirect_scripts(importer: Importer, homes: list[str]) -> None:
    """`homes` are the folders where a test may believe the submission to lie."""
    bridge = importer.bridge
    real_module, real_path, real_popen = runpy.run_module, runpy.run_path, subprocess.Popen
    real_spec = importlib.util.spec_from_file_location
    workdir = bridge.supervisor.workdir
    places = [os.path.realpath(each) for each in (str(workdir.code), str(workdir.scratch), *homes)]

    def module_at(path: Any) -> str | None:
        whole: str = os.path.realpath(os.fspath(path))
        for place in places:
            if whole.startswith(place + os.sep) and whole.endswith(".py"):
                name = whole[len(place) + 1 : -3].replace(os.sep, ".")
                if importer.serves(name):
                    return name
        return None

    def run_module(name: str, init_globals: Any = None, run_name: Any = None, **keys: Any) -> Any:
        if not importer.serves(name):
            return real_module(name, init_globals, run_name, **keys)
        return bridge.request("run", name, init_globals, run_name)

    def run_path(path: Any, init_globals: Any = None, run_name: Any = None) -> Any:
        if name := module_at(path):
            return bridge.request("run", name, init_globals, run_name or "<run_path>")
        return real_path(path, init_globals, run_name)

    def spec_from_file_location(name: str, location: Any = None, **keys: Any) -> Any:
        if location and (module := module_at(location)):
            return ModuleSpec(module, _ByPath(importer, module, name))  # type: ignore[arg-type]
        return real_spec(name, location, **keys)

    def script_in(words: list[str], folder: Any) -> tuple[str, list[str]] | None:
        if words and os.path.basename(words[0]).startswith("python"):
            words = words[1:]
        while words and words[0] in ("-u", "-B", "-I", "-s"):
            del words[0]
        if words[:1] == ["-m"] and words[1:] and importer.serves(words[1]):
            return words[1], words[2:]
        name = words and (module_at(os.path.join(folder or "", words[0])) or module_at(words[0]))
        return (name, words[1:]) if name else None

    class Popen(real_popen):  # type: ignore[valid-type,misc]
        def __new__(cls, args: Any, *more: Any, **keys: Any) -> Any:
            words = _words(args, keys) if isinstance(args, str) else [*map(os.fspath, args)]
            script = script_in(words, keys.get("cwd"))
            return _Script(importer, args, *script, keys) if script else super().__new__(cls)

    vars(runpy).update(run_module=run_module, run_path=run_path)
    vars(subprocess).update(Popen=Popen)
    vars(importlib.util).update(spec_from_file_location=spec_from_file_location)


def _words(command: str, keys: dict[str, Any]) -> list[str]:
    """A shell's words, or none if it has more to do than `< file`, which goes into `keys`."""
    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split, reader.commenters = True, ""
    if os.name == "nt":
        reader.escape = ""
    words = list(reader)
    if words[-2:-1] == ["<"]:
        with open(os.path.join(keys.get("cwd") or "", words[-1]), "rb") as file:
            keys["stdin"] = io.BytesIO(file.read())
        del words[-2:]
    bare = re.sub(r"\\.|'[^']*'|\"[^\"]*\"", "", command)
    return [] if re.search(r"[|&;>`]|<.*<", bare) else words


class _ByPath:
    """The loader of a module that a test makes with `module_from_spec`."""

    def __init__(self, importer: Importer, module: str, alias: str) -> None:
        self._bridge, self._module, self._alias = importer.bridge, module, alias

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._bridge.request("import", self._module, "empty")

    def exec_module(self, module: Any) -> None:
        if self._alias == "__main__":
            self._bridge.request("run", self._module, None, self._alias)
        else:
            self._bridge.request("import", self._module, "reload")


class _Script:
    """As much of `Popen` as giving all the input, and then reading all the output, needs."""

    def __init__(
        self, importer: Importer, args: Any, module: str, arguments: list[str], keys: dict[str, Any]
    ) -> None:
        self.args = args
        self.returncode: int | None = None
        self._bridge = importer.bridge
        self._module, self._arguments, self._keys = module, arguments, keys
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
            keys = self._keys
            if input is None and isinstance(keys.get("stdin"), io.IOBase):
                input = keys["stdin"].read()
            input = input or self._given.getvalue()
            given = input.encode() if isinstance(input, str) else input
            merged = keys.get("stderr") == subprocess.STDOUT
            code, *outputs, frames = self._run(given, merged)
            if frames:
                stub = self._bridge.raised(NotImplementedError(), {"frames": frames})
                self._bridge.events.stub = stub
            self.returncode = code
            for name, data in zip(("stdout", "stderr"), outputs, strict=True):
                text = bytes.decode(data, errors="replace")
                if keys.get(name) is None:
                    getattr(sys, name).write(text)
                elif isinstance(keys[name], io.IOBase):
                    os.write(keys[name].fileno(), data)
                piped = keys.get(name) == subprocess.PIPE
                self._results.append((text if self._text else data) if piped else None)
        return tuple(self._results)

    def _run(self, given: bytes, merged: bool) -> Any:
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
        pass

    terminate = kill

    def __enter__(self) -> "_Script":
        return self

    def __exit__(self, *_: object) -> None:
        pass
