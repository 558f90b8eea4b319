"""Java, as the rest of the grader sees it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from grader.languages.interface import Execution, Inspector, Language
from grader.languages.java.names import snake_case
from grader.languages.java.packages import code_only, package_of
from grader.languages.source_files import FileConventions
from grader.languages.tools import Tool
from grader.languages.versions import Rejection, Versions

if TYPE_CHECKING:
    from grader.languages.diagnosis import Reading
    from grader.languages.tokens import Tokenizer
    from grader.rubric.model import Assignment
    from grader.submission import Submission

_TYPE_DECLARATION = re.compile(
    r"^[ \t]{0,8}(?:(?:public|final|abstract|sealed) +){0,3}"
    r"(?:class|@?interface|enum|record) +(\w+)",
    re.MULTILINE,
)
_JDK = Tool(
    name="a JDK, version 17 or later",
    probe="javac -version 2>&1 | grep -Eq '^javac (1[7-9]|[2-9][0-9])'",
    # The default JDK of Ubuntu 22.04 is 11.
    packages=("openjdk-17-jdk-headless", "default-jdk-headless"),
)


def _words_in_code(source: str) -> set[str]:
    """A class of the same package needs no import, so any word may name one."""
    return set(re.findall(r"\w+", code_only(source)))


def _module_names(files: Iterable[str]) -> set[str]:
    names = [posixpath.basename(file) for file in files if file.endswith(".java")]
    return {snake_case(name.removesuffix(".java")) for name in names}


def _execution() -> Execution:
    from grader.languages.java import execution

    return execution


def _inspector() -> Inspector:
    from grader.languages.java.inspection import review

    return review


def _reader(assignment: Assignment, files: Mapping[str, bytes]) -> Reading:
    from grader.languages.java.diagnosis.reading import JavaReading

    return JavaReading(assignment, files)


def _tokenizer() -> Tokenizer:
    from grader.languages.java.tokens import tokenize

    return tokenize


def _installed() -> str:
    from grader.languages.java.jdk import find_jdk

    return str(find_jdk().release)


def _rejections(assignment: Assignment, submission: Submission, version: str) -> list[Rejection]:
    from grader.languages.java.execution import rejections

    return rejections(assignment, submission, int(version))


LANGUAGE = Language(
    name="java",
    title="Java",
    files=FileConventions(
        suffix=".java",
        flat=True,
        definition=_TYPE_DECLARATION,
        uses=_words_in_code,
        package=package_of,
    ),
    module_names=_module_names,
    tool_files=(
        r".*\.(class|ctxt|jar)|package\.bluej|(module|package)-info\.java|manifest\.mf"
        r"|(pom|build)\.xml|.*\.gradle(\.kts)?|gradlew(\.bat)?|gradle.*\.properties|mvnw(\.cmd)?"
    ),
    tools=(_JDK,),
    uses_several_cores=True,
    is_compiled=True,
    file_moves=r"\b(renameTo|Files\.move)\b",
    versions=Versions(
        product="JDK",
        pattern="1[7-9]|[2-9][0-9]",
        oldest="17",
        installed=_installed,
        rejections=_rejections,
    ),
    execution=_execution,
    inspector=_inspector,
    tokenizer=_tokenizer,
    reader=_reader,
)
