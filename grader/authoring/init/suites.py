"""Group the tests of an existing project into suites. `draft.with_points` gives them points."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.authoring.init.course_settings import (
    doctest_options,
    kattis_comparison,
    runner_visibility,
)
from grader.authoring.init.layout import Layout, inside
from grader.authoring.init.sources import Project
from grader.results import Visibility
from grader.rubric.model import Suite
from grader.suggestions import listing

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_HIDDEN_WORDS = {"hidden", "private", "secret"}


@dataclass
class DraftSuites:
    """The suites of a project, and the files that have to be written for them."""

    suites: list[Suite] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def draft_suites(project: Project, layout: Layout, template: str) -> DraftSuites:
    """One suite for each test file, and for each folder of cases. `template` is that folder."""
    found = project.found
    draft = DraftSuites()
    draft.suites += _suite_for_each(found.pytest)
    _hide_as_the_runner_does(project.files, draft)
    for suite in _suite_for_each(found.junit):
        draft.suites.append(replace(suite, kind="junit"))
    _add_cases(project, layout, draft)
    doctests = list(found.transcripts)
    documented = [_with_examples(name, project, layout, template) for name in layout.documented]
    if not found:
        doctests += documented
    elif documented:
        draft.notes.append(
            "The examples in docstrings earn nothing, since there are other tests. To grade them, "
            f'add a suite with `kind = "doctest"` and {listing(documented)} as its `tests`.'
        )
    options = doctest_options(project.files)
    for suite in _suite_for_each(doctests):
        name = f"{suite.name} examples" if suite.tests[0] in documented else suite.name
        draft.suites.append(replace(suite, name=name, kind="doctest", options=options))
    names = Counter(suite.name for suite in draft.suites)
    for index, suite in enumerate(draft.suites):
        if names[suite.name] > 1:
            draft.suites[index] = replace(suite, name=suite.tests[0])
    return draft


def _suite_for_each(files: list[str]) -> Iterator[Suite]:
    for path in files:
        shared = posixpath.commonpath(list(map(posixpath.dirname, files)))
        title = _title(posixpath.splitext(posixpath.relpath(path, shared or "."))[0])
        yield Suite(name=title, tests=(path,), points=1, visibility=_visibility(path))


def _title(path: str) -> str:
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", path)
    kept = [word for word in words if word.lower() not in ("test", "tests", "")]
    return " ".join(kept).capitalize() or "Tests"


def _visibility(path: str) -> Visibility:
    words = {word.lower() for word in _WORD.findall(path)}
    return "hidden" if words & _HIDDEN_WORDS else "visible"


def _hide_as_the_runner_does(files: Mapping[str, bytes], draft: DraftSuites) -> None:
    if found := runner_visibility(files):
        path, value = found
        draft.suites = [replace(suite, default_visibility=value) for suite in draft.suites]
        draft.notes.append(
            f"`{path}` hides each test that is not marked visible, as the rubric does."
        )


def _with_examples(name: str, project: Project, layout: Layout, template: str) -> str:
    """Return the instructor's copy of a file that has its doctests: the template's, if it does."""
    in_template = f"{template}/{name}"
    if layout.starter and b">>> " not in project.files[in_template]:
        return posixpath.normpath(f"{layout.reference}/{name}")
    return in_template


def _add_cases(project: Project, layout: Layout, draft: DraftSuites) -> None:
    found = project.found
    folder = "cases" if not inside("cases", project.files) else "grader_cases"
    cases = list(found.cases)
    for given, expected in found.misnamed_cases.items():
        case = f"{folder}/{posixpath.splitext(given)[0]}"
        draft.files[f"{case}.in"] = project.files[given]
        draft.files[f"{case}.out"] = project.files[expected]
        cases.append(f"{case}.in")
    if found.misnamed_cases:
        draft.notes.append(
            f"The cases {listing(found.misnamed_cases)} were copied to `{folder}`, under names "
            "that end in `.in` and `.out`. The copies count."
        )
    comparison = kattis_comparison(project.files)
    if comparison:
        draft.notes.append(
            "Output is compared as `problem.yaml` says, but the case of letters counts, and no "
            "output validator runs."
        )
    if found.unpaired:
        draft.notes.append(f"Not done: no input goes with {listing(found.unpaired)}.")
    groups: defaultdict[tuple[str, Visibility], list[str]] = defaultdict(list)
    for path in cases:
        groups[posixpath.dirname(path), _visibility(path)].append(path)
    for (parent, visibility), paths in groups.items():
        is_whole_folder = parent and len(inside(parent, cases)) == len(paths)
        name = _title(posixpath.basename(parent) or "cases")
        if visibility != _visibility(name):
            name = f"Hidden {name.lower()}"
        tests = (parent,) if is_whole_folder else tuple(paths)
        draft.suites.append(
            Suite(
                name=name,
                kind="io",
                run=layout.program,
                tests=tests,
                points=1,
                visibility=visibility,
                **comparison,
            )
        )
    for path, tester in layout.testers.items():
        if tester != layout.program:
            case = f"{folder}_of_testers/{tester}.in"
            draft.files[case] = b""
            draft.suites.append(Suite(name=tester, kind="io", run=tester, tests=(case,), points=1))
            draft.notes.append(f"`{path}` must print just what it prints with your solution.")
