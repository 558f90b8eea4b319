"""`similarity`, the public function that runs a whole comparison, and its result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.class_results import class_results_path
from grader.classroom.dashboard import refresh_dashboard
from grader.classroom.downloads.reader import read_download
from grader.code_similarity.assignment_detection import detect_assignment
from grader.code_similarity.corpus import (
    drop_handed_out_files,
    read_corpus,
    read_outside_work,
    read_starter,
)
from grader.code_similarity.page import similarity_page
from grader.code_similarity.ranking import Pair, Ranking
from grader.code_similarity.scores import MAJORITY_CEILING, score_class
from grader.errors import InputError
from grader.files.locking import locked
from grader.files.storage import write_files
from grader.languages.interface import language_titles
from grader.spreadsheets import csv_text
from grader.suggestions import listing
from grader.text import counted

_REASONS_SHOWN = 10


@dataclass(frozen=True)
class Similarity:
    """The result of comparing a class."""

    pairs: tuple[Pair, ...]
    """The pairs, highest score first: the rows of `similarity.csv`."""
    compared: tuple[str, ...]
    """The IDs of the students whose code was compared."""
    median: float
    """The median score of all the class's pairs."""
    left_out: dict[str, str]
    """For each submission that could not be compared, the reason, by student ID."""
    notes: tuple[str, ...]
    names: dict[str, str]
    """The name of each student who was compared, by ID. It is empty where none is known."""
    against: tuple[str, ...] = ()
    """The IDs of the work from outside the class, as `PATH/ID`. They are in `names` too."""


def similarity(
    source: Path | str,
    out: Path | str | None = None,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    starter: Iterable[Path | str] | Path | str = (),
    against: Iterable[Path | str] | Path | str = (),
    top: int = 20,
) -> Similarity:
    """Rank the pairs in an LMS download, or in a folder or zip with one entry per student.

    If `out` is given, write `similarity.csv` there, and `similarity.html` with the `top` pairs.
    `starter` names files, folders or zips of code to ignore. `against` names earlier classes or
    published solutions, which are compared only with this class. No student code runs.
    """
    folder = None if out is None else Path(out)
    _check_options(folder, top)
    starter_paths = _as_paths(starter)
    outside_paths = _as_paths(against)
    skip = [*starter_paths, *outside_paths]
    if folder:
        skip.append(folder)
    notes: list[str] = []
    download = read_download(source, skip=skip)
    detected = detect_assignment(download, rubric, assignment, notes)
    if detected:
        download = read_download(source, expected=detected.table.submit, skip=skip)
    corpus, left_out = read_corpus(download, detected, folder, notes)
    outside = read_outside_work(outside_paths, detected, notes)
    if not corpus or len(corpus) + len(outside) < 2:
        raise InputError(_too_few_message(source, len(corpus), left_out))
    handed_out = {} if detected else drop_handed_out_files(corpus, notes)
    starter_code = read_starter(detected, starter_paths, handed_out)
    if download.unplaced:
        notes.append(f"Could not be placed with a student: {listing(download.unplaced)}.")

    ids = tuple(student.id for student in corpus)
    outside_ids = tuple(code.id for code in outside)
    corpus += outside
    scores = score_class(starter_code.remainder(student.files) for student in corpus)
    lowered = []
    for student_id, ceiling in zip(ids, scores.ceilings, strict=False):
        if ceiling <= MAJORITY_CEILING:
            lowered.append(student_id)
    notes += _warnings(ids, lowered, len(corpus))
    ranking = Ranking(ids, scores.rows, outside_ids)
    names = {student.id: student.name for student in corpus}
    found = Similarity(
        ranking.pairs(), ids, ranking.median, left_out, tuple(notes), names, outside_ids
    )
    if folder:
        page = similarity_page(
            corpus,
            starter_code,
            scores.common,
            ranking,
            found.pairs,
            top,
            title=detected.title if detected else Path(source).resolve().name,
            found=found,
            lowered=lowered,
            has_starter=bool(detected or starter_paths),
            has_dashboard=class_results_path(folder).is_file(),
        )
        table = csv_text(_csv_rows(found.pairs, names))
        with locked(folder):
            write_files({folder / "similarity.csv": table, folder / "similarity.html": page})
            refresh_dashboard(folder)
    return found


def _as_paths(given: Iterable[Path | str] | Path | str) -> list[Path]:
    if isinstance(given, Path | str):
        return [Path(given)]
    return list(map(Path, given))


def _check_options(folder: Path | None, top: int) -> None:
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --out needs a folder.")
    if top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")


def _too_few_message(source: Path | str, count: int, left_out: Mapping[str, str]) -> str:
    message = (
        f"{source} has {counted(count, 'submission')} with {language_titles()} source, "
        "and a comparison needs two."
    )
    for student, reason in list(left_out.items())[:_REASONS_SHOWN]:
        message += f"\n  {student}: {reason}"
    return message


def _warnings(ids: Sequence[str], lowered: Sequence[str], programs: int) -> Iterator[str]:
    """Yield a note for each reason to doubt this class's scores."""
    if programs == 2:
        yield "With only two submissions, nothing shows what is usual for this task."
    if 2 * len(lowered) > len(ids):
        yield (
            f"{len(lowered)} of {len(ids)} submissions have little beyond what most of the class "
            "wrote, so their scores are lowered. The task may leave little room, or they may all "
            "have one source: read a few."
        )


def _csv_rows(pairs: Sequence[Pair], names: Mapping[str, str]) -> Iterator[Sequence[str]]:
    yield "a", "b", "score", "percentile", "a_name", "b_name"
    for pair in pairs:
        figures = f"{pair.score:.6f}", f"{pair.percentile:.4f}"
        yield pair.a, pair.b, *figures, names[pair.a], names[pair.b]
