"""Landlock: an allow-list of files, which needs no privileges. Linux 5.13 and later."""

import os
import stat
import struct
from collections.abc import Iterable

from grader.sandbox.linux.kernel import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, LIST, _REMOVE_DIR, _REMOVE_FILE = (1 << n for n in range(6))
_MAKE_DIR, _MAKE_REGULAR, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE

READ = _READ_FILE | LIST
RUN = READ | _EXECUTE
# No symbolic links, FIFOs, sockets or devices: the trusted side opens what it finds in scratch.
WRITE = (
    READ | _WRITE_FILE | _TRUNCATE | _MAKE_DIR | _MAKE_REGULAR | _REMOVE_DIR | _REMOVE_FILE | _REFER
)


def version() -> int:
    """The kernel's Landlock ABI, or 0 if it has none."""
    try:
        return syscall("landlock_create_ruleset", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


class Rules:
    """Paths opened once, to be enforced in any number of forked children."""

    def __init__(self, abi: int) -> None:
        self._files = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
        tcp = 0b11 if abi >= 4 else 0
        signals_and_abstract_sockets = 0b11 if abi >= 6 else 0
        self._handled = struct.pack("QQQ", self._files, tcp, signals_and_abstract_sockets)
        self._rules: list[bytes] = []

    def allow(self, paths: Iterable[str], access: int) -> None:
        for path in paths:
            try:
                fd = os.open(path, os.O_PATH)
            except (FileNotFoundError, PermissionError):
                continue
            fitting = self._files if stat.S_ISDIR(os.fstat(fd).st_mode) else _OF_FILES
            if granted := access & fitting & self._files:
                self._rules.append(struct.pack("=Qi", granted, fd))

    def enforce(self) -> None:
        ruleset = syscall(
            "landlock_create_ruleset", _CREATE_RULESET, self._handled, len(self._handled), 0
        )
        for rule in self._rules:
            syscall("landlock_add_rule", _ADD_RULE, ruleset, 1, rule, 0)
        syscall("landlock_restrict_self", _RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
