"""Turn the lines of a notebook's script back into the places that a student sees in Jupyter.

Each cell takes the place of a file in `Results`, under a name such as `lab.ipynb, cell 7`. So every
report lists it, and points into it, as it does any other source.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from grader.notebook_script import Cell, cell_name, cells_of, is_notebook
from grader.results import Failure, Finding, Results, TestResult

_Placed = TypeVar("_Placed")
_SEE_ALSO = re.compile(r"(?<=See also )lines? (\d+(?:, \d+)*)")
_MISSING_NAME = re.compile(r"does not define `(\w+)`")


def with_places_in_cells(results: Results) -> Results:
    """Return the results with a place in a cell for each place in a notebook's script."""
    notebooks = {}
    for file, origin in results.origins.items():
        if is_notebook(origin):
            notebooks[file] = _Notebook(origin, cells_of(results.sources[file]))
    if not notebooks:
        return results
    sources = {file: text for file, text in results.sources.items() if file not in notebooks}
    origins = {file: results.origins[file] for file in sources if file in results.origins}
    for notebook in notebooks.values():
        for cell in notebook.cells:
            name = cell_name(notebook.path, cell.number)
            sources[name] = "\n".join(cell.lines).rstrip() + "\n"
            origins[name] = notebook.path
    suites = []
    for suite in results.suites:
        tests = tuple(_test_in_cells(test, notebooks) for test in suite.tests)
        suites.append(replace(suite, tests=tests))
    findings = tuple(_finding_in_cells(finding, notebooks) for finding in results.findings)
    diagnoses = tuple(_moved(diagnosis, notebooks) for diagnosis in results.diagnoses)
    results = replace(results, diagnoses=diagnoses)
    return replace(
        results, suites=tuple(suites), findings=findings, sources=sources, origins=origins
    )


class _Notebook:
    """One notebook that was graded: where it lay, and the cells of its script."""

    def __init__(self, path: str, cells: list[Cell]) -> None:
        self.path = path
        self.cells = cells

    def locate(self, line: int | None) -> tuple[int, int] | None:
        """Return the number of the cell that has a line of the script, and the line within it."""
        for cell in reversed(self.cells):
            if line and line > cell.start:
                return cell.number, line - cell.start
        return None

    def line_that_defines(self, name: str) -> int | None:
        """Return the line of the script that defines a top-level name, or was meant to."""
        definition = re.compile(rf"(# skipped: )?((def|class) +{name}\b|{name} *[:=])")
        for cell in reversed(self.cells):
            for number, line in enumerate(cell.lines, cell.start + 1):
                if definition.match(line):
                    return number
        return None


def _moved(placed: _Placed, notebooks: Mapping[str, _Notebook]) -> _Placed:
    """Move anything that has a `file` and a `line` into its cell."""
    record: Any = placed
    notebook = notebooks.get(record.file)
    if notebook is None:
        return placed
    place = notebook.locate(record.line)
    if place is None:
        moved: _Placed = replace(record, file=notebook.path)
    else:
        moved = replace(record, file=cell_name(notebook.path, place[0]), line=place[1])
    return moved


def _test_in_cells(test: TestResult, notebooks: Mapping[str, _Notebook]) -> TestResult:
    failure = test.failure
    if failure is None:
        return test
    if test.outcome == "missing" and not failure.traceback:
        failure = _at_lost_definition(failure, notebooks)
    frames = tuple(_moved(frame, notebooks) for frame in failure.traceback)
    return replace(test, failure=replace(_moved(failure, notebooks), traceback=frames))


def _at_lost_definition(failure: Failure, notebooks: Mapping[str, _Notebook]) -> Failure:
    """If a name is missing although the notebook defines it, point at that statement."""
    notebook = notebooks.get(failure.file or "")
    name = _MISSING_NAME.search(failure.message)
    line = notebook.line_that_defines(name[1]) if notebook and name else None
    if line is None:
        return failure
    advice = "It is defined here, but that did not run. Restart the kernel and run all cells."
    return replace(failure, message=f"{failure.message}\n{advice}", line=line)


def _finding_in_cells(finding: Finding, notebooks: Mapping[str, _Notebook]) -> Finding:
    notebook = notebooks.get(finding.file)
    if notebook is None:
        return finding

    def in_cells(lines: re.Match[str]) -> str:
        places = filter(None, (notebook.locate(int(line)) for line in lines[1].split(",")))
        return "; ".join(f"cell {cell}, line {line}" for cell, line in places)

    return replace(_moved(finding, notebooks), message=_SEE_ALSO.sub(in_cells, finding.message))
