"""A mutation run, in the terminal and on a page."""

import math
from collections import Counter
from pathlib import Path

from grader.authoring.diffs import show_diff
from grader.authoring.mutate.command import Fate, Mutation
from grader.files.display import shown
from grader.files.storage import write_file
from grader.reports.console import Console
from grader.reports.differences import marked
from grader.reports.rendering import render
from grader.results import show_points
from grader.rubric.validation import key_path
from grader.text import counted

PAGE = "mutants.html"
_LISTED = 10


def percent(mutation: Mutation) -> str:
    """Rounded down, so that 100% means every one."""
    return f"{show_points(math.floor(mutation.percent_caught * 10) / 10)}%"


def _table(mutation: Mutation) -> str:
    return f"[{key_path('assignments', mutation.assignment)}.equivalent]"


def _doubts(mutation: Mutation) -> list[str]:
    """Marks that no longer hold."""
    gone = [f"`{name}` is marked as equivalent, but no longer exists." for name in mutation.stale]
    return gone + [
        f"`{fate.mutant.id}` is marked as equivalent, but {fate.test} catches it."
        for fate in mutation.caught
        if fate.reason
    ]


def write_page(mutation: Mutation, folder: Path) -> None:
    caught = Counter(fate.mutant.kind for fate in mutation.caught)
    planted = caught + Counter(fate.mutant.kind for fate in mutation.survivors)
    kinds = [(kind, caught[kind], number) for kind, number in planted.most_common()]
    page = render(
        "mutants.html",
        mutation=mutation,
        percent=percent(mutation),
        kinds=sorted(kinds, key=lambda row: row[1] / row[2]),
        marked=marked,
        doubts=_doubts(mutation),
        table=_table(mutation),
    )
    write_file(folder / PAGE, page)


def print_mutation(mutation: Mutation) -> None:
    console = Console()

    def place(fate: Fate) -> str:
        return f"{shown(mutation.folder / fate.mutant.file)}:{fate.mutant.line}"

    def list_briefly(heading: str, rows: list[tuple[Fate, str]]) -> None:
        if rows:
            console.heading(f"{heading} ({len(rows)})")
        for fate, remark in rows[:_LISTED]:
            console.say(f"{fate.mutant.kind}: {remark}", lead=f"  {place(fate)}  ")
        if len(rows) > _LISTED:
            console.say(f"and {len(rows) - _LISTED} more, on the page", lead="  ")

    if survivors := mutation.survivors:
        console.heading(f"Survivors: a student who writes this loses nothing ({len(survivors)})")
        for fate in survivors:
            console.gap()
            unreached = "" if fate.reached else ", in code that no test runs"
            console.say(f"{place(fate)}  {fate.mutant.kind}{unreached}  [{fate.mutant.id}]")
            show_diff(console, fate.diff[1:])
        console.gap()
        console.say("Add a test for each. If no test could tell one apart, say why in the rubric:")
        console.verbatim(f'{_table(mutation)}\n"{survivors[0].mutant.id}" = "Why"', lead="    ")
    list_briefly("Caught only by hidden suites", [(f, f.test or "") for f in mutation.hidden_only])
    whole = show_points(mutation.max_score)
    costs = [(f, f"loses {show_points(f.cost or 0)} of {whole}") for f in mutation.costly]
    list_briefly("Cost most of the grade", costs)
    console.gap()
    for doubt in _doubts(mutation):
        console.say(doubt, lead="warning: ", lead_style="yellow")
    console.gap()
    caught = len(mutation.caught)
    console.say(
        f"{mutation.assignment}: caught {caught} of {counted(caught + len(survivors), 'mutant')} "
        f"({percent(mutation)}). {len(survivors)} survived, and {len(mutation.equivalent)} more "
        "marked as equivalent.",
        style="red" if survivors else "green",
    )
    console.flush()
