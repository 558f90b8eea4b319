"""Run a file of the program as `python file.py` would, without a new process."""

import io
import runpy
import sys
import traceback
from typing import Any

from grader.languages.python.child.output import CAP
from grader.languages.python.child.program import Program


class _Capped(io.BytesIO):
    def write(self, data: object) -> int:
        if self.tell() < CAP:
            super().write(data)  # type: ignore[arg-type]
        return len(data)  # type: ignore[arg-type]

    def close(self) -> None:
        pass


def run_script(
    program: Program, module: str, arguments: list[str], given: bytes, merged: bool
) -> tuple[int, bytes, bytes, list[Any]]:
    """The exit code, standard output, standard error, and the frames of a stub that ended it."""
    out = _Capped()
    err = out if merged else _Capped()
    saved = sys.stdin, sys.stdout, sys.stderr, sys.argv
    modules = program.forget()
    sys.stdin = io.TextIOWrapper(io.BytesIO(given), "utf-8")
    sys.stdout = io.TextIOWrapper(out, "utf-8", write_through=True)
    sys.stderr = errors = io.TextIOWrapper(err, "utf-8", write_through=True)
    sys.argv = [module, *arguments]
    code, stub = 0, []
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        if isinstance(stop.code, int):
            code = stop.code % 256
        elif stop.code is not None:
            code = 1
            print(stop.code, file=errors)
    except MemoryError:
        raise
    except BaseException as error:
        code = 1
        frames = program.frames(error)
        stub = frames if isinstance(error, NotImplementedError) else []
        own = [(file, line, name, "") for file, line, name in frames]
        errors.write("Traceback (most recent call last):\n")
        errors.writelines(traceback.format_list(own))
        errors.writelines(traceback.format_exception_only(type(error), error))
    finally:
        sys.stdin, sys.stdout, sys.stderr, sys.argv = saved
        program.forget()
        sys.modules.update(modules)
    return code, out.getvalue(), b"" if merged else err.getvalue(), stub
