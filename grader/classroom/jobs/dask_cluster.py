"""Run jobs on the workers of a Dask cluster, which share no disk with us.

A worker starts the same job process as a local run does, so student code never runs in a process
that holds a connection to the scheduler.
"""

import contextlib
import hashlib
import os
import queue
import shutil
import socket
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker
from distributed.comm.addressing import parse_address
from distributed.comm.registry import get_backend

from grader.classroom.jobs.local import JobProcess
from grader.classroom.jobs.messages import REPORTS, Answer, Graded, Setup, Task, Ungraded
from grader.errors import AssignmentError, GraderError, InputError
from grader.files.storage import write_files
from grader.grading import Grader, tests_by_id
from grader.languages.interface import source_suffixes
from grader.rubric.load import load_rubric
from grader.rubric.model import Assignment
from grader.rubric.paths import list_files
from grader.running.messages import ReferenceRun
from grader.running.reference_run import course_files
from grader.running.suite_files import relative_path
from grader.suggestions import listing

_SECONDS_TO_CONNECT = 15
_SECONDS_FOR_A_WORKER = 120


class _Course(WorkerPlugin):
    """The assignment and its tests. Dask gives them to each worker, even one that joins late."""

    def __init__(self, setup: Setup, baseline: ReferenceRun, name: str) -> None:
        self.name = name
        self._setup = setup
        assignment = setup.assignment
        self._sources = _other_assignments(assignment) | course_files(assignment, baseline)
        self._tests = {
            (suite.name, test)
            for suite in assignment.table.suites
            for test in tests_by_id(assignment, suite, baseline)
        }

    def setup(self, worker: Any) -> None:
        self._home = Path(tempfile.mkdtemp(prefix="grader-", dir=worker.local_directory))
        assignment = self._setup.assignment
        # Tests may lie above the rubric, as `../tests`.
        root = self._home.joinpath("course", *["_"] * max(n.count("../") for n in self._sources))

        def moved(path: Path | str) -> Path:
            relative = os.path.relpath(path, assignment.root) if isinstance(path, Path) else path
            return Path(os.path.normpath(root / relative))

        root.mkdir(parents=True)
        write_files({moved(name): data for name, data in self._sources.items()})
        files = {name: tuple(map(moved, each)) for name, each in assignment.test_files.items()}
        self._here = replace(
            self._setup,
            assignment=replace(assignment, rubric=moved(assignment.rubric), test_files=files),
            out=self._home / "out",
            hide=(self._home, *filter(os.path.exists, (assignment.root, *self._setup.hide))),
        )
        self._idle: queue.SimpleQueue[JobProcess] = queue.SimpleQueue()
        self._jobs: list[JobProcess] = []

    def teardown(self, worker: Any) -> None:
        for job in self._jobs:
            job.close()
        shutil.rmtree(self._home, ignore_errors=True)

    @contextlib.contextmanager
    def job(self) -> Iterator[JobProcess]:
        try:
            job = self._idle.get_nowait()
        except queue.Empty:
            self._jobs.append(job := JobProcess(self._here))
        try:
            yield job
        finally:
            self._idle.put(job)

    def grade(self, task: Task, record: bytes | None) -> tuple[Answer, list[bytes]]:
        out = self._here.out
        if record:
            write_files({task.record(out): record})
        with self.job() as job:
            answer = job.do(task)
        contents = [path.read_bytes() for path in _made(task, out) if isinstance(answer, Graded)]
        for path in _made(task, out):
            path.unlink(missing_ok=True)
        if isinstance(answer, Graded):
            self._check_tests(answer)
        return answer, contents

    def _check_tests(self, answer: Graded) -> None:
        """Tests that skip for want of a library would change what each of the others is worth."""
        ran = {(suite.name, test.id) for suite in answer.results[0].suites for test in suite.tests}
        if odd := sorted(test for _, test in ran ^ self._tests):
            raise AssignmentError(
                f"The worker on {socket.gethostname()} does not run the same tests as this "
                f"machine, so its grades would differ: {listing(odd)}. Install the tests' "
                "libraries there, and keep the files that they look for in their own folder."
            )


def _other_assignments(assignment: Assignment) -> dict[str, bytes]:
    """Work for the wrong assignment is known by the rubric and by the names in its templates."""
    files = {}
    tables = load_rubric(assignment.rubric).table.assignments
    for table in tables.values() if len(tables) > 1 else ():
        with contextlib.suppress(OSError):
            for path in list_files(assignment.root / table.template).values():
                if path.suffix in source_suffixes():
                    files[relative_path(path, assignment)] = path.read_bytes()
    return files | {assignment.rubric.name: assignment.rubric.read_bytes()}


def _made(task: Task, out: Path) -> list[Path]:
    """The files that grading writes. Only their contents travel, so no worker picks a path here."""
    reports = [each.home(out) / name for each in task.recipients for name in REPORTS]
    return [*reports, task.record(out)]


def _course(name: str) -> _Course:
    course = get_worker().plugins[name]
    assert isinstance(course, _Course)
    return course


def _prepare(name: str) -> None:
    with _course(name).job() as job:
        job.prepare()


def _grade(name: str, parcel: "_Parcel") -> tuple[Answer, list[bytes]]:
    return _course(name).grade(parcel.task, parcel.record)


class _Parcel:
    """Dask would search a dataclass's fields for tasks of its own."""

    def __init__(self, task: Task, out: Path) -> None:
        self.task = replace(task, tree=dict(task.entry.tree()))
        self.record = task.record(out).read_bytes() if task.record(out).is_file() else None


def run_on_cluster(
    setup: Setup, tasks: Sequence[Task], address: str, begin: Callable[[], None]
) -> Generator[tuple[Task, Answer], None, None]:
    """As `run_locally`. The reports are written on this machine."""
    # Under one name for one class folder, a new run clears away what a killed one left.
    name = "grader-" + hashlib.sha256(os.fsencode(f"{socket.gethostname()}{setup.out}")).hexdigest()
    # Dask's own calls carry no types.
    connect: Any = Client
    try:
        # Dask meets an unknown protocol with a long wait and a traceback.
        get_backend(parse_address(address)[0])
        client = connect(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            # The reference run shows which of the course's files the tests use.
            with Grader(setup.assignment, hide=setup.hide) as grader:
                course = _Course(setup, grader.baseline(), name)
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            client.register_plugin(course, name=name)
            client.submit(_prepare, name, pure=False).result()
            begin()
            yield from _stream(client, name, tasks, setup.out)
        except (AssignmentError, GraderError, InputError):
            raise
        except Exception as error:
            raise GraderError(
                f"The cluster at {address} failed ({type(error).__name__}: {error}). It needs a "
                "worker, and this version of the grader on every machine. Run again to go on."
            ) from error
        finally:
            with contextlib.suppress(Exception):  # The scheduler may be gone.
                if client.status == "running":
                    client.unregister_worker_plugin(name)


def _stream(
    client: Any, name: str, tasks: Sequence[Task], out: Path
) -> Iterator[tuple[Task, Answer]]:
    """Few tasks are under way at once, so that the class is never in memory."""
    waiting = list(reversed(tasks))
    under_way: dict[Any, Task] = {}
    collect: Any = as_completed
    finished = collect(loop=client.loop)
    while waiting or under_way:
        room = 2 * sum(client.nthreads().values()) + 2
        while waiting and len(under_way) < room:
            task = waiting.pop()
            try:
                future = client.submit(_grade, name, _Parcel(task, out), pure=False)
            except InputError as error:
                yield task, Ungraded(str(error), is_fault=False)
            else:
                under_way[future] = task
                finished.add(future)
        for future in finished.next_batch() if under_way else ():
            task = under_way.pop(future)
            try:
                answer, contents = future.result()
            except KilledWorker:
                answer, contents = Ungraded("Each worker that took it died.", is_fault=True), []
            future.release()
            write_files(dict(zip(_made(task, out), contents, strict=False)))
            yield task, answer
