"""Work out which libraries an assignment needs besides the grader."""

import re
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import PurePosixPath

from grader.languages.interface import language_named
from grader.languages.python.authoring.statements import statements_of
from grader.rubric.model import Assignment

_INSTALLED_WITH_GRADER = {"grader", "pytest", "pytest-timeout"}


def libraries(
    assignment: Assignment, files: Mapping[str, bytes], given: Iterable[str]
) -> tuple[list[str], list[str]]:
    """What pip should install for these files, and warnings.

    The `given` requirements come first, and replace any that would be inferred for their libraries.
    """
    requirements = list(given)
    covered = set(_INSTALLED_WITH_GRADER)
    for requirement in requirements:
        covered.add(_canonical(re.split(r"[^\w.-]", requirement)[0]))
    warnings = []
    for name in sorted(_distributions(_third_party_imports(assignment, files)) - covered):
        # What did not come from an index may be a stranger's package there.
        if metadata.distribution(name).read_text("direct_url.json"):
            warnings.append(
                f"`{name}` is imported, but was not installed from an index, so the zip does not "
                f'install it. Add it with --require "{name} @ URL".'
            )
        else:
            requirements.append(name)
    if assignment.table.style is not None and "ruff" not in covered:
        # So that style is judged alike wherever the work is checked.
        requirements.append(f"ruff=={metadata.version('ruff')}")
    return requirements, warnings


def _third_party_imports(assignment: Assignment, files: Mapping[str, bytes]) -> set[str]:
    """The top-level modules that the files or plugins import, but for their own and Python's."""
    local = set(language_named(assignment.table.language).module_names(assignment.template))
    imported = set(assignment.table.plugins)
    for name, data in files.items():
        local.update(part.removesuffix(".py") for part in PurePosixPath(name).parts)
        if name.endswith(".py"):
            for statement in statements_of(name, data):
                imported |= statement.imports
    modules = {dotted.partition(".")[0] for dotted in imported}
    return modules - {"", "pytest", "_pytest", *local, *sys.stdlib_module_names}


def _distributions(modules: set[str]) -> set[str]:
    """The installed distributions that provide these modules."""
    if not modules:
        return set()  # the look-up below is slow
    providers = metadata.packages_distributions()
    found: set[str] = set()
    for module in modules:
        found.update(map(_canonical, providers.get(module, ())))
    return found


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
