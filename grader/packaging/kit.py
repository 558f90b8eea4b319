"""Lay out the student kit: the template, the visible tests, and a manifest.

The manifest records the reference run, so that `grader check` works without the reference.
"""

import re
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from grader.checking.kit_integrity import fingerprint
from grader.checking.visible import open_tests, withheld_suites
from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.intake.allowed_files import MOVED_TESTS
from grader.kinds.doctests.reading import doctest_files, without_code
from grader.kinds.student_tests.runner import validity_test
from grader.languages.interface import language_named
from grader.packaging.language_version import grading_version
from grader.packaging.rubrics import joined, moved_into, path_from_shared_folder, rubric_text
from grader.packaging.scripts import render_script
from grader.packaging.visible_files import is_folder_file, visible_files
from grader.packaging.wheel import wheel_name
from grader.permits import FileAccess, read_file_accesses, write_permits
from grader.results import Withheld
from grader.rubric.load import FILE_NAME
from grader.rubric.model import Assignment, Suite
from grader.rubric.student_tests import files_handed_in, without_student_tests
from grader.running.messages import Group, ReferenceProfile, ReferenceRun
from grader.running.reference_run import suite_files
from grader.running.suite_files import relative_path, test_sources
from grader.suites.pytest_markers import MARKERS
from grader.test_id import TestId

GRADER_FOLDER = ".grader"
"""The kit's folder of pristine copies. No search for a submission looks there."""
_README = "README.md"
_SETTINGS = "pytest.ini"
_MANIFEST = f"{GRADER_FOLDER}/manifest.json"
_RUBRIC_COMMENT = "The rules that `grader check` applies. Changing them changes no grade."


def kit_files(
    assignment: Assignment, baseline: ReferenceRun, install: Sequence[str] | None = None
) -> dict[str, bytes]:
    """Every file of the kit but the wheel. `install` is what its README tells pip to install."""
    starter_files = assignment.support | assignment.data | assignment.template
    if FILE_NAME in starter_files:
        raise AssignmentError(f"The kit needs the name `{FILE_NAME}`. Rename the provided file.")
    course_tests = without_student_tests(assignment)
    test_files = visible_files(course_tests, baseline)
    folder = _tests_folder(assignment, test_files, starter_files)
    files = moved_into(folder, test_files)
    places = {name: joined(folder, name) for name in test_files}
    for name, data in _examples(assignment).items():
        places[name] = f"{GRADER_FOLDER}/examples/{name.replace('../', '')}"
        files[places[name]] = data
    suites = []
    suite_paths: list[str] = []
    shown = open_tests(course_tests, baseline)
    for suite in shown.assignment.table.suites:
        paths = tuple(places[name] for name in suite_files(assignment, suite) if name in places)
        suites.append(replace(suite, tests=paths))
        suite_paths += paths

    # Tests also import and open files by their path from the rubric's folder.
    for name, data in test_files.items():
        is_helper = not is_folder_file(name) and joined(folder, name) not in suite_paths
        if is_helper and not name.startswith("../"):
            files[name] = data
    manifest = _manifest(assignment, shown.baseline, folder, places)
    manifest.withheld = shown.withheld + withheld_suites(course_tests, baseline)
    suites += _add_student_tests(assignment, manifest)
    manifest.digests = {name: fingerprint(data) for name, data in files.items()}

    files |= starter_files
    files |= _pristine_copies(assignment)
    files[_MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest), indent=1)
    files[FILE_NAME] = _rubric(assignment, suites)
    for_pytest = [path for suite in suites if suite.kind == "pytest" for path in suite.tests]
    files |= _guides(assignment, for_pytest, manifest.withheld, install)
    return dict(sorted(files.items()))


def _add_student_tests(assignment: Assignment, manifest: ReferenceRun) -> list[Suite]:
    """Put the suites of students' own tests into the manifest, and return them.

    In a kit each has one test, and no points. Nothing of the faulty versions is told, so a hidden
    suite can run there too.
    """
    suites = []
    for suite in assignment.table.suites:
        if suite.kind != "student-tests":
            continue
        names = files_handed_in(assignment, suite)
        files = tuple(f"{GRADER_FOLDER}/template/{name}" for name in names)
        suites.append(
            Suite(name=suite.name, kind=suite.kind, isolation="shared", tests=files, points=0)
        )
        manifest.withheld += (Withheld(suite.name, suite.points or 0, suite.extra_credit),)
        group = manifest.groups.setdefault("visible", Group(tests=[], profile=ReferenceProfile()))
        group.tests.append(validity_test(files[0], "your code"))
    return suites


def _examples(assignment: Assignment) -> dict[str, bytes]:
    """The visible Python files of doctests, by their paths from the rubric, without their code.

    Such a file may be the reference's, or the template's, which a student will change.
    """
    suites = [suite for suite in assignment.table.suites if suite.visibility == "visible"]
    files = doctest_files(assignment, suites, test_sources(assignment))
    return {name: without_code(file) for name, file in files.items() if name.endswith(".py")}


def _tests_folder(
    assignment: Assignment, test_files: Mapping[str, bytes], starter_files: Mapping[str, bytes]
) -> str:
    """The folder of the kit that stands for the rubric's folder, as far as the tests go.

    Paths between the tests' files must hold, so if one cannot stay where it is, all move.
    """
    clashes = any(starter_files.get(name, data) != data for name, data in test_files.items())
    uses_reserved_name = bool(test_files.keys() & {_README, _SETTINGS, FILE_NAME})
    way_down = path_from_shared_folder(assignment.root, test_files)
    if clashes or uses_reserved_name or way_down != ".":
        return joined(MOVED_TESTS, way_down)
    return "."


def _pristine_copies(assignment: Assignment) -> dict[str, bytes]:
    """The copies that `grader check` uses, whatever a student does to the others."""
    files = {}
    for kind in ("template", "support", "data", "libraries"):
        for name, data in getattr(assignment, kind).items():
            files[f"{GRADER_FOLDER}/{kind}/{name}"] = data
    return files


def _rubric(assignment: Assignment, suites: list[Suite]) -> bytes:
    data_entries = dict.fromkeys(name.partition("/")[0] for name in assignment.data)
    return rubric_text(
        assignment,
        _RUBRIC_COMMENT,
        manifest=_MANIFEST,
        template=f"{GRADER_FOLDER}/template",
        support=tuple(f"{GRADER_FOLDER}/support/{name}" for name in assignment.support),
        data=tuple(f"{GRADER_FOLDER}/data/{name}" for name in data_entries),
        libraries=tuple(f"{GRADER_FOLDER}/libraries/{name}" for name in assignment.libraries),
        suites=suites,
    )


def _manifest(
    assignment: Assignment, baseline: ReferenceRun, folder: str, places: Mapping[str, str]
) -> ReferenceRun:
    """The visible part of the reference run, with its paths changed to those in the kit.

    `places` has the path in the kit of each of the tests' files that it holds.
    """
    group = baseline.groups.get("visible")
    if group is None:
        return ReferenceRun(groups={})

    def moved(key: str) -> str:
        test = TestId.parse(key)
        return str(TestId(places.get(test.file) or joined(folder, test.file), test.name))

    models = {relative_path(path, assignment) for path in assignment.files_of_kind("student-tests")}

    def is_told(key: str) -> bool:
        return key not in group.profile.set_aside and TestId.parse(key).file not in models

    opened = set()
    for access in read_file_accesses(group.profile.opened):
        name = access.path
        # A course file that stays out of the kit is not even named.
        if name in places or access.verb == "writes" or not (assignment.root / name).is_file():
            for path in (name, joined(folder, name)):
                if not path.startswith("../"):
                    opened.add(FileAccess(access.verb, path))
    collected = [key for key in group.profile.collected if is_told(key)]
    profile = replace(
        group.profile,
        opened=write_permits(opened),
        collected=tuple(map(moved, collected)),
        set_aside=(),
    )
    tests = [replace(test, key=moved(test.key)) for test in group.tests if is_told(test.key)]
    return ReferenceRun(groups={"visible": Group(tests=tests, profile=profile)})


def _quoted_for_windows(argument: str) -> str:
    if re.search(r"[ &^<>|]", argument):
        return f'"{argument}"'
    return argument


def _guides(
    assignment: Assignment,
    tests: list[str],
    withheld: Sequence[Withheld],
    install: Sequence[str] | None,
) -> dict[str, bytes]:
    """The README, what CI installs, and the settings for plain pytest and an IDE."""
    template = assignment.template
    language = language_named(assignment.table.language)
    install = install or [f"{GRADER_FOLDER}/{wheel_name()}"]
    values = {
        "assignment": assignment,
        "handouts": [name for name in template if re.fullmatch(r"handout\.\w+", name, re.I)],
        "install": install,
        "windows_install": list(map(_quoted_for_windows, install)),
        "withheld": withheld,
        "own_tests": files_handed_in(assignment),
        "importable": language.suffix == ".py",
        "tools": language.tools,
        "graded_with": language.versions.named(grading_version(assignment)),
        "markers": MARKERS,
        "tests": tests,
    }
    readme = render_script(_README, **values)
    # Windows and macOS would take `readme.md` and `README.md` for one file.
    name = next((name for name in template if name.lower() == _README.lower()), _README)
    if name in template:
        readme = f"{decode_text(template[name])[0].rstrip()}\n\n".encode() + readme
    return {
        name: readme,
        _SETTINGS: render_script(_SETTINGS, **values),
        f"{GRADER_FOLDER}/requirements.txt": "".join(f"{each}\n" for each in install).encode(),
        f"{GRADER_FOLDER}/kit_settings.py": render_script("kit_settings.py", **values),
    }
