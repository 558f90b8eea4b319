"""`grader template`: keep a template's stubs in step with the reference."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from grader.authoring.diffs import unified
from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.files.storage import write_files
from grader.languages.authoring import Toolkit, choose_with_toolkit
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric
from grader.rubric.student_tests import without_student_tests
from grader.running.suite_files import relative_path, test_sources

_BACKUPS = Path(".grader", "replaced")
_ABOUT_TEMPLATE = re.compile(r"\.template (names|is empty)|in the template \(")


@dataclass(frozen=True)
class TemplateFile:
    """A file of the template that differed from what the reference gives."""

    path: Path
    diff: tuple[str, ...]
    is_new: bool
    kept_at: Path | None = None
    """The backup of its former contents, if one was made."""


def template(
    *, rubric: Path | str | None = None, assignment: str | None = None, check: bool = False
) -> list[TemplateFile]:
    """Derive the template from the reference, and return the files that differed.

    With `check`, nothing is written. Other files of the template, such as a handout, are left.
    """
    loaded = load_rubric(rubric)
    name, toolkit = choose_with_toolkit(loaded, assignment, "template")
    table = loaded.table.assignments[name]
    root = loaded.path.parent
    folder = root / table.template
    opened = open_without_template(loaded, name)
    changed = []
    writes = {}
    for file, data in derive_template(opened, toolkit).items():
        path = folder / file
        if path.resolve() == (root / (table.reference or "") / file).resolve():
            if file not in table.submit:
                continue  # a link, which cannot drift
            raise AssignmentError(
                f"{loaded.path.name}: the template of `{name}` is its reference, so stubs would "
                "replace the solution. Give `template` a folder of its own."
            )
        old = path.read_bytes() if path.is_file() else None
        if old is not None and _normalized(file, old) == _normalized(file, data):
            continue
        writes[path] = data
        backup = None
        if old and not check and old != (opened.reference or {})[file]:
            # It may have been written by hand, so keep a copy.
            backup = root / _BACKUPS / hashlib.sha256(old).hexdigest()[:8] / path.name
            writes[backup] = old
            writes[root / _BACKUPS / ".gitignore"] = b"*\n"
        diff = tuple(unified(_normalized(file, old or b""), _normalized(file, data)))
        changed.append(TemplateFile(path, diff, is_new=old is None, kept_at=backup))
    if not check:
        write_files(writes)
    return changed


def open_without_template(rubric: Rubric, name: str) -> Assignment:
    """Open an assignment whose template may be absent or incomplete. The reference stands in."""
    tables = rubric.table.assignments
    table = tables[name]
    stand_in = structs.replace(table, template=table.reference or "")
    # Under a name of its own, the real template is still known not to be part of the reference.
    both = structs.replace(rubric.table, assignments={**tables, name: stand_in, f"{name}\0": table})
    try:
        return open_assignment(replace(rubric, table=both), name)
    except AssignmentError as error:
        # Each fault of the reference is reported of the stand-in too. Drop those repeats.
        lines = [line for line in str(error).split("\n") if not _ABOUT_TEMPLATE.search(line)]
        raise AssignmentError("\n".join(lines)) from error


def derive_template(assignment: Assignment, toolkit: Toolkit) -> dict[str, bytes]:
    """The files that the template should have. No model test is among them."""
    assignment = without_student_tests(assignment)
    tests = {**test_sources(assignment), **assignment.support}
    for path in assignment.files_of_kind("doctest"):  # it may be the reference, which names all
        del tests[relative_path(path, assignment)]
    return toolkit.derive(assignment.reference or {}, assignment.table.submit, tests)


def _normalized(file: str, data: bytes) -> bytes:
    """A text file as UTF-8 with plain line ends, since Git and editors change both."""
    is_binary = b"\0" in data and not file.endswith(".py")
    if is_binary:
        return data
    return decode_text(data)[0].encode()
