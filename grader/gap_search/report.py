"""Shows what `grader gaps` has found: in its three files, and in the terminal."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from grader.classroom.class_results import class_results_path
from grader.classroom.dashboard import refresh_dashboard
from grader.files.locking import locked_if_in_class
from grader.files.storage import write_files
from grader.gap_search.found import Gap, Gaps
from grader.languages.interface import language_named
from grader.reports.console import Console
from grader.reports.highlighting import highlight
from grader.reports.rendering import render
from grader.rubric.model import Assignment
from grader.rubric.validation import key_path
from grader.text import clip, counted
from grader.worker.surrogates import encodable

PAGE = "gaps.html"
TESTS = "test_gaps.py"
_MOST_IN_TERMINAL = 10
_LONGEST_RESULT = 300
_LONGEST_SOURCE = 20_000


def write_outputs(
    found: Gaps,
    tests: str,
    sources: Mapping[str, Mapping[str, bytes]],
    assignment: Assignment,
    out: Path,
) -> None:
    """`sources` has the files of each student who is in a gap."""
    suffix = language_named(assignment.table.language).suffix

    def files_of(student: str, gap: Gap) -> list[tuple[str, str]]:
        """Return the student's source files, and first those that define what the gap calls."""
        files = {
            name: clip(data.decode(errors="replace"), _LONGEST_SOURCE)
            for name, data in sources[student].items()
            if name.endswith(suffix)
        }
        subject = gap.function.partition(".")[0]
        definitions = [f"{word} {subject}" for word in ("def", "class", "enum", "record")]
        return sorted(files.items(), key=lambda file: not any(map(file[1].count, definitions)))

    page = render(
        PAGE,
        found=found,
        files_of=files_of,
        highlight=highlight,
        suffix=suffix,
        suites_table=f"[[{key_path('assignments', found.assignment)}.suites]]",
        has_dashboard=class_results_path(out).is_file(),
    )
    data = (
        msgspec.json.format(msgspec.json.encode(encodable(msgspec.to_builtins(found))), indent=1)
        + b"\n"
    )
    with locked_if_in_class(out):
        write_files({out / PAGE: page, out / TESTS: tests, out / "gaps.json": data})
        refresh_dashboard(out)


def print_gaps(found: Gaps, out: Path) -> None:
    console = Console()
    for gap in found.gaps[:_MOST_IN_TERMINAL]:
        console.heading(f"{gap.function}: {', '.join(gap.students)}")
        _print_script(console, gap, f"Reference and {counted(gap.agreeing, 'other')}", "They give")
    if len(found.gaps) > _MOST_IN_TERMINAL:
        console.gap()
        console.say(f"And {len(found.gaps) - _MOST_IN_TERMINAL} more, on the page.")
    for gap in found.reference_differs[:_MOST_IN_TERMINAL]:
        console.heading(f"{gap.function}: the reference may be wrong")
        _print_script(console, gap, "Reference", f"{len(gap.students)} of {gap.asked} submissions")
    console.gap()
    for suite, reason in found.unused_suites.items():
        console.say(f"The suite `{suite}` was not used: {reason}.", lead="note: ")
    for note in found.notes:
        console.say(note, lead="note: ")
    console.gap()
    summary = (
        f"{found.assignment}: {counted(len(found.gaps), 'gap')}, in {len(found.students)} of the "
        f"{counted(len(found.searched), 'submission')} searched."
    )
    if found.left_out:
        summary += f" {len(found.left_out)} more could not be searched."
    if not found.scripts:
        summary = f"{found.assignment}: nothing could be searched."
    console.say(summary, style="green" if found.scripts and not found.gaps else "red")
    console.say(f"For staff: {out / PAGE}")
    if found.gaps:
        console.say(f"Tests to add: {out / TESTS}")
    console.flush()


def _print_script(console: Console, gap: Gap, expected: str, actual: str) -> None:
    console.script(gap.reproduce)
    console.verbatim(clip(gap.expected, _LONGEST_RESULT), lead=f"  {expected}: ")
    console.verbatim(clip(gap.actual, _LONGEST_RESULT), lead=f"  {actual}: ")
