"""Suites of `kind = "doctest"`: the examples of the instructor's file, on the student's module.

`reading.py` runs in the grader, and takes the examples from a file without running it.
`collector.py` makes them tests of pytest, so they run in a worker as any other test does: the
examples stay there, and use the submission through proxies.
"""

from collections.abc import Mapping

from grader.running.doctest_files import DoctestFile


def doctest_plugins(files: Mapping[str, DoctestFile]) -> list[object]:
    """What pytest needs to collect these files. Without any, doctest is not even imported."""
    if not files:
        return []
    from grader.kinds.doctests.collector import DoctestPlugin

    return [DoctestPlugin(files)]
