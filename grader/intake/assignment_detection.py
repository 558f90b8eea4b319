"""Tell from the files handed in which of a rubric's assignments they answer."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from grader.errors import InputError
from grader.files.trees import with_zips_opened
from grader.intake.name_matching import match_files
from grader.languages.interface import language_named
from grader.rubric.model import AssignmentTable, Rubric
from grader.rubric.paths import list_files
from grader.suggestions import listing, suggestion


def choose_assignment(rubric: Rubric, name: str | None, tree: Mapping[str, bytes]) -> str:
    """Return the named assignment, else the only one, else the one whose files the tree has."""
    assignments = rubric.table.assignments
    if name is not None:
        if name not in assignments:
            raise InputError(
                f"{rubric.path.name} has no assignment `{name}`.{suggestion(name, assignments)}"
            )
        return name
    if len(assignments) == 1:
        return next(iter(assignments))
    fits = _fits(rubric, tree)
    wider_trees = with_zips_opened(tree, "The submission")
    while not any(fit.work for fit in fits.values()):
        wider = next(wider_trees, None)
        if not wider:
            break
        tree = wider
        fits = _fits(rubric, tree)
    best = _best(fits)
    if not best:
        raise InputError(_why_unclear(rubric, tree, fits))
    return best


def _why_unclear(rubric: Rubric, tree: Mapping[str, bytes], fits: dict[str, "_Fit"]) -> str:
    if not tree:
        cause = "The submission is empty"
    elif fits:
        cause = f"The submission has files of {listing(fits)}"
    else:
        cause = f"The submission has {listing(tree)}, and no file that an assignment asks for"
    lines = [f"{cause}, so its assignment is unclear. Name it with --assignment:"]
    for name, table in rubric.table.assignments.items():
        lines.append(f"  {name}: {', '.join(table.submit)}")
    return "\n".join(lines)


def recognise(rubric: Rubric, paths: Iterable[str]) -> str | None:
    """Return the one assignment that these files clearly belong to, if there is one."""
    return _best(_fits(rubric, list(paths)))


@dataclass(frozen=True)
class _Fit:
    """How a tree fits one assignment."""

    work: dict[str, set[str]]
    """The paths that may be each required file."""
    known: set[str]
    """Those, and the paths that may be provided source."""
    required: int
    """How many files the assignment asks for."""

    @property
    def complete(self) -> bool:
        return len(self.work) == self.required

    def beats(self, other: "_Fit") -> bool:
        """Whether this assignment explains the tree clearly better than the other does."""
        if self.known == other.known:
            return (self.complete and not other.complete) or bool(self.work and not other.work)
        if self.known > other.known:
            return True
        if not self.complete or self.known < other.known:
            return False
        # Each explains files that the other does not. A few stray files do not make it unclear.
        strays = [paths for paths in other.work.values() if not paths <= self.known]
        return 2 * len(strays) < other.required


def _fits(rubric: Rubric, paths: Iterable[str]) -> dict[str, _Fit]:
    """Return the fit of each assignment that has any file among the paths."""
    fits = {}
    for name, table in rubric.table.assignments.items():
        work = {}
        known: set[str] = set()
        wanted_files = {*table.submit, *_provided_source(rubric, table)}
        for wanted, matches in match_files(paths, wanted_files).items():
            matched_paths = {match.path for match in matches}
            known |= matched_paths
            if wanted in table.submit:
                work[wanted] = matched_paths
        if known:
            fits[name] = _Fit(work, known, len(table.submit))
    return fits


def _provided_source(rubric: Rubric, table: AssignmentTable) -> list[str]:
    folder = rubric.path.parent / table.template
    # A missing template is reported only if its assignment is opened. A template that holds the
    # rubric also holds files of other assignments.
    with contextlib.suppress(OSError, ValueError):
        if not rubric.path.is_relative_to(folder.resolve()):
            return list(filter(language_named(table.language).files.is_source, list_files(folder)))
    return []


def _best(fits: dict[str, _Fit]) -> str | None:
    """Return the assignment that beats every other, if exactly one does."""
    winners = []
    for name, fit in fits.items():
        if all(fit.beats(other) for other in fits.values() if other is not fit):
            winners.append(name)
    return winners[0] if len(winners) == 1 else None
