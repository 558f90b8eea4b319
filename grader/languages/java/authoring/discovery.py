"""Find the parts of an existing Java project: its tests, its solution and its jars."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath

from grader.errors import InputError
from grader.languages.authoring import folder_role
from grader.languages.interface import language_named
from grader.languages.java.names import snake_case
from grader.languages.java.packages import code_only, package_of
from grader.suggestions import listing

_MAIN = re.compile(r"\bvoid\s+main\s*\(")
_SOURCE_FOLDER = re.compile(r"(?:\A|/)(?:src/main/java|src/main|src)\Z")
_TESTER_NAME = re.compile(r"Test(?![a-z]).*|.*(Tests?|Tester)")
_HELPER_NAME = re.compile(r"(Fake|Mock|Stub)[A-Z].*|.*Fixtures?")
_STUB = re.compile(rb"UnsupportedOperationException|TODO|FIXME|(?i:your code)")
_NO_CLASS = ("module-info.java", "package-info.java")


def is_abstract(path: str, data: bytes) -> bool:
    """Whether a file's class cannot be made, so that its tests run only in other classes."""
    declaration = rf"\b(abstract\s+(public\s+)?class|interface)\s+{re.escape(_stem(path))}\b"
    return bool(re.search(declaration, code_only(data.decode())))


def is_tester(path: str, data: bytes) -> bool:
    """Whether a file is a program that tries the solution and prints what it finds."""
    is_named_so = path.endswith(".java") and _TESTER_NAME.fullmatch(_stem(path))
    return bool(is_named_so) and has_main(data) and "junit" not in _words(data)


def has_main(data: bytes) -> bool:
    return bool(_MAIN.search(code_only(data.decode())))


def helpers_of_tests(sources: Mapping[str, bytes], tests: Collection[str]) -> set[str]:
    """The source files that are no tests, and serve only the tests."""
    helpers = set()
    for path, data in sources.items():
        is_named_so = _TESTER_NAME.fullmatch(_stem(path)) or _HELPER_NAME.fullmatch(_stem(path))
        in_test_folder = folder_role(_innermost_source_folder(path, data)) == "tests"
        if path not in tests and (is_named_so or in_test_folder or "junit" in _words(data)):
            helpers.add(path)
    others = sources.keys() - helpers - set(tests)
    return helpers - reached_from([sources[path] for path in others], sources, helpers)


def solution_folder(sources: Mapping[str, bytes], test_code: Iterable[bytes]) -> str:
    """The root of the one project among `sources` that is the solution."""
    projects: defaultdict[str, list[str]] = defaultdict(list)
    for path, data in sources.items():
        projects[project_root(path, data)].append(path)
    if not projects:
        raise InputError("No solution was found beside the tests. Name it with another --from.")
    named = _names_in(test_code)
    ranks = {}
    for root, paths in projects.items():
        ranks[root] = (
            folder_role(root) != "starter",
            len({_stem(path) for path in paths if _is_named(path, sources[path], named)}),
            folder_role(root) == "solution",
            -sum(len(_STUB.findall(sources[path])) for path in paths),
        )
    best = sorted(root for root, rank in ranks.items() if rank == max(ranks.values()))
    if len(best) > 1:
        raise InputError(
            f"The solution could be in {listing(best, 'or')}. Give --from once for the solution's "
            "folder, and once for the tests."
        )
    return best[0]


def project_root(path: str, data: bytes) -> str:
    """The folder above a file's packages and any `src` or `src/main/java`."""
    return _SOURCE_FOLDER.sub("", _source_root(path, data)) or "."


def reached_from(
    code: Iterable[bytes], sources: Mapping[str, bytes], candidates: Iterable[str]
) -> set[str]:
    """Those of the candidates that the code names, directly or through others of them."""
    unreached = {path for path in candidates if posixpath.basename(path) not in _NO_CLASS}
    reached: set[str] = set()
    names = _names_in(code)
    while found := {path for path in unreached if _is_named(path, sources[path], names)}:
        reached |= found
        unreached -= found
        names = set().union(*(_words(sources[path]) for path in found))
    return reached


def _names_in(code: Iterable[bytes]) -> set[str]:
    """Every word, in strings too: a test may reach a class by reflection."""
    return set(re.findall(r"\w+", b"\n".join(code).decode()))


def _is_named(path: str, data: bytes, names: set[str]) -> bool:
    declared = language_named("java").files.defines(data)
    return not names.isdisjoint({*declared, _stem(path), snake_case(_stem(path))})


def _source_root(path: str, data: bytes) -> str:
    folder = "/" + posixpath.dirname(path)
    package = package_of(data.decode()).replace(".", "/")
    return folder.removesuffix(f"/{package}").lstrip("/")


def _innermost_source_folder(path: str, data: bytes) -> str:
    """The name that says what a file is for: `test` for `solution/src/test/java/shop/A.java`."""
    return posixpath.basename(_source_root(path, data).removesuffix("/java"))


def _words(data: bytes) -> set[str]:
    return language_named("java").files.uses(data.decode())


def _stem(path: str) -> str:
    return PurePosixPath(path).stem
