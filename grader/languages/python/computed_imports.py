"""Find the helpers that a program may load although no import statement gives their path."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Mapping

from grader.files.decoding import decode_text
from grader.languages.python.import_scan import imported_names

_CHANGES_PATH = re.compile(r"\bsys\.path\b|\bfrom sys import [^\n]{0,200}\bpath\b|\baddsitedir\b")
_COMPUTES_NAME = re.compile(
    r"""\b(?:import_module|__import__|run_module)\((?!\s{0,200}["'][\w.]+["']\s*[,)])"""
)
_TESTS = re.compile(r"test_.*|.*_test\.py|conftest\.py")


def may_load(sources: Mapping[str, bytes], pool: Mapping[str, bytes]) -> set[str]:
    """Return the modules of `pool` that this source may reach by `sys.path` or a computed name.

    Tests, and other versions of the files in `sources`, are never taken for helpers.
    """
    text = "\n".join(decode_text(data)[0] for data in sources.values())
    taken = {posixpath.basename(path) for path in sources} - {"__init__.py"}
    candidates = set()
    for path in pool:
        name = posixpath.basename(path)
        if name.endswith(".py") and name not in taken and not _TESTS.fullmatch(name):
            candidates.add(path)
    if _COMPUTES_NAME.search(text):
        return candidates
    if not _CHANGES_PATH.search(text):
        return set()
    # Any folder may be on the path, so any part of a file's path may be the name that is imported.
    by_name = defaultdict(list)
    for path in candidates:
        for name in path.removesuffix(".py").split("/"):
            by_name[name].append(path)
    found: set[str] = set()
    unread = [text]
    while unread:
        for name in imported_names(unread.pop()) - sys.stdlib_module_names:
            reached = set(by_name.pop(name, ())) - found
            found |= reached
            unread += [decode_text(pool[path])[0] for path in reached]
    return found
