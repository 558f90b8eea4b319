"""Read a folder, a zip or a lone file into a tree.

A tree maps each file's relative POSIX path to its bytes. Reading one stays within `TreeLimits`,
skips ignored files, and never follows a link that leads outside.
"""

import io
import itertools
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple, NoReturn

from grader.errors import InputError
from grader.files.archives import SIGNATURE_BYTES, archive_kind, unpack
from grader.files.decoding import decode_name
from grader.files.ignored import is_environment, is_ignored, split_ignored
from grader.files.size_limits import ReadBudget, TreeLimits

__all__ = [
    "Tree",
    "TreeLimits",
    "open_archives",
    "passed_over_in",
    "read_tree",
    "read_zip",
    "with_zips_opened",
]

_DEFAULT_LIMITS = TreeLimits()


class Tree(dict[str, bytes]):
    """The files that were read, with the paths of the ignored entries that were not."""

    def __init__(self, files: Mapping[str, bytes], passed_over: Iterable[str]) -> None:
        super().__init__(files)
        self.passed_over = frozenset(passed_over)


def passed_over_in(tree: Mapping[str, bytes]) -> frozenset[str]:
    """Return the ignored entries that were left out of a tree. A folder ends in a slash."""
    return tree.passed_over if isinstance(tree, Tree) else frozenset()


class _ListedFile(NamedTuple):
    """A file that was found in a folder, and has not been read yet."""

    path: str
    """Its path in the tree."""
    source: Path
    """Where it really lies on disk."""
    size: int


def read_tree(path: Path | str, limits: TreeLimits = _DEFAULT_LIMITS) -> Mapping[str, bytes]:
    """Return the files of a folder, a zip or a lone file, except ignored ones.

    If all that it holds is a zip, that is opened too: its files are then under `NAME.zip/`.
    Raise `InputError` for what is missing, damaged, past the limits or leads outside.
    """
    path = Path(path)
    budget = ReadBudget(_as_text(str(path)), limits)
    try:
        if path.is_dir():
            files = _read_folder(Path(os.path.realpath(path)), budget)
        else:
            files = _open_lone_archive(_read_file(path, budget), budget)
        return Tree(files, budget.passed_over)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or path} does not exist.") from error
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def read_zip(data: bytes, name: str, limits: TreeLimits = _DEFAULT_LIMITS) -> Mapping[str, bytes]:
    """Do as `read_tree` does, for a zip in memory. `name` is what messages call it."""
    budget = ReadBudget(name, limits)
    files = _open_lone_archive(unpack(io.BytesIO(data), budget), budget)
    return Tree(files, budget.passed_over)


def open_archives(
    tree: Mapping[str, bytes], name: str, limits: TreeLimits = _DEFAULT_LIMITS
) -> Mapping[str, bytes]:
    """Return the files within all the zips of a tree, each under its zip's path."""
    budget = ReadBudget(name, limits)
    found: dict[str, bytes] = {}
    for path, data in tree.items():
        if archive_kind(path, data) and not path.lower().endswith(".jar"):
            found |= _open_lone_archive(unpack(io.BytesIO(data), budget, path), budget)
    return Tree(found, budget.passed_over)


def with_zips_opened(
    tree: Mapping[str, bytes], name: str, limits: TreeLimits = _DEFAULT_LIMITS
) -> Iterator[Mapping[str, bytes]]:
    """Yield the tree plus the files of its zips, then plus those of the inner zips, and so on."""
    unpacked = tree
    for opened in itertools.count():
        unpacked = open_archives(unpacked, name, limits)
        if not unpacked and not passed_over_in(unpacked):
            return
        if opened == limits.nesting:
            _refuse_nesting(ReadBudget(name, limits))
        tree = Tree({**tree, **unpacked}, passed_over_in(tree) | passed_over_in(unpacked))
        yield tree


def _refuse_nesting(budget: ReadBudget) -> NoReturn:
    budget.refuse(
        f"is nested too deeply: it passes the depth limit of {budget.limits.nesting} zips "
        "within one another. Hand in one zip of the files."
    )


def _open_lone_archive(
    tree: dict[str, bytes], budget: ReadBudget, opened: int = 0
) -> dict[str, bytes]:
    """While the tree is one zip and nothing else, replace it by the files of that zip."""
    while len(tree) == 1 and budget.limits.nesting:
        [(path, data)] = tree.items()
        if not archive_kind(path, data):
            break
        if opened == budget.limits.nesting:
            _refuse_nesting(budget)
        tree = unpack(io.BytesIO(data), budget, path)
        opened += 1
    return dict(sorted(tree.items()))


def _read_file(path: Path, budget: ReadBudget) -> dict[str, bytes]:
    if not stat.S_ISREG(path.stat().st_mode):
        budget.refuse("is not a folder, a zip or an ordinary file.")
    name = budget.clean_path(_as_text(path.name))
    with _open(os.path.realpath(path)) as file:
        if _is_archive(name, file):
            return unpack(file, budget)
        size = os.fstat(file.fileno()).st_size
        budget.count_file(name, size)
        return {name: file.read(size)}


def _is_archive(name: str, file: IO[bytes]) -> bool:
    start = file.read(SIGNATURE_BYTES)
    file.seek(0)
    return archive_kind(name, start) is not None


def _read_folder(root: Path, budget: ReadBudget) -> dict[str, bytes]:
    listed = list(_walk(root, root, "", budget))
    if len(listed) == 1 and budget.limits.nesting:
        # Read in place, so that the ignored files within it do not count.
        [(path, source, _)] = listed
        with _open(source) as file:
            if _is_archive(path, file):
                return _open_lone_archive(unpack(file, budget, path), budget, opened=1)
    # Everything is counted before anything is read, so that a refusal is quick.
    for path, _, size in listed:
        budget.count_file(path, size)
    tree: dict[str, bytes] = {}
    for path, source, size in listed:
        with _open(source) as file:
            budget.add_file(tree, path, file.read(size))
    return tree


def _walk(root: Path, folder: Path, prefix: str, budget: ReadBudget) -> Iterator[_ListedFile]:
    """List the files under `folder`, whose path in the tree is `prefix`."""
    budget.check_depth(prefix)
    entries = {}
    with os.scandir(folder) as listing:
        for entry in listing:
            budget.count_entries(1)
            entries[entry.name] = entry
    in_environment = is_environment(folder.name if prefix else "", entries)
    for name, entry in sorted(entries.items()):
        source = Path(entry.path)
        is_folder = entry.is_dir(follow_symlinks=False)
        if is_ignored(name, folder=is_folder, in_environment=in_environment):
            budget.passed_over.add(prefix + _as_text(name) + ("/" if is_folder else ""))
            continue
        path = budget.clean_path(prefix + _as_text(name))
        # A junction on Windows is a folder to `is_dir`, yet it leads elsewhere.
        if entry.is_symlink() or (is_folder and Path(os.path.realpath(source)) != source):
            if is_ignored(name, folder=True) or is_environment(name, ()):
                continue
            source = Path(os.path.realpath(source))
            if not source.is_relative_to(root):
                budget.refuse_link(path)
            # What a linked folder holds is read where it really lies.
            if not os.path.isfile(source) or _lies_in_ignored_folder(
                source.relative_to(root).as_posix()
            ):
                continue
        elif is_folder:
            yield from _walk(root, source, f"{path}/", budget)
            continue
        status = source.lstat()
        # Unpacking a Windows zip elsewhere can leave whole paths in names.
        if _lies_in_ignored_folder(path):
            budget.passed_over |= split_ignored([path])[1]
        elif stat.S_ISREG(status.st_mode) and not name.endswith("\\"):
            yield _ListedFile(path, source, status.st_size)


def _lies_in_ignored_folder(path: str) -> bool:
    return any(is_ignored(name, folder=True) for name in path.split("/")[:-1])


def _open(path: Path | str) -> IO[bytes]:
    """Open a file. If it has just become a link or a pipe, neither follow it nor wait."""
    guards = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | guards))


def _as_text(name: str) -> str:
    """Return a name from the file system as real text, whatever the locale."""
    return decode_name(os.fsencode(name))
