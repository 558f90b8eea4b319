"""The version of Python or of the JDK that a package names as the one that grades."""

from grader.languages.interface import language_named
from grader.rubric.model import Assignment


def grading_version(assignment: Assignment) -> str:
    """The rubric's `language_version`, or else this machine's, with which `batch` would grade."""
    versions = language_named(assignment.table.language).versions
    return assignment.table.language_version or versions.installed()


def gradescope_version_warnings(assignment: Assignment) -> list[str]:
    """Warn if the kit names a version that Gradescope's Ubuntu 22.04 will not grade with."""
    versions = language_named(assignment.table.language).versions
    in_kit = grading_version(assignment)
    if in_kit == versions.oldest:
        return []
    return [
        f"The kit tells students that {versions.named(in_kit)} grades, but on Gradescope's Ubuntu "
        f"22.04 this autograder uses {versions.named(versions.oldest)}. Work could pass `check` "
        f'and fail there. Set `language_version = "{versions.oldest}"` and package both again, or '
        f"choose a base image that has {versions.named(in_kit)}."
    ]
