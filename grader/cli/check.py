"""`grader check`: a student's self-check."""

import contextlib
import os
import stat
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli.options import assignment_option, require_sandbox_option, rubric_option
from grader.cli.outputs import Outputs, output_options
from grader.errors import AssignmentError, InputError
from grader.files.own_outputs import remove_reports
from grader.files.storage import write_file
from grader.running.spawning import start_early

if TYPE_CHECKING:
    from grader.checking.checker import Check, Checker
    from grader.checking.discovery import WorkLocation

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("work", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "-k",
    "select",
    metavar="WORDS",
    help="Run only the tests with this in their name. `and`, `or` and `not` work as in pytest.",
)
@click.option("--watch", is_flag=True, help="Check again on each save, until Ctrl-C.")
@click.option(
    "--html",
    type=_FILE,
    is_flag=False,
    flag_value="feedback.html",
    metavar="[FILE]",
    help="Write the HTML report. Default: feedback.html.",
)
@click.option(
    "--zip",
    "archive",
    type=_FILE,
    is_flag=False,
    flag_value="submission.zip",
    metavar="[FILE]",
    help="Write the zip to hand in. Default: submission.zip.",
)
@rubric_option
@assignment_option
@require_sandbox_option
@output_options
def command(
    work: Path | None,
    select: str | None,
    watch: bool,
    html: Path | None,
    archive: Path | None,
    rubric: Path | None,
    assignment: str | None,
    require_sandbox: bool,
    outputs: Outputs,
) -> None:
    """Check your own work against the visible tests and every rule.

    Run it in the unpacked kit. It exits with 0 only if all hold, or else if --min-score is met.
    With --classroom50 a failed test is no error, because that service would discard the score.
    """
    start_early()
    from grader.checking.checker import Checker
    from grader.checking.discovery import locate_work

    # The call may be refused before the first check begins.
    outputs.remove_earlier()
    remove_reports([html] if html else [])
    if select is not None:
        outputs.refuse_those_that_need_a_score()
    _require_suffix("--html", html, (".html", ".htm"))
    _require_suffix("--zip", archive, (".zip",))
    location = locate_work(work, rubric, assignment)
    if archive and archive.resolve() == location.work.resolve():
        raise click.UsageError(f"--zip would overwrite {archive}, which is the work being checked.")
    with Checker(location, require_sandbox=require_sandbox) as checker:
        run = _CheckCommand(checker, location, select, html, archive, outputs)
        passed = run.watch() if watch else run.check_once()
    if not passed:
        raise click.exceptions.Exit(1)


def _require_suffix(option: str, path: Path | None, suffixes: tuple[str, ...]) -> None:
    """Refuse a name such as `--zip set.py`, which would overwrite the work."""
    if path and path.suffix.lower() not in suffixes:
        raise click.UsageError(f"{option} needs a name that ends in {suffixes[0]}, not {path}.")


@dataclass
class _CheckCommand:
    """One call of `grader check`: its options, and the checker that `--watch` uses again."""

    checker: "Checker"
    location: "WorkLocation"
    select: str | None
    html: Path | None
    archive: Path | None
    outputs: Outputs

    def check_once(self) -> bool:
        """Check the work, produce every output, and return whether the work passed."""
        from grader.checking.checker import all_passed
        from grader.reports.formats.terminal import print_feedback

        outputs = self.outputs
        work = self.location.work
        remove_reports([self.html] if self.html else [])
        with outputs.reporting_faults(work, self.location.assignment):
            check = self.checker.check(self.select, self._files_we_write())
        outputs.emit(check.results, work, print_feedback)
        if self.html:
            from grader.reports.formats.html import feedback_page

            write_file(self.html, feedback_page(check.results))
            self._say(f"Wrote {self.html}. Open it in a browser.")
        if self.archive:
            self._write_zip(self.archive, check)
        if outputs.min_score is not None:
            return not outputs.falls_short(check.results)
        return outputs.records_a_grade or all_passed(check.results)

    def watch(self) -> bool:
        """Check after each save until Ctrl-C, and return whether the last check passed."""
        from grader.checking.watching import saves

        passed = False
        with contextlib.suppress(KeyboardInterrupt):
            for _ in saves(self.location.work, self._files_we_write()):
                click.clear()
                passed = False
                try:
                    passed = self.check_once()
                except (AssignmentError, InputError) as error:
                    self._say(str(error))
                self._say(f"\nChecked at {time.strftime('%X')}. Waiting for a save; Ctrl-C stops.")
        return passed

    def _write_zip(self, path: Path, check: "Check") -> None:
        from grader.checking.handin import files_to_hand_in
        from grader.files.zip_writer import zipped
        from grader.suggestions import listing

        files = files_to_hand_in(check.assignment, check.submission, check.tree)
        if not files:
            raise InputError(f"{path} was not written, because no required file is here.")
        write_file(path, zipped(files))
        self._say(f"Wrote {path}, to hand in. It holds {listing(files, most=30)}.")
        missing = [name for name in check.assignment.table.submit if name not in files]
        if missing:
            self._say(f"It lacks {listing(missing, most=30)}.")

    def _files_we_write(self) -> list[Path]:
        """Return the files that this command writes or prints to, which are not the student's."""
        reports = filter(None, (self.html, self.archive, *self.outputs.files.values()))
        return [*reports, *_redirected_output_in(self.location.work)]

    def _say(self, text: str) -> None:
        """Print for a person. With `--json`, standard output is kept for the JSON alone."""
        from grader.reports.console import Console

        if self.outputs.json:
            from grader.text import printable

            click.echo(printable(text), err=True)
        else:
            console = Console()
            console.say(text)
            console.flush()


def _redirected_output_in(folder: Path) -> list[Path]:
    """Find the files in `folder` that we print to, as after `grader check > log.txt`."""
    files = []
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            status = os.fstat(stream.fileno())
            if not stat.S_ISREG(status.st_mode):
                continue
            for path in folder.iterdir():
                if path.is_file() and os.path.samestat(path.stat(), status):
                    files.append(path)
    return files
