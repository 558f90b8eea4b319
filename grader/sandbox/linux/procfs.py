"""What /proc tells of processes."""

from typing import NamedTuple

from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS


class Status(NamedTuple):
    state: bytes
    parent: int
    session: int
    ticks: int
    threads: int
    pages: int


def status(name: int | str) -> Status | None:
    """Of `PID` or `PID/task/TID`. None if it has gone."""
    try:
        fd = os.open(f"/proc/{name}/stat", os.O_RDONLY)
        try:
            # The process chooses its own name, which comes first and may hold anything.
            fields = os.read(fd, 4096).rpartition(b")")[2].split()
        finally:
            os.close(fd)
        ticks = int(fields[11]) + int(fields[12])
        return Status(
            fields[0], int(fields[1]), int(fields[3]), ticks, int(fields[17]), int(fields[21])
        )
    except (OSError, IndexError):
        return None


def threads(pid: int) -> list[Status]:
    try:
        names = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    return [found for name in names if (found := status(f"{pid}/task/{name}"))]


def processes() -> dict[int, Status]:
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return {pid: found for pid in pids if (found := status(pid))}


def family(leader: int) -> dict[int, Status]:
    """The members of a session, and their descendants."""
    everyone = processes()
    found = {pid: process for pid, process in everyone.items() if process.session == leader}
    while more := {
        pid: process
        for pid, process in everyone.items()
        if process.parent in found and pid not in found
    }:
        found |= more
    return found
