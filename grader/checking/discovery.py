"""Find the work to check, and the rubric that goes with it."""

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.errors import AssignmentError, InputError
from grader.files.trees import read_tree
from grader.intake.assignment_detection import choose_assignment, recognise
from grader.rubric.load import FILE_NAME, load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric

_OUR_PAGE = b'<meta name="generator" content="grader">'


@dataclass(frozen=True)
class Place:
    work: Path
    """A folder, or else a zip or a single file."""
    rubric: Path
    assignment: str | None

    def read(self, ignored: Collection[Path] = ()) -> tuple[Assignment, Mapping[str, bytes]]:
        """The assignment and the work as they are now, without what a check itself wrote."""
        rubric = load_rubric(self.rubric)
        tree = read_tree(self.work)
        assignment = open_assignment(rubric, choose_assignment(rubric, self.assignment, tree))
        table, folder = assignment.table, self.work.resolve()
        if table.reference and folder == assignment.root != (folder / table.template).resolve():
            raise InputError(
                f"{folder} is the course's own folder. Name the work to check, as in "
                f"`grader check {table.reference}`."
            )
        hidden = [suite.name for suite in table.suites if suite.visibility == "hidden"]
        tests = [path for name in hidden for path in assignment.test_files[name]]
        unwanted = {path.resolve() for path in (*ignored, *tests)}
        return assignment, {
            name: data
            for name, data in tree.items()
            if folder / name not in unwanted and not (name.endswith(".html") and _OUR_PAGE in data)
        }


def find_place(work: Path | str | None, rubric: Path | str | None, assignment: str | None) -> Place:
    """In a kit, the work is the kit's root, also when one of its folders is named or current."""
    path = Path(work or ".")
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    loaded = load_rubric(rubric) if rubric else _nearest_rubric(path)
    root, whole = loaded.path.parent, path.resolve()
    if _is_kit(loaded) and whole.is_dir() and whole.is_relative_to(root):
        is_other_work = work is not None and whole != root and recognise(loaded, read_tree(path))
        path = path if is_other_work else root
    return Place(path, loaded.path, assignment)


def _is_kit(rubric: Rubric) -> bool:
    return any(table.manifest for table in rubric.table.assignments.values())


def _rubric_above(path: Path) -> Path | None:
    files = (folder / FILE_NAME for folder in (path, *path.parents))
    return next((file for file in files if file.is_file()), None)


def _nearest_rubric(work: Path) -> Rubric:
    """A kit's tests run unconfined, so a course's own rubric comes before a student's copy."""
    ours, theirs = _rubric_above(Path.cwd()), _rubric_above(work.resolve())
    if ours is None:
        return load_rubric(theirs)
    rubric = load_rubric(ours)
    if theirs not in (None, ours):
        with contextlib.suppress(AssignmentError):
            other = load_rubric(theirs)
            known = other.table.assignments.keys() & rubric.table.assignments.keys()
            if _is_kit(rubric) or not known:
                return other
    return rubric
