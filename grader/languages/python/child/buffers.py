"""Let the submission read a test's binary file into a buffer, or write one to it.

A buffer such as a `memoryview` cannot leave this process, so its bytes go in its place.
"""

from array import array
from collections.abc import Callable
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

BUFFERS = (memoryview, array)
FILE_METHODS = ("readinto", "readinto1", "write")


def call_with_bytes(method: str, buffer: Any, call: Callable[[Any], Any]) -> Any:
    """Do one of the `FILE_METHODS` on `buffer`. `call` gives the test's method one argument."""
    with memoryview(buffer) as view:
        if method == "write" or view.readonly:
            return call(view.tobytes())
        room = bytearray(view.nbytes)
        count = call(room)
        if count:
            view.cast("B")[:count] = room[:count]
        return count
