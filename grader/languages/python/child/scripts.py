"""Run a file of the program as `python file.py` would, without a new process."""

import io
import runpy
import sys
import traceback
from typing import Any

from grader.languages.python.child.output import CAP
from grader.languages.python.child.program import Program


class _CappedBuffer(io.BytesIO):
    """Collects a script's output up to the cap, and stays readable if the script closes it."""

    def write(self, data: object) -> int:
        if self.tell() < CAP:
            super().write(data)  # type: ignore[arg-type]
        return len(data)  # type: ignore[arg-type]

    def close(self) -> None:
        pass


def run_script(
    program: Program, module: str, arguments: list[str], stdin: bytes, merged: bool
) -> tuple[int, bytes, bytes, list[Any]]:
    """Run a module as `__main__`, and return its exit code, standard output and standard error.

    The fourth result is the traceback of a `NotImplementedError`, if one ended the script. With
    `merged`, standard error goes to standard output.
    """
    out = _CappedBuffer()
    err = out if merged else _CappedBuffer()
    saved = sys.stdin, sys.stdout, sys.stderr, sys.argv
    modules = program.forget()
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin), "utf-8")
    sys.stdout = io.TextIOWrapper(out, "utf-8", write_through=True)
    sys.stderr = errors = io.TextIOWrapper(err, "utf-8", write_through=True)
    sys.argv = [module, *arguments]
    exit_code = 0
    stub_frames = []
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        if isinstance(stop.code, int):
            exit_code = stop.code % 256
        elif stop.code is not None:
            exit_code = 1
            print(stop.code, file=errors)
    except MemoryError:
        raise
    except BaseException as error:
        exit_code = 1
        frames = program.frames(error)
        if isinstance(error, NotImplementedError):
            stub_frames = frames
        own = [(file, line, name, "") for file, line, name in frames]
        errors.write("Traceback (most recent call last):\n")
        errors.writelines(traceback.format_list(own))
        errors.writelines(traceback.format_exception_only(type(error), error))
    finally:
        sys.stdin, sys.stdout, sys.stderr, sys.argv = saved
        program.forget()
        sys.modules.update(modules)
    return exit_code, out.getvalue(), b"" if merged else err.getvalue(), stub_frames
