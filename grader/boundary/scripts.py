"""`runpy` and `subprocess` on a file of the submission run it in the child."""

import io
import os
import runpy
import subprocess
import sys
from typing import Any

from grader.boundary.modules import Importer


def redirect_scripts(importer: Importer, homes: list[str]) -> None:
    """`homes` are the folders where a test may believe the submission to lie."""
    bridge = importer.bridge
    real_module, real_path, real_popen = runpy.run_module, runpy.run_path, subprocess.Popen
    cell = bridge.supervisor.cell
    places = [os.path.realpath(each) for each in (str(cell.code), str(cell.scratch), *homes)]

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

    def script_in(command: Any, folder: Any) -> tuple[str, list[str]] | None:
        words = command.split() if isinstance(command, str) else [*map(os.fspath, command)]
        if not words or not os.path.basename(words[0]).startswith("python"):
            return None
        words = words[1:]
        while words and words[0] in ("-u", "-B", "-I", "-s"):
            del words[0]
        if words[:1] == ["-m"] and words[1:] and importer.serves(words[1]):
            return words[1], words[2:]
        name = words and (module_at(os.path.join(folder or "", words[0])) or module_at(words[0]))
        return (name, words[1:]) if name else None

    class Popen(real_popen):  # type: ignore[valid-type,misc]
        def __new__(cls, args: Any, *more: Any, **keys: Any) -> Any:
            script = script_in(args, keys.get("cwd"))
            return _Script(importer, args, *script, keys) if script else super().__new__(cls)

    vars(runpy).update(run_module=run_module, run_path=run_path)
    vars(subprocess).update(Popen=Popen)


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

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, ...]:
        if self.returncode is None:
            keys = self._keys
            if input is None and isinstance(keys.get("stdin"), io.IOBase):
                input = keys["stdin"].read()
            given = input.encode() if isinstance(input, str) else input or b""
            merged = keys.get("stderr") == subprocess.STDOUT
            code, *outputs = self._run(given, merged)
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
            if folder.startswith(str(self._bridge.supervisor.cell.scratch)):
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
