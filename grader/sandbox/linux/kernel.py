"""The Linux calls that the standard library lacks."""

import ctypes
import os
import struct

libc = ctypes.CDLL(None, use_errno=True)
_prctl, _syscall, _capset = libc.prctl, libc.syscall, libc.capset
_prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4

SET_PDEATHSIG, SET_DUMPABLE, SET_SECCOMP, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 1, 4, 22, 36, 38
_CAPABILITY_VERSION_3 = 0x20080522


def check(result: int, call: str) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{call}: {os.strerror(number)}")
    return result


def prctl(option: int, first: int, second: int = 0) -> None:
    check(_prctl(option, first, second, 0, 0), f"prctl {option}")


def syscall(name: str, number: int, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    return check(_syscall(ctypes.c_long(number), *words), name)


def drop_capabilities() -> None:
    """For good, given no-new-privileges: with it, not even root regains any by `exec`."""
    check(_capset(struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24)), "capset")
