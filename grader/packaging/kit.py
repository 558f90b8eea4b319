"""The student kit: the template, the visible tests, and a manifest in place of the reference."""

import posixpath
import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from grader.checking.kit_integrity import fingerprint
from grader.checking.visible import withheld_suites
from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.intake.allowed_files import MOVED_TESTS
from grader.languages.interface import language_named
from grader.packaging.rubrics import below_shared_folder, joined, rubric_text
from grader.packaging.scripts import filled_in
from grader.packaging.visible_files import visible_files
from grader.packaging.wheel import wheel_name
from grader.rubric.load import FILE_NAME
from grader.rubric.model import Assignment
from grader.running.messages import Group, ReferenceRun
from grader.running.reference_run import suite_files
from grader.suites.pytest_markers import MARKERS
from grader.test_id import TestId

OWN = ".grader"
"""The kit's folder of pristine copies. No search for a submission looks there."""
_README = "README.md"
_SETTINGS = "pytest.ini"
_NOT_FOR_STUDENTS = "The rules that `grader check` applies. Changing them changes no grade."


def kit_files(
    assignment: Assignment, baseline: ReferenceRun, install: Sequence[str] | None = None
) -> dict[str, bytes]:
    """Every file of the kit but the wheel. `install` is what its README tells pip to install."""
    table = assignment.table
    own = assignment.support | assignment.data | assignment.template
    if FILE_NAME in own:
        raise AssignmentError(f"The kit needs the name `{FILE_NAME}`. Rename the provided file.")
    needed = visible_files(assignment, baseline)
    # Paths between the tests' files must hold, so if one cannot stay where it is, all move.
    clashes = any(own.get(name, data) != data for name, data in needed.items())
    home = below_shared_folder(assignment.root, needed)
    moved = clashes or home != "." or bool(needed.keys() & {_README, _SETTINGS, FILE_NAME})
    home = joined(MOVED_TESTS, home) if moved else "."
    visible = [suite for suite in table.suites if suite.visibility == "visible"]
    tests = {suite.name: suite_files(assignment, suite) for suite in visible}
    places = {suite: [joined(home, name) for name in names] for suite, names in tests.items()}
    test_places = [place for names in places.values() for place in names]

    files = {joined(home, name): data for name, data in needed.items()}
    # Tests also import and open files by their path from the rubric's folder.
    files |= {
        name: data
        for name, data in needed.items()
        if not name.startswith("../")
        and posixpath.basename(name) not in ("conftest.py", "__init__.py")
        and joined(home, name) not in test_places
    }
    manifest = _manifest(assignment, baseline, home, set(needed))
    manifest.digests = {name: fingerprint(data) for name, data in files.items()}
    files |= own
    for folder in ("template", "support", "data"):
        files |= {f"{OWN}/{folder}/{n}": data for n, data in getattr(assignment, folder).items()}
    files[f"{OWN}/manifest.json"] = msgspec.json.format(msgspec.json.encode(manifest), indent=1)
    files[FILE_NAME] = rubric_text(
        assignment,
        _NOT_FOR_STUDENTS,
        manifest=f"{OWN}/manifest.json",
        template=f"{OWN}/template",
        support=tuple(f"{OWN}/support/{name}" for name in assignment.support),
        data=tuple(dict.fromkeys(f"{OWN}/data/{n.partition('/')[0]}" for n in assignment.data)),
        suites=[replace(suite, tests=tuple(places[suite.name])) for suite in visible],
    )
    return dict(sorted((files | _guides(assignment, test_places, install)).items()))


def _manifest(
    assignment: Assignment, baseline: ReferenceRun, home: str, shipped: set[str]
) -> ReferenceRun:
    withheld = withheld_suites(assignment)
    if (group := baseline.groups.get("visible")) is None:
        return ReferenceRun(groups={}, withheld=withheld)

    def moved(key: str) -> str:
        test = TestId.parse(key)
        return str(TestId(joined(home, test.file), test.name))

    actions = [each.partition(" ") for each in group.profile.opened]
    opened = {
        f"{verb} {place}"
        for verb, _, name in actions
        if name in shipped or verb == "writes" or not (assignment.root / name).is_file()
        for place in (name, joined(home, name))
        if not place.startswith("../")
    }
    profile = replace(
        group.profile,
        opened=tuple(sorted(opened)),
        collected=tuple(map(moved, group.profile.collected)),
    )
    tests = [replace(test, key=moved(test.key)) for test in group.tests]
    return ReferenceRun(groups={"visible": Group(tests=tests, profile=profile)}, withheld=withheld)


def _guides(
    assignment: Assignment, tests: list[str], install: Sequence[str] | None
) -> dict[str, bytes]:
    """The README, what CI installs, and the settings for plain pytest and an IDE."""
    table, template = assignment.table, assignment.template
    install = install or [f"{OWN}/{wheel_name()}"]
    values = {
        "assignment": assignment,
        "handouts": [name for name in template if re.fullmatch(r"handout\.\w+", name, re.I)],
        "install": install,
        "windows_install": [
            f'"{each}"' if re.search(r"[ &^<>|]", each) else each for each in install
        ],
        "withheld": withheld_suites(assignment),
        "importable": language_named(table.language).suffix == ".py",
        "tools": language_named(table.language).tools,
        "markers": MARKERS,
        "tests": tests,
    }
    readme = filled_in(_README, **values)
    # Windows and macOS would take `readme.md` and `README.md` for one file.
    name = next((name for name in template if name.lower() == _README.lower()), _README)
    if name in template:
        readme = f"{decode_text(template[name])[0].rstrip()}\n\n".encode() + readme
    return {
        name: readme,
        _SETTINGS: filled_in(_SETTINGS, **values),
        f"{OWN}/requirements.txt": "".join(f"{each}\n" for each in install).encode(),
        f"{OWN}/kit_settings.py": filled_in("kit_settings.py", **values),
    }
