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
from grader.classroom.jobs.messages import REPORTS, Answer, BatchSettings, Graded, Task, Ungraded
from grader.errors import AssignmentError, GraderError, InputError
from grader.files.storage import write_files
from grader.grading.grader import Grader, tests_by_id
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


class _AssignmentPlugin(WorkerPlugin):
    """Brings the assignment to each worker, even one that joins late, and runs jobs there.

    It is made in the grader, from where Dask sends a copy to each worker. There Dask calls `setup`,
    the worker's threads call `grade`, and Dask calls `teardown` when the run ends.
    """

    def __init__(self, settings: BatchSettings, reference_run: ReferenceRun, name: str) -> None:
        self.name = name
        self._settings = settings
        assignment = settings.assignment
        # By their paths from the rubric's folder.
        self._files = _other_assignments(assignment) | course_files(assignment, reference_run)
        self._expected_tests = set()
        for suite in assignment.table.suites:
            for test in tests_by_id(assignment, suite, reference_run):
                self._expected_tests.add((suite.name, test))

    def setup(self, worker: Any) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="grader-", dir=worker.local_directory))
        # If the worker does share our disk, the originals must be hidden too.
        originals = (self._settings.assignment.root, *self._settings.hide)
        self._worker_settings = replace(
            self._settings,
            assignment=self._unpack_assignment(),
            out=self._folder / "out",
            hide=(self._folder, *filter(os.path.exists, originals)),
        )
        self._idle: queue.SimpleQueue[JobProcess] = queue.SimpleQueue()
        self._jobs: list[JobProcess] = []

    def teardown(self, worker: Any) -> None:
        for job in self._jobs:
            job.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextlib.contextmanager
    def job(self) -> Iterator[JobProcess]:
        """Borrow an idle job, or start one if all are busy."""
        try:
            job = self._idle.get_nowait()
        except queue.Empty:
            job = JobProcess(self._worker_settings)
            self._jobs.append(job)
        try:
            yield job
        finally:
            self._idle.put(job)

    def grade(self, task: Task, stored_run: bytes | None) -> tuple[Answer, list[bytes]]:
        """The answer, and the contents of the task's `_output_files` if it was graded."""
        out = self._worker_settings.out
        if stored_run:
            write_files({task.stored_run_path(out): stored_run})
        with self.job() as job:
            answer = job.grade(task)
        paths = _output_files(task, out)
        contents = []
        if isinstance(answer, Graded):
            contents = [path.read_bytes() for path in paths]
        for path in paths:
            path.unlink(missing_ok=True)
        if isinstance(answer, Graded):
            self._check_tests(answer)
        return answer, contents

    def _unpack_assignment(self) -> Assignment:
        """Write the course's files on this worker, and return the assignment that uses them."""
        assignment = self._settings.assignment
        # Tests may lie above the rubric, as `../tests`, so the rubric goes that many levels down.
        levels = max(name.count("../") for name in self._files)
        root = self._folder.joinpath("course", *["_"] * levels)

        def on_worker(path: Path | str) -> Path:
            if isinstance(path, Path):
                path = os.path.relpath(path, assignment.root)
            return Path(os.path.normpath(root / path))

        root.mkdir(parents=True)
        write_files({on_worker(name): data for name, data in self._files.items()})
        test_files = {}
        for suite, paths in assignment.test_files.items():
            test_files[suite] = tuple(map(on_worker, paths))
        return replace(assignment, rubric=on_worker(assignment.rubric), test_files=test_files)

    def _check_tests(self, answer: Graded) -> None:
        """Tests that skip for want of a library would change what each of the others is worth."""
        ran = set()
        for suite in answer.results[0].suites:
            for test in suite.tests:
                ran.add((suite.name, test.id))
        differing = sorted(test for _, test in ran ^ self._expected_tests)
        if differing:
            raise AssignmentError(
                f"The worker on {socket.gethostname()} does not run the same tests as this "
                f"machine, so its grades would differ: {listing(differing)}. Install the tests' "
                "libraries there, and keep the files that they look for in their own folder."
            )


def _other_assignments(assignment: Assignment) -> dict[str, bytes]:
    """The rubric and its templates' sources, by which work for the wrong assignment is known."""
    files = {}
    tables = load_rubric(assignment.rubric).table.assignments
    if len(tables) > 1:
        for table in tables.values():
            with contextlib.suppress(OSError):
                for path in list_files(assignment.root / table.template).values():
                    if path.suffix in source_suffixes():
                        files[relative_path(path, assignment)] = path.read_bytes()
    files[assignment.rubric.name] = assignment.rubric.read_bytes()
    return files


def _output_files(task: Task, out: Path) -> list[Path]:
    """The files that grading writes. Only their contents travel, so no worker picks a path here."""
    paths = []
    for recipient in task.recipients:
        for name in REPORTS:
            paths.append(recipient.report_folder(out) / name)
    return [*paths, task.stored_run_path(out)]


class _PackedTask:
    """A task with its files and its stored run, ready to send to a worker.

    It is no dataclass, because Dask would search a dataclass's fields for tasks of its own.
    """

    def __init__(self, task: Task, out: Path) -> None:
        self.task = replace(task, tree=task.entry.tree())
        path = task.stored_run_path(out)
        self.stored_run = path.read_bytes() if path.is_file() else None


def _plugin_on_worker(name: str) -> _AssignmentPlugin:
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, _AssignmentPlugin)
    return plugin


def _prepare_on_worker(name: str) -> None:
    with _plugin_on_worker(name).job() as job:
        job.prepare()


def _grade_on_worker(name: str, packed: _PackedTask) -> tuple[Answer, list[bytes]]:
    return _plugin_on_worker(name).grade(packed.task, packed.stored_run)


def run_on_cluster(
    settings: BatchSettings, tasks: Sequence[Task], address: str, begin: Callable[[], None]
) -> Generator[tuple[Task, Answer], None, None]:
    """Do what `run_locally` does, on the cluster at `address`. The reports are written here."""
    # Under one name for one class folder, a new run clears away what a killed one left.
    class_folder = os.fsencode(f"{socket.gethostname()}{settings.out}")
    name = "grader-" + hashlib.sha256(class_folder).hexdigest()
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
            with Grader(settings.assignment, hide=settings.hide) as grader:
                plugin = _AssignmentPlugin(settings, grader.baseline(), name)
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            client.register_plugin(plugin, name=name)
            client.submit(_prepare_on_worker, name, pure=False).result()
            begin()
            yield from _grade_all(client, name, tasks, settings.out)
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


def _grade_all(
    client: Any, name: str, tasks: Sequence[Task], out: Path
) -> Iterator[tuple[Task, Answer]]:
    """Yield each task with its answer. Few are sent at once, so the class is never in memory."""
    waiting = list(reversed(tasks))
    under_way: dict[Any, Task] = {}
    collect: Any = as_completed
    finished = collect(loop=client.loop)
    while waiting or under_way:
        # A task for each thread, one more waiting for it, and two to spare.
        room = 2 * sum(client.nthreads().values()) + 2
        while waiting and len(under_way) < room:
            task = waiting.pop()
            try:
                future = client.submit(_grade_on_worker, name, _PackedTask(task, out), pure=False)
            except InputError as error:
                yield task, Ungraded(str(error), is_fault=False)
            else:
                under_way[future] = task
                finished.add(future)
        if not under_way:
            break
        for future in finished.next_batch():
            task = under_way.pop(future)
            try:
                answer, contents = future.result()
            except KilledWorker:
                answer = Ungraded("Each worker that took it died.", is_fault=True)
                contents = []
            future.release()
            write_files(dict(zip(_output_files(task, out), contents, strict=False)))
            yield task, answer
