"""Read a notebook's code cells into one script."""

import re
import warnings
from typing import Any

from grader.errors import InputError
from grader.files.decoding import decode
from grader.languages.interface import NotebookCode
from grader.languages.python.inspection.parsing import MAX_BYTES, parse, try_parsing
from grader.languages.python.notebooks.magics import as_python, left_out
from grader.notebook_script import cell_name, write_script
from grader.text import clip


def read_notebook(path: str, data: bytes, file: str) -> NotebookCode:
    """Return the code of the notebook at `path`, which stands for the source file named `file`.

    Raise `InputError` if it is damaged, or is not in Python.
    """
    cells = {}
    for number, text in _code_cells(path, data).items():
        cells[number] = as_python(text, file)
    notes = []
    for number, error in _syntax_errors(cells).items():
        # Inspection must see the very code that runs, so the cell is taken out here.
        cells[number] = left_out(cells[number])
        notes.append(f"{cell_name(path, number)}, {error}. The cell was left out.")
    script = write_script(cells.items()) if cells else ""
    return NotebookCode(script.encode(), notes)


def _code_cells(path: str, data: bytes) -> dict[int, str]:
    """Return the text of each code cell that is not blank, by its number."""
    # Imported here because it takes longer than all else that a command imports.
    import nbformat

    untyped: Any = nbformat
    cells = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Unlike `nbformat.reads`, this does not check the outputs, which are never used.
            notebook = untyped.convert(untyped.reader.reads(decode(data)), 4)
        language = str(notebook.metadata.get("kernelspec", {}).get("language") or "python")
        for number, cell in enumerate(notebook.cells, 1):
            if cell.cell_type == "code" and cell.source.strip():
                text = cell.source.replace("\r\n", "\n").replace("\r", "\n").rstrip()
                cells[number] = text.encode(errors="replace").decode()
    except Exception as error:  # nbformat lets errors of many kinds out of a malformed file.
        raise InputError(
            f"`{path}` is damaged, and cannot be read as a notebook. Open it in Jupyter, save it "
            "again, and hand in that file."
        ) from error
    if "python" not in language.lower():
        raise InputError(f"`{path}` is a notebook in {clip(language, 40)}, and not in Python.")
    if sum(map(len, cells.values())) > MAX_BYTES:
        raise InputError(f"`{path}` has more code than the limit of {MAX_BYTES:,} characters.")
    return cells


def _syntax_errors(cells: dict[int, str]) -> dict[int, str]:
    """Say where and why each cell that is not Python is not."""
    sources = {}
    for number, text in cells.items():
        # In the script no comment of a cell is a coding line, so none may be one here.
        sources[str(number)] = re.sub(r"coding(?=[:=])", "Coding", text).encode()
    errors = {}
    for name, result in try_parsing(sources).items():
        if result == "invalid":
            try:
                parse(sources[name])
            except (SyntaxError, ValueError) as error:
                line = getattr(error, "lineno", None) or 1
                errors[int(name)] = f"line {line} is not valid Python: {error.args[0]}"
    return errors
