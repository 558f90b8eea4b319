"""The files that a test shares with the submission, and those that it must not be led to.

The child sees only its scratch folder, so a data file that a test names is copied there. The test
itself runs unconfined, so an audit hook keeps it from running a submission's code, and from opening
a course file that the reference run did not open: the path may have come from the submission.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from errno import EACCES
from types import FrameType
from typing import Any

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault, unsupported
from grader.errors import GraderError
from grader.sandbox.workdir import Workdir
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
_LENT = ".lent"
"""The folder, in the working folder, for copies of data files that a test names by full path."""
_IMPORT_MACHINERY = ("_bootstrap_external", ".rewrite")


class FileGuard:
    """Fills the working folder that tests share with the child, and audits what tests open and run.

    A worker has one. Its audit hook cannot be removed, so it acts only while `refuse` is set,
    which is while the tests' code runs. The runner sets the other public fields for each job.
    """

    def __init__(
        self,
        workdir: Workdir,
        origin: CodeOrigin,
        root: str,
        test_data: Mapping[str, str],
        protected: Iterable[str],
    ) -> None:
        """`test_data` gives the path of each data file, by each relative name that it may have."""
        self.program: Mapping[str, bytes] = {}
        self.working_files: Mapping[str, bytes] = {}
        """What each test finds in its working folder."""
        self.opened: set[str] = set()
        """What the reference run did to protected files, such as `reads tests/words.txt`."""
        self.recording = False
        self.read_program = False
        """The tests have looked at the program's files, so this collection suits no other."""
        self.refuse: Callable[[Fault], Any] | None = None
        """Set while tests are collected or run."""
        self.on_dirty: Callable[[], None] = lambda: None
        """Hears of changes to the environment and the working folder."""
        self.on_exec: Callable[[Any, Any], None] = lambda code, caller: None
        """Hears of code that is about to run, and of the frame that runs it."""
        self._workdir = workdir
        self._origin = origin
        self._scratch = str(workdir.scratch) + os.sep
        self._sandbox_folder = str(workdir.folder) + os.sep
        self._root = root.rstrip(os.sep) + os.sep
        self._data = test_data
        self._paths = set(test_data.values())
        # Tests may lie outside the rubric's folder.
        self._home = os.path.commonpath([root, *self._paths]).rstrip(os.sep) + os.sep
        self._lendable = _spellings(test_data)
        self._protected = tuple(os.path.realpath(path) + os.sep for path in (root, *protected))
        self._compiled = False
        """The source that was last compiled is a file of the program."""
        audit = self._audit

        # Called for every `id()`, so it is kept as short as can be.
        def hook(event: str, details: tuple[Any, ...]) -> None:
            if event in _EVENTS:
                audit(event, details)

        sys.addaudithook(hook)

    def populate(self) -> None:
        """Leave only `working_files` in the working folder."""
        self._workdir.clear_scratch()
        for name, data in self.working_files.items():
            self._put(name, data)

    def show_program(self, names: Iterable[str]) -> None:
        """Put these files of the program in the working folder."""
        for name in names:
            self._put(name, self.program[name])
            self.read_program = True

    @contextmanager
    def unguarded(self) -> Iterator[None]:
        """Suspend the audit, for the grader's own reading and writing."""
        refuse = self.refuse
        self.refuse = None
        try:
            yield
        finally:
            self.refuse = refuse

    def contents(self) -> dict[str, bytes | None]:
        """What is in the working folder now. A folder has None."""
        found: dict[str, bytes | None] = {}
        for parent, folders, files in os.walk(self._scratch):
            base = os.path.relpath(parent, self._scratch)
            # A submission can make a path that is too long, or a file that nobody may read.
            for name in folders:
                if os.path.isdir(os.path.join(parent, name)):
                    found[os.path.join(base, name)] = None
            for name in files:
                with suppress(OSError), open(os.path.join(parent, name), "rb") as file:
                    found[os.path.join(base, name)] = file.read()
        return found

    def restore(self, contents: Mapping[str, bytes | None]) -> None:
        """Write what `contents` returned back into the working folder."""
        for name, data in contents.items():
            self._put(name, data)

    def _put(self, name: str, data: bytes | None) -> None:
        path = self._scratch + name
        try:
            os.makedirs(path if data is None else os.path.dirname(path), exist_ok=True)
            if data is not None:
                with self.unguarded(), open(path, "wb") as file:
                    file.write(data)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            pass  # the submission has put something else there
        except OSError as error:
            raise GraderError(f"Cannot write in the sandbox: {error}") from error

    def lend(self, text: str) -> str:
        """If `text` names test data, copy that within the child's reach, and name the copy."""
        if text in self._lendable:
            name = os.path.normpath(text).replace(os.sep, "/")
            for other, path in self._data.items():
                if other == name or other.startswith(name + "/"):
                    self._copy(path, other)
        elif text.startswith(self._home) and self._paths:
            whole = os.path.normpath(text)
            inside = [path for path in self._paths if (path + os.sep).startswith(whole + os.sep)]
            for path in inside:
                self._copy(path, os.path.join(_LENT, path[len(self._home) :]))
            if inside:
                return self._scratch + os.path.join(_LENT, whole[len(self._home) :])
        return text

    def _copy(self, path: str, name: str) -> None:
        if self.recording:  # a student kit must carry it
            self.opened.add(f"lends {os.path.relpath(path, self._root).replace(os.sep, '/')}")
        if not os.path.lexists(self._scratch + name):
            with self.unguarded(), open(path, "rb") as file:
                self._put(name, file.read())

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        """Handle an audit event. This and `_importing` count frames: keep the calls' depth."""
        refuse = self.refuse
        if event in _STATE_CHANGES:
            self.on_dirty()
        elif refuse is None:
            return
        elif event == "open":
            self._touch(details[0], "writes" if details[2] & _WRITING else "reads")
        elif event in _CHANGES:
            self._touch(details[0], "writes")
            if event == "os.rename":
                self._touch(details[1], "writes")
        elif event in _PROCESSES:
            refuse(
                unsupported(
                    "starts a process, where a submission's code would run unconfined",
                    'Run a submitted script as `subprocess.run([sys.executable, "name.py"])`, '
                    "or with `runpy`.",
                )
            )
        elif event == "compile":
            source = details[0].encode() if type(details[0]) is str else details[0]
            self._compiled = self.read_program and source in self.program.values()
        elif self._compiled or getattr(details[0], "co_filename", "").startswith(
            self._sandbox_folder
        ):
            self._compiled = False
            refuse(
                unsupported(
                    "executes a file of the submission in its own process",
                    "Use `import`, `importlib.reload` or `runpy` instead.",
                )
            )
        else:
            self.on_exec(details[0], sys._getframe(2))  # past this method and the hook

    def _touch(self, path: Any, verb: str) -> None:
        """Provide, record or refuse a file that a test is about to read or write."""
        if type(path) is int:  # a descriptor, which is open already
            return
        name = os.fsdecode(path)
        whole = os.path.realpath(name)
        if whole.startswith(self._sandbox_folder):
            relative = whole.removeprefix(self._scratch).replace(os.sep, "/")
            if relative in self.program or not (whole + os.sep).startswith(self._scratch):
                self.read_program = True
            if verb == "reads" and relative in self.program and not os.path.lexists(whole):
                self._put(relative, self.program[relative])
            elif verb == "reads" and relative in self._data:
                self._copy(self._data[relative], relative)
        elif (whole + os.sep).startswith(self._protected) and not self._origin.is_library(whole):
            action = f"{verb} {os.path.relpath(whole, self._root).replace(os.sep, '/')}"
            if self.recording:
                self.opened.add(action)
            elif action not in self.opened and not _importing():
                raise PermissionError(EACCES, "Permission denied", name)


def _spellings(files: Iterable[str]) -> set[str]:
    """Return each way in which a test may name these data files, or a folder that holds one."""
    spellings = set()
    for file in files:
        spellings.add(file)
        folder = os.path.dirname(file)
        while folder:
            spellings.add(folder + "/")
            if "/" in folder:  # a bare word, such as "data", is more likely to be just text
                spellings.add(folder)
            folder = os.path.dirname(folder)
    return spellings | {"./" + spelling for spelling in spellings}


def _importing() -> bool:
    """Whether Python's or pytest's import machinery is opening the file."""
    frame: FrameType | None = sys._getframe(4)  # past this, `_touch`, `_audit` and the hook
    for _ in range(3):
        if frame is None:
            break
        if frame.f_globals.get("__name__", "").endswith(_IMPORT_MACHINERY):
            return True
        frame = frame.f_back
    return False
