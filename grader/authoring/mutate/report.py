"""Show the results of `grader mutate`, in the terminal and on a page."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from grader.authoring.diffs import show_diff
from grader.authoring.mutate.command import Mutation
from grader.authoring.mutate.tester import MutantResult
from grader.files.display import shown
from grader.files.storage import write_file
from grader.reports.console import Console
from grader.reports.differences import marked
from grader.reports.rendering import render
from grader.results import show_points
from grader.rubric.validation import key_path
from grader.text import counted, percentage

PAGE = "mutants.html"
_MOST_LISTED = 10


class _KindCount(NamedTuple):
    """How many mutants of one kind the tests caught, of those that are not equivalent."""

    kind: str
    caught: int
    total: int


def percent(mutation: Mutation) -> str:
    """The share that was caught. 100% means every mutant."""
    return percentage(float(mutation.percent_caught / 100), decimals=1)


def _equivalent_table(mutation: Mutation) -> str:
    """The heading of the rubric's table of equivalent mutants."""
    return f"[{key_path('assignments', mutation.assignment)}.equivalent]"


def _warnings(mutation: Mutation) -> list[str]:
    """One sentence for each entry of the rubric's `equivalent` table that no longer holds."""
    warnings = []
    for mutant_id in mutation.stale:
        warnings.append(f"`{mutant_id}` is marked as equivalent, but no longer exists.")
    for result in mutation.caught:
        if result.reason:
            warnings.append(
                f"`{result.mutant.id}` is marked as equivalent, but {result.test} catches it."
            )
    return warnings


def write_page(mutation: Mutation, folder: Path) -> None:
    caught = Counter(result.mutant.kind for result in mutation.caught)
    totals = caught + Counter(result.mutant.kind for result in mutation.survivors)
    kinds = [_KindCount(kind, caught[kind], total) for kind, total in totals.most_common()]
    page = render(
        "mutants.html",
        mutation=mutation,
        percent=percent(mutation),
        kinds=sorted(kinds, key=lambda count: count.caught / count.total),
        marked=marked,
        warnings=_warnings(mutation),
        equivalent_table=_equivalent_table(mutation),
    )
    write_file(folder / PAGE, page)


def print_mutation(mutation: Mutation) -> None:
    console = Console()
    survivors = mutation.survivors
    if survivors:
        _print_survivors(console, mutation)

    hidden_only = [(result, result.test or "") for result in mutation.hidden_only]
    _print_list(console, mutation, "Caught only by hidden suites", hidden_only)
    costly = []
    for result in mutation.costly:
        loss = f"loses {show_points(result.cost or 0)} of {show_points(mutation.max_score)}"
        costly.append((result, loss))
    _print_list(console, mutation, "Cost most of the grade", costly)

    console.gap()
    for warning in _warnings(mutation):
        console.say(warning, lead="warning: ", lead_style="yellow")
    console.gap()
    caught = len(mutation.caught)
    console.say(
        f"{mutation.assignment}: caught {caught} of {counted(caught + len(survivors), 'mutant')} "
        f"({percent(mutation)}). {len(survivors)} survived, and {len(mutation.equivalent)} more "
        "marked as equivalent.",
        style="red" if survivors else "green",
    )
    console.flush()


def _print_survivors(console: Console, mutation: Mutation) -> None:
    survivors = mutation.survivors
    console.heading(f"Survivors: a student who writes this loses nothing ({len(survivors)})")
    for result in survivors:
        console.gap()
        fault = result.mutant.kind
        if not result.reached:
            fault += ", in code that no test runs"
        console.say(f"{_location(mutation, result)}  {fault}  [{result.mutant.id}]")
        show_diff(console, result.diff[1:])
    console.gap()
    console.say("Add a test for each. If no test could tell one apart, say why in the rubric:")
    example = f'{_equivalent_table(mutation)}\n"{survivors[0].mutant.id}" = "Why"'
    console.verbatim(example, lead="    ")


def _print_list(
    console: Console, mutation: Mutation, heading: str, rows: list[tuple[MutantResult, str]]
) -> None:
    """Print the first few mutants, each on one line with its remark."""
    if rows:
        console.heading(f"{heading} ({len(rows)})")
    for result, remark in rows[:_MOST_LISTED]:
        console.say(f"{result.mutant.kind}: {remark}", lead=f"  {_location(mutation, result)}  ")
    if len(rows) > _MOST_LISTED:
        console.say(f"and {len(rows) - _MOST_LISTED} more, on the page", lead="  ")


def _location(mutation: Mutation, result: MutantResult) -> str:
    return f"{shown(mutation.folder / result.mutant.file)}:{result.mutant.line}"
