"""Hands a new Python child its standard streams, while descriptors 0 and 1 carry its two pipes."""

import os
import sys
from collections.abc import Sequence
from typing import Any


def hand_over(streams: Sequence[int]) -> tuple[list[int], dict[str, Any]]:
    """Return the numbers by which a child will know `streams`, and the options for its `Popen`."""
    if not streams:
        return [], {}
    if sys.platform == "win32":
        import msvcrt
        import subprocess

        handles = [msvcrt.get_osfhandle(fd) for fd in streams]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [*{*handles}]})
        return handles, {"startupinfo": inherited}
    return list(streams), {"pass_fds": streams}


def take_over(numbers: Sequence[int]) -> None:
    """In the child, make the streams that were handed over its descriptors 0, 1 and 2."""
    descriptors = {number: number for number in numbers}
    if sys.platform == "win32":
        import msvcrt

        descriptors = {number: msvcrt.open_osfhandle(number, 0) for number in descriptors}
    for target, number in enumerate(numbers):
        os.dup2(descriptors[number], target)
    for fd in descriptors.values():
        os.close(fd)
