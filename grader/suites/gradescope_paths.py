"""Give tests that name Gradescope's folders the folders that stand for them here.

Only a path that the source spells out is changed. Unchanged, it would name nothing, and a test that
looks through the submitted files for something forbidden would pass everybody.
"""

import ast
import re
from collections.abc import Collection

SUBMISSION = "/autograder/submission"
SOURCE = "/autograder/source"
_PATH = re.compile(rf"(?<![\w/.])({SUBMISSION}|{SOURCE})(?![\w.-])(/[\w./-]*)?")


def rewrite_paths(module: ast.Module, course: str, submitted: Collection[str] = ()) -> None:
    """Point `SUBMISSION` at the working folder, and `SOURCE` at the folder `course`.

    A `run_autograder` copies the `submitted` files into `SOURCE`, so there too they mean the
    student's.
    """

    def moved(path: re.Match[str]) -> str:
        rest = path[2] or ""
        is_students = path[1] == SUBMISSION or rest[1:] in submitted
        return ("." if is_students else course) + rest

    for node in ast.walk(module):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = _PATH.sub(moved, node.value)
