"""Find, parse and check `rubric.toml`."""

import contextlib
import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import msgspec
import tomli

from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.files.size_limits import leads_outside
from grader.languages.interface import LanguageName, language_named
from grader.rubric.assignment_files import read_assignment
from grader.rubric.kind_keys import kind_conflicts, set_default_isolation
from grader.rubric.model import FORMAT, Assignment, AssignmentTable, Rubric, RubricTable
from grader.rubric.paths import nearest_path
from grader.rubric.validation import faults_in, key_path
from grader.suggestions import nearest, suggestion
from grader.versions import refuse_later_format

FILE_NAME = "rubric.toml"

_PATH_KEYS = (
    *("reference", "manifest", "template", "submit", "support", "data"),
    *("tests", "judges", "run", "libraries", "faulty"),
)
# A key that takes paths (group 1), and its string or list of strings (group 2).
_PATH_VALUE = re.compile(
    rf"((?:^|[{{,.])[ \t]*(?:{'|'.join(_PATH_KEYS)}|allow)[ \t]*=[ \t]*)"
    r"""("[^"\n]*"|\[(?:"[^"\n]*"|'[^'\n]*'|#.*\n|[\s,])*\])""",
    re.MULTILINE,
)
# A backslash, single or doubled, that does not start a Unicode escape.
_BACKSLASH = re.compile(r"\\\\|\\(?!u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})")


def load_rubric(path: Path | str | None = None) -> Rubric:
    """Read a rubric, given its file or its folder. The default is the nearest one upwards.

    Raise `AssignmentError` with every fault of its keys, one a line. Paths are checked when an
    assignment is opened.
    """
    file = _locate(path)
    document = _parse(file)
    refuse_later_format(document, FORMAT, file.name, AssignmentError)
    faults = faults_in(document, RubricTable)
    version = document.get("format")
    if type(version) is int and version < 1:
        faults.append(f"format must be {FORMAT}, not {version}.")
    assignments = document.get("assignments")
    if isinstance(assignments, dict):
        for name, keys in assignments.items():
            if isinstance(keys, dict):
                _normalise_paths(keys)
                faults += _conflicts(keys, key_path("assignments", name))
                for suite in _tables(keys.get("suites")).values():
                    set_default_isolation(suite)
    _raise_any(file, faults)
    return Rubric(file, msgspec.convert(document, RubricTable))


def open_assignment(rubric: Rubric, name: str) -> Assignment:
    """Read one assignment's files. Raise `AssignmentError` with every fault of its paths."""
    names = rubric.table.assignments
    if name not in names:
        raise AssignmentError(
            f"{rubric.path.name} has no assignment `{name}`.{suggestion(name, names)}"
        )
    try:
        assignment, faults = read_assignment(rubric, name)
    except OSError as error:
        raise AssignmentError(
            f"{rubric.path.name}: {key_path('assignments', name)} needs {error.filename}, "
            f"which cannot be read: {error.strerror}."
        ) from error
    _raise_any(rubric.path, faults)
    return assignment


def _raise_any(file: Path, faults: list[str]) -> None:
    if faults:
        raise AssignmentError("\n".join(f"{file.name}: {fault}" for fault in faults))


def _locate(path: Path | str | None) -> Path:
    """Return the absolute path of the rubric's file."""
    if path is None:
        here = Path.cwd()
        for folder in (here, *here.parents):
            if os.path.isfile(folder / FILE_NAME):
                return folder / FILE_NAME
        raise AssignmentError(
            f"There is no {FILE_NAME} in {here} or above it."
            f"{nearest_path(here, FILE_NAME)} Name the rubric with --rubric."
        )
    file = Path(path, FILE_NAME) if os.path.isdir(path) else Path(path)
    if not os.path.isfile(file):
        fault = "is not a file" if os.path.exists(file) else "does not exist"
        raise AssignmentError(f"The rubric {file} {fault}.{nearest_path(Path(), str(file))}")
    return file.parent.resolve() / file.name


def _parse(file: Path) -> dict[str, Any]:
    """Parse the TOML, forgiving Windows paths and no-break spaces."""
    try:
        text, _ = decode_text(file.read_bytes())
    except OSError as error:
        raise AssignmentError(f"Cannot read the rubric {file}: {error.strerror}.") from error
    # To TOML, "tests\test_a.py" holds a tab and "reference\stats" is an error.
    with_slashes = _PATH_VALUE.sub(lambda found: found[1] + _BACKSLASH.sub("/", found[2]), text)
    with contextlib.suppress(ValueError, RecursionError):
        return tomli.loads(with_slashes)
    try:
        # Text that was pasted from a web page has no-break spaces.
        return tomli.loads(with_slashes.replace("\xa0", " "))
    except (ValueError, RecursionError) as error:
        raise AssignmentError(_syntax_message(file, text, error)) from error


def _syntax_message(file: Path, text: str, error: Exception) -> str:
    """Word a TOML error, quoting its line if it names one."""
    message = f"{file.name} is not valid TOML: {error}."
    line_number = re.search(r"at line (\d+)", str(error))
    if not line_number:
        return message
    line = text.split("\n")[int(line_number[1]) - 1].strip()
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        message += ' Use straight quotes (") in place of curly ones.'
    return f"{message}\n    {line[:200]}"


def _tables(value: Any) -> dict[int, dict[str, Any]]:
    """Return the tables in an unchecked list, by their index."""
    if not isinstance(value, list):
        return {}
    return {index: item for index, item in enumerate(value) if isinstance(item, dict)}


def _texts(value: Any) -> list[str]:
    """Return the strings in an unchecked list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


def _normalise_paths(keys: dict[str, Any]) -> None:
    """Rewrite the paths of an assignment and of its suites in POSIX form, in place."""
    for table in (keys, *_tables(keys.get("suites")).values()):
        for key in table.keys() & _PATH_KEYS:
            table[key] = _normalised(table[key], key)


def _normalised(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return [_normalised(item, key) for item in value]
    if not value or not isinstance(value, str):
        return value
    path = posixpath.normpath(value.replace("\\", "/"))
    # These are compared with trees, whose accents are composed. The rest go to the disk.
    if key in ("submit", "judges", "run"):
        return unicodedata.normalize("NFC", path)
    return path


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _conflicts(keys: dict[str, Any], where: str) -> Iterator[str]:
    """Yield the faults between keys. This reads raw values, so that one fault hides no other."""
    unknown = keys.keys() - set(AssignmentTable.__struct_fields__)
    if "reference" in keys and "manifest" in keys:
        yield f"{where} has both `reference` and `manifest`. Only a student kit has `manifest`."
    elif not keys.keys() & {"reference", "manifest"} and not nearest("reference", unknown):
        yield f"{where} needs the key `reference`: the folder of a full solution."
    submit = _texts(keys.get("submit"))
    for path in submit:
        if path in ("", ".") or leads_outside(path):
            yield f"{where}.submit names `{path}`. Give a file's path within the template."
    for path in _repeated(submit):
        yield f"{where}.submit names `{path}` twice."
    yield from _version_conflicts(keys, where)
    yield from _suite_conflicts(keys, submit, where)
    categories = _tables(keys.get("manual")).values()
    for name in _repeated(_texts([category.get("name") for category in categories])):
        yield f"{where}.manual has more than one category with the name `{name}`."


def _version_conflicts(keys: dict[str, Any], where: str) -> Iterator[str]:
    version = keys.get("language_version")
    language = keys.get("language", "python")
    if isinstance(version, str) and language in get_args(LanguageName):
        versions = language_named(language).versions
        if not re.fullmatch(versions.pattern, version):
            yield (
                f'{where}.language_version is "{version}". Give a {versions.product} version in '
                f'the form "{versions.oldest}", which is the oldest that the grader works with.'
            )


def _suite_conflicts(keys: dict[str, Any], submit: list[str], where: str) -> Iterator[str]:
    if keys.get("suites") == [] and "manifest" not in keys:
        yield f"{where}.suites must be a list of tables (at least 1), not an empty list."
    suites = _tables(keys.get("suites"))
    for name in _repeated(_texts([suite.get("name") for suite in suites.values()])):
        yield f"{where}.suites has more than one suite with the name `{name}`. Give each its own."
    for index, suite in suites.items():
        yield from kind_conflicts(suite, keys.get("language", "python"), f"{where}.suites[{index}]")
        for path in _texts(suite.get("judges")):
            if submit and path not in submit:
                yield (
                    f"{where}.suites[{index}].judges names `{path}`, which is not in `submit`."
                    + suggestion(path, submit)
                )
