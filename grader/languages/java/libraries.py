"""The jars on an assignment's class path: those under `libraries`, and the template's own."""

import functools
import hashlib
import io
import re
import zipfile
from typing import NamedTuple

from grader.errors import AssignmentError
from grader.languages.java.packages import class_name
from grader.rubric.model import Assignment

# Elsewhere in a project, a jar is a build tool's or has been built from the project itself.
_TEMPLATE_JAR = re.compile(r"(libs?/([^/]+/)*)?[^/]+\.jar")


class Jar(NamedTuple):
    """A jar in memory."""

    file: str
    """What it is called in a sandbox. Jars that differ have different names."""
    data: bytes
    classes: frozenset[str]
    """Their full names, such as `course.Util`. Empty if the jar is damaged."""


@functools.lru_cache(maxsize=128)
def jar_of(data: bytes) -> Jar:
    try:
        entries = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except zipfile.BadZipFile:
        entries = []
    classes = [entry.removesuffix(".class") for entry in entries if entry.endswith(".class")]
    file = f"{hashlib.sha256(data).hexdigest()[:16]}.jar"
    return Jar(file, data, frozenset(name.replace("/", ".") for name in classes))


def course_jars(assignment: Assignment) -> tuple[Jar, ...]:
    """Return the jars that a submission may use.

    A jar that has a class which students write would stand in for work that does not compile. Such
    a jar is left out if the template has it, and raises `AssignmentError` if the rubric lists it.
    """
    submitted = set()
    for file in assignment.table.submit:
        if file.endswith(".java"):
            submitted.add(class_name(file, assignment.template[file]))
    jars = []
    for name, data in assignment.libraries.items():
        jar = jar_of(data)
        if jar.classes & submitted:
            raise AssignmentError(
                f"The library `{name}` has the class `{min(jar.classes & submitted)}`, which "
                "students are to write, so nobody was graded. Take that class out of the jar."
            )
        jars.append(jar)
    for name, data in assignment.provided.items():
        if _TEMPLATE_JAR.fullmatch(name):
            jar = jar_of(data)
            if jar.classes and not jar.classes & submitted:
                jars.append(jar)
    return tuple(dict.fromkeys(jars))
