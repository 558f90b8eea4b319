"""A seccomp filter: no sockets, no new processes, no reach into other processes or files' modes.

The filter is a small BPF program that the kernel runs on every system call, and that returns a
verdict: allow the call, or fail it with an `errno`. It is assembled in the zygote from the tables
in `syscalls.py`, and enforced in the child.
"""

import ctypes
import errno
import os
import struct
import sys

from grader.sandbox.linux import kernel
from grader.sandbox.linux.syscalls import EXAMINED, FIRST_RECENT, RECENT_ALLOWED, REFUSED

Instruction = tuple[int, int, int, int]
"""A BPF instruction: the operation, how far to jump if true and if false, and a constant."""

# BPF operations.
_LOAD = 0x20
_AND = 0x54
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_RETURN = 0x06
_INSTRUCTION_BYTES = 8

# Where `_LOAD` finds the facts of a call. Each argument takes 8 bytes.
_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_ARGUMENTS_OFFSET = 16

_RETURN_ERRNO = 0x50000
_RETURN_ALLOW = 0x7FFF0000

# Each processor's column in the tables of call numbers, and the kernel's code for it.
_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_MODE_FILTER = 2
_OWN_PID = 0x7EEDFACE  # Stands for the child's pid, which is known only after the fork.

_CLONE_THREAD = 0x10000
_F_SETOWN = 8
_F_SETOWN_EX = 15
_F_SETLEASE = 1024
_AF_UNIX = 1
_SOCK_STREAM = 1
_SOCKET_TYPE_MASK = 0xF
_ACCESS_MODE_MASK = 3
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_HARMLESS_IOCTLS = [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451]


def _fail(number: int) -> list[Instruction]:
    return [(_RETURN, 0, 0, _RETURN_ERRNO | number)]


_ALLOW: list[Instruction] = [(_RETURN, 0, 0, _RETURN_ALLOW)]
_REFUSE = _fail(errno.EPERM)


def _when(
    argument: int,
    values: list[int],
    then: list[Instruction],
    otherwise: list[Instruction],
    mask: int = 0,
) -> list[Instruction]:
    """Code that runs `then` if an argument, after `mask`, is one of `values`, else `otherwise`.

    It looks at the low 32 bits of the argument, which are all that these calls use.
    """
    code = [(_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * argument)]
    if mask:
        code.append((_AND, 0, 0, mask))
    for done, value in enumerate(values, 1):
        distance_to_then = len(values) - done + len(otherwise)
        code.append((_IF_EQUAL, distance_to_then, 0, value))
    return code + otherwise + then


def _argument_checks(*, may_exec: bool, may_truncate: bool) -> dict[str, list[Instruction]]:
    """The code for each call in `EXAMINED`, whose verdict depends on more than its number."""
    on_itself = _when(0, [0, _OWN_PID], _ALLOW, _REFUSE)
    # Opening with O_TRUNC but not for writing empties a file behind early Landlock's back.
    open_mask = os.O_TRUNC | _ACCESS_MODE_MASK
    truncating = [os.O_TRUNC, open_mask]
    only_streams = _when(1, [_SOCK_STREAM], _ALLOW, _REFUSE, mask=_SOCKET_TYPE_MASK)
    return {
        "clone": _when(0, [_CLONE_THREAD], _ALLOW, _REFUSE, mask=_CLONE_THREAD),
        "kill": on_itself,
        "tgkill": on_itself,
        "rt_sigqueueinfo": on_itself,
        "rt_tgsigqueueinfo": on_itself,
        "prlimit64": on_itself,
        "sched_setaffinity": on_itself,
        # asyncio needs a stream pair. One end of a datagram pair can write to named sockets.
        "socketpair": _when(0, [_AF_UNIX], only_streams, _REFUSE),
        "prctl": _when(0, [kernel.SET_PDEATHSIG, kernel.SET_DUMPABLE], _REFUSE, _ALLOW),
        # A file's owner is sent signals, and a lease stalls whoever opens the file next.
        "fcntl": _when(1, [_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE], _REFUSE, _ALLOW),
        "ioctl": _when(1, _HARMLESS_IOCTLS, _ALLOW, _fail(errno.ENOTTY)),
        "open": _when(1, truncating, _REFUSE, _ALLOW, mask=open_mask),
        "openat": _when(2, truncating, _REFUSE, _ALLOW, mask=open_mask),
        "truncate": _ALLOW if may_truncate else _REFUSE,
        # It can claim disk past the file size limit. The C library falls back on writing.
        "fallocate": _fail(errno.EOPNOTSUPP),
        "execve": _ALLOW if may_exec else _REFUSE,
        "execveat": _REFUSE,
    }


def _search(spans: list[tuple[int, list[Instruction]]]) -> list[Instruction]:
    """Code that finds a call's verdict by binary search.

    Each span is the first of a range of call numbers, with the code for that range. The search
    pays even at the start, since the kernel runs a new filter once for every number.
    """
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    below = _search(spans[:middle])
    above = _search(spans[middle:])
    return [(_IF_AT_LEAST, len(below), 0, spans[middle][0]), *below, *above]


def assemble(machine: str, *, may_exec: bool, may_truncate: bool) -> bytes:
    """Build the filter for the processor `machine`. `enforce` fills in the child's pid."""
    column, architecture = _PROCESSORS[machine]
    checks = _argument_checks(may_exec=may_exec, may_truncate=may_truncate)
    verdicts = {}
    for numbers in REFUSED.values():
        verdicts[numbers[column]] = _REFUSE
    for name, numbers in EXAMINED.items():
        verdicts[numbers[column]] = checks[name]
    verdicts |= dict.fromkeys(RECENT_ALLOWED.values(), _ALLOW)
    # "No such call" makes libraries fall back on older ones. It also covers x32 and future calls.
    absent = _fail(errno.ENOSYS)
    spans: list[tuple[int, list[Instruction]]] = []
    for number in range(max(RECENT_ALLOWED.values()) + 2):
        verdict = verdicts.get(number, _ALLOW if number < FIRST_RECENT else absent)
        if not spans or spans[-1][1] != verdict:
            spans.append((number, verdict))
    code = [
        # Another architecture numbers its calls differently, so all of them are refused.
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_IF_EQUAL, 1, 0, architecture),
        *absent,
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        *_search(spans),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)


def available() -> bool:
    """Whether this is a 64-bit Python on a known processor, and the kernel takes filters."""
    if os.uname().machine not in _PROCESSORS or sys.maxsize < 1 << 32:
        return False
    try:
        kernel.prctl(kernel.SET_SECCOMP, _MODE_FILTER, 0)
    except OSError as error:
        return error.errno == errno.EFAULT  # It got as far as looking for the filter.
    return False


def enforce(program: bytes) -> None:
    """Install an assembled filter on this process, for good."""
    program = program.replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid()))
    header = struct.pack("HP", len(program) // _INSTRUCTION_BYTES, _address(program))
    kernel.prctl(kernel.SET_SECCOMP, _MODE_FILTER, _address(header))


def _address(data: bytes) -> int:
    return ctypes.c_size_t.from_buffer(ctypes.c_char_p(data)).value
