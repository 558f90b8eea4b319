"""Find the work to check, and the rubric that goes with it."""

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.errors import AssignmentError, InputError
from grader.files.trees import Tree, passed_over_in, read_tree
from grader.intake.assignment_detection import choose_assignment, recognise
from grader.rubric.load import FILE_NAME, load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric

_GENERATOR_TAG = b'<meta name="generator" content="grader">'
"""Every page that the grader writes has this."""


@dataclass(frozen=True)
class WorkLocation:
    """Where a student's work and its rubric are. Neither is read until `read` is called."""

    work: Path
    """A folder, or else a zip or a single file."""
    rubric: Path
    assignment: str | None
    """The name that the user gave, if any."""

    def read(self, ignored: Collection[Path] = ()) -> tuple[Assignment, Mapping[str, bytes]]:
        """Read the assignment and the work's files, without hidden tests and our own reports."""
        rubric = load_rubric(self.rubric)
        tree = read_tree(self.work)
        assignment = open_assignment(rubric, choose_assignment(rubric, self.assignment, tree))
        folder = self.work.resolve()
        _refuse_the_courses_folder(folder, assignment)

        unwanted = {path.resolve() for path in ignored}
        for suite in assignment.table.suites:
            if suite.visibility == "hidden":
                unwanted.update(path.resolve() for path in assignment.test_files[suite.name])
        files = {}
        for name, data in tree.items():
            is_our_page = name.endswith(".html") and _GENERATOR_TAG in data
            if folder / name not in unwanted and not is_our_page:
                files[name] = data
        return assignment, Tree(files, passed_over_in(tree))


def locate_work(
    work: Path | str | None, rubric: Path | str | None, assignment: str | None
) -> WorkLocation:
    """Resolve the arguments of `check`.

    In a kit, the work is the kit's root, also when one of its folders is named or is current. The
    exception is a named folder that holds a submission of its own.
    """
    path = Path(work or ".")
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    loaded = load_rubric(rubric) if rubric else _nearest_rubric(path)
    root = loaded.path.parent
    resolved = path.resolve()
    if _is_kit(loaded) and resolved.is_dir() and resolved.is_relative_to(root):
        is_other_work = work is not None and resolved != root and recognise(loaded, read_tree(path))
        if not is_other_work:
            path = root
    return WorkLocation(path, loaded.path, assignment)


def _refuse_the_courses_folder(folder: Path, assignment: Assignment) -> None:
    table = assignment.table
    if not table.reference or folder != assignment.root:
        return
    if folder != (folder / table.template).resolve():
        raise InputError(
            f"{folder} is the course's own folder. Name the work to check, as in "
            f"`grader check {table.reference}`."
        )


def _is_kit(rubric: Rubric) -> bool:
    return any(table.manifest for table in rubric.table.assignments.values())


def _rubric_above(path: Path) -> Path | None:
    for folder in (path, *path.parents):
        if (folder / FILE_NAME).is_file():
            return folder / FILE_NAME
    return None


def _nearest_rubric(work: Path) -> Rubric:
    """Choose between the rubric above the current folder and the one above the work.

    A kit's tests run unconfined, so a course's own rubric comes before a student's copy.
    """
    above_current = _rubric_above(Path.cwd())
    above_work = _rubric_above(work.resolve())
    if above_current is None:
        return load_rubric(above_work)
    rubric = load_rubric(above_current)
    if above_work not in (None, above_current):
        with contextlib.suppress(AssignmentError):
            other = load_rubric(above_work)
            shared_assignments = other.table.assignments.keys() & rubric.table.assignments.keys()
            if _is_kit(rubric) or not shared_assignments:
                return other
    return rubric
