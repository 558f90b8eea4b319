"""One hash of the grader's own code, so that nothing stored by other code is reused."""

import functools
import hashlib
import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


@functools.cache
def code_fingerprint() -> str:
    """A hash of the name and contents of every file in this package.

    No list says which files can affect a grade: a list would sooner or later miss one.
    """
    fingerprint = hashlib.sha256()
    for parent, folders, files in os.walk(_PACKAGE):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(files):
            path = os.path.join(parent, name)
            with open(path, "rb") as file:
                contents = file.read()
            fingerprint.update(os.fsencode(path.removeprefix(_PACKAGE)))
            fingerprint.update(b"\0%d\0" % len(contents))
            fingerprint.update(contents)
    return fingerprint.hexdigest()
