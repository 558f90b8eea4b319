"""What the benchmarks share."""

import contextlib
from pathlib import Path

import psutil


def write(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def megabytes(process: psutil.Process) -> float:
    """Of a process and all its descendants, with shared pages counted once where Linux can."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                try:
                    memory = each.memory_full_info()
                except psutil.AccessDenied:
                    memory = each.memory_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 2**20


def verdict(what: str, figure: str, goal: str, is_met: bool) -> bool:
    print(f"{what:<44} {figure:<48} {goal:<14} {'met' if is_met else 'MISSED'}", flush=True)
    return is_met
