"""Runs the tests: on the reference to record their calls, and on the class to see who passes."""

import contextlib
import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.downloads.reader import Entry
from grader.classroom.jobs.main import stored_runs
from grader.errors import GraderError, InputError
from grader.gap_search.players import share_out
from grader.gap_search.scripts import Named, Script, subjects_of
from grader.gap_search.seeds import classes_read_as_text, functions_called, seeds_of
from grader.grading.grader import Grader, calls_of, tests_by_id
from grader.intake.reader import take_submission
from grader.languages.interface import language_named
from grader.rubric.model import Assignment, Suite
from grader.running.messages import Run
from grader.running.program import program_of, working_files_of

_TestName = tuple[str, str]
"""A suite's name, and a test's ID in it."""


@dataclass
class Recording:
    """What the tests did with the reference."""

    seeds: dict[Script, float] = field(default_factory=dict)
    """Each with the reference's CPU seconds in its test."""
    tests: dict[str, set[_TestName]] = field(default_factory=lambda: defaultdict(set))
    """The tests that call each function or class."""
    unrepeatable: set[str] = field(default_factory=set)
    """The functions that the tests call only in ways that no script can."""
    read_as_text: set[str] = field(default_factory=set)
    permits: set[str] = field(default_factory=set)
    unused_suites: dict[str, str] = field(default_factory=dict)
    """Why each of these suites gave no seed."""


@dataclass(frozen=True)
class Program:
    """The reference or a submission, ready to run."""

    files: dict[str, bytes]
    """As they were handed in."""
    built: dict[str, bytes]
    working_files: dict[str, bytes]
    subjects: frozenset[str] = frozenset()
    """The functions and classes of which it passes every test."""


@dataclass
class Preparation:
    """All that the search starts from."""

    recording: Recording
    reference: Program
    programs: dict[str, Program] = field(default_factory=dict)
    """By the ID of their entry in the download."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each other entry cannot be searched."""
    files_hidden: bool = True


def prepare(
    assignment: Assignment,
    entries: Sequence[Entry],
    out: Path,
    make_grader: Callable[[Assignment], Grader],
    jobs: int,
    progress: Callable[[str, int, int], None],
) -> Preparation:
    """Record the reference and test the class. Runs that the class folder `out` has are reused."""
    assert assignment.reference
    # The structure rules make a run sample live objects, which would only waste time here.
    table = replace(assignment.table, structure=None)
    without_structure = Assignment(**{**vars(assignment), "table": table})
    known = {key: _failures(run) for key, run in stored_runs(out)}
    with contextlib.ExitStack() as stack:
        graders = [stack.enter_context(make_grader(without_structure)) for _ in range(jobs)]
        as_in_batch = stack.enter_context(make_grader(assignment))  # only for its keys
        recording = _record(assignment, graders[0])
        for grader in (*graders[1:], as_in_batch):
            grader.adopt(graders[0].baseline())
        prepared = Preparation(recording, _program(assignment, assignment.reference))
        prepared.files_hidden = graders[0].sandbox().files_hidden
        if not recording.seeds:
            return prepared
        needed = {name for tests in recording.tests.values() for _, name in tests}

        def test(grader: Grader, entry: Entry) -> Program | str:
            try:
                submission = take_submission(entry.name, entry.tree(), assignment)
                failed = known.get(as_in_batch.run_key(submission)) if known else None
                if failed is None:
                    run = grader.run(submission, select=needed.__contains__, second_try=False)
                    failed = _failures(run)
                passed = [name for name, tests in recording.tests.items() if not tests & failed]
                if not passed:
                    return "It fails a test of each function or class."
                return _program(assignment, submission.files, frozenset(passed))
            except (InputError, GraderError) as error:
                return str(error)

        for done, found in enumerate(share_out(graders, entries, test)):
            if isinstance(found, Program):
                prepared.programs[entries[done].id] = found
            else:
                prepared.left_out[entries[done].id] = found
            progress("Running the tests", done + 1, len(entries))
    return prepared


def _record(assignment: Assignment, grader: Grader) -> Recording:
    recording = Recording()
    for suite in assignment.table.suites:
        if suite.kind != "pytest":
            recording.unused_suites[suite.name] = f"its kind is `{suite.kind}`"
        elif suite.isolation == "shared":
            recording.unused_suites[suite.name] = "shared isolation records no calls"
    suites = [each for each in assignment.table.suites if each.name not in recording.unused_suites]
    tests = {
        (suite.name, name): (suite, test)
        for suite in suites
        for name, test in tests_by_id(assignment, suite, grader.baseline()).items()
    }
    calls = calls_of(grader, list(tests.values()))
    used: list[Suite] = []
    for name, (suite, test) in tests.items():
        steps = pickle.loads(calls[test.key]) if calls.get(test.key) else []
        recording.read_as_text |= classes_read_as_text(steps)
        recording.unrepeatable |= functions_called(steps)
        recording.permits.update(test.permits)
        for seed in seeds_of(steps):
            used.append(suite)
            recording.seeds[seed] = max(test.seconds, recording.seeds.get(seed, 0))
            for subject in subjects_of(seed):
                recording.tests[subject].add(name)
    values = [value for seed in recording.seeds for call in seed for value in call.values()]
    recording.unrepeatable -= {value.code for value in values if isinstance(value, Named)}
    for suite in suites:
        if suite not in used:
            recording.unused_suites[suite.name] = (
                "it makes no call that a script could repeat without the test's own files, "
                "functions or objects"
            )
    return recording


def _failures(run: Run) -> set[_TestName]:
    return {
        (suite, test.id)
        for suite, tests in run.suites.items()
        for test in tests
        if test.outcome != "passed" or test.second_try
    }


def _program(
    assignment: Assignment, files: dict[str, bytes], subjects: frozenset[str] = frozenset()
) -> Program:
    program = program_of(assignment, files)
    built = language_named(assignment.table.language).execution().build(assignment, program)
    return Program(files, built, working_files_of(assignment, program), subjects)
