"""`grader package`: write a student kit or an autograder zip, after trying a copy of it."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from grader.errors import AssignmentError, InputError
from grader.files.storage import write_file, write_files
from grader.files.zip_writer import zipped
from grader.grading.grader import Grader
from grader.intake.reader import take_submission
from grader.kinds.junit.runner import jars_to_carry
from grader.packaging import autograder
from grader.packaging.kit import GRADER_FOLDER, kit_files
from grader.packaging.language_version import gradescope_version_warnings
from grader.packaging.leaks import check_kit, solved_files
from grader.packaging.requirements import libraries
from grader.packaging.wheel import build_wheel, wheel_name
from grader.rubric.load import FILE_NAME, load_rubric, open_assignment
from grader.rubric.model import Assignment
from grader.rubric.student_tests import without_student_tests
from grader.running.messages import ReferenceRun
from grader.running.suite_files import relative_path, test_sources
from grader.submission import Submission
from grader.suggestions import listing

_MOST_FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Package:
    """What `package` wrote."""

    assignment: str
    files: tuple[str, ...]
    warnings: tuple[str, ...]


def package(
    audience: Literal["student", "gradescope"],
    out: Path | str,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    grader_url: str | None = None,
    require: Sequence[str] = (),
    reveal: bool = False,
) -> Package:
    """Write the student kit, or Gradescope's autograder, to the zip `out`.

    The zip carries this grader, unless `grader_url` says where pip can get it. `require` names
    further libraries. With `reveal`, Gradescope shows hidden tests once grades are published.
    """
    _check_arguments(audience, Path(out), grader_url, require, reveal)
    opened = _open(rubric, assignment)
    with Grader(opened) as grader:
        baseline = grader.baseline()
    junit = jars_to_carry(opened, baseline, hidden=audience == "gradescope")
    opened = replace(opened, libraries=opened.libraries | junit)
    wheel_folder = GRADER_FOLDER if audience == "student" else "."
    grader_source = grader_url or f"{wheel_folder}/{wheel_name()}"
    if audience == "student":
        # Only what students can read: the reference's libraries would be a hint.
        needed, warnings = libraries(opened, kit_files(opened, baseline, [grader_source]), require)
        files = kit_files(opened, baseline, [grader_source, *needed])
        warnings += _check_leaks(opened, baseline)
        _try_kit(opened, files)
        warnings += [*_solved_file_warnings(opened), *_extra_file_warnings(opened, files)]
    else:
        files, rubric_path = autograder.course_copy(opened, baseline)
        _try_course(opened, baseline, files, rubric_path)
        needed, warnings = libraries(opened, files, require)
        warnings += autograder.memory_warnings(opened) + gradescope_version_warnings(opened)
        files |= autograder.scripts(opened, rubric_path, [grader_source, *needed], reveal=reveal)
    if grader_url is None:
        files[grader_source.removeprefix("./")] = build_wheel()
    write_file(Path(out), zipped(files))
    return Package(opened.name, tuple(files), tuple(warnings))


def _check_arguments(
    audience: str, out: Path, url: str | None, require: Sequence[str], reveal: bool
) -> None:
    if audience not in ("student", "gradescope"):
        raise InputError(f"A package is for `student` or `gradescope`, not for `{audience}`.")
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise InputError(f"{out} will not do for the package. Name a file that ends in .zip.")
    if reveal and audience == "student":
        raise InputError("--reveal is for Gradescope. A student kit never holds a hidden test.")
    if url is not None and not (urlsplit(url).scheme and "://" in url and url.split() == [url]):
        raise InputError(
            f"--grader-url needs the URL of a wheel or a repository (git+https://...), not "
            f"`{url}`. A bare name would install a stranger's package."
        )
    for requirement in require:
        if not (requirement[:1].isalnum() and requirement.isprintable()):
            raise InputError(f"--require needs a library, such as `numpy>=2`, not `{requirement}`.")


def _open(rubric: Path | str | None, name: str | None) -> Assignment:
    loaded = load_rubric(rubric)
    names = list(loaded.table.assignments)
    if name is None and len(names) > 1:
        raise InputError(
            f"{loaded.path.name} has {listing(names, most=50)}. Choose one with --assignment."
        )
    assignment = open_assignment(loaded, name or names[0])
    if assignment.reference is None:
        raise InputError("This is a student kit. Package the assignment from the course's folder.")
    return assignment


def _check_leaks(assignment: Assignment, baseline: ReferenceRun) -> list[str]:
    """Refuse a stray copy of a solution or a hidden test. Return warnings for the other leaks.

    The others are those that the instructor may have meant.
    """
    sources = test_sources(assignment)
    reference = assignment.reference or {}
    template = assignment.root / assignment.table.template
    solutions = {reference[name] for name in assignment.table.submit}
    copies = {template / name for name, data in assignment.provided.items() if data in solutions}
    # These get a warning of their own.
    solved = {template / name for name in solved_files(assignment)}
    tests = {assignment.root / name for name in sources}
    refusals = []
    warnings = []
    for leak in check_kit(assignment, baseline, sources, None):
        message = f"{relative_path(leak.file, assignment)}:{leak.line}: {leak.message}"
        if leak.file in copies or (leak.rule == "hidden-in-kit" and leak.file not in tests):
            refusals.append(message)
        elif leak.file not in solved:
            warnings.append(message)
    if refusals:
        raise AssignmentError("\n".join(["No kit was written.", *refusals]))
    return warnings


def _solved_file_warnings(assignment: Assignment) -> list[str]:
    solved = solved_files(assignment)
    if not solved:
        return []
    return [f"The template has the reference's own {listing(solved)}, so the kit gives that away."]


def _extra_file_warnings(assignment: Assignment, kit: Mapping[str, bytes]) -> list[str]:
    """Warn if a student who hands in the whole kit would lose points for its files."""
    findings = take_submission("the kit", kit, assignment).findings
    extra = [finding.file for finding in findings if finding.rule == "extra-file"]
    if not extra:
        return []
    return [
        f"Handing in the kit's own {listing(extra)} would cost points. Add it to `files.allow`."
    ]


@contextmanager
def _unpacked(files: Mapping[str, bytes], rubric: str, name: str) -> Iterator[Assignment]:
    """Open the assignment in a temporary copy of the zip's files, and explain any failure there."""
    with tempfile.TemporaryDirectory(prefix="grader-package-") as folder:
        write_files({Path(folder, path): data for path, data in files.items()})
        try:
            yield open_assignment(load_rubric(Path(folder, rubric)), name)
        except AssignmentError as error:
            details = str(error).replace(os.path.realpath(folder) + os.sep, "")
            raise AssignmentError(
                f"The tests of `{name}` do not work once they are packed, so nothing was written. "
                "Import each helper by its name, and give each file's path from the test's own "
                f"`__file__`, or list it under `data`.\n{details}"
            ) from None


def _try_kit(assignment: Assignment, files: Mapping[str, bytes]) -> None:
    """The reference must pass in the kit, or no student could."""
    with _unpacked(files, FILE_NAME, assignment.name) as kit:
        if not kit.table.suites:
            return
        with Grader(kit) as grader:
            solution = Submission("reference", dict(assignment.reference or {}), {})
            run = grader.run(solution, stop_at_failure=True)
        # The model tests need not pass on the code that the template hands out.
        for suite in without_student_tests(kit).table.suites:
            for test in run.suites[suite.name]:
                if test.failure is not None:
                    raise AssignmentError(f"{test.id}: {test.failure.message}")


def _try_course(
    assignment: Assignment, baseline: ReferenceRun, files: Mapping[str, bytes], rubric: str
) -> None:
    """The reference must pass as many tests in the autograder's copy as it does in the course."""

    def count(found: ReferenceRun) -> int:
        return sum(len(group.tests) for group in found.groups.values())

    with _unpacked(files, rubric, assignment.name) as copy, Grader(copy) as grader:
        # Afresh: the cache would answer for a copy that lacks a file.
        found, faults = grader.run_reference()
        if not faults and count(found) != count(baseline):
            faults = [f"{count(found)} tests run there, and {count(baseline)} here."]
        if faults:
            raise AssignmentError("\n".join(faults[:_MOST_FAULTS_SHOWN]))
