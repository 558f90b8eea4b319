"""`grader similarity`: which submissions are most alike."""

from pathlib import Path
from typing import Any

import click

from grader.cli.options import assignment_option, rubric_option
from grader.text import counted, printable

_MAX_LISTED_PAIRS = 10


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where to write. Give the class folder, and its dashboard links to the page.",
)
@click.option(
    "--starter",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A file, folder or zip of code to ignore. May be repeated.",
)
@click.option(
    "--against",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="An earlier class, or a published solution, to compare with too. May be repeated.",
)
@click.option(
    "--top",
    default=20,
    show_default=True,
    type=click.IntRange(min=1),
    metavar="N",
    help="Pairs to show side by side.",
)
@rubric_option
@assignment_option
def command(source: Path, out: Path, **options: Any) -> None:
    """Rank the pairs of a class by how alike their Python or Java code is.

    SOURCE is an LMS download, or a folder or zip with one entry per student. No rubric is needed.
    Writes similarity.csv and similarity.html: evidence for a person, which changes no grade.
    """
    from grader.code_similarity.compare import similarity

    found = similarity(source, out, **options)

    def who(student: str) -> str:
        name = found.names[student]
        return f"{student} ({name})" if name else student

    compared = counted(len(found.compared), "submission")
    if found.against:
        compared += f", and {len(found.against)} from outside the class"
    lines = [f"Compared {compared}. The median pair scores {found.median:.2f}."]
    most_alike = [pair for pair in found.pairs[:_MAX_LISTED_PAIRS] if pair.score]
    if most_alike:
        lines.append("\nMost alike. A score is a reason to read the code, and proves nothing:")
        for pair in most_alike:
            lines.append(f"  {pair.score:.2f}  {who(pair.a)} and {who(pair.b)}")
    if found.left_out:
        lines.append(f"\nNot compared ({len(found.left_out)}):")
        for student, reason in found.left_out.items():
            lines.append(f"  {student}: {reason}")
    if found.notes:
        lines.append("\nNotes:")
        for note in found.notes:
            lines.append(f"  {note}")
    lines.append(f"\nSide by side: {out / 'similarity.html'}\nRanking: {out / 'similarity.csv'}")
    click.echo(printable("\n".join(lines)))
