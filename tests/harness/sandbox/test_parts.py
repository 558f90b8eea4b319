"""The parts that a run on one machine cannot show whole."""

import errno
import os
import struct
import sys
import threading

import pytest
from courses import write_tree

from grader.sandbox.launcher import remove_tree
from grader.sandbox.linux.syscalls import EXAMINED, REFUSED
from grader.sandbox.paths import exclude_paths

pytestmark = pytest.mark.quick

ALLOWED, DENIED, ABSENT = 0x7FFF0000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS


def test_removing_a_tree_follows_no_link(tmp_path):
    kept = write_tree(tmp_path / "kept", {"file": "kept"})
    tree = write_tree(tmp_path / "tree", {"a/b/c": "", "a/d/e": ""})
    (tree / "a/link").symlink_to(kept)
    (tmp_path / "link").symlink_to(kept)
    (tree / "a/b").chmod(0)
    (tree / "a").chmod(0o500)
    for name in ("tree", "link", "absent"):
        remove_tree(tmp_path / name)
    assert os.listdir(tmp_path) == ["kept"]
    assert (kept / "file").read_text() == "kept"


def test_a_tree_goes_whole_while_part_of_it_is_being_removed(tmp_path):
    """After a kill, the grader removes a workspace while the sandbox removes the workdirs in it."""
    for _ in range(20):
        tree = write_tree(tmp_path / "tree", {f"workdirs/{n}/scratch/a/b": "" for n in range(20)})
        other = threading.Thread(target=remove_tree, args=(tree / "workdirs",))
        other.start()
        remove_tree(tree)
        left = os.listdir(tmp_path)
        other.join()
        assert left == []


def test_the_nearer_of_a_root_and_a_hidden_path_wins(tmp_path):
    write_tree(
        tmp_path, {"lib/a": "", "lib/course/tests": "", "lib/course/venv/b": "", "lib-2": ""}
    )
    (tmp_path / "lib/link").symlink_to(tmp_path / "lib/course")
    roots = [str(tmp_path / name) for name in ("lib", "lib-2", "lib/course/venv")]
    assert exclude_paths(roots, [str(tmp_path / "lib/course")]) == [
        str(tmp_path / name) for name in ("lib/a", "lib/course/venv", "lib-2")
    ]


def verdict(program, architecture, number, *arguments):
    """Interpret the filter as the kernel would."""
    data = struct.pack("<IIQ6Q", number, architecture, 0, *arguments, *[0] * (6 - len(arguments)))
    steps, at, value = list(struct.iter_unpack("HBBI", program)), 0, 0
    while True:
        operation, if_true, if_false, constant = steps[at]
        at += 1
        if operation == 0x06:
            return constant
        if operation == 0x20:
            [value] = struct.unpack_from("<I", data, constant)
        elif operation == 0x54:
            value &= constant
        else:
            holds = {0x15: value == constant, 0x35: value >= constant}[operation]
            at += if_true if holds else if_false


@pytest.mark.skipif(sys.platform != "linux", reason="seccomp is Linux's")
@pytest.mark.parametrize(
    ("machine", "column", "architecture"), [("x86_64", 0, 0xC000003E), ("aarch64", 1, 0xC00000B7)]
)
def test_the_filter_gives_every_call_its_verdict_on_both_processors(machine, column, architecture):
    from grader.sandbox.linux.seccomp import assemble

    program = assemble(machine, may_exec=False, may_truncate=False)
    refused = {numbers[column] for numbers in REFUSED.values()}
    examined = {name: numbers[column] for name, numbers in EXAMINED.items()}
    for number in set(range(424)) - set(examined.values()):
        assert verdict(program, architecture, number) == (DENIED if number in refused else ALLOWED)
    for number in (425, 435, 437, 452, 463, 600, 0x40000000 + 41):
        assert verdict(program, architecture, number) == ABSENT
    assert verdict(program, 0x40000003, 1) == ABSENT
    assert verdict(program, architecture, examined["clone"], 0x3D0F00) == ALLOWED
    assert verdict(program, architecture, examined["clone"], 17) == DENIED
    assert verdict(program, architecture, examined["kill"], 2**64 - 1, 9) == DENIED
    assert verdict(program, architecture, examined["openat"], 0, 0, os.O_TRUNC) == DENIED
    assert verdict(program, architecture, examined["openat"], 0, 0, os.O_TRUNC | 1) == ALLOWED
