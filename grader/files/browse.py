"""Browse a class's download, zipped or not, and read it one student at a time.

`open_source` gives the top `Folder`, in which a caller finds each student's `Part`s. `load_parts`
then reads them. A class is far past the limits of one submission, so those apply to each student.
"""

import functools
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from grader.errors import InputError
from grader.files.archives import (
    DAMAGE_ERRORS,
    SUPPORTED_METHODS,
    archive_kind,
    count_index_entries,
    member_name,
    open_member,
    read_member,
)
from grader.files.decoding import decode, decode_name
from grader.files.ignored import is_environment, is_ignored
from grader.files.size_limits import MB, ReadBudget, TreeLimits
from grader.files.trees import Tree, open_archives, passed_over_in, read_tree, read_zip

_LONGEST_NOTE = 256 * 1024
_TEXT_BLOCK = 8 * MB
_LARGEST_IN_MEMORY = 200 * MB
_MOST_FOLDERS_DEEP = 40
# Ignored entries that cannot be a student's work, and so are not worth a mention.
_NEVER_WORK = re.compile(
    r"\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|(__MACOSX|__pycache__|\.git|\.grader)/",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Part:
    """A file or folder of a download that belongs to one student."""

    path: str
    """Its path in the download."""
    name: str
    """What the student called the file. Empty for a folder, whose contents are the work."""


@dataclass
class _ZipFolder:
    """One folder of a zip's index."""

    folders: dict[str, "_ZipFolder"] = field(default_factory=dict)
    files: dict[str, list[zipfile.ZipInfo]] = field(default_factory=dict)
    """A zip can list one name twice."""


@dataclass
class Folder:
    """One level of a download, on disk or in a zip, without its ignored entries.

    `open_source` makes the top one, and `open` each one below. An entry is a `Path` if it lies
    on disk, and otherwise belongs to `archive`. Names are real text, whatever the locale.
    """

    name: str
    path: str
    """From the download's root: empty, or ending in a slash."""
    files: dict[str, Path | list[zipfile.ZipInfo]]
    folders: dict[str, Path | _ZipFolder]
    archive: zipfile.ZipFile | None = None
    skip: Collection[Path] = ()
    """Paths on disk that are not listed, here or below."""
    passed_over: list[str] = field(default_factory=list)
    """Ignored entries that could be a student's all the same, as `.ann/` or `ann.py.bak` could."""

    @property
    def is_empty(self) -> bool:
        return not self.files and not self.folders

    def open(self, name: str) -> "Folder":
        """Open a folder or a zip within this one."""
        path = f"{self.path}{name}/"
        if name in self.folders:
            return _list_folder(name, path, self.folders[name], self.archive, self.skip)
        try:
            archive, root = _index(self._inner_zip(name))
        except DAMAGE_ERRORS as error:
            raise InputError(f"{path[:-1]} is not a whole zip ({error}).") from error
        return _list_folder(name.rpartition(".")[0], path, root, archive, ())

    def without_links(self) -> "Folder":
        """Return a copy without symbolic links. A student's can lead anywhere, and in circles."""

        def stays(place: object) -> bool:
            return not (isinstance(place, Path) and place.is_symlink())

        return replace(
            self,
            files={name: place for name, place in self.files.items() if stays(place)},
            folders={name: place for name, place in self.folders.items() if stays(place)},
        )

    def _inner_zip(self, name: str) -> Path | IO[bytes]:
        """Return a zip within this folder, once its index is checked: it may be a student's."""
        budget = ReadBudget(name, TreeLimits())
        place = self.files[name]
        if isinstance(place, Path):
            with self.stream(name) as stream:
                count_index_entries(stream, budget)
            return place
        member = place[-1]
        if member.file_size > _LARGEST_IN_MEMORY or member.compress_type not in SUPPORTED_METHODS:
            budget.refuse("cannot be opened where it lies. Unpack it.")
        copy = io.BytesIO()
        with self.stream(name) as stream:
            count_index_entries(stream, budget, copy_to=copy)
        return copy

    def text(self, name: str) -> str:
        """Return the text of a small file that the LMS wrote, or nothing if it is damaged."""
        try:
            with self.stream(name) as stream:
                data = stream.read(_LONGEST_NOTE)
        except DAMAGE_ERRORS:
            return ""
        if len(data) == _LONGEST_NOTE:
            # End at a whole line: half a character would make UTF-8 look like another encoding.
            data = data.rsplit(b"\n", 1)[0]
        return decode(data).replace("\r", "")

    def lines(self, name: str) -> Iterator[str]:
        """Yield the lines of a file that the LMS wrote, which may be too large to hold at once."""
        try:
            with self.stream(name) as stream:
                while block := stream.read(_TEXT_BLOCK):
                    block += stream.readline()
                    yield from io.StringIO(decode(block), newline=None)
        except DAMAGE_ERRORS as error:
            raise InputError(f"Cannot read {name} in the download: {error}") from error

    def stream(self, name: str) -> IO[bytes]:
        """Open a file of this folder. Of a name that a zip lists twice, the last entry counts."""
        place = self.files[name]
        if isinstance(place, Path):
            if not place.is_file():  # A pipe would never end.
                raise OSError("it is no ordinary file")
            return place.open("rb")
        assert self.archive
        return open_member(self.archive, place[-1], _LARGEST_IN_MEMORY)


def open_source(source: Path, skip: Collection[Path] = ()) -> Folder:
    """Return the top folder of a download as it is now, without the paths in `skip`."""
    _cached_folder.cache_clear()
    try:
        if source.is_dir():
            real_skip = {path.resolve() for path in skip}
            return _list_folder(source.name, "", source.resolve(), None, real_skip)
        status = source.stat()
        archive, root = _cached_index(source, status.st_mtime_ns, status.st_size)
    except FileNotFoundError:
        raise InputError(f"{source} does not exist.") from None
    except DAMAGE_ERRORS as error:
        raise InputError(f"{source} is neither a folder nor a whole zip ({error}).") from error
    return _list_folder(source.stem, "", root, archive, ())


@functools.lru_cache(maxsize=1)
def _cached_index(source: Path, *_version: int) -> tuple[zipfile.ZipFile, _ZipFolder]:
    """Index the download once. `_version` changes with the file, and so renews the cache."""
    return _index(source)


def _index(source: Path | IO[bytes]) -> tuple[zipfile.ZipFile, _ZipFolder]:
    """Open a zip, and arrange its flat list of members in folders."""
    archive = zipfile.ZipFile(source)
    root = _ZipFolder()
    for member in archive.infolist():
        name = unicodedata.normalize("NFC", member_name(member))
        *parents, file_name = re.split(r"[/\\]", name, maxsplit=_MOST_FOLDERS_DEEP)
        if parents[:1] == [".."]:
            # A path that climbs out of the zip is listed whole, as a file at the top.
            parents = []
            file_name = name
        folder = root
        for parent in parents:
            if parent not in ("", "."):
                folder = folder.folders.setdefault(parent, _ZipFolder())
        if file_name:
            folder.files.setdefault(file_name, []).append(member)
    return archive, root


def _list_folder(
    name: str,
    path: str,
    place: Path | _ZipFolder,
    archive: zipfile.ZipFile | None,
    skip: Collection[Path],
) -> Folder:
    folder = Folder(name, path, {}, {}, archive, skip)
    if isinstance(place, _ZipFolder):
        folder.files.update(place.files)
        folder.folders.update(place.folders)
    else:
        _add_disk_entries(folder, place)
    _remove_ignored(folder)
    return folder


def _add_disk_entries(folder: Folder, place: Path) -> None:
    try:
        with os.scandir(place) as listing:
            for entry in listing:
                path = Path(entry.path)
                if path in folder.skip:
                    continue
                name = decode_name(os.fsencode(entry.name))
                if entry.is_dir():
                    folder.folders[name] = path
                else:
                    folder.files[name] = path
    except OSError as error:
        raise InputError(f"Cannot read {place}: {error.strerror}.") from error


def _remove_ignored(folder: Folder) -> None:
    """Sort the entries and drop the ignored ones, noting those that could be a student's."""
    files = folder.files
    folders = folder.folders
    is_top = not folder.path
    in_environment = not is_top and is_environment(folder.name, files.keys() | folders.keys())
    folder.files = {}
    folder.folders = {}
    ignored = []
    for name in sorted(files):
        if is_ignored(name, folder=False, in_environment=in_environment):
            ignored.append(name)
        else:
            folder.files[name] = files[name]
    for name in sorted(folders):
        # `..` looks like a hidden folder. It stays, so that reading it is refused by name.
        if name != ".." and is_ignored(name, folder=True, in_environment=in_environment):
            ignored.append(f"{name}/")
        else:
            folder.folders[name] = folders[name]
    folder.passed_over = [name for name in ignored if not _NEVER_WORK.fullmatch(name)]


@functools.lru_cache(maxsize=256)
def _cached_folder(source: Path, path: str, *_version: int) -> Folder:
    """Open the folder at `path`. Listing it again for each student would take quadratic time."""
    if not path:
        return open_source(source)
    above, _, name = path.rpartition("/")
    return _cached_folder(source, above, *_version).open(name)


def load_parts(
    source: Path, parts: Sequence[Part], name: str, source_suffixes: tuple[str, ...]
) -> Mapping[str, bytes]:
    """Return one student's files as a tree. `name` is what messages call them.

    Archives among them are opened unless a file with one of the suffixes lies beside them.
    """
    budget = ReadBudget(name, TreeLimits())
    tree: dict[str, bytes] = {}
    try:
        for part in parts:
            _read_part(source, part, tree, budget)
    except KeyError as error:
        raise InputError(f"{name} lacks {error}, which the download should have.") from None
    except DAMAGE_ERRORS as error:
        raise InputError(f"{name} cannot be read from the download ({error}).") from error
    archives = [path for path, data in tree.items() if archive_kind(path, data)]
    if len(archives) == len(tree) == 1:
        unpacked = read_zip(tree[archives[0]], archives[0])
        return Tree(unpacked, budget.passed_over | passed_over_in(unpacked))
    if archives and not any(path.lower().endswith(source_suffixes) for path in tree):
        others = {path: data for path, data in tree.items() if path not in archives}
        unpacked = open_archives(tree, name)
        return Tree({**others, **unpacked}, budget.passed_over | passed_over_in(unpacked))
    return Tree(dict(sorted(tree.items())), budget.passed_over)


def _read_part(source: Path, part: Part, tree: dict[str, bytes], budget: ReadBudget) -> None:
    above, _, item = part.path.rpartition("/")
    folder = _folder_holding(source, above, item)
    place = folder.folders.get(item)
    if place is None:
        _read_file(folder, item, part.name, tree, budget)
    elif isinstance(place, Path):
        files = read_tree(place)
        budget.passed_over |= passed_over_in(files)
        for path, data in files.items():
            budget.add_file(tree, path, data)
    else:
        _read_folder(folder.open(item), "", tree, budget)


def _folder_holding(source: Path, above: str, item: str) -> Folder:
    """Return the folder at `above`, listing it afresh if the cached listing lacks `item`."""
    for _ in range(2):
        folder = _cached_folder(source, above, source.stat().st_mtime_ns)
        if item in folder.files or item in folder.folders:
            break
        _cached_folder.cache_clear()  # It has changed since it was listed.
    return folder


def _read_folder(folder: Folder, prefix: str, tree: dict[str, bytes], budget: ReadBudget) -> None:
    budget.check_depth(prefix)
    budget.passed_over.update(prefix + entry for entry in folder.passed_over)
    for name in folder.files:
        _read_file(folder, name, prefix + name, tree, budget)
    for name in folder.folders:
        _read_folder(folder.open(name), f"{prefix}{name}/", tree, budget)


def _read_file(
    folder: Folder, item: str, name: str, tree: dict[str, bytes], budget: ReadBudget
) -> None:
    """Add the folder's file `item` to the tree, under `name`."""
    path = budget.clean_path(name)
    place = folder.files[item]
    if isinstance(place, Path):
        if not place.is_file():
            budget.refuse("is not a folder, a zip or an ordinary file.")
        size = place.stat().st_size
        budget.count_file(path, size)
        with place.open("rb") as file:
            budget.add_file(tree, path, file.read(size))
        return
    assert folder.archive
    for member in place:
        budget.count_file(path, member.file_size)
        if member.compress_type not in SUPPORTED_METHODS:
            budget.refuse(
                "is compressed in an unusual way. Unpack the download, and give its folder."
            )
        budget.add_file(tree, path, read_member(folder.archive, member))
