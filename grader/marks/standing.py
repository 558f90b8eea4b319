"""Say how far one student's marking is. This needs the marks, and none of the results."""

from msgspec import Struct

from grader.marks.book import StudentMarks
from grader.marks.records import CategoryMark, GivenScore
from grader.marks.scheme import Scheme
from grader.results import show_points

FILES_CHANGED = "The files have changed since they were marked. Look at the marks again."


class Standing(Struct, frozen=True):
    """What is still to be done for one student."""

    unmarked: tuple[str, ...]
    """The categories that have no mark yet."""
    unsettled: tuple[str, ...]
    """What else keeps the student from having a score."""
    files_changed: bool
    """Some marks were made on other files than those that were graded."""

    @property
    def is_complete(self) -> bool:
        return not self.unmarked and not self.unsettled


def standing(scheme: Scheme, marks: StudentMarks, files: str) -> Standing:
    """`files` is the `fingerprint` of the graded work, and is empty if none was graded."""
    unsettled = list(marks.unsettled)
    done = set()
    files_changed = False
    has_given_score = False
    for mark in marks.marks:
        value = mark.value
        is_outdated = mark.kind != "kept" and bool(files) and files not in mark.files
        files_changed = files_changed or is_outdated
        if isinstance(value, GivenScore):
            has_given_score = True
            if is_outdated:
                unsettled.append(
                    "A score was given by hand, and there is now work that the grader has scored. "
                    "Confirm that score or remove it, with `grader mark`."
                )
        elif isinstance(value, CategoryMark):
            unsettled += _misfits(scheme, marks, mark.key, value)
            if value.done:
                done.add(mark.key)
    unmarked = []
    has_automatic_part = bool(files) or any(mark.kind == "kept" for mark in marks.marks)
    if has_automatic_part and not has_given_score:
        unmarked = [category.name for category in scheme.manual if category.name not in done]
    return Standing(tuple(unmarked), tuple(unsettled), files_changed)


def _misfits(scheme: Scheme, marks: StudentMarks, name: str, mark: CategoryMark) -> list[str]:
    """How a mark no longer fits the rubric, which has changed since it was given."""
    category = scheme.category(name)
    if category is None:
        return []  # Its points have left the maximum too.
    misfits = []
    if mark.points is not None and mark.points > category.points:
        given = show_points(mark.points)
        misfits.append(f"{name} was given {given}, but is now out of {category.points}.")
    for key in mark.items:
        if key not in marks.items:
            misfits.append(f"The item `{key}` was applied, but is no longer in the rubric.")
    return misfits
