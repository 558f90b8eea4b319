"""A seccomp filter: no sockets, no new processes, no reach into other processes or files' modes."""

import ctypes
import errno
import os
import struct
import sys

from grader.sandbox.linux import kernel
from grader.sandbox.linux.syscalls import EXAMINED, FIRST_RECENT, RECENT_ALLOWED, REFUSED

Step = tuple[int, int, int, int]
"""A BPF instruction: the operation, how far to jump if true and if false, and a constant."""

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_MODE_FILTER = 2
_OWN_PID = 0x7EEDFACE  # Stands for the child's pid, which is known only after the fork.

_CLONE_THREAD = 0x10000
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_PLAIN_IOCTLS = [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451]


def _fail(number: int) -> list[Step]:
    return [(_RETURN, 0, 0, 0x50000 | number)]


_ALLOW: list[Step] = [(_RETURN, 0, 0, 0x7FFF0000)]
_REFUSE = _fail(errno.EPERM)


def _when(
    argument: int, values: list[int], then: list[Step], otherwise: list[Step], mask: int = 0
) -> list[Step]:
    """Branch on the low 32 bits of an argument, which are all that these calls heed."""
    steps = [(_LOAD, 0, 0, 16 + 8 * argument)] + ([(_AND, 0, 0, mask)] if mask else [])
    for done, value in enumerate(values, 1):
        steps.append((_IF_EQUAL, len(values) - done + len(otherwise), 0, value))
    return steps + otherwise + then


def _examinations(*, may_exec: bool, may_truncate: bool) -> dict[str, list[Step]]:
    on_itself = _when(0, [0, _OWN_PID], _ALLOW, _REFUSE)
    # Opening with O_TRUNC but not for writing empties a file behind early Landlock's back.
    truncating = [os.O_TRUNC, os.O_TRUNC | 3]
    return {
        "clone": _when(0, [_CLONE_THREAD], _ALLOW, _REFUSE, mask=_CLONE_THREAD),
        "kill": on_itself,
        "tgkill": on_itself,
        "rt_sigqueueinfo": on_itself,
        "rt_tgsigqueueinfo": on_itself,
        "prlimit64": on_itself,
        "sched_setaffinity": on_itself,
        # asyncio needs a stream pair. One end of a datagram pair can write to named sockets.
        "socketpair": _when(0, [1], _when(1, [1], _ALLOW, _REFUSE, mask=0xF), _REFUSE),
        "prctl": _when(0, [kernel.SET_PDEATHSIG, kernel.SET_DUMPABLE], _REFUSE, _ALLOW),
        # A file's owner is sent signals, and a lease stalls whoever opens the file next.
        "fcntl": _when(1, [_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE], _REFUSE, _ALLOW),
        "ioctl": _when(1, _PLAIN_IOCTLS, _ALLOW, _fail(errno.ENOTTY)),
        "open": _when(1, truncating, _REFUSE, _ALLOW, mask=os.O_TRUNC | 3),
        "openat": _when(2, truncating, _REFUSE, _ALLOW, mask=os.O_TRUNC | 3),
        "truncate": _ALLOW if may_truncate else _REFUSE,
        # It can claim disk past the file size limit. The C library falls back on writing.
        "fallocate": _fail(errno.EOPNOTSUPP),
        "execve": _ALLOW if may_exec else _REFUSE,
        "execveat": _REFUSE,
    }


def _search(spans: list[tuple[int, list[Step]]]) -> list[Step]:
    """A binary search by call number. The kernel runs a new filter once for every number."""
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    below, above = _search(spans[:middle]), _search(spans[middle:])
    return [(_IF_AT_LEAST, len(below), 0, spans[middle][0]), *below, *above]


def assemble(machine: str, *, may_exec: bool, may_truncate: bool) -> bytes:
    column, architecture = _PROCESSORS[machine]
    examinations = _examinations(may_exec=may_exec, may_truncate=may_truncate)
    verdicts = {numbers[column]: _REFUSE for numbers in REFUSED.values()}
    verdicts |= {numbers[column]: examinations[name] for name, numbers in EXAMINED.items()}
    verdicts |= dict.fromkeys(RECENT_ALLOWED.values(), _ALLOW)
    # "No such call" makes libraries fall back on older ones. It also covers x32 and future calls.
    absent = _fail(errno.ENOSYS)
    spans: list[tuple[int, list[Step]]] = []
    for number in range(max(RECENT_ALLOWED.values()) + 2):
        verdict = verdicts.get(number, _ALLOW if number < FIRST_RECENT else absent)
        if not spans or spans[-1][1] != verdict:
            spans.append((number, verdict))
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), *absent, (_LOAD, 0, 0, 0)]
    return b"".join(struct.pack("HBBI", *step) for step in steps + _search(spans))


def available() -> bool:
    if os.uname().machine not in _PROCESSORS or sys.maxsize < 1 << 32:
        return False
    try:
        kernel.prctl(kernel.SET_SECCOMP, _MODE_FILTER, 0)
    except OSError as error:
        return error.errno == errno.EFAULT  # It got as far as looking for the filter.
    return False


def enforce(program: bytes) -> None:
    program = program.replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid()))
    header = struct.pack("HP", len(program) // 8, _address(program))
    kernel.prctl(kernel.SET_SECCOMP, _MODE_FILTER, _address(header))


def _address(data: bytes) -> int:
    return ctypes.c_size_t.from_buffer(ctypes.c_char_p(data)).value
