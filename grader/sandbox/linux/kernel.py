"""The Linux calls that the standard library lacks. Used in all of the sandbox's processes."""

import ctypes
import os
import struct

libc = ctypes.CDLL(None, use_errno=True)
_prctl = libc.prctl
_syscall = libc.syscall
_capset = libc.capset
_prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4

# Options of `prctl`, without their prefix `PR_`.
SET_PDEATHSIG = 1
SET_DUMPABLE = 4
SET_SECCOMP = 22
SET_CHILD_SUBREAPER = 36
SET_NO_NEW_PRIVS = 38

_CAPABILITY_VERSION_3 = 0x20080522
_NO_CAPABILITIES = bytes(24)  # The effective, permitted and inheritable sets, of 64 bits each.


def check(result: int, call: str) -> int:
    """Return the `result` of a C call, or raise its `errno` as an `OSError`."""
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{call}: {os.strerror(number)}")
    return result


def prctl(option: int, first: int, second: int = 0) -> None:
    check(_prctl(option, first, second, 0, 0), f"prctl {option}")


def syscall(name: str, number: int, *arguments: int | bytes | None) -> int:
    """Make the system call `number`. `name` is only for the error message."""
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    return check(_syscall(ctypes.c_long(number), *words), name)


def drop_capabilities() -> None:
    """Give up every capability. With no-new-privileges set, not even root regains any by `exec`."""
    check(_capset(struct.pack("Ii", _CAPABILITY_VERSION_3, 0), _NO_CAPABILITIES), "capset")
