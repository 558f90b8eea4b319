"""Look into a download, zipped or not, one student at a time.

A class is far past the limits of one submission, so those apply to each student's part.
"""

import contextlib
import functools
import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from grader.errors import InputError
from grader.files.archives import archive_kind
from grader.files.decoding import decode_name
from grader.files.ignored import is_environment, is_ignored
from grader.files.size_limits import MB, Allowance, TreeLimits
from grader.files.trees import open_archives, read_tree, read_zip

_LONGEST_NOTE = 256 * 1024
_UTF8_NAME = 0x800
_LARGEST_INNER_ZIP = 200 * MB
_MOST_FOLDERS_DEEP = 40
# zipfile expands the other methods without a bound.
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_NOBODYS = re.compile(
    r"\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|(__MACOSX|__pycache__|\.git|\.grader)/",
    re.IGNORECASE | re.DOTALL,
)
# zipfile lets out whatever its parsing of a damaged field happens to raise.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Part:
    path: str
    """In the download."""
    name: str
    """What the student called the file. Empty for a folder, whose contents are the work."""


@dataclass
class _Node:
    folders: dict[str, "_Node"] = field(default_factory=dict)
    files: dict[str, list[zipfile.ZipInfo]] = field(default_factory=dict)
    """A zip can list one name twice."""


@dataclass
class Folder:
    """One level of a download, without litter. Names are real text, whatever the locale."""

    name: str
    path: str
    """From the download's root: empty, or ending in a slash."""
    files: dict[str, Path | list[zipfile.ZipInfo]]
    folders: dict[str, Path | _Node]
    archive: zipfile.ZipFile | None = None
    skip: Collection[Path] = ()
    passed_over: list[str] = field(default_factory=list)
    """The litter that could be a student's all the same, as `.ann/` or `ann.py.bak` could."""

    @property
    def is_empty(self) -> bool:
        return not self.files and not self.folders

    def open(self, name: str) -> "Folder":
        """A folder or a zip within this one."""
        path = f"{self.path}{name}/"
        if name in self.folders:
            return _folder(name, path, self.folders[name], self.archive, self.skip)
        try:
            archive, root = _index(self._inner_zip(name))
        except _DAMAGE as error:
            raise InputError(f"{path[:-1]} is not a whole zip ({error}).") from error
        return _folder(name.rpartition(".")[0], path, root, archive, ())

    def without_links(self) -> "Folder":
        """For a look around what may be a student's: links can lead anywhere, and in circles."""

        def stays(place: object) -> bool:
            return not (isinstance(place, Path) and place.is_symlink())

        return replace(
            self,
            files={name: place for name, place in self.files.items() if stays(place)},
            folders={name: place for name, place in self.folders.items() if stays(place)},
        )

    def _inner_zip(self, name: str) -> Path | IO[bytes]:
        """It may be a student's, and zipfile builds its whole index however long that is."""
        allowance, place = Allowance(name, TreeLimits()), self.files[name]
        if not isinstance(place, Path) and (
            place[-1].file_size > _LARGEST_INNER_ZIP or place[-1].compress_type not in _BOUNDED
        ):
            allowance.refuse("cannot be opened where it lies. Unpack it.")
        copy = io.BytesIO()
        with self.stream(name) as stream:
            while block := stream.read(MB):
                allowance.look_at(block.count(b"PK\1\2"))
                if not isinstance(place, Path):
                    copy.write(block)
        return place if isinstance(place, Path) else copy

    def text(self, name: str) -> str:
        """A small file that the LMS wrote. Empty if it is damaged."""
        try:
            with self.stream(name) as stream:
                return stream.read(_LONGEST_NOTE).decode("utf-8-sig", "replace").replace("\r", "")
        except _DAMAGE:
            return ""

    def lines(self, name: str) -> Iterator[str]:
        try:
            with io.TextIOWrapper(self.stream(name), "utf-8-sig", "replace") as stream:
                yield from stream
        except _DAMAGE as error:
            raise InputError(f"Cannot read {name} in the download: {error}") from error

    def stream(self, name: str) -> IO[bytes]:
        place = self.files[name]
        if isinstance(place, Path):
            if not place.is_file():  # A pipe would never end.
                raise OSError("it is no ordinary file")
            return place.open("rb")
        assert self.archive
        return self.archive.open(place[-1])


def open_source(source: Path, skip: Collection[Path] = ()) -> Folder:
    """The top folder of a download, as it is now."""
    _parent.cache_clear()
    try:
        if source.is_dir():
            return _folder(source.name, "", source.resolve(), None, {p.resolve() for p in skip})
        status = source.stat()
        archive, root = _kept_index(source, status.st_mtime_ns, status.st_size)
    except FileNotFoundError:
        raise InputError(f"{source} does not exist.") from None
    except _DAMAGE as error:
        raise InputError(f"{source} is neither a folder nor a whole zip ({error}).") from error
    return _folder(source.stem, "", root, archive, ())


@functools.lru_cache(maxsize=1)
def _kept_index(source: Path, *_version: int) -> tuple[zipfile.ZipFile, _Node]:
    return _index(source)


def _index(source: Path | IO[bytes]) -> tuple[zipfile.ZipFile, _Node]:
    archive = zipfile.ZipFile(source)
    root = _Node()
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _UTF8_NAME:
            with contextlib.suppress(UnicodeError):  # macOS writes UTF-8 and does not say so.
                name = name.encode("cp437").decode()
        name = unicodedata.normalize("NFC", name)
        *above, base = re.split(r"[/\\]", name, maxsplit=_MOST_FOLDERS_DEEP)
        if above[:1] == [".."]:
            above, base = [], name
        node = root
        for part in above:
            if part not in ("", "."):
                node = node.folders.setdefault(part, _Node())
        if base:
            node.files.setdefault(base, []).append(member)
    return archive, root


def _folder(
    name: str,
    path: str,
    place: Path | _Node,
    archive: zipfile.ZipFile | None,
    skip: Collection[Path],
) -> Folder:
    folder = Folder(name, path, {}, {}, archive, skip)
    if isinstance(place, _Node):
        folder.files.update(place.files)
        folder.folders.update(place.folders)
    else:
        try:
            with os.scandir(place) as listing:
                for entry in listing:
                    if (found := Path(entry.path)) not in skip:
                        shown = decode_name(os.fsencode(entry.name))
                        (folder.folders if entry.is_dir() else folder.files)[shown] = found
        except OSError as error:
            raise InputError(f"Cannot read {place}: {error.strerror}.") from error
    inside = bool(path) and is_environment(name, folder.files.keys() | folder.folders.keys())
    listed = {*folder.files, *(f"{each}/" for each in folder.folders)}
    folder.files = {
        each: folder.files[each]
        for each in sorted(folder.files)
        if not is_ignored(each, folder=False, in_environment=inside)
    }
    folder.folders = {
        each: folder.folders[each]
        for each in sorted(folder.folders)
        if each == ".." or not is_ignored(each, folder=True, in_environment=inside)
    }
    listed -= {*folder.files, *(f"{each}/" for each in folder.folders)}
    folder.passed_over = [each for each in listed if not _NOBODYS.fullmatch(each)]
    return folder


@functools.lru_cache(maxsize=256)
def _parent(source: Path, path: str, *_version: int) -> Folder:
    """Listing the class again for each student would take quadratic time."""
    if not path:
        return open_source(source)
    above, _, name = path.rpartition("/")
    return _parent(source, above, *_version).open(name)


def load_parts(
    source: Path, parts: Sequence[Part], name: str, source_suffixes: tuple[str, ...]
) -> Mapping[str, bytes]:
    """One student's files. `name` is what messages call them.

    Archives among them are opened unless a file with one of the suffixes lies beside them.
    """
    allowance = Allowance(name, TreeLimits())
    tree: dict[str, bytes] = {}
    try:
        for part in parts:
            above, _, item = part.path.rpartition("/")
            folder = _locate(source, above, item)
            place = folder.folders.get(item)
            if isinstance(place, Path):
                for path, data in read_tree(place).items():
                    allowance.keep(tree, path, data)
            elif place:
                _gather(folder.open(item), "", tree, allowance)
            else:
                _take(folder, item, part.name, tree, allowance)
    except KeyError as error:
        raise InputError(f"{name} lacks {error}, which the download should have.") from None
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be read from the download ({error}).") from error
    archives = [path for path, data in tree.items() if archive_kind(path, data)]
    if len(archives) == len(tree) == 1:
        return read_zip(tree[archives[0]], archives[0])
    if archives and not any(path.lower().endswith(source_suffixes) for path in tree):
        others = {path: data for path, data in tree.items() if path not in archives}
        return {**others, **open_archives(tree, name)}
    return dict(sorted(tree.items()))


def _locate(source: Path, above: str, item: str) -> Folder:
    for _ in range(2):
        folder = _parent(source, above, source.stat().st_mtime_ns)
        if item in folder.files or item in folder.folders:
            break
        _parent.cache_clear()  # It has changed since it was listed.
    return folder


def _gather(folder: Folder, prefix: str, tree: dict[str, bytes], allowance: Allowance) -> None:
    allowance.check_depth(prefix)
    for name in folder.files:
        _take(folder, name, prefix + name, tree, allowance)
    for name in folder.folders:
        _gather(folder.open(name), f"{prefix}{name}/", tree, allowance)


def _take(
    folder: Folder, item: str, name: str, tree: dict[str, bytes], allowance: Allowance
) -> None:
    path, place = allowance.clean(name), folder.files[item]
    if isinstance(place, Path):
        if not place.is_file():
            allowance.refuse("is not a folder, a zip or an ordinary file.")
        size = place.stat().st_size
        allowance.spend(path, size)
        with place.open("rb") as file:
            allowance.keep(tree, path, file.read(size))
        return
    assert folder.archive
    for member in place:
        allowance.spend(path, member.file_size)
        if member.compress_type not in _BOUNDED:
            allowance.refuse(
                "is compressed in an unusual way. Unpack the download, and give its folder."
            )
        with folder.archive.open(member) as stream:
            allowance.keep(tree, path, stream.read(member.file_size + 1))
