"""Work out the layout of an existing assignment in Java."""

import posixpath
import re
from collections.abc import Mapping

from grader.authoring.init.layout import Layout, find_starter, inside
from grader.authoring.init.sources import Project
from grader.errors import InputError
from grader.languages.authoring import folder_role
from grader.languages.java.authoring import discovery, stubs
from grader.languages.java.packages import class_name
from grader.suggestions import listing

_FOR_STUDENTS = re.compile(r"pom\.xml|(build|settings)\.gradle(\.kts)?|(?i:handout)(\.\w+)?")
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_DEPENDENCY = re.compile(
    r"<dependency>(?:(?!</dependency>).)*?<artifactId>\s*([\w.-]+)|[\"'][\w.-]+:([\w.-]+):[\w.$-]+",
    re.DOTALL,
)
_FOUND_WITHOUT_HELP = ("junit", "hamcrest", "assertj")
_POINTS_ANNOTATION = re.compile(r"@(Graded|Grade|Points|Weight|Score)\b")


def java_layout(project: Project) -> Layout:
    files = project.files
    found = project.found
    sources = {path: files[path] for path in files if path.endswith(".java")}
    helpers = discovery.helpers_of_tests(sources, found.junit)
    candidates = {path: sources[path] for path in sorted(sources.keys() - helpers - {*found.junit})}
    test_code = [files[path] for path in (*found.pytest, *found.junit, *sorted(helpers))]
    reference = discovery.solution_folder(candidates, test_code)
    own = [path for path in candidates if discovery.project_root(path, sources[path]) == reference]

    layout = Layout(language="java", reference=reference, submit=[])
    testers = [path for path in found.testers if path in helpers]
    if not (found.junit or found.pytest):
        layout.testers = {path: class_name(path, sources[path]) for path in testers}
    if found.cases or found.misnamed_cases:
        main = _program([*own, *layout.testers], sources, project.named)
        layout.program = class_name(main, sources[main])
        test_code.append(posixpath.basename(main).encode())
    used = discovery.reached_from(test_code, sources, own)
    if not used:
        raise InputError(
            f"The tests use no class of {listing(own)}. Name the solution with another --from."
        )
    solution = {name: sources[path] for name, path in inside(reference, sorted(used)).items()}
    _add_template(layout, solution, files, test_code)
    layout.libraries = _jars(files)
    layout.data = _data_files(files, solution)
    layout.notes += _notes(project, layout)
    return layout


def _program(paths: list[str], sources: Mapping[str, bytes], named: list[str]) -> str:
    """Return the file whose `main` the cases run."""
    programs = [path for path in paths if discovery.has_main(sources[path])]
    for is_likelier in (
        lambda path: path in named,
        lambda path: re.search(rb"System\.in\b|\bargs\s*\[\s*\w", sources[path]),
        lambda path: posixpath.basename(path) == "Main.java",
    ):
        programs = list(filter(is_likelier, programs)) or programs
    if len(programs) != 1:
        which = f"It could be in {listing(programs, 'or')}." if programs else "None was found."
        raise InputError(
            f"The input cases need a `main` to run. {which} Name its file with another --from."
        )
    return programs[0]


def _add_template(
    layout: Layout, solution: dict[str, bytes], files: Mapping[str, bytes], test_code: list[bytes]
) -> None:
    """Decide what students write and what they start from. Starter code knows both best."""
    folder, given = find_starter(files, layout.reference, solution) or (None, {})
    layout.submit = [name for name in given if given[name].split() != solution[name].split()]
    if folder and len(given) == len(solution):
        layout.starter = folder
        return
    layout.template = {}
    for name, path in inside(folder or layout.reference, files).items():
        if folder or _FOR_STUDENTS.fullmatch(name):
            layout.template[name] = files[path]
    names_in_tests = set(re.findall(r"\w+", b"\n".join(test_code).decode()))
    absent = {name: data for name, data in solution.items() if name not in given}
    for name, source in stubs.parse(absent).items():
        if stubs.has_work(source):
            layout.submit.append(name)
            layout.template[name] = stubs.stub(source, names_in_tests)
        else:
            layout.template[name] = solution[name]
    if not layout.submit:
        raise InputError(f"Nothing in {listing(solution)} is left for a student to write.")
    layout.submit.sort()
    if folder:
        layout.notes.append(f"The template is `{folder}`, with stubs added for {listing(absent)}.")


def _jars(files: Mapping[str, bytes]) -> list[str]:
    """Return one copy of each jar, but for those that start a build tool."""
    by_name: dict[str, str] = {}
    for path in sorted(files, key=lambda path: folder_role(posixpath.dirname(path)) == "solution"):
        if path.endswith(".jar") and not path.endswith("-wrapper.jar"):
            by_name.setdefault(posixpath.basename(path), path)
    return sorted(by_name.values())


def _data_files(files: Mapping[str, bytes], solution: Mapping[str, bytes]) -> list[str]:
    """Return the top-level files and folders that hold data which the solution opens."""
    quoted = set(re.findall(r'"([^"\n]+)"', b"\n".join(solution.values()).decode()))
    opened = [path for path in files if path in quoted and not path.endswith(".java")]
    return sorted({path.partition("/")[0] for path in opened} - {"src"})


def _notes(project: Project, layout: Layout) -> list[str]:
    notes = []
    if layout.libraries:
        notes.append(f"On the class path: {listing(layout.libraries)}.")
    lacking = set()
    for path in project.files:
        if posixpath.basename(path) in _BUILD_FILES:
            for names in _DEPENDENCY.findall(project.files[path].decode(errors="replace")):
                name = "".join(names)
                has_jar = any(name in posixpath.basename(jar) for jar in layout.libraries)
                if not has_jar and not name.startswith(_FOUND_WITHOUT_HELP):
                    lacking.add(name)
    if lacking:
        notes.append(
            f"Not done: the build needs {listing(sorted(lacking))}, and the grader downloads "
            "nothing. Put each jar in the assignment's folder, and list it in `libraries`."
        )
    for path in project.found.junit:
        if annotation := _POINTS_ANNOTATION.search(project.files[path].decode()):
            notes.append(
                f"Not done: `{annotation[0]}` in `{path}` is not read, so it sets neither points "
                "nor visibility. Set those of its suite in the rubric."
            )
    return notes
