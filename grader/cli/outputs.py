"""The outputs for scripts and CI, which `grade` and `check` share.

Each row of `reports.formats.table.FILE_FORMATS` becomes an option that names a file to write.
"""

import functools
import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from grader.errors import GraderError
from grader.files.own_outputs import remove_reports
from grader.files.storage import write_files
from grader.languages.interface import source_suffixes
from grader.reports.formats.table import FILE_FORMATS
from grader.results import Results, dump_results, show_points

_SUFFIXES_OF_WORK = (*source_suffixes(), ".ipynb", ".zip", ".toml")
_FORMATS = {file_format.name: file_format for file_format in FILE_FORMATS}
_JOB_SUMMARY_FORMAT = "markdown"
"""The format of the summary that GitHub Actions shows on a job's page."""

_Command = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """The outputs that the user asked for, and the methods that produce them.

    `output_options` builds it from the command line. The command grades inside
    `reporting_faults`, and then calls `emit`. However it ends, no output keeps an older result.
    """

    json: bool = False
    min_score: float | None = None
    github: bool = False
    files: Mapping[str, Path] = field(default_factory=dict)
    """Where to write each file format, by its name."""

    @property
    def records_a_grade(self) -> bool:
        """Whether a service will take the score from a file. It does so only after exit code 0."""
        return any(_FORMATS[name].records_a_grade for name in self.files)

    def emit(
        self,
        results: Results,
        submission: Path,
        show: Callable[[Results], None],
        *,
        reveal: bool = False,
    ) -> None:
        """Write the files. Then print the JSON, or else let `show` print for a person."""
        self._write_files(results, reveal)
        if self.json:
            # As bytes, so that the locale cannot change it.
            click.echo(dump_results(results), nl=False)
        else:
            show(results)
        if self.github:
            from grader.reports.formats.github import github_annotations

            folder = _folder_in_repository(submission)
            commands = github_annotations(results, folder=folder, reveal=reveal)
            # GitHub reads commands from both streams.
            click.echo(commands.encode(), nl=False, err=self.json)

    def remove_earlier(self) -> None:
        """Remove the files that an earlier run wrote, which would be taken for this one's."""
        files = [path for path in self.files.values() if not _is_stream(path)]
        remove_reports(path for path in files if path != _github_job_summary())

    @contextmanager
    def reporting_faults(self, submission: Path, assignment: str | None) -> Iterator[None]:
        """Remove earlier results. On a `GraderError`, say `ungraded`, and raise it again."""
        self.remove_earlier()
        try:
            yield
        except GraderError as error:
            from grader.scoring import ungraded

            results = ungraded(assignment, submission.absolute().name, str(error))
            # The first error is the one to report, also when it is a disk that is still full.
            with suppress(GraderError, OSError):
                self.emit(results, submission, show=lambda _: None)
            raise

    def falls_short(self, results: Results) -> bool:
        """Whether the score, exact or as displayed, misses `--min-score`. If so, say it."""
        if self.min_score is None or results.score is None:
            return False
        shown = show_points(results.score)
        if max(results.score, float(shown)) >= self.min_score:
            return False
        click.echo(f"The score, {shown}, is below the minimum of {self.min_score:g}.", err=True)
        return True

    def refuse_those_that_need_a_score(self) -> None:
        """Raise a usage error if an output would take the points of `check -k` for a grade."""
        graded = [each for each in FILE_FORMATS if each.records_a_grade]
        if self.min_score is not None or self.records_a_grade:
            flags = " and ".join(each.flag for each in graded)
            raise click.UsageError(f"-k gives no score, which --min-score and {flags} need.")

    def _write_files(self, results: Results, reveal: bool) -> None:
        paths = dict(self.files)
        job_summary = _github_job_summary()
        is_asked_for_as_file = job_summary and paths.get(_JOB_SUMMARY_FORMAT) == job_summary
        if is_asked_for_as_file:
            del paths[_JOB_SUMMARY_FORMAT]
        if job_summary and (self.github or is_asked_for_as_file):
            summary = _FORMATS[_JOB_SUMMARY_FORMAT].render(results, reveal=reveal) or b""
            # Other commands of the step may have written there.
            _append(job_summary, b"\n" + summary)

        regular_files = {}
        for name, path in paths.items():
            contents = _FORMATS[name].render(results, reveal=reveal)
            if _is_stream(path):
                _append(path, contents or b"")
            elif contents is not None:
                regular_files[path] = contents
        write_files(regular_files)


def output_options(command: _Command) -> _Command:
    """Add the options to a command's function, which gets them as one argument, `outputs`."""

    @functools.wraps(command)
    def call_with_outputs(
        *, json: bool, min_score: float | None, github: bool, **arguments: Any
    ) -> Any:
        files = {}
        for name in _FORMATS:
            path = arguments.pop(name)
            if path is not None:
                files[name] = path
        outputs = Outputs(json=json, min_score=min_score, github=github, files=files)
        return command(outputs=outputs, **arguments)

    decorated: _Command = call_with_outputs
    for option in reversed(_options()):
        decorated = option(decorated)
    return decorated


def _options() -> list[Callable[[_Command], _Command]]:
    """Return the option decorators, in the order in which `--help` lists them."""
    json_option = click.option(
        "--json", is_flag=True, help="Print the whole of results.json, and nothing else."
    )
    min_score_option = click.option(
        "--min-score",
        type=float,
        callback=_require_finite,
        metavar="POINTS",
        help="Exit with 1 if the score is below this.",
    )
    github_option = click.option(
        "--github",
        is_flag=True,
        help="For GitHub Actions: annotate the student's lines, and add to the job's summary.",
    )
    options: list[Callable[[_Command], _Command]] = [json_option, min_score_option]
    for file_format in FILE_FORMATS:
        file_option = click.option(
            file_format.flag,
            type=click.Path(dir_okay=False, path_type=Path),
            metavar="FILE",
            callback=_refuse_to_replace_work,
            help=file_format.help,
        )
        options.append(file_option)
        if file_format.name == _JOB_SUMMARY_FORMAT:
            options.append(github_option)
    return options


def _require_finite(
    _context: click.Context, _option: click.Parameter, value: float | None
) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("It must be a number of points.")
    return value


def _refuse_to_replace_work(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Path | None:
    """`check --markdown set.py` reads like a wish to check that file, and must not replace it."""
    if path and path.suffix.lower() in _SUFFIXES_OF_WORK:
        raise click.BadParameter(f"It names the report to write, which must not replace {path}.")
    return path


def _is_stream(path: Path) -> bool:
    """Whether `path` is like `/dev/stdout`, which an atomic write would replace by a file."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()


def _append(path: Path, contents: bytes) -> None:
    with path.open("ab") as stream:
        stream.write(contents)


def _github_job_summary() -> Path | None:
    name = os.environ.get("GITHUB_STEP_SUMMARY")
    return Path(name) if name else None


def _folder_in_repository(submission: Path) -> str | None:
    """Return the path from the repository's root to the submitted files, or None for a zip."""
    if submission.is_dir():
        folder = submission.resolve()
    elif submission.suffix.lower() in (".zip", ".tar", ".tgz", ".gz"):
        return None
    else:
        folder = submission.parent.resolve()
    root = _repository_root(folder)
    if not folder.is_relative_to(root):
        return ""
    return folder.relative_to(root).as_posix()


def _repository_root(folder: Path) -> Path:
    # A workflow may check the student's repository out into a folder of the workspace.
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate
    return Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
