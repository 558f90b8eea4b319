"""Work out the layout of an existing assignment in Python."""

import posixpath
import re
from collections.abc import Mapping

from grader.authoring.init.found_tests import has_examples
from grader.authoring.init.layout import Layout, find_starter, inside
from grader.authoring.init.sources import Project
from grader.errors import InputError
from grader.languages.authoring import folder_role
from grader.languages.interface import language_named
from grader.languages.python.authoring.discovery import discover
from grader.suggestions import listing

_READS_INPUT = re.compile(rb"\binput\(|\bstdin\b|\bargv\b|\bfileinput\b|\bargparse\b|open\(0\b")
_ACTS = re.compile(rb"__main__|^(?!def |class |import |from )\w.*\(", re.MULTILINE)
_TOOL_SCRIPT = re.compile(r"(setup|conftest|run_\w+|gen(erate)?(_\w+)?|check(er)?|grade\w*)\.py")
_FILE_CHECK = re.compile(r"check_submitted_files\(\s*\[([^]]*)")
_IMPORTED_IN_EXAMPLE = re.compile(r">>> (?:import|from) +([\w.]+)")


def python_layout(project: Project) -> Layout:
    files = project.files
    found = project.found
    sources = {}
    for path in files:
        if path.endswith(".py") and path not in found.pytest:
            sources[path] = files[path]
    modules: set[str] = set()
    program = None
    if found.cases or found.misnamed_cases:
        program = _program(sources, project.named)
        modules.add(program)
    for path in found.transcripts:
        modules.update(_IMPORTED_IN_EXAMPLE.findall(files[path].decode(errors="replace")))
    if not found:
        modules = {_module(path, sources) for path in sources if has_examples(sources[path])}

    parts = discover(files, found.pytest, project.named, modules)
    solution = {
        name: files[posixpath.normpath(f"{parts.reference}/{name}")] for name in parts.submit
    }
    layout = Layout(
        language="python",
        reference=parts.reference,
        submit=parts.submit,
        withheld=parts.helper_packages,
        program=program and program.replace(".", "/") + ".py",
        data=parts.data,
        plugins=parts.plugins,
    )
    starter = find_starter(files, parts.reference, parts.submit)
    copies: dict[str, bytes] = {}
    if starter and len(starter[1]) == len(solution):
        layout.starter, copies = starter
        layout.submit = [
            name for name in solution if copies[name].split() != solution[name].split()
        ]
    elif starter:
        lacking = listing(sorted(solution.keys() - starter[1].keys()))
        layout.notes.append(f"The starter code in `{starter[0]}` was not used: it lacks {lacking}.")
    layout.submit += _checked_for(project, layout)
    for name in solution.keys() & layout.submit:
        if has_examples(solution[name]) or has_examples(copies.get(name, b"")):
            layout.documented.append(name)
    layout.documented.sort()
    return layout


def _checked_for(project: Project, layout: Layout) -> list[str]:
    """Return the further files of the solution that gradescope-utils is asked to look for."""
    files = project.files
    test_code = b"\n".join(files[path] for path in project.tests).decode()
    names = re.findall(r"""["']([^"']+)["']""", " ".join(_FILE_CHECK.findall(test_code)))
    present = set(inside(layout.reference, files))
    if layout.starter:
        present &= set(inside(layout.starter, files))
    return sorted(present.intersection(names) - set(layout.submit))


def _program(sources: Mapping[str, bytes], named: list[str]) -> str:
    """Return the module that the cases run: the one script that no other file imports."""
    uses = language_named("python").files.uses
    imported = set().union(*(uses(data.decode()) for data in sources.values()))
    scripts = []
    for path, data in sources.items():
        is_tool = _TOOL_SCRIPT.fullmatch(posixpath.basename(path))
        if _ACTS.search(data) and not is_tool and folder_role(posixpath.dirname(path)) != "starter":
            scripts.append(path)
    for is_likelier in (
        lambda path: path in named,
        lambda path: _module(path, sources) not in imported,
        lambda path: _READS_INPUT.search(sources[path]),
        lambda path: posixpath.basename(path) == "main.py",
    ):
        scripts = list(filter(is_likelier, scripts)) or scripts
    modules = {_module(path, sources) for path in scripts}
    if len(modules) != 1:
        which = f"It could be {listing(scripts, 'or')}." if scripts else "None was found."
        raise InputError(
            f"The input cases need a program to run. {which} Name its file with another --from."
        )
    return modules.pop()


def _module(path: str, sources: Mapping[str, bytes]) -> str:
    """Return the name under which a file is imported: from above its outermost package."""
    folder, _, name = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")
    while folder and f"{folder}/__init__.py" in sources:
        folder, _, package = folder.rpartition("/")
        name = f"{package}.{name}"
    return name
