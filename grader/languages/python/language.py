"""Python, as the rest of the grader sees it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from grader.languages.interface import Execution, Inspector, Language, NotebookCode
from grader.languages.python.computed_imports import may_load
from grader.languages.python.import_scan import imported_names, redirect_imports
from grader.languages.source_files import FileConventions
from grader.languages.versions import Rejection, Versions

if TYPE_CHECKING:
    from grader.languages.authoring import Toolkit
    from grader.languages.diagnosis import Reading
    from grader.languages.tokens import Tokenizer
    from grader.rubric.model import Assignment
    from grader.submission import Submission


def _module_names(files: Iterable[str]) -> set[str]:
    modules = [file.removesuffix(".py") for file in files if file.endswith(".py")]
    return {module.partition("/")[0] for module in modules} - {"__init__", "conftest"}


def _execution() -> Execution:
    from grader.languages.python import execution

    return execution


def _inspector() -> Inspector:
    from grader.languages.python.inspection import review

    return review


def _reader(assignment: Assignment, files: Mapping[str, bytes]) -> Reading:
    from grader.languages.python.diagnosis.reading import PythonReading

    return PythonReading(assignment, files)


def _tokenizer() -> Tokenizer:
    from grader.languages.python.tokens import tokenize

    return tokenize


def _toolkit() -> Toolkit:
    from grader.languages.python.authoring import toolkit

    return toolkit


def _read_notebook(path: str, data: bytes, file: str) -> NotebookCode:
    from grader.languages.python.notebooks.reading import read_notebook

    return read_notebook(path, data, file)


def _installed() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def _rejections(assignment: Assignment, submission: Submission, version: str) -> list[Rejection]:
    from grader.languages.python.other_versions import rejections

    return rejections(assignment, submission, version, _installed())


LANGUAGE = Language(
    name="python",
    title="Python",
    files=FileConventions(
        suffix=".py",
        flat=False,
        definition=re.compile(r"^(?:class|def|async def) +(\w+)", re.MULTILINE),
        uses=imported_names,
        may_load=may_load,
        reserved=frozenset(sys.stdlib_module_names),
        redirect=redirect_imports,
    ),
    module_names=_module_names,
    tool_files=(
        r"pyproject\.toml|setup\.cfg|(tox|mypy)\.ini|ruff\.toml|pyrightconfig\.json|__init__\.py"
        r"|requirements.*\.txt|(uv|poetry)\.lock|Pipfile(\.lock)?"
    ),
    versions=Versions(
        product="Python",
        pattern=r"3\.[1-9][0-9]",
        oldest="3.10",
        installed=_installed,
        rejections=_rejections,
    ),
    execution=_execution,
    inspector=_inspector,
    tokenizer=_tokenizer,
    reader=_reader,
    toolkit=_toolkit,
    read_notebook=_read_notebook,
)
