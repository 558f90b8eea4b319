"""`grader init`: a new assignment, from nothing or around an existing solution and its tests."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.init import draft, example
from grader.authoring.init.java_project import java_layout
from grader.authoring.init.layout import Layout, inside
from grader.authoring.init.notebooks import scripts_to_write
from grader.authoring.init.python_project import python_layout
from grader.authoring.init.sources import Project, gather
from grader.authoring.init.suites import draft_suites
from grader.authoring.template import derive_template, open_without_template
from grader.errors import InputError
from grader.files.storage import write_files
from grader.languages.python.authoring import toolkit
from grader.rubric.load import FILE_NAME, load_rubric, open_assignment
from grader.rubric.model import AssignmentTable
from grader.suggestions import listing


@dataclass(frozen=True)
class NewAssignment:
    """What `init` wrote."""

    rubric: Path
    assignment: str
    written: tuple[Path, ...]
    notes: tuple[str, ...] = ()
    """What was decided for the instructor, in words."""


@dataclass(frozen=True)
class _Plan:
    """An assignment that has not been written yet."""

    name: str
    files: dict[str, bytes]
    notes: list[str]


def init(folder: Path | str, *, sources: Sequence[Path | str] = ()) -> NewAssignment:
    """Write an assignment in `folder`. `sources` name a solution and its tests, to start from.

    If a file is in the way, it raises `InputError` and writes nothing.
    """
    target = Path(folder).resolve()
    _refuse_to_overwrite(target, [FILE_NAME])
    plan = _from_project(list(map(Path, sources)), target) if sources else _from_example()
    _refuse_to_overwrite(target, plan.files)
    _write_into(target, plan.files)
    written = tuple(target / file for file in sorted(plan.files))
    return NewAssignment(target / FILE_NAME, plan.name, written, tuple(plan.notes))


def _refuse_to_overwrite(target: Path, files: Iterable[str]) -> None:
    in_the_way = set()
    for file in files:
        path = target / file
        if os.path.lexists(path):
            in_the_way.add(path)
        for folder in path.parents:
            if os.path.lexists(folder) and not folder.is_dir():
                in_the_way.add(folder)
    if in_the_way:
        names = list(map(os.path.relpath, sorted(in_the_way)))
        verb = "exists" if len(names) == 1 else "exist"
        raise InputError(
            f"{listing(names)} already {verb}, and `init` overwrites nothing, so nothing was "
            "written. Choose another folder."
        )


def _from_example() -> _Plan:
    stubs = toolkit.derive(example.SOLUTION, list(example.SOLUTION), {})
    files = example.OTHER_FILES | _below("reference", example.SOLUTION) | _below("template", stubs)
    return _Plan("stats", files, [])


def _from_project(sources: list[Path], target: Path) -> _Plan:
    """Add a rubric and a template to existing code.

    The project keeps its layout, because its tests may find their files by relative paths.
    """
    project = gather(sources, target)
    layout = _layout_of(project)
    name = draft.assignment_name(target, tuple(layout.submit))
    project_files = {name: path.read_bytes() for name, path in project.paths.items()}
    project_files.pop(FILE_NAME, None)
    template_folder = layout.starter or _free_template_folder(name, target, project_files)
    drafted = draft_suites(project, layout, template_folder)
    scripts, notes_on_notebooks = scripts_to_write(project.notebooks, layout)
    files = drafted.files | scripts
    table = AssignmentTable(
        language=layout.language,
        reference=layout.reference,
        template=template_folder,
        submit=tuple(layout.submit),
        libraries=tuple(layout.libraries),
        support=tuple(layout.testers),
        data=tuple(layout.data),
        plugins=tuple(layout.plugins),
        suites=tuple(drafted.suites),
    )
    # Tried on a copy, so that a project which is refused leaves nothing behind.
    with tempfile.TemporaryDirectory(prefix="grader-") as temporary:
        scratch = Path(temporary)
        _write_into(scratch, project_files | files)
        if not layout.starter:
            stubs = layout.template or _derived(scratch, name, table, layout)
            files |= _below(template_folder, stubs)
        _write_into(scratch, {**files, FILE_NAME: draft.rubric_file(name, table)})
        template = open_assignment(load_rubric(scratch), name).template
        table, notes = draft.with_points(scratch, name, table)
    files[FILE_NAME] = draft.rubric_file(name, table)
    if project.base != target:
        files |= project_files
    notes = _notes_on_files(layout, template) + notes_on_notebooks + notes
    return _Plan(name, files, notes + drafted.notes + layout.notes)


def _layout_of(project: Project) -> Layout:
    has_java = any(name.endswith(".java") for name in project.paths)
    if project.found.junit or (has_java and not project.tests):
        return java_layout(project)
    try:
        return python_layout(project)
    except InputError:
        if not has_java:
            raise
    return java_layout(project)  # pytest files grade Java too


def _derived(scratch: Path, name: str, table: AssignmentTable, layout: Layout) -> dict[str, bytes]:
    """Return the stubs that `grader template` makes of the solution in `scratch`."""
    suites = []
    for suite in table.suites:
        # Doctests are read from the template, which does not exist yet.
        in_template = inside(table.template, suite.tests)
        in_reference = tuple(f"{table.reference}/{file}" for file in in_template)
        suites.append(replace(suite, tests=in_reference or suite.tests))
    _write_into(scratch, {FILE_NAME: draft.rubric_file(name, replace(table, suites=tuple(suites)))})
    template = derive_template(open_without_template(load_rubric(scratch), name), toolkit)
    return {file: data for file, data in template.items() if file not in layout.withheld}


def _free_template_folder(name: str, target: Path, project_files: Iterable[str]) -> str:
    used = {file.partition("/")[0] for file in project_files}
    for folder in ("template", "student_template", f"{name}_template"):
        if folder not in used and not os.path.lexists(target / folder):
            return folder
    return "template"


def _notes_on_files(layout: Layout, template: Mapping[str, bytes]) -> list[str]:
    start = f"your starter code in `{layout.starter}`" if layout.starter else "stubs of it"
    where = "the top folder" if layout.reference == "." else f"`{layout.reference}`"
    notes = [
        f"Students hand in {listing(layout.submit, most=50)}.",
        f"The solution is in {where}, and students start from {start}.",
    ]
    if layout.withheld:
        notes.append(f"Taken for helpers of the tests: {listing(sorted(layout.withheld))}.")
    provided = sorted(template.keys() - set(layout.submit))
    if provided:
        note = f"They are given {listing(provided, most=50)}, whole."
        if not layout.starter and any(b"def " in template[file] for file in provided):
            note += " If one is part of the answer, add it to `submit` and run `grader template`."
        notes.append(note)
    return notes


def _below(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{file}": data for file, data in files.items()}


def _write_into(folder: Path, files: Mapping[str, bytes]) -> None:
    write_files({folder / file: data for file, data in files.items()})
