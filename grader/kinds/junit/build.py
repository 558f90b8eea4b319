"""Compiles a JUnit suite against one program. The tests' source never meets the student's JVM."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from grader.kinds.junit.course_files import SuiteFiles
from grader.languages.java.compiler import COMPILER, CompileError
from grader.languages.java.libraries import Jar
from grader.languages.java.packages import class_name
from grader.languages.java.runtime import BUILD
from grader.rubric.model import Assignment

_SOURCE_BYTES = 8_000_000


class Cut(msgspec.Struct, frozen=True):
    """A part of the tests that was left out, because it does not compile with this program."""

    file: str
    name: str
    """Of the method, field, class or import. Empty for the whole file."""
    cause: CompileError
    """In the program's source, or else in the tests'."""


@dataclass(frozen=True)
class SuiteBuild:
    """A suite and a program, compiled together."""

    classes: dict[str, str]
    """The bytecode of both, as Latin-1 text, by each class's full name."""
    program_classes: dict[str, str]
    test_classes: dict[str, str]
    """The top-level classes of each, by full name, with their files."""
    sources: dict[str, bytes]
    """The tests' source."""
    errors: dict[str, CompileError]
    """For each file of the program that has no classes, the reason."""
    cuts: list[Cut]
    displaced: list[str]
    """The program's classes that have the name of one of the tests'."""

    def classes_in(self, file: str) -> list[str]:
        """Return the top-level classes of a test file that have been compiled."""
        named = [name for name, origin in self.test_classes.items() if origin == file]
        return [name for name in named if name in self.classes]


def program_build(program: Mapping[str, bytes]) -> dict[str, Any]:
    """Return what the compiler said of a job's program."""
    build: dict[str, Any] = json.loads(program[BUILD])
    return build


def build_suite(
    assignment: Assignment, files: SuiteFiles, program: Mapping[str, Any], jars: Sequence[Jar]
) -> SuiteBuild:
    """Compile the tests. `program` is a `program_build`."""
    template = {name: data for name, data in assignment.template.items() if name.endswith(".java")}
    expected = {name: class_name(name, data) for name, data in template.items()}
    result = COMPILER.ask(
        "tests",
        files.sources,
        {},
        _SOURCE_BYTES,
        jars,
        classes=program["classes"],
        prefix=program["prefix"],
        expected=[name if "." in name else program["prefix"] + name for name in expected.values()],
        unbuilt=_absent_classes(assignment, program),
    ).result
    own = {}
    for name, code in program["classes"].items():
        if name.partition("$")[0] not in result["origins"]:
            own[name] = code
    return SuiteBuild(
        classes=own | result["classes"],
        program_classes=program["origins"],
        test_classes=result["origins"],
        sources=files.sources,
        errors=msgspec.convert(program["errors"], dict[str, CompileError]),
        cuts=msgspec.convert(result["cuts"], list[Cut]),
        displaced=result["displaced"],
    )


def _absent_classes(assignment: Assignment, program: Mapping[str, Any]) -> dict[str, CompileError]:
    """Return why each of the template's classes is absent, if it is, by its simple name."""
    absent = {}
    for file, template in assignment.template.items():
        name = posixpath.basename(file).removesuffix(".java")
        if file in program["errors"]:
            absent[name] = program["errors"][file]
        elif file.endswith(".java") and name.encode() in template:
            is_declared = any(name in classes for classes in program["files"].values())
            if not is_declared:
                absent[name] = (file, 0, f"`{file}` does not declare the class `{name}`.")
    return absent
