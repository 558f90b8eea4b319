"""The child that runs one file of the program as `python file.py` would, and then ends.

Its standard streams are real. Its two pipes carry one request, and at most one report of an
exception that ended it. The other end is `boundary/script_run.py`, or `../console.py`.
"""

import builtins
import contextlib
import ctypes
import io
import os
import runpy
import sys
from importlib import import_module
from types import ModuleType, TracebackType
from typing import Any, NoReturn

from grader.languages.python.child.pipes import FramePipes
from grader.languages.python.child.program import Program
from grader.languages.python.child.quick_exit import end_quickly_if_harmless
from grader.languages.python.child.search_path import WorkingFolderFinder
from grader.languages.python.child.submodules import unload_library_if_relied_on
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import HEADER, pack, unpack

__builtins__ = OWN_BUILTINS

_INTERRUPTED = 130
"""The status that a shell gives for Ctrl-C."""
_LONGEST_MESSAGE = 2000
_CAUSES = {
    MemoryError: "memory",
    NotImplementedError: "unwritten",
    ImportError: "missing",
    SyntaxError: "missing",
}


def main(read_fd: int, write_fd: int) -> NoReturn:
    pipes = FramePipes(read_fd, write_fd)
    request = unpack(pipes.receive())
    module, *arguments = request["args"]
    program = Program(request["code"], request["modules"])
    program.forget()
    unload_library_if_relied_on(program.folder, program.imports)
    _set_up(request)
    sys.meta_path.append(WorkingFolderFinder(request["code"], os.getcwd()))
    sys.argv = arguments
    reports_in_errors = request.get("reports_in_errors")
    if reports_in_errors:
        os.write(2, b"\0")
    status = 0
    try:
        _run(program, module, as_module=request["as_module"])
    except SystemExit as stop:
        status = _status_of(stop)
    except BaseException as error:
        status = _INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
        if reports_in_errors:
            _report_in_errors(error, program)
        else:
            _report_to_test(error, program, pipes)
    if reports_in_errors:
        end_quickly_if_harmless(status, program.imports)
    _end(status)


def _report_to_test(error: BaseException, program: Program, pipes: FramePipes) -> None:
    if isinstance(error, MemoryError):
        pipes.send(pack({"op": "fault", "args": ["memory"]}))
    elif isinstance(error, NotImplementedError):
        pipes.send(pack({"op": "raise", "args": [], "frames": program.frames(error)}))
    error.__traceback__ = _from_the_program(error.__traceback__, program)
    sys.excepthook(type(error), error, error.__traceback__)


def _report_in_errors(error: BaseException, program: Program) -> None:
    """Report the exception as `languages/console.py` describes."""
    cause = next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), "error")
    message = ""
    with contextlib.suppress(BaseException):  # `__str__` may be the program's
        message = str(error.msg if isinstance(error, SyntaxError) else error)[:_LONGEST_MESSAGE]
    report = {
        "cause": cause,
        "name": type(error).__name__,
        "message": message.encode(errors="replace").decode(),
        "frames": program.frames(error),
    }
    with contextlib.suppress(OSError):
        os.write(2, b"\0" + pack(report)[HEADER:] + b"\n")


def _set_up(request: dict[str, Any]) -> None:
    """Take the folder, the environment and the streams that the test asked for."""
    with contextlib.suppress(OSError):
        os.chdir(request["folder"])
    os.environ.update(request["environment"])
    import_module("random").seed(request["seed"])
    unbuffered = request["unbuffered"]
    system: Any = sys
    system.stdin = system.__stdin__ = _stream(0, "<stdin>", unbuffered=False)
    system.stdout = system.__stdout__ = _stream(1, "<stdout>", unbuffered=unbuffered)
    system.stderr = system.__stderr__ = _stream(2, "<stderr>", unbuffered=unbuffered)


def _stream(fd: int, name: str, *, unbuffered: bool) -> io.TextIOWrapper:
    """Open a standard stream as a new interpreter does."""
    mode = "r" if fd == 0 else "w"
    binary: Any = open(fd, mode + "b", 0 if unbuffered else -1, closefd=False)  # noqa: SIM115
    getattr(binary, "raw", binary).name = name
    stream = io.TextIOWrapper(
        binary,
        "utf-8",
        "backslashreplace" if fd == 2 else "surrogateescape",
        newline=None if os.name == "nt" else "\n",
        line_buffering=fd == 2,
        write_through=unbuffered,
    )
    vars(stream)["mode"] = mode
    return stream


def _run(program: Program, module: str, *, as_module: bool) -> None:
    sys.modules["__main__"] = ModuleType("__main__")
    names = vars(sys.modules["__main__"])
    names["__builtins__"] = builtins
    if as_module:
        sys.path.insert(0, os.path.dirname(program.folder))
        vars(runpy)["_run_module_as_main"](module)
        return
    loader = program.loader_of(module)
    if loader is None:
        print(f"python: can't open file {sys.argv[0]!r}: No such file", file=sys.stderr)
        raise SystemExit(2)
    sys.path.insert(0, os.path.dirname(loader.path))
    names.update(__file__=loader.path, __cached__=None, __loader__=loader)
    exec(loader.get_code(module), names)


def _status_of(stop: SystemExit) -> int:
    if stop.code is None:
        return 0
    if isinstance(stop.code, int):
        return stop.code % 256
    print(stop.code, file=sys.stderr)
    return 1


def _from_the_program(trace: TracebackType | None, program: Program) -> TracebackType | None:
    """Drop the grader's own frames from the start of a traceback."""
    while trace and not trace.tb_frame.f_code.co_filename.startswith(program.folder):
        trace = trace.tb_next
    return trace


def _end(status: int) -> NoReturn:
    """End as Python does: wait for threads, run `atexit`, and flush and close every file.

    `SystemExit` would do that too, but only after unwinding the code that this was forked from.
    """
    ctypes.pythonapi.Py_Exit(status)
    raise AssertionError("Py_Exit returned")
