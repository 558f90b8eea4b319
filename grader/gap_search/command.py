"""`grader gaps`: let a class show which inputs its tests have left out."""

import contextlib
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path

from grader.classroom.batch import open_class
from grader.classroom.jobs.cores import choose_cores
from grader.classroom.jobs.local import default_jobs
from grader.code_wrapping import wrap_statement
from grader.errors import AssignmentError, InputError
from grader.gap_search.found import Gap, Gaps
from grader.gap_search.messages import PlayerSetup
from grader.gap_search.outcomes import Outcome
from grader.gap_search.players import PlayerProcess
from grader.gap_search.polling import Pollster
from grader.gap_search.polls import FEWEST_VOTERS, Difference, Judge
from grader.gap_search.preparation import Preparation, prepare
from grader.gap_search.report import TESTS, write_outputs
from grader.gap_search.search import Search
from grader.gap_search.writing import described, reproduction, suite_file
from grader.grading.grader import Grader
from grader.languages.interface import language_named
from grader.results import Failure, TestResult
from grader.rubric.load import load_rubric
from grader.rubric.model import Assignment
from grader.running.job_setup import hidden_paths, required_modules
from grader.running.suite_files import as_utf8
from grader.text import counted

MOST_JOBS = 4
"""The most by default. Each job keeps several processes, and all must fit in a small machine."""
_SMALL_CLASS = 20
_ALWAYS_WORTH_A_CORE = 1000
"""As tasks for `choose_cores`. Even one submission is thousands of round trips."""


def gaps(
    source: Path | str,
    out: Path | str,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    agreement: float = 95,
    variations: int | None = None,
    seconds: float = 600,
    seed: int = 0,
    jobs: int | None = None,
    require_sandbox: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
) -> Gaps:
    """Search a class for work that passes the tests and is wrong. `source` is as for `batch`.

    Writes `gaps.html`, `gaps.json` and `test_gaps.py` into `out`, and changes no grade. An input
    counts only if `agreement` percent of the submissions do on it what the reference does. Each
    function or class gets up to `variations` scripts: by default from 200 to 700, the more the
    fewer there are. `seconds` bounds the search, which begins once the tests have run. `progress`
    is called with a step's name, its work done, and its total.
    """
    source = Path(source).resolve()
    out = Path(out).resolve()
    _check_arguments(source, out, agreement, variations, seconds, jobs)
    download, opened = open_class(source, load_rubric(rubric), assignment, [out])
    if opened.reference is None:
        raise AssignmentError("A student kit has no reference to compare a class with.")
    if any(out / TESTS == path.resolve() for path in opened.files_of_kind("pytest")):
        raise InputError(
            f"{out / TESTS} is a suite of the rubric, and would be written over. "
            "Move it to your other tests, or give another --out."
        )
    progress = progress or (lambda step, done, total: None)
    # A folder of submissions may hold links to work that lies elsewhere.
    hide = [source, out, *(path.resolve() for path in source.glob("*") if path.is_symlink())]
    jobs = min(jobs or min(default_jobs(), MOST_JOBS), len(download.entries))
    make_grader = partial(Grader, require_sandbox=require_sandbox, hide=hide)
    prepared = prepare(opened, download.entries, out, make_grader, jobs, progress)

    judge = Judge(Fraction(str(agreement)) / 100)
    setup = _player_setup(opened, prepared, hide)
    cores = choose_cores(jobs, jobs * _ALWAYS_WORTH_A_CORE, language_named(opened.table.language))
    with contextlib.ExitStack() as stack:
        players = [PlayerProcess(setup, core) for core in cores]
        for player in players:
            stack.callback(player.close)
        pollster = Pollster(players, prepared, judge)
        search = Search(
            prepared,
            pollster,
            judge,
            seed=seed,
            seconds=seconds,
            test_seconds=opened.table.limits.seconds,
            progress=progress,
        )
        if len(prepared.programs) >= FEWEST_VOTERS:
            search.run(variations)

    tests, test_names = suite_file(search.gaps)
    found = Gaps(
        assignment=opened.name,
        title=opened.title,
        gaps=tuple(map(partial(_gap, opened), search.gaps, test_names)),
        reference_differs=tuple(_gap(opened, suspect, None) for suspect in search.suspects),
        agreement=agreement,
        seed=seed,
        scripts=search.tried,
        searched=tuple(prepared.programs),
        names={
            entry.id: "" if entry.name == entry.id else entry.name for entry in download.entries
        },
        left_out=prepared.left_out,
        unused_suites=prepared.recording.unused_suites,
        notes=tuple(_notes(prepared, search, pollster, judge, seconds)),
    )
    sources = {student: prepared.programs[student].files for student in found.students}
    write_outputs(found, tests, sources, opened, out)
    return found


def _check_arguments(
    source: Path,
    out: Path,
    agreement: float,
    variations: int | None,
    seconds: float,
    jobs: int | None,
) -> None:
    if not 50 < agreement <= 100:
        raise InputError(
            f"--agreement is a percentage above 50, such as 95, and not {agreement:g}."
        )
    for option, value in (("variations", variations), ("seconds", seconds), ("jobs", jobs)):
        if value is not None and not value > 0:
            raise InputError(f"--{option} must be more than 0, not {value:g}.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. --out needs a folder.")
    if source == out:
        raise InputError(f"The results would be written among the submissions in {source}.")


def _player_setup(assignment: Assignment, prepared: Preparation, hide: list[Path]) -> PlayerSetup:
    table = assignment.table
    return PlayerSetup(
        language=table.language,
        root=as_utf8(assignment.root),
        modules=sorted(required_modules(assignment)),
        hidden=hidden_paths(assignment, hide),
        permits=sorted(prepared.recording.permits),
        read_as_text=frozenset(prepared.recording.read_as_text),
        seconds=table.limits.seconds,
        memory_mb=table.limits.memory_mb,
    )


def _gap(assignment: Assignment, difference: Difference, test: str | None) -> Gap:
    execution = language_named(assignment.table.language).execution()

    def respelled(failure: Failure) -> Failure:
        """Give names, values and a script the language's own spelling, as for a failed test."""
        failed = TestResult(id="", outcome="failed", failure=failure)
        return execution.reword(assignment, failed).failure or failure

    def result(outcome: Outcome) -> str:
        text = described(outcome, difference)
        return respelled(Failure(message="", actual=text)).actual or text

    script = reproduction(difference)
    owner, dot, name = difference.script[-1].function.rpartition(".")
    own = respelled(Failure(message=f"`{name}`", reproduce=script))
    results = {student: result(outcome) for student, outcome in difference.actual.items()}
    return Gap(
        students=tuple(sorted(results)),
        reproduce="\n".join(map(wrap_statement, (own.reproduce or script).split("\n"))),
        expected=result(difference.expected),
        actual=Counter(results.values()).most_common(1)[0][0],
        results=results,
        function=owner + dot + own.message.strip("`"),
        agreeing=difference.agreeing,
        asked=difference.voters,
        test=test,
    )


def _notes(
    prepared: Preparation, search: Search, pollster: Pollster, judge: Judge, seconds: float
) -> list[str]:
    notes = []
    if not prepared.recording.seeds:
        return ["No suite has calls that can be varied, so nothing was searched."]
    passing = Counter(name for program in prepared.programs.values() for name in program.subjects)
    subjects = sorted(prepared.recording.tests.keys() - search.unrepeatable)
    too_few = [name for name in subjects if passing[name] < FEWEST_VOTERS]
    few = [name for name in subjects if FEWEST_VOTERS <= passing[name] < _SMALL_CLASS]
    if few:
        most = counted(max(passing[name] for name in few), "submission")
        notes.append(
            f"The evidence is thin: at most {most} pass the tests of {_listed(few)}. So few can "
            "agree by chance on what the task leaves open, so a right submission may be listed. "
            "A mistake that two share is missed."
        )
    if too_few:
        notes.append(
            f"The evidence is too thin to search {_listed(too_few)}: fewer than {FEWEST_VOTERS} "
            "submissions pass the tests."
        )
    if unrepeatable := sorted(search.unrepeatable | prepared.recording.unrepeatable):
        notes.append(
            f"Not searched: {_listed(unrepeatable)}. A script cannot repeat a call that needs a "
            "test's own files, input, functions or objects, or a long collection."
        )
    if judge.open:
        notes.append(
            f"The results of {_listed(sorted(judge.open))} were not compared, because the tests "
            "accept them in several forms or orders."
        )
    if pollster.ran_out:
        notes.append(
            f"The budget of {seconds:g} s ran out, so there may be more gaps, or smaller scripts. "
            "--seconds gives it more."
        )
    for student, reason in pollster.faults.items():
        notes.append(f"The search of {student} was cut short. {reason}")
    if not prepared.files_hidden:
        notes.append("This machine could not hide files from the submissions.")
    return notes


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
