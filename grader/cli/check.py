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
from grader.files.storage import write_file
from grader.running.spawning import start_early

if TYPE_CHECKING:
    from grader.checking.checker import Check, Checker
    from grader.checking.discovery import Place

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
    """
    start_early()
    from grader.checking.checker import Checker
    from grader.checking.discovery import find_place

    if select is not None and (outputs.min_score is not None or outputs.classroom50):
        raise click.UsageError("-k gives no score, which --min-score and --classroom50 need.")
    # `--zip set.py` must not overwrite the work.
    for option, path, suffixes in (
        ("--html", html, (".html", ".htm")),
        ("--zip", archive, (".zip",)),
    ):
        if path and path.suffix.lower() not in suffixes:
            raise click.UsageError(f"{option} needs a name that ends in {suffixes[0]}, not {path}.")
    place = find_place(work, rubric, assignment)
    if archive and archive.resolve() == place.work.resolve():
        raise click.UsageError(f"--zip would overwrite {archive}, which is the work being checked.")
    with Checker(place, require_sandbox=require_sandbox) as checker:
        session = _Session(checker, place, select, html, archive, outputs)
        passed = session.watch() if watch else session.once()
    if not passed:
        raise click.exceptions.Exit(1)


@dataclass
class _Session:
    checker: "Checker"
    place: "Place"
    select: str | None
    html: Path | None
    archive: Path | None
    outputs: Outputs

    def once(self) -> bool:
        from grader.checking.checker import all_hold
        from grader.reports.formats.terminal import print_feedback

        outputs, work = self.outputs, self.place.work
        with outputs.reporting_faults(work, self.place.assignment):
            check = self.checker.check(self.select, self._written())
        outputs.emit(check.results, work, print_feedback)
        if self.html:
            from grader.reports.formats.html import feedback_page

            write_file(self.html, feedback_page(check.results))
            self._say(f"Wrote {self.html}. Open it in a browser.")
        if self.archive:
            self._write_zip(self.archive, check)
        if outputs.min_score is not None:
            return not outputs.falls_short(check.results)
        return all_hold(check.results)

    def watch(self) -> bool:
        from grader.checking.watching import saves

        passed = False
        with contextlib.suppress(KeyboardInterrupt):
            for _ in saves(self.place.work, self._written()):
                click.clear()
                passed = False
                try:
                    passed = self.once()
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
        if missing := [name for name in check.assignment.table.submit if name not in files]:
            self._say(f"It lacks {listing(missing, most=30)}.")

    def _written(self) -> list[Path]:
        """What this command writes is no part of the work, nor is a file that it prints to."""
        outputs = self.outputs
        files = [self.html, self.archive, outputs.junit, outputs.markdown, outputs.classroom50]
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                if stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
                    beside = filter(Path.is_file, self.place.work.iterdir())
                    files += (path for path in beside if os.path.samestat(path.stat(), status))
        return [path for path in files if path]

    def _say(self, text: str) -> None:
        from grader.reports.console import Console

        if self.outputs.json:
            from grader.text import printable

            click.echo(printable(text), err=True)
        else:
            console = Console()
            console.say(text)
            console.flush()
