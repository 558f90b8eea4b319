"""The inside of a job: one process with one warm grader, which takes a submission at a time."""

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
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec.structs import replace

from grader.classroom.jobs.messages import REPORTS, Answer, Graded, Recipient, Setup, Task, Ungraded
from grader.errors import AssignmentError, GraderError, InputError
from grader.files.storage import write_file
from grader.fingerprint import code_fingerprint
from grader.grading import Grader, assess
from grader.intake.reader import take_submission
from grader.reports.formats.html import write_reports
from grader.results import Results, load_results
from grader.running.messages import Run
from grader.scoring import score
from grader.submission import Submission

FORMAT = 1


class _Record(msgspec.Struct, frozen=True):
    """A stored run. It holds hidden tests' output, so it lies outside the student's folder."""

    format: int
    key: str
    run: Run
    stamp: str
    """A hash of the reports that were made from it, and of all that they were made from."""


class Job:
    def __init__(self, setup: Setup, grader: Grader) -> None:
        self._setup = setup
        self._grader = grader
        assignment = setup.assignment
        basis = [assignment.table, assignment.template, setup.reveal, code_fingerprint()]
        self._basis = hashlib.sha256(msgspec.json.encode(basis))

    def do(self, task: Task) -> Answer:
        assignment, out = self._setup.assignment, self._setup.out
        try:
            tree = task.entry.tree() if task.tree is None else task.tree
            submission = take_submission(task.name, tree, assignment)
        except InputError as error:
            return Ungraded(str(error), is_fault=False)
        key = self._grader.run_key(submission)
        record = _read_record(task.record(out), key)
        if record and record.stamp == self._stamp(task, submission):
            kept = [load_results(each.home(out) / "results.json") for each in task.recipients]
            return Graded(tuple(map(_outline, kept)), ran=False)
        run = record.run if record else self._grader.run(submission)
        shared = assess(assignment, submission, run)
        results = tuple(self._report(shared, task, each) for each in task.recipients)
        stamp = self._stamp(task, submission)
        write_file(task.record(out), msgspec.json.encode(_Record(FORMAT, key, run, stamp)))
        return Graded(results, ran=record is None)

    def _report(self, shared: Results, task: Task, recipient: Recipient) -> Results:
        notes = (*task.entry.notes, *shared.notes)
        results = replace(shared, adjustments=recipient.adjustments, notes=notes)
        if recipient.adjustments:
            results = score(results, self._setup.assignment.table)
        write_reports(results, recipient.home(self._setup.out), reveal=self._setup.reveal)
        return _outline(results)

    def _stamp(self, task: Task, submission: Submission) -> str:
        digest = self._basis.copy()
        digest.update(msgspec.json.encode([submission, task.recipients, task.entry.notes]))
        for recipient in task.recipients:
            for name in REPORTS:
                with contextlib.suppress(OSError):
                    digest.update((recipient.home(self._setup.out) / name).read_bytes())
        return digest.hexdigest()


def _read_record(path: Path, key: str) -> _Record | None:
    """Whatever is wrong with a stored run, running the submission again mends it."""
    try:
        record = msgspec.json.decode(path.read_bytes(), type=_Record)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None
    return record if (record.format, record.key) == (FORMAT, key) else None


def _outline(results: Results) -> Results:
    suites = tuple(
        replace(suite, tests=tuple(replace(test, failure=None, output="") for test in suite.tests))
        for suite in results.suites
    )
    return replace(results, suites=suites, sources={}, origins={})


def serve() -> None:
    """Answer a `Setup`, then "baseline", and then each `Task`, until standard input closes.

    Both ends of these pipes are the grader's own. No submission can reach them.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError), contextlib.ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
        while (request := inbox.get()) is not None:
            reply: Answer | Exception | None = None
            try:
                if isinstance(request, Setup):
                    grader = stack.enter_context(
                        Grader(
                            request.assignment,
                            require_sandbox=request.require_sandbox,
                            hide=request.hide,
                        )
                    )
                    grader.warm()
                    job = Job(request, grader)
                elif request == "baseline":
                    grader.baseline()
                    # Or each syntax tree would have the collector go through all that is loaded.
                    gc.freeze()
                    gc.set_threshold(50_000)
                else:
                    reply = job.do(request)
            except (AssignmentError, InputError, GraderError) as error:
                # Once the reference has passed, nothing about one submission may stop the run.
                reply = GraderError(str(error)) if isinstance(request, Task) else error
            except Exception as error:
                traceback.print_exc()
                reply = GraderError(f"The grader failed with {type(error).__name__}: {error}")
            with open(replies, "wb", closefd=False) as stream:
                pickle.dump(reply, stream)


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the run ends or is killed. No job may outlive it and write on."""
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    else:
        _thread.interrupt_main()
        inbox.put(None)
