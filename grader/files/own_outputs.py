"""Recognise what the grader itself wrote, by its contents, whichever release wrote it.

Such files hold grades and hidden tests. So they are never taken for a course's own files, and
they alone may be removed when they go out of date.
"""

import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from grader.errors import GraderError
from grader.files.archives import DAMAGE_ERRORS
from grader.files.zip_writer import FIXED_TIME

_FEEDBACK_NAMES = ("feedback.html", "_feedback.zip")
_START_BYTES = 32 * 1024
_REPORT_STARTS = {
    "page": rb'\s*<!DOCTYPE html>.{0,1000}<meta name="generator" content="grader">',
    "results": rb'\{\n "format": \d+,\n "assignment": ".*\n "status": "(un)?graded"',
    "junit": rb'<\?xml [^\n]*\n<testsuites name=.*(<property name="score"|type="ungraded")',
    "markdown": rb"## [^\n]*\n\n(This is not a zero\.|.*\| Part \| Result \| Points \|)",
    "classroom50": rb'\{\s*"schema": "classroom50/result/v1"',
    "similarity": rb"(\xef\xbb\xbf)?a,b,score,percentile,a_name,b_name",
}
_REPORT = re.compile(b"|".join(_REPORT_STARTS.values()), re.DOTALL)
_CLASS_FOLDER_MARK = ".grader/inputs.json"
_KIT_MARK = ".grader/manifest.json"


def is_report(start: bytes) -> bool:
    """Whether a file that starts with these bytes is one of our reports, in any format."""
    return bool(_REPORT.match(start[:_START_BYTES]))


def is_class_folder(path: Path) -> bool:
    return os.path.isfile(path / _CLASS_FOLDER_MARK)


def is_output(path: Path) -> bool:
    """Whether this is a report, a zip, a class folder or an unpacked kit that we wrote.

    A folder of reports is not one itself, as it may hold other files too. Each report in it is.
    """
    if path.is_dir():
        return is_class_folder(path) or (path / _KIT_MARK).is_file()
    # A class may have been graded into a folder that has other uses.
    if path.name == "gradebook.csv" and is_class_folder(path.parent):
        return True
    if path.suffix.lower() == ".zip":
        return _is_our_zip(path)
    return _is_report_file(path)


def remove_reports(paths: Iterable[Path]) -> None:
    """Remove those of these files that are our reports, and leave anybody else's."""
    for path in filter(_is_report_file, paths):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise GraderError(
                f"Cannot write {path}: {error.strerror}. It still holds an earlier result."
            ) from error


def _is_report_file(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return is_report(file.read(_START_BYTES))
    except OSError:
        return False


def _is_our_zip(path: Path) -> bool:
    """Whether `package`, `check --zip` or `export --feedback` wrote it."""
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except DAMAGE_ERRORS:
        return False
    return bool(members) and all(
        member.date_time == FIXED_TIME or member.filename.endswith(_FEEDBACK_NAMES)
        for member in members
    )
