"""The outputs for scripts and CI, which `grade` and `check` share."""

import functools
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import click
import msgspec

from grader.errors import GraderError
from grader.files.storage import write_files
from grader.languages.interface import source_suffixes
from grader.results import Results, dump_results, show_points

_WORK = (*source_suffixes(), ".ipynb", ".zip", ".toml")


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What the options of `output_options` ask for."""

    json: bool = False
    min_score: float | None = None
    junit: Path | None = None
    markdown: Path | None = None
    github: bool = False
    classroom50: Path | None = None

    def emit(
        self,
        results: Results,
        submission: Path,
        show: Callable[[Results], None],
        *,
        reveal: bool = False,
    ) -> None:
        """Write the files. Then print the JSON, or else let `show` print for a person."""
        self._write(results, reveal)
        if self.json:
            # As bytes, so that the locale cannot change it.
            click.echo(dump_results(results), nl=False)
        else:
            show(results)
        if self.github:
            from grader.reports.formats.github import github_annotations

            commands = github_annotations(results, folder=_in_repository(submission), reveal=reveal)
            # GitHub reads commands from both streams.
            click.echo(commands.encode(), nl=False, err=self.json)

    @contextmanager
    def reporting_faults(self, submission: Path, assignment: str | None) -> Iterator[None]:
        """On a fault of the grader, make each output say `ungraded`, and let the fault go on."""
        try:
            yield
        except GraderError as fault:
            from grader.scoring import ungraded

            results = ungraded(assignment, submission.absolute().name, str(fault))
            # The first fault is the one to report, also when it is a disk that is still full.
            with suppress(GraderError, OSError):
                self.emit(results, submission, lambda _: None)
            raise

    def falls_short(self, results: Results) -> bool:
        """Whether the score, as displayed, is below `--min-score`. If so, say it."""
        if self.min_score is None or results.score is None:
            return False
        shown = show_points(results.score)
        if short := max(results.score, float(shown)) < self.min_score:
            click.echo(f"The score, {shown}, is below the minimum of {self.min_score:g}.", err=True)
        return short

    def _write(self, results: Results, reveal: bool) -> None:
        files: dict[Path, bytes | str] = {}
        if self.junit:
            from grader.reports.formats.junit import junit_xml

            files[self.junit] = junit_xml(results, reveal=reveal)
        if self.classroom50:
            from grader.reports.formats.classroom50 import classroom50_result

            if result := classroom50_result(results, os.environ, datetime.now(timezone.utc)):
                files[self.classroom50] = msgspec.json.format(msgspec.json.encode(result)) + b"\n"
            else:
                # An older result would be taken for this one.
                self.classroom50.unlink(missing_ok=True)
        job_page = Path(name) if (name := os.environ.get("GITHUB_STEP_SUMMARY")) else None
        if self.markdown or (self.github and job_page):
            from grader.reports.formats.markdown import markdown_summary

            summary = markdown_summary(results, reveal=reveal)
            if job_page and (self.github or self.markdown == job_page):
                # Other commands of the step may have written there.
                with job_page.open("a", encoding="utf-8") as page:
                    page.write(f"\n{summary}")
            if self.markdown and self.markdown != job_page:
                files[self.markdown] = summary
        for path in [path for path in files if _is_stream(path)]:
            data = files.pop(path)
            with path.open("ab") as stream:
                stream.write(data.encode() if isinstance(data, str) else data)
        write_files(files)


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command's function, which gets them as one argument, `outputs`."""

    @functools.wraps(command)
    def gathering(**arguments: Any) -> Any:
        chosen = {field.name: arguments.pop(field.name) for field in fields(Outputs)}
        return command(outputs=Outputs(**chosen), **arguments)

    file: dict[str, Any] = {
        "type": click.Path(dir_okay=False, path_type=Path),
        "metavar": "FILE",
        "callback": _not_work,
    }
    options = (
        click.option(
            "--json", is_flag=True, help="Print the whole of results.json, and nothing else."
        ),
        click.option(
            "--min-score",
            type=float,
            callback=_finite,
            metavar="POINTS",
            help="Exit with 1 if the score is below this.",
        ),
        click.option("--junit", **file, help="Write JUnit XML, for GitLab or Jenkins."),
        click.option("--markdown", **file, help="Write a summary in Markdown."),
        click.option(
            "--github",
            is_flag=True,
            help="For GitHub Actions: annotate the student's lines, and add to the job's summary.",
        ),
        click.option("--classroom50", **file, help="Write Classroom 50's result.json."),
    )
    decorated: Callable[..., Any] = gathering
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def _finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("It must be a number of points.")
    return value


def _not_work(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """`check --markdown set.py` reads like a wish to check that file, and must not replace it."""
    if path and path.suffix.lower() in _WORK:
        raise click.BadParameter(f"It names the report to write, which must not replace {path}.")
    return path


def _is_stream(path: Path) -> bool:
    """Such as `/dev/stdout`, which renaming a draft over it would destroy."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()


def _in_repository(submission: Path) -> str | None:
    """The path from the repository's root to the folder that holds the submitted files."""
    if submission.suffix.lower() == ".zip" and not submission.is_dir():
        return None
    folder = (submission if submission.is_dir() else submission.parent).resolve()
    # A workflow may check the student's repository out into a folder of the workspace.
    checkouts = (each for each in (folder, *folder.parents) if (each / ".git").exists())
    root = next(checkouts, None) or Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    return folder.relative_to(root).as_posix() if folder.is_relative_to(root) else ""
