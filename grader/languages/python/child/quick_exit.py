"""End a script without taking the interpreter apart, which costs more than a short script does."""

import atexit
import gc
import os
import sys

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


def end_quickly_if_harmless(status: int, imports: set[str]) -> None:
    """End the process now, unless Python's own way to end might print or write something more.

    `imports` are the program's. A library that is written in C may have buffers of its own.
    """
    if not imports <= sys.stdlib_module_names - {"ctypes"}:
        return
    threading = sys.modules.get("threading")
    if threading and threading.active_count() > 1:
        return
    if atexit._ncallbacks() or _has_finalizers():
        return
    try:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            if stream is not None:
                stream.flush()
    except Exception:
        return  # Python has its own way to report that
    os._exit(status)


def _has_finalizers() -> bool:
    """Whether an object would run code as it goes, as an open file or a paused generator does."""
    standard = set()
    for stream in (sys.__stdin__, sys.__stdout__, sys.__stderr__):
        buffer = getattr(stream, "buffer", None)
        standard |= {id(stream), id(buffer), id(getattr(buffer, "raw", None))}
    # The zygote's objects are frozen, so this lists only what the child has made.
    objects = gc.get_objects()
    finalized = {kind for kind in set(map(type, objects)) if hasattr(kind, "__del__")}
    return any(type(each) in finalized and id(each) not in standard for each in objects)
