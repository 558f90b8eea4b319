"""Audits the files that a test opens, and the code and the processes that it runs.

A test runs unconfined, so an audit hook keeps it from running a submission's code, and from opening
a course file that the reference run did not open: the path may have come from the submission.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from errno import EACCES
from types import FrameType
from typing import Any

from grader.boundary.code_origin import CodeOrigin, module_of, outside_caller
from grader.boundary.faults import Fault, unsupported
from grader.boundary.guards.evaluation import vet
from grader.boundary.guards.policy import Policy
from grader.boundary.working_folder import WorkingFolder
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGES = ("os.remove", "os.rename", "os.rmdir", "os.truncate", "os.chmod", "shutil.rmtree")
_PROCESSES = (
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork"),
    "os.forkpty",
)
_STATE_CHANGES = ("os.putenv", "os.unsetenv", "os.chdir")
_EVENTS = frozenset({"open", "compile", "exec", *_CHANGES, *_PROCESSES, *_STATE_CHANGES})
_IMPORT_MACHINERY = ("_bootstrap_external", ".rewrite")


class GuardSwitch:
    """Says whether the tests' code is running. An audit hook cannot be removed, so it asks this."""

    def __init__(self) -> None:
        self.is_on = False

    def on(self) -> AbstractContextManager[None]:
        return self._turned(True)

    def off(self) -> AbstractContextManager[None]:
        """Suspend the audit, for the grader's own files and processes."""
        return self._turned(False)

    @contextmanager
    def _turned(self, is_on: bool) -> Iterator[None]:
        before = self.is_on
        self.is_on = is_on
        try:
            yield
        finally:
            self.is_on = before


class FileGuard:
    """The audit hook of a test process. It refuses something only while `switch` is on."""

    def __init__(
        self,
        policy: Policy,
        switch: GuardSwitch,
        origin: CodeOrigin,
        folder: WorkingFolder,
        protected: Iterable[str],
        refuse: Callable[[Fault], Any],
        on_state_change: Callable[[], None],
    ) -> None:
        """`on_state_change` hears of changes to the environment and the current folder."""
        self.policy = policy
        self._switch = switch
        self._origin = origin
        self._folder = folder
        self._protected = tuple(os.path.realpath(path) + os.sep for path in protected)
        self._refuse = refuse
        self._on_state_change = on_state_change
        self._compiled = False
        """The source that was last compiled is a file of the program."""
        audit = self._audit

        # Called for every `id()`, so it is kept as short as can be.
        def hook(event: str, details: tuple[Any, ...]) -> None:
            if event in _EVENTS:
                audit(event, details)

        sys.addaudithook(hook)

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event in _STATE_CHANGES:
            self._on_state_change()
        elif not self._switch.is_on:
            return
        elif event == "open":
            self._touch(details[0], "writes" if details[2] & _WRITING else "reads")
        elif event in _CHANGES:
            self._touch(details[0], "writes")
            if event == "os.rename":
                self._touch(details[1], "writes")
        elif event in _PROCESSES:
            self._refuse(
                unsupported(
                    "starts a process, where a submission's code would run unconfined",
                    'Run a submitted script as `subprocess.run([sys.executable, "name.py"])`, '
                    "or with `runpy`.",
                )
            )
        elif event == "compile":
            source = details[0].encode() if type(details[0]) is str else details[0]
            self._compiled = self._folder.read_program and source in self._folder.program.values()
        elif self._compiled or self._folder.in_sandbox(getattr(details[0], "co_filename", "")):
            self._compiled = False
            self._refuse(
                unsupported(
                    "executes a file of the submission in its own process",
                    "Use `import`, `importlib.reload` or `runpy` instead.",
                )
            )
        else:
            vet(self._origin, self.policy, self._refuse, details[0], outside_caller())

    def _touch(self, path: Any, verb: str) -> None:
        """Provide, record or refuse a file that a test is about to read or write."""
        if type(path) is int:  # a descriptor, which is open already
            return
        name = os.fsdecode(path)
        whole = os.path.realpath(name)
        if self._folder.in_sandbox(whole):
            self._folder.provide(whole, reading=verb == "reads")
        elif (whole + os.sep).startswith(self._protected) and not self._origin.is_library(whole):
            access = self._folder.access(verb, whole)
            self.policy.record(access)
            if not self.policy.allows(access) and not _importing():
                raise PermissionError(EACCES, "Permission denied", name)


def _importing() -> bool:
    """Whether Python's or pytest's import machinery is opening the file."""
    frame: FrameType | None = outside_caller()
    for _ in range(3):
        if frame is None:
            break
        if module_of(frame).endswith(_IMPORT_MACHINERY):
            return True
        frame = frame.f_back
    return False
