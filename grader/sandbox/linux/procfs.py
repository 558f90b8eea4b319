"""Reads the state of processes from /proc. Runs in the supervisor and the zygote."""

from typing import NamedTuple

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS


class ProcessStatus(NamedTuple):
    """Some fields of the `stat` file of a process or a thread."""

    state: bytes
    """One letter, such as R for running or S for sleeping."""
    parent: int
    session: int
    ticks: int
    """CPU time, in clock ticks."""
    threads: int
    pages: int
    """Resident memory, in pages."""


def status(name: int | str) -> ProcessStatus | None:
    """The status of `PID` or `PID/task/TID`, or None if it has gone."""
    try:
        fd = os.open(f"/proc/{name}/stat", os.O_RDONLY)
        try:
            # The process chooses its own name, which comes first and may hold anything.
            fields = os.read(fd, 4096).rpartition(b")")[2].split()
        finally:
            os.close(fd)
        return ProcessStatus(
            state=fields[0],
            parent=int(fields[1]),
            session=int(fields[3]),
            ticks=int(fields[11]) + int(fields[12]),  # In user mode, and in the kernel.
            threads=int(fields[17]),
            pages=int(fields[21]),
        )
    except (OSError, IndexError):
        return None


def threads(pid: int) -> list[ProcessStatus]:
    """The status of each thread of a process."""
    try:
        names = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    found = []
    for name in names:
        thread = status(f"{pid}/task/{name}")
        if thread:
            found.append(thread)
    return found


def processes() -> dict[int, ProcessStatus]:
    """The status of every process on the machine, by pid."""
    found = {}
    for name in os.listdir("/proc"):
        if name.isdigit():
            process = status(name)
            if process:
                found[int(name)] = process
    return found


def process_tree(leader: int) -> set[int]:
    """The pids of the members of `leader`'s session, and of their descendants."""
    everyone = processes()
    found: set[int] = set()
    generation = {pid for pid, process in everyone.items() if process.session == leader}
    while generation:
        found |= generation
        children = {pid for pid, process in everyone.items() if process.parent in found}
        generation = children - found
    return found
