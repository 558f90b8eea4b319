"""Take this machine's folders out of a submission's results, which the student will read."""

import os
import re
import sys
import sysconfig
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.results import Results

_SEPARATOR = r"(?:/|\\{1,2})"  # a `repr` doubles a backslash
# A child's working folder, which may hold the course's files that were lent to it.
_SANDBOX_FOLDER = (
    rf"(?<![^\s'\"(\[])[^\s'\"(\[]{{0,500}}workdirs-\w+{_SEPARATOR}\w+{_SEPARATOR}"
    rf"(?:code|scratch){_SEPARATOR}(?:\.lent{_SEPARATOR})?"
)


def without_machine_paths(results: Results, course: Path) -> Results:
    """Make each path relative that lies in the course, the sandbox, Python or the home folder."""
    libraries = [sysconfig.get_path(name) for name in ("purelib", "platlib", "stdlib")]
    folders = {
        course,
        course.resolve(),
        *map(Path, [*libraries, sys.prefix, os.path.expanduser("~")]),
    }
    patterns = [_SANDBOX_FOLDER]
    for folder in sorted(folders, key=lambda each: len(each.parts), reverse=True):
        # A folder such as `/tmp` tells nothing of the machine, and a test's values may name it.
        if len(folder.parts) > 2:
            root, *names = map(re.escape, folder.parts)
            patterns.append(rf"(?<![\w/]){root}\\?{_SEPARATOR.join(names)}{_SEPARATOR}")
    prefixes = re.compile("|".join(patterns))
    data = _shortened(msgspec.to_builtins(replace(results, sources={})), prefixes)
    return replace(msgspec.convert(data, Results), sources=results.sources)


def _shortened(data: object, prefixes: re.Pattern[str]) -> object:
    if isinstance(data, str) and ("/" in data or "\\" in data):
        return prefixes.sub("", data)
    if isinstance(data, dict):
        return {key: _shortened(value, prefixes) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_shortened(each, prefixes) for each in data]
    return data
