"""Keeps all the processes of one job on one core."""

import contextlib
import os
import random

from grader.languages.interface import Language

_TASKS_WORTH_A_CORE = 8
"""With fewer for each job, starting up is most of the work, and that is quicker on all cores."""


def choose_cores(jobs: int, tasks: int, language: Language) -> list[int | None]:
    """Return a core for each job, or None where the system is to choose.

    A test and a submission take turns, and waking a process on another core costs several times as
    much as on the same one. So a job is quicker when all its processes share a core.
    """
    if language.uses_several_cores or not hasattr(os, "sched_getaffinity"):
        return [None] * jobs
    cores = sorted(os.sched_getaffinity(0))
    if jobs > len(cores) or tasks < _TASKS_WORTH_A_CORE * jobs:
        return [None] * jobs
    # At random, so that two runs on one machine are unlikely to want the same cores.
    return [*random.SystemRandom().sample(cores, jobs)]


def keep_to_core(core: int | None) -> None:
    """Keep this process, and those that it starts, on one core."""
    if core is not None and hasattr(os, "sched_setaffinity"):
        with contextlib.suppress(OSError):  # it is then only slower
            os.sched_setaffinity(0, {core})
