"""The folder that the tests share with the child.

The child sees no file of the course, so a data file that a test names is copied here.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress

from grader.boundary.guards.policy import Policy
from grader.errors import GraderError
from grader.permits import FileAccess
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

_LENT = ".lent"
"""The folder, in the working folder, for copies of data files that a test names by full path."""


class WorkingFolder:
    """Fills the sandbox's scratch folder, which is each test's working folder.

    It starts with `working_files`. The tests' data and the program's files are added only when a
    test names them. The bridge sets `policy`, `program` and `working_files` for each job.
    """

    def __init__(
        self,
        workdir: Workdir,
        root: str,
        test_data: Mapping[str, str],
        policy: Policy,
        unguarded: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`test_data` gives the path of each data file, by each relative name that it may have."""
        self.policy = policy
        self.program: Mapping[str, bytes] = {}
        self.working_files: Mapping[str, bytes] = {}
        self.read_program = False
        """The tests have looked at the program's files, so this collection suits no other."""
        self._workdir = workdir
        self._unguarded = unguarded
        self._scratch = str(workdir.scratch) + os.sep
        self._sandbox_folder = str(workdir.folder) + os.sep
        self.root = root
        self._data = test_data
        self._paths = set(test_data.values())
        # Tests may lie outside the rubric's folder.
        self._home = os.path.commonpath([root, *self._paths]).rstrip(os.sep) + os.sep
        self._home_with_slashes = self._home.replace(os.sep, "/")
        self._lendable = _spellings(test_data)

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
                with self._unguarded(), open(path, "wb") as file:
                    file.write(data)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            pass  # the submission has put something else there
        except OSError as error:
            raise GraderError(f"Cannot write in the sandbox: {error}") from error

    def lend(self, text: str) -> str:
        """If `text` names test data, copy that within the child's reach, and name the copy."""
        # Windows takes either slash, and a test may mix them.
        with_slashes = text.replace(os.sep, "/")
        if with_slashes in self._lendable:
            name = os.path.normpath(text).replace(os.sep, "/")
            for other, path in self._data.items():
                if other == name or other.startswith(name + "/"):
                    self._copy(path, other)
        elif with_slashes.startswith(self._home_with_slashes) and self._paths:
            whole = os.path.normpath(text)
            inside = [path for path in self._paths if (path + os.sep).startswith(whole + os.sep)]
            for path in inside:
                self._copy(path, os.path.join(_LENT, path[len(self._home) :]))
            if inside:
                return self._scratch + os.path.join(_LENT, whole[len(self._home) :])
        return text

    def in_sandbox(self, path: str) -> bool:
        """Whether a path is in the working folder, or among the child's other files."""
        return path.startswith(self._sandbox_folder)

    def provide(self, path: str, *, reading: bool) -> None:
        """A test is about to open a path in the sandbox. Put the file there, if it is known."""
        if os.path.isdir(path):  # as when the supervisor measures it
            return
        if reading:
            with self._unguarded():
                self._workdir.restore_source()  # the child may have rewritten its own files
        name = path.removeprefix(self._scratch).replace(os.sep, "/")
        if name in self.program or not (path + os.sep).startswith(self._scratch):
            self.read_program = True
        if reading and name in self.program and not os.path.lexists(path):
            self._put(name, self.program[name])
        elif reading and name in self._data:
            self._copy(self._data[name], name)

    def access(self, verb: str, path: str) -> FileAccess:
        """Return the permit for using a file of the course."""
        return FileAccess(verb, os.path.relpath(path, self.root).replace(os.sep, "/"))

    def _copy(self, path: str, name: str) -> None:
        self.policy.record(self.access("lends", path))  # a student kit must carry it
        if not os.path.lexists(self._scratch + name):
            with self._unguarded(), open(path, "rb") as file:
                self._put(name, file.read())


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
