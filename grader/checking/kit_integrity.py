"""Changes to a kit that would make its check differ from grading."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from grader.rubric.model import Assignment
from grader.running.reference_run import from_manifest
from grader.suggestions import listing


def fingerprint(data: bytes) -> str:
    """Git may change line ends."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def alteration_notes(assignment: Assignment) -> Iterator[str]:
    if assignment.table.manifest is None:
        return
    root = assignment.root
    shipped = from_manifest(root / assignment.table.manifest).digests
    folders = {folder for name in shipped for folder in Path(name).parents}
    names = {*shipped, *((folder / "conftest.py").as_posix() for folder in folders)}
    changed = [
        name
        for name in sorted(names - assignment.template.keys())
        if shipped.get(name)
        != (fingerprint((root / name).read_bytes()) if (root / name).is_file() else None)
    ]
    if changed:
        yield (
            f"The kit's tests were changed, in {listing(changed)}. Grading uses the original "
            "ones, so this check may not match it."
        )
