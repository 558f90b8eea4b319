"""Notice changes to a kit that would make its check differ from grading."""

import hashlib
from pathlib import Path

from grader.rubric.model import Assignment
from grader.running.reference_run import from_manifest
from grader.suggestions import listing


def fingerprint(data: bytes) -> str:
    """Hash a file of the kit. Line ends do not count, because Git may change them."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def notes_on_changed_tests(assignment: Assignment) -> list[str]:
    """Return a note if this is a kit whose tests differ from those that were handed out."""
    if assignment.table.manifest is None:
        return []
    shipped = from_manifest(assignment.root / assignment.table.manifest).digests
    names = set(shipped)
    # A new `conftest.py` changes the tests below it too.
    for name in shipped:
        for folder in Path(name).parents:
            names.add((folder / "conftest.py").as_posix())

    changed = []
    for name in sorted(names - assignment.template.keys()):
        path = assignment.root / name
        current = fingerprint(path.read_bytes()) if path.is_file() else None
        if current != shipped.get(name):
            changed.append(name)
    if not changed:
        return []
    return [
        f"The kit's tests were changed, in {listing(changed)}. Grading uses the original "
        "ones, so this check may not match it."
    ]
