"""The libraries that an assignment needs beside the grader."""

import re
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import PurePosixPath

from grader.languages.interface import language_named
from grader.packaging.statements import statements_of
from grader.rubric.model import Assignment

_OURS = {"grader", "pytest", "pytest-timeout"}


def libraries(
    assignment: Assignment, files: Mapping[str, bytes], given: Iterable[str]
) -> tuple[list[str], list[str]]:
    """What pip should install for these files, and warnings. `given` comes first and wins."""
    wanted = list(given)
    settled = _OURS | {_canonical(re.split(r"[^\w.-]", each)[0]) for each in wanted}
    local = {part.removesuffix(".py") for name in files for part in PurePosixPath(name).parts}
    local |= language_named(assignment.table.language).module_names(assignment.template)
    imported = {
        dotted.partition(".")[0]
        for name, data in files.items()
        if name.endswith(".py")
        for statement in statements_of(name, data)
        for dotted in statement.imports
    }
    imported |= {plugin.partition(".")[0] for plugin in assignment.table.plugins}
    imported -= {"", "pytest", "_pytest", *local, *sys.stdlib_module_names}
    homes = metadata.packages_distributions() if imported else {}
    warnings = []
    for name in sorted({_canonical(n) for top in imported for n in homes.get(top, ())} - settled):
        # What did not come from an index may be a stranger's package there.
        if metadata.distribution(name).read_text("direct_url.json"):
            warnings.append(
                f"`{name}` is imported, but was not installed from an index, so the zip does not "
                f'install it. Add it with --require "{name} @ URL".'
            )
        else:
            wanted.append(name)
    if assignment.table.style is not None and "ruff" not in settled:
        # So that style is judged alike wherever the work is checked.
        wanted.append(f"ruff=={metadata.version('ruff')}")
    return wanted, warnings


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
