"""The program that runs inside a job. It keeps one `Grader`, and grades one task at a time."""

import _thread
import contextlib
import gc
import hashlib
import os
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from grader.classroom.class_results import STATE_FOLDER
from grader.classroom.jobs.messages import (
    REFERENCE_RUN,
    REPORTS,
    Answer,
    BatchSettings,
    Graded,
    Recipient,
    Request,
    Task,
    Ungraded,
)
from grader.errors import AssignmentError, GraderError, InputError
from grader.files.storage import write_file
from grader.fingerprint import code_fingerprint
from grader.grading.assessment import assess
from grader.grading.grader import Grader
from grader.intake.reader import take_submission
from grader.marks.marked_results import with_marks
from grader.marks.scheme import scheme_of
from grader.reports.formats.html import write_reports
from grader.results import Diagnosis, Results, load_results
from grader.running.messages import Run
from grader.scoring import score
from grader.submission import Submission

FORMAT = 1
"""The version of a stored run."""
_ALLOCATIONS_PER_COLLECTION = 50_000


class _StoredRun(msgspec.Struct, frozen=True):
    """A stored run. It holds hidden tests' output, so it lies outside the student's folder."""

    format: int
    key: str
    """`Grader.run_key` of the submission. The run is valid only while that stays the same."""
    run: Run
    stamp: str
    """A hash of the reports that were made from it, and of all that they were made from."""
    diagnoses: tuple[Diagnosis, ...] = ()
    diagnoses_key: str = ""
    """A hash of what the diagnoses depend on besides the run. Points are not in it."""


class TaskGrader:
    """Grades the tasks of one job, and writes their reports. It lives as long as the job.

    It does no more than a task needs. If the stored run still fits the submission and the tests,
    no student code runs. If the reports on disk are up to date too, they are not written again.
    """

    def __init__(self, settings: BatchSettings, grader: Grader) -> None:
        self._settings = settings
        self._grader = grader
        assignment = settings.assignment
        self._scheme = scheme_of(assignment.table)
        suites = [(each.name, each.judges, each.visibility) for each in assignment.table.suites]
        diagnosed_with = msgspec.json.encode([suites, assignment.template, settings.experiments])
        self._diagnoses_key = hashlib.sha256(diagnosed_with).hexdigest()
        shared = [assignment.table, self._diagnoses_key, settings.reveal, code_fingerprint()]
        self._shared_hash = hashlib.sha256(msgspec.json.encode(shared))

    def grade(self, task: Task) -> Answer:
        assignment = self._settings.assignment
        try:
            tree = task.entry.tree() if task.tree is None else task.tree
            submission = take_submission(task.name, tree, assignment)
        except InputError as error:
            return Ungraded(str(error), is_fault=False)
        key = self._grader.run_key(submission)
        path = task.stored_run_path(self._settings.out)
        stored = _read_stored_run(path, key)
        if stored and stored.stamp == self._stamp(task, submission):
            return Graded(tuple(map(self._existing_results, task.recipients)), ran=False)
        run = stored.run if stored else self._grader.run(submission)
        diagnoses = None
        if stored and stored.diagnoses_key == self._diagnoses_key:
            diagnoses = stored.diagnoses

        def diagnose(submission: Submission, results: Results) -> tuple[Diagnosis, ...]:
            nonlocal diagnoses
            if diagnoses is None:
                diagnoses = self._grader.diagnose(submission, results)
            return diagnoses

        shared = assess(assignment, submission, run, diagnose)
        results = tuple(self._report(shared, task, recipient) for recipient in task.recipients)
        stamp = self._stamp(task, submission)
        kept = _StoredRun(FORMAT, key, run, stamp, diagnoses or (), self._diagnoses_key)
        write_file(path, msgspec.json.encode(kept))
        return Graded(results, ran=stored is None)

    def _existing_results(self, recipient: Recipient) -> Results:
        folder = recipient.report_folder(self._settings.out)
        return _without_details(load_results(folder / "results.json"))

    def _report(self, shared: Results, task: Task, recipient: Recipient) -> Results:
        """Write one student's reports: the group's, with that student's adjustments and marks."""
        notes = (*task.entry.notes, *shared.notes)
        if task.entry.marked_late:
            notes = ("The LMS marked this work as late.", *notes)
        results = replace(shared, adjustments=recipient.adjustments, notes=notes)
        if recipient.adjustments:
            results = score(results, self._settings.assignment.table)
        results = with_marks(results, self._scheme, recipient.marks)
        folder = recipient.report_folder(self._settings.out)
        write_reports(results, folder, reveal=self._settings.reveal, links=recipient.links)
        return _without_details(results)

    def _stamp(self, task: Task, submission: Submission) -> str:
        """The value for `_StoredRun.stamp`, from the reports as they are on disk now."""
        digest = self._shared_hash.copy()
        digest.update(msgspec.json.encode([submission, task.recipients, task.entry.notes]))
        for recipient in task.recipients:
            folder = recipient.report_folder(self._settings.out)
            for name in REPORTS:
                with contextlib.suppress(OSError):
                    digest.update((folder / name).read_bytes())
        return digest.hexdigest()


def _read_stored_run(path: Path, key: str | None = None) -> _StoredRun | None:
    """None if it is missing, damaged or out of date. Running the submission again fixes each."""
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_StoredRun)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None
    if stored.format != FORMAT or key not in (None, stored.key):
        return None
    return stored


def stored_runs(out: Path) -> Iterator[tuple[str, Run]]:
    """Yield each run that a class folder holds, with the `Grader.run_key` that it is valid for."""
    for path in (out / STATE_FOLDER / "runs").glob("*.json"):
        stored = _read_stored_run(path)
        if stored:
            yield stored.key, stored.run


def _without_details(results: Results) -> Results:
    """The results without the sources, output and failures, which no gradebook needs."""
    suites = []
    for suite in results.suites:
        tests = tuple(replace(test, failure=None, output="") for test in suite.tests)
        suites.append(replace(suite, tests=tests))
    return replace(results, suites=tuple(suites), diagnoses=(), sources={}, origins={})


class _RequestHandler:
    """Answers requests in the order that `messages.py` gives. `cleanup` closes its `Grader`."""

    _grader: Grader
    _task_grader: TaskGrader

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self._cleanup = cleanup

    def reply_to(self, request: Request) -> Answer | Exception | None:
        try:
            if isinstance(request, BatchSettings):
                self._start(request)
            elif request == REFERENCE_RUN:
                self._load_reference_run()
            else:
                return self._task_grader.grade(request)
        except (AssignmentError, InputError, GraderError) as error:
            if isinstance(request, Task):
                # Once the reference has passed, nothing about one submission may stop the run.
                return GraderError(str(error))
            return error
        except Exception as error:
            traceback.print_exc()
            return GraderError(f"The grader failed with {type(error).__name__}: {error}")
        return None

    def _start(self, settings: BatchSettings) -> None:
        grader = Grader(
            settings.assignment,
            require_sandbox=settings.require_sandbox,
            hide=settings.hide,
            experiments=settings.experiments,
        )
        self._grader = self._cleanup.enter_context(grader)
        self._grader.warm()
        self._task_grader = TaskGrader(settings, self._grader)

    def _load_reference_run(self) -> None:
        self._grader.baseline()
        # Otherwise each syntax tree would make the garbage collector scan all that is loaded.
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)


def serve() -> None:
    """Answer the requests on standard input until it closes.

    Both ends of these pipes are the grader's own. No submission can reach them.
    """
    # Move the pipes off the standard streams, where a stray print or a child could disturb them.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError), contextlib.ExitStack() as cleanup:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
        handler = _RequestHandler(cleanup)
        while True:
            request = inbox.get()
            if request is None:
                break
            reply = handler.reply_to(request)
            with open(replies, "wb", closefd=False) as stream:
                pickle.dump(reply, stream)


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[Request | None]") -> None:
    """Queue each request, and interrupt the main thread when the pipe closes.

    It closes when the run ends or is killed, and no job may outlive the run and go on writing.
    """
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    else:
        _thread.interrupt_main()
        inbox.put(None)
