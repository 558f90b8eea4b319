"""Tell a student when grading may be kinder than `check`, which gives no second try."""

import re
from collections.abc import Mapping
from math import fsum
from pathlib import PurePosixPath

from grader.reports.wording import worth
from grader.results import Results
from grader.rubric.model import Assignment


def second_try_notes(assignment: Assignment, results: Results) -> list[str]:
    """Return a note if failed tests judge a file that uses another file with failed tests."""
    failing = []
    for suite in results.suites:
        if any(test.outcome != "passed" for test in suite.tests):
            failing.append(suite)
    suspects: set[str] = set()
    for suite in failing:
        suspects.update(suite.judges or assignment.table.submit)

    judged: dict[str, None] = {}
    lost = []
    for suite in failing:
        others = _files_used(suite.judges, results.sources) & suspects
        if others and _has_work(suite.judges, results.sources, assignment.template):
            judged.update(dict.fromkeys(suite.judges))
            lost.append(suite.max_score - suite.score)
    if fsum(lost) <= 0:
        return []
    files = " and ".join(f"`{file}`" for file in judged)
    return [
        f"The tests of {files} may fail only because of a mistake in another file. Grading "
        "gives them a second try, with a correct copy of that file, so it may give back up to "
        f"{worth(fsum(lost))} of those lost here."
    ]


def _files_used(files: tuple[str, ...], sources: Mapping[str, str]) -> set[str]:
    """Return the other files that these name, directly or through yet others."""
    by_stem = {PurePosixPath(file).stem: file for file in sources}
    found = list(files)
    for file in found:  # the list grows
        for word in by_stem.keys() & set(re.findall(r"\w+", sources.get(file, ""))):
            if by_stem[word] not in found:
                found.append(by_stem[word])
    return set(found) - set(files)


def _has_work(
    files: tuple[str, ...], sources: Mapping[str, str], template: Mapping[str, bytes]
) -> bool:
    """Whether the files were handed in, and are more than the template's stubs."""
    if not all(file in sources for file in files):
        return False
    return any(sources[file].encode() != template.get(file) for file in files)
