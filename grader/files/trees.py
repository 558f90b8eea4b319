"""Read a folder, a zip or a lone file as a tree: contents by relative POSIX path."""

import io
import itertools
import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, NoReturn

from grader.errors import InputError
from grader.files.archives import archive_kind, unpack
from grader.files.decoding import decode_name
from grader.files.ignored import is_environment, is_ignored
from grader.files.size_limits import Allowance, TreeLimits

__all__ = ["TreeLimits", "open_archives", "read_tree", "read_zip", "widenings"]

_DEFAULT = TreeLimits()


def read_tree(path: Path | str, limits: TreeLimits = _DEFAULT) -> Mapping[str, bytes]:
    """The files of a folder, a zip or a lone file, without litter.

    If all that it holds is a zip, that is opened too: its files are then under `NAME.zip/`.
    Raise `InputError` for what is missing, damaged, past the limits or leads outside.
    """
    path = Path(path)
    allowance = Allowance(_legal(str(path)), limits)
    try:
        if path.is_dir():
            return _read_folder(Path(os.path.realpath(path)), allowance)
        return _open_lone_archive(_read_file(path, allowance), allowance)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or path} does not exist.") from error
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def read_zip(data: bytes, name: str, limits: TreeLimits = _DEFAULT) -> Mapping[str, bytes]:
    """As `read_tree`, for a zip in memory. `name` is what messages call it."""
    allowance = Allowance(name, limits)
    return _open_lone_archive(unpack(io.BytesIO(data), allowance), allowance)


def open_archives(
    tree: Mapping[str, bytes], name: str, limits: TreeLimits = _DEFAULT
) -> Mapping[str, bytes]:
    """The files within all the zips of a tree, each under its zip's path."""
    allowance = Allowance(name, limits)
    found: dict[str, bytes] = {}
    for path, data in tree.items():
        if archive_kind(path, data) and not path.lower().endswith(".jar"):
            found |= _open_lone_archive(unpack(io.BytesIO(data), allowance, path), allowance)
    return found


def widenings(
    tree: Mapping[str, bytes], name: str, limits: TreeLimits = _DEFAULT
) -> Iterator[Mapping[str, bytes]]:
    """The tree with the files of its zips, then with those of the zips among them, and so on."""
    fresh = tree
    for opened in itertools.count():
        if not (fresh := open_archives(fresh, name, limits)):
            return
        if opened == limits.nesting:
            _refuse_nesting(Allowance(name, limits))
        tree = {**tree, **fresh}
        yield tree


def _refuse_nesting(allowance: Allowance) -> NoReturn:
    allowance.refuse(
        f"is nested too deeply: it passes the depth limit of {allowance.limits.nesting} zips "
        "within one another. Hand in one zip of the files."
    )


def _open_lone_archive(
    tree: dict[str, bytes], allowance: Allowance, opened: int = 0
) -> dict[str, bytes]:
    while len(tree) == 1 and allowance.limits.nesting:
        [(path, data)] = tree.items()
        if not archive_kind(path, data):
            break
        if opened == allowance.limits.nesting:
            _refuse_nesting(allowance)
        tree = unpack(io.BytesIO(data), allowance, path)
        opened += 1
    return dict(sorted(tree.items()))


def _read_file(path: Path, allowance: Allowance) -> dict[str, bytes]:
    if not stat.S_ISREG(path.stat().st_mode):
        allowance.refuse("is not a folder, a zip or an ordinary file.")
    name = allowance.clean(_legal(path.name))
    with _open(os.path.realpath(path)) as file:
        if _is_archive(name, file):
            return unpack(file, allowance)
        size = os.fstat(file.fileno()).st_size
        allowance.spend(name, size)
        return {name: file.read(size)}


def _is_archive(name: str, file: IO[bytes]) -> bool:
    start = file.read(8)
    file.seek(0)
    return archive_kind(name, start) is not None


def _read_folder(root: Path, allowance: Allowance) -> dict[str, bytes]:
    listed = list(_walk(root, root, "", allowance))
    if len(listed) == 1 and allowance.limits.nesting:
        # Read in place, so that the litter within it does not count.
        [(path, source, _)] = listed
        with _open(source) as file:
            if _is_archive(path, file):
                return _open_lone_archive(unpack(file, allowance, path), allowance, opened=1)
    # Everything is counted before anything is read, so that a refusal is quick.
    for path, _, size in listed:
        allowance.spend(path, size)
    tree: dict[str, bytes] = {}
    for path, source, size in listed:
        with _open(source) as file:
            allowance.keep(tree, path, file.read(size))
    return tree


def _walk(
    root: Path, folder: Path, prefix: str, allowance: Allowance
) -> Iterator[tuple[str, Path, int]]:
    allowance.check_depth(prefix)
    entries = {}
    with os.scandir(folder) as listing:
        for entry in listing:
            allowance.look_at(1)
            entries[entry.name] = entry
    environment = is_environment(folder.name if prefix else "", entries)
    for name, entry in sorted(entries.items()):
        source = Path(entry.path)
        is_folder = entry.is_dir(follow_symlinks=False)
        if is_ignored(name, folder=is_folder, in_environment=environment):
            continue
        path = allowance.clean(prefix + _legal(name))
        # A junction on Windows is a folder to `is_dir`, yet it leads elsewhere.
        if entry.is_symlink() or (is_folder and Path(os.path.realpath(source)) != source):
            if is_ignored(name, folder=True) or is_environment(name, ()):
                continue
            source = Path(os.path.realpath(source))
            if not source.is_relative_to(root):
                allowance.refuse_link(path)
            # What a linked folder holds is read where it really lies.
            if not os.path.isfile(source) or _lies_in_litter(source.relative_to(root).as_posix()):
                continue
        elif is_folder:
            yield from _walk(root, source, f"{path}/", allowance)
            continue
        status = source.lstat()
        # Unpacking a Windows zip elsewhere can leave whole paths in names.
        if stat.S_ISREG(status.st_mode) and not name.endswith("\\") and not _lies_in_litter(path):
            yield path, source, status.st_size


def _lies_in_litter(path: str) -> bool:
    return any(is_ignored(name, folder=True) for name in path.split("/")[:-1])


def _open(path: Path | str) -> IO[bytes]:
    """Even if the file has just become a link or a pipe, neither follow it nor wait."""
    guards = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | guards))


def _legal(name: str) -> str:
    """A name from the file system as real text, whatever the locale."""
    return decode_name(os.fsencode(name))
