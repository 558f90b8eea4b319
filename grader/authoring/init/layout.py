"""`Layout`: the parts of an existing assignment, as the two languages both describe them."""

import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.languages.authoring import folder_role
from grader.languages.interface import LanguageName


@dataclass(kw_only=True)
class Layout:
    """What `init` found. Paths are relative to the project, but `submit` to `reference`."""

    language: LanguageName
    reference: str
    submit: list[str]
    starter: str | None = None
    """The folder of the assignment's own starter code, if it can serve as the template."""
    template: dict[str, bytes] | None = None
    """The template's files, unless `starter` has them or `grader template` can derive them."""
    withheld: list[str] = field(default_factory=list)
    """Files of the reference that serve the tests, and stay out of the template."""
    program: str | None = None
    """What input and output cases run."""
    testers: dict[str, str] = field(default_factory=dict)
    """The class of each program that tries the solution, by its file."""
    documented: list[str] = field(default_factory=list)
    """The files of `submit` that have doctests."""
    libraries: list[str] = field(default_factory=list)
    data: list[str] = field(default_factory=list)
    plugins: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def inside(folder: str, paths: Iterable[str]) -> dict[str, str]:
    """Return the paths that are below `folder`, each by its name from there."""
    below = [path for path in paths if PurePosixPath(path).is_relative_to(folder)]
    return {posixpath.relpath(path, folder): path for path in below}


def find_starter(
    files: Mapping[str, bytes], reference: str, solution: Collection[str]
) -> tuple[str, dict[str, bytes]] | None:
    """Return the folder with the starter code, and its copies of the `solution`'s files.

    Only a folder's name can say that it is meant for students: any other may hold an answer.
    """
    best = None
    for folder in sorted({str(parent) for path in files for parent in PurePosixPath(path).parents}):
        if folder == reference or folder_role(folder) != "starter":
            continue
        paths = inside(folder, files)
        copies = {name: files[paths[name]] for name in solution if name in paths}
        is_unsolved = any(
            copies.get(name, b"").split()
            != files[posixpath.normpath(f"{reference}/{name}")].split()
            for name in solution
        )
        if copies and is_unsolved and (best is None or len(copies) > len(best[1])):
            best = folder, copies
    return best
