"""Landlock: an allow-list of files, which needs Linux 5.13 but no privileges.

The rules are collected in the zygote, and enforced in the child.
"""

import os
import stat
import struct
from collections.abc import Iterable

from grader.sandbox.linux.kernel import syscall

# System call numbers, which are the same on every processor.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446

_ASK_FOR_VERSION = 1
_RULE_PATH_BENEATH = 1

# Access rights.
_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
LIST = 1 << 3
_REMOVE_DIR = 1 << 4
_REMOVE_FILE = 1 << 5
_MAKE_DIR = 1 << 7
_MAKE_REGULAR = 1 << 8
_REFER = 1 << 13  # Moving a file to another folder.
_TRUNCATE = 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE  # The others are for folders only.

# How many access rights each version of Landlock knows.
_RIGHT_COUNTS = {1: 13, 2: 14, 3: 15, 4: 15}
_LATEST_RIGHT_COUNT = 16
FIRST_THAT_MOVES = 2
"""Earlier versions refuse every move of a file to another folder."""

READ = _READ_FILE | LIST
RUN = READ | _EXECUTE
# No symbolic links, FIFOs, sockets or devices: the trusted side opens what it finds in scratch.
WRITE = (
    READ | _WRITE_FILE | _TRUNCATE | _MAKE_DIR | _MAKE_REGULAR | _REMOVE_DIR | _REMOVE_FILE | _REFER
)


def version() -> int:
    """The kernel's Landlock ABI, or 0 if it has none."""
    try:
        return syscall("landlock_create_ruleset", _CREATE_RULESET, None, 0, _ASK_FOR_VERSION)
    except OSError:
        return 0


class Ruleset:
    """An allow-list whose paths are opened once, and enforced in any number of forked children."""

    def __init__(self, abi: int) -> None:
        self._known_rights = (1 << _RIGHT_COUNTS.get(abi, _LATEST_RIGHT_COUNT)) - 1
        # Landlock denies whatever is declared as handled here, unless a rule allows it.
        tcp = 0b11 if abi >= 4 else 0
        signals_and_abstract_sockets = 0b11 if abi >= 6 else 0
        self._handled = struct.pack("QQQ", self._known_rights, tcp, signals_and_abstract_sockets)
        self._rules: list[bytes] = []

    def allow(self, paths: Iterable[str], access: int) -> None:
        """Grant `access` to each of `paths` and all beneath it. Skips a path that is not there."""
        for path in paths:
            try:
                fd = os.open(path, os.O_PATH)
            except (FileNotFoundError, PermissionError):
                continue
            applicable = self._known_rights if stat.S_ISDIR(os.fstat(fd).st_mode) else _FILE_RIGHTS
            granted = access & applicable & self._known_rights
            if granted:
                self._rules.append(struct.pack("=Qi", granted, fd))

    def enforce(self) -> None:
        """Restrict this process, and all that it starts, to the rules so far."""
        ruleset = syscall(
            "landlock_create_ruleset", _CREATE_RULESET, self._handled, len(self._handled), 0
        )
        for rule in self._rules:
            syscall("landlock_add_rule", _ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
        syscall("landlock_restrict_self", _RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
