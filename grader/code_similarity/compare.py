"""Rank the pairs of a class by how alike their code is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.class_results import class_results_path
from grader.classroom.dashboard import refresh_dashboard
from grader.classroom.downloads.reader import read_download
from grader.classroom.gradebook import csv_text
from grader.code_similarity.assignment_detection import fit_assignment
from grader.code_similarity.corpus import drop_handed_out_files, read_starter, read_works
from grader.code_similarity.page import similarity_page
from grader.code_similarity.ranking import Pair, Ranking
from grader.code_similarity.scores import MAJORITY_CEILING, score_class
from grader.errors import InputError
from grader.files.storage import write_files
from grader.languages.interface import language_titles
from grader.suggestions import listing
from grader.text import counted


@dataclass(frozen=True)
class Similarity:
    pairs: tuple[Pair, ...]
    """Highest first: the rows of `similarity.csv`."""
    compared: tuple[str, ...]
    median: float
    """Of all the class's pairs."""
    left_out: dict[str, str]
    """Why each submission that could not be compared could not, by student ID."""
    notes: tuple[str, ...]
    names: dict[str, str]
    """Of those who were compared, by student ID. Empty where none is known."""


def similarity(
    source: Path | str,
    out: Path | str | None = None,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    starter: Iterable[Path | str] | Path | str = (),
    top: int = 20,
) -> Similarity:
    """Rank the pairs in an LMS download, or in a folder or zip with one entry per student.

    If `out` is given, write `similarity.csv` there, and `similarity.html` with the `top` pairs.
    `starter` names files, folders or zips of code to ignore. No student code runs.
    """
    folder = None if out is None else Path(out)
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --out needs a folder.")
    if top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")
    given = [Path(starter)] if isinstance(starter, Path | str) else list(map(Path, starter))
    skip = [*given, folder] if folder else given
    notes: list[str] = []
    download = read_download(source, skip=skip)
    opened = fit_assignment(download, rubric, assignment, notes)
    if opened:
        download = read_download(source, expected=opened.table.submit, skip=skip)
    ignored = read_starter(opened, given)
    works, left_out = read_works(download, opened, folder, notes)
    if len(works) < 2:
        reasons = [f"\n  {student}: {reason}" for student, reason in left_out.items()]
        raise InputError(
            f"{source} has {counted(len(works), 'submission')} with {language_titles()} source, "
            f"and a comparison needs two.{''.join(reasons[:10])}"
        )
    if not opened:
        drop_handed_out_files(works, notes)
    if download.unplaced:
        notes.append(f"Could not be placed with a student: {listing(download.unplaced)}.")

    ids = tuple(work.id for work in works)
    scores = score_class(ignored.remainder(work.files) for work in works)
    slight = [
        student
        for student, cap in zip(ids, scores.substance, strict=True)
        if cap <= MAJORITY_CEILING
    ]
    notes += _cautions(ids, slight)
    ranking = Ranking(ids, scores.rows)
    names = {work.id: work.name for work in works}
    found = Similarity(ranking.pairs(), ids, ranking.median, left_out, tuple(notes), names)
    if folder:
        page = similarity_page(
            works,
            ignored,
            scores.usual,
            ranking,
            found.pairs,
            top,
            title=opened.title if opened else Path(source).resolve().name,
            found=found,
            slight=slight,
            has_starter=bool(opened or given),
            has_dashboard=class_results_path(folder).is_file(),
        )
        table = csv_text(_rows(found.pairs, names))
        write_files({folder / "similarity.csv": table, folder / "similarity.html": page})
        refresh_dashboard(folder)
    return found


def _cautions(ids: Sequence[str], slight: Sequence[str]) -> Iterator[str]:
    if len(ids) == 2:
        yield "With only two submissions, nothing shows what is usual for this task."
    if 2 * len(slight) > len(ids):
        yield (
            f"{len(slight)} of {len(ids)} submissions have little beyond what most of the class "
            "wrote, so their scores are lowered. The task may leave little room, or they may all "
            "have one source: read a few."
        )


def _rows(pairs: Sequence[Pair], names: Mapping[str, str]) -> Iterator[Sequence[str]]:
    yield "a", "b", "score", "percentile", "a_name", "b_name"
    for pair in pairs:
        figures = f"{pair.score:.6f}", f"{pair.percentile:.4f}"
        yield pair.a, pair.b, *figures, names[pair.a], names[pair.b]
