"""Finds the jars of JUnit, Hamcrest and AssertJ: in the rubric, or where Debian and Maven put them.

A suite gets only those that its source needs.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.errors import AssignmentError
from grader.languages.java.libraries import Jar, jar_of

DEBIAN = Path("/usr/share/java")
MAVEN = Path("~/.m2/repository")


class _Part(NamedTuple):
    """One jar that a suite may need."""

    artifact: str
    """Its name in Maven."""
    group: str
    sign: str
    """A class that it has, in any version."""
    debian_name: str = ""
    """If it is not the artifact's."""
    is_optional: bool = False


def _platform(name: str, sign: str) -> _Part:
    return _Part(f"junit-platform-{name}", "org.junit.platform", f"org.junit.platform.{sign}")


def _jupiter(name: str, sign: str) -> _Part:
    return _Part(f"junit-jupiter-{name}", "org.junit.jupiter", f"org.junit.jupiter.{sign}")


_LAUNCHER = _platform("launcher", "launcher.Launcher")
_HAMCREST_CORE = _Part("hamcrest-core", "org.hamcrest", "org.hamcrest.Matcher", "hamcrest")
_PARTS_BY_USE = {
    "": [
        _LAUNCHER,
        _platform("engine", "engine.TestEngine"),
        _platform("commons", "commons.JUnitException"),
        _Part("opentest4j", "org.opentest4j", "org.opentest4j.AssertionFailedError"),
        _Part("apiguardian-api", "org.apiguardian", "org.apiguardian.api.API", is_optional=True),
        _Part("jspecify", "org.jspecify", "org.jspecify.annotations.Nullable", is_optional=True),
    ],
    r"\borg\.junit\.jupiter\b": [
        _jupiter("api", "api.Test"),
        _jupiter("engine", "engine.JupiterTestEngine"),
    ],
    r"\borg\.junit\.jupiter\.params\b": [
        _jupiter("params", "params.ParameterizedTest"),
        # Only Debian's build keeps its reader of CSV apart.
        _Part("univocity-parsers", "", "com.univocity.parsers.csv.CsvParser", is_optional=True),
    ],
    r"\borg\.junit\.platform\.suite\b": [_platform("suite-api", "suite.api.Suite")],
    # Before JUnit 4, which would settle for the core of Hamcrest.
    r"\borg\.hamcrest\.(?!CoreMatchers|MatcherAssert|core\.)": [
        _Part("hamcrest", "org.hamcrest", "org.hamcrest.Matchers")
    ],
    r"\borg\.hamcrest\b": [_HAMCREST_CORE],
    r"\borg\.junit\.(?!jupiter\b|platform\b)|\bjunit\.framework\b": [
        _Part("junit", "junit", "org.junit.Test", "junit4"),
        _Part(
            "junit-vintage-engine",
            "org.junit.vintage",
            "org.junit.vintage.engine.VintageTestEngine",
        ),
        _HAMCREST_CORE,
    ],
    r"\borg\.assertj\b": [
        _Part("assertj-core", "org.assertj", "org.assertj.core.api.Assertions"),
        _Part("byte-buddy", "net.bytebuddy", "net.bytebuddy.ByteBuddy", is_optional=True),
    ],
}
"""By a pattern that the tests' source matches if it needs them."""
_SIGNS = {part.sign for parts in _PARTS_BY_USE.values() for part in parts}


def is_framework(jar: Jar) -> bool:
    """Whether a jar is JUnit's, or one that JUnit uses. Those are loaded once for all tests."""
    return not _SIGNS.isdisjoint(jar.classes)


def missing_jars(code: Iterable[str], listed: Sequence[Jar]) -> dict[str, bytes]:
    """Return, by file name, what tests with this code need besides the course's `listed` jars.

    Raises `AssignmentError`, with what to install, if this machine lacks one.
    """
    text = "\n".join(code)
    parts = [part for use, each in _PARTS_BY_USE.items() if re.search(use, text) for part in each]
    releases = sorted(_versions_in_maven(_LAUNCHER), key=_newest_first)
    lacking: list[list[_Part]] = []
    # The parts of JUnit 5 must all be of one release. None stands for Debian's.
    for release in [None, *releases]:
        found, absent = _collect(parts, listed, release)
        if not absent:
            return found
        lacking.append(absent)
    names = ", ".join(dict.fromkeys(part.artifact for part in min(lacking, key=len)))
    raise AssignmentError(
        f"The JUnit tests need jars that were not found, so nobody was graded: {names}. On Debian "
        "or Ubuntu, run `apt install junit4 junit5 libhamcrest-java libassertj-core-java`. "
        "Elsewhere, download junit-platform-console-standalone, which has JUnit 4 and 5, from "
        "Maven Central. List it, and any other jar, under `libraries` in the rubric."
    )


def _collect(
    parts: list[_Part], listed: Sequence[Jar], release: str | None
) -> tuple[dict[str, bytes], list[_Part]]:
    """Return the jars of the parts that are not listed, and the parts that cannot be found."""
    jars = list(listed)
    found = {}
    absent = []
    for part in parts:
        if any(part.sign in jar.classes for jar in jars):
            continue
        for path in _places(part, release):
            if path.is_file():
                found[path.name] = path.read_bytes()
                jars.append(jar_of(found[path.name]))
                break
        else:
            if not part.is_optional:
                absent.append(part)
    return found, absent


def _places(part: _Part, release: str | None) -> list[Path]:
    """Return where a part may be, the best first. `release` is a version of JUnit's launcher."""
    in_debian = DEBIAN / f"{part.debian_name or part.artifact}.jar"
    if not part.group.startswith("org.junit."):
        versions = sorted(_versions_in_maven(part), key=_newest_first)
        in_maven = [_in_maven(part, version) for version in versions]
        return [*in_maven, in_debian] if release else [in_debian, *in_maven]
    if release is None:
        return [in_debian]
    # The engines of 5.x go with the platform 1.x. From 6 on, all have one version.
    return [_in_maven(part, release), _in_maven(part, re.sub(r"^1\.", "5.", release))]


def _folder_in_maven(part: _Part) -> Path:
    return MAVEN.expanduser().joinpath(*part.group.split("."), part.artifact)


def _in_maven(part: _Part, version: str) -> Path:
    return _folder_in_maven(part) / version / f"{part.artifact}-{version}.jar"


def _versions_in_maven(part: _Part) -> list[str]:
    return [folder.name for folder in _folder_in_maven(part).glob("[0-9]*")]


def _newest_first(version: str) -> list[int]:
    return [-int(number) for number in re.findall(r"\d+", version)]
