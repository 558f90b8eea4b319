"""The table of the file formats that `grade` and `check` write on request.

To add a format, such as `--tap FILE`:

1. Write `tap.py` in this folder, with a function `render(results: Results) -> str | bytes | None`.
   The hidden tests are already gone from `results`, unless `--reveal` was given. For ungraded
   work `results.score` is None, which must never read as a zero: if the format cannot say
   "ungraded", return None. Pass any text from the results through `grader.text.legible`.
2. Add a row to `FILE_FORMATS`.
"""

import importlib
from dataclasses import dataclass

from grader.reports.privacy import for_student
from grader.results import Results


@dataclass(frozen=True)
class FileFormat:
    """A kind of report file. Its module is imported only when the file is asked for."""

    name: str
    """The name of its module in this folder, and of its flag."""
    help: str
    records_a_grade: bool = False
    """Whether its reader takes the score for a grade. Then `check -k` refuses to write it."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def render(self, results: Results, *, reveal: bool = False) -> bytes | None:
        """Return the file's contents, or None if there must be no such file."""
        module = importlib.import_module(f"grader.reports.formats.{self.name}")
        contents: str | bytes | None = module.render(for_student(results, reveal=reveal))
        if isinstance(contents, str):
            return contents.encode(errors="replace")
        return contents


FILE_FORMATS = (
    FileFormat("junit", "Write JUnit XML, for GitLab or Jenkins."),
    FileFormat("markdown", "Write a summary in Markdown."),
    FileFormat("classroom50", "Write Classroom 50's result.json.", records_a_grade=True),
)
