"""Read zips and tars in memory, trusting nothing that they say of themselves.

`unpack` reads a whole archive, with `tars.py` if it is a tar. Its steps for a zip are public for
`browse.py`, which reads a class's download one member at a time.
"""

import copy
import io
import posixpath
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from grader.files.ignored import is_environment, is_ignored, split_ignored
from grader.files.size_limits import MB, RATIO_APPLIES_ABOVE, ReadBudget, leads_outside
from grader.files.tars import GZIP_START, tar_members

# zipfile lets out whatever its parsing of a damaged field happens to raise.
DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
# zipfile expands these two a piece at a time. It expands the other methods without a bound.
_STREAMED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
SUPPORTED_METHODS = (*_STREAMED_METHODS, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)

# Values from the zip format.
_ZIP_STARTS = (b"PK\3\4", b"PK\5\6")
_INDEX_ENTRY_START = b"PK\1\2"
_ENCRYPTED_FLAG = 0x1
_UTF8_NAME_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
_MADE_ON_UNIX = 3
_DEFLATE64 = 9

SIGNATURE_BYTES = 8
"""How much of a file's start `archive_kind` needs."""
OPENED_KINDS = ("zip", "tar")
TAR_SUFFIX = re.compile(r"\.(tgz|tar|tar[^./]*\.gz)$", re.IGNORECASE)
"""A browser may save a second `lab.tar.gz` as `lab.tar (1).gz`."""
_LONGEST_CHAIN_OF_LINKS = 8
_LZMA_MEMORY_LIMIT = 128 * MB
_OTHER_ARCHIVES = {
    b"Rar!\x1a\x07": "RAR",
    b"7z\xbc\xaf\x27\x1c": "7z",
    GZIP_START: "gzip",
    b"\xfd7zXZ\0": "xz",
    b"BZh91AY": "bzip2",
}
_OTHER_SUFFIXES = {".rar": "RAR", ".7z": "7z", ".gz": "gzip"}
# These are zips inside, but each is one file to its owner.
_DOCUMENTS = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".whl", ".npz")


def archive_kind(name: str, start: bytes) -> str | None:
    """Return `zip`, `tar`, another kind of archive, or None, by a file's name and first bytes."""
    suffix = posixpath.splitext(name)[1].lower()
    if start.startswith(_ZIP_STARTS):
        return None if suffix in _DOCUMENTS else "zip"
    is_named_tar = TAR_SUFFIX.search(name)
    for mark, kind in _OTHER_ARCHIVES.items():
        if start.startswith(mark):
            return "tar" if is_named_tar and mark == GZIP_START else kind
    if is_named_tar:
        return "tar"
    if suffix == ".zip":
        return "zip"
    return _OTHER_SUFFIXES.get(suffix)


def unpack(file: IO[bytes], budget: ReadBudget, within: str = "") -> dict[str, bytes]:
    """Return the files of a zip or a tar, except ignored ones.

    If it lies itself in a submission, `within` is its path there, and starts each key.
    """
    subject = ""
    prefix = ""
    if within:
        subject = f"holds `{within}`, which "
        prefix = f"{within}/"
    kind = archive_kind(within or budget.name, file.read(SIGNATURE_BYTES))
    if kind not in (*OPENED_KINDS, None):
        budget.refuse(f"{subject}is a {kind} archive, which is not supported. Hand in a zip.")
    file.seek(0)
    read_members = tar_members if kind == "tar" else _zip_members
    try:
        return _as_tree(read_members(file, budget, prefix, subject), budget, prefix)
    except DAMAGE_ERRORS as error:
        reason = str(error)[:200] or "it ends too soon"
        problem = "is damaged, or not a tar" if kind == "tar" else "is damaged, or not a zip"
        budget.refuse(f"{subject}{problem} ({reason}). Pack the files again.")


def _zip_members(
    file: IO[bytes], budget: ReadBudget, prefix: str, subject: str
) -> Iterator[tuple[str, bytes, bool]]:
    """Yield the path, the contents and whether it is a link, of each file that is not ignored."""
    count_index_entries(file, budget)
    zip_size = file.tell()
    with zipfile.ZipFile(file) as archive:
        members = _members(archive, budget, prefix)
        for path, member in members:
            budget.count_file(prefix + path, member.file_size)
        fault = _fault([member for _, member in members], zip_size, budget)
        if fault:
            budget.refuse(subject + fault)
        for path, member in members:
            yield path, read_member(archive, member), stat.S_ISLNK(_unix_mode(member))


def count_index_entries(
    file: IO[bytes], budget: ReadBudget, copy_to: IO[bytes] | None = None
) -> None:
    """Read a zip to its end, and refuse it if its index could be too long.

    Call this before `zipfile.ZipFile`, which builds the whole index before it can be asked how
    long that is.
    """
    while block := file.read(MB):
        budget.count_entries(block.count(_INDEX_ENTRY_START))
        if copy_to is not None:
            copy_to.write(block)


def _members(
    archive: zipfile.ZipFile, budget: ReadBudget, prefix: str
) -> list[tuple[str, zipfile.ZipInfo]]:
    """Return the members that are files and are not ignored, each with its cleaned path."""
    files = []
    for member in archive.infolist():
        name = member_name(member)
        if not name.strip("/\\"):  # Some services list the root.
            continue
        path = budget.clean_path(name)
        is_folder = path == "." or name.endswith(("/", "\\")) or stat.S_ISDIR(_unix_mode(member))
        if not is_folder:
            files.append((path, member))
    paths, ignored = split_ignored([path for path, _ in files])
    budget.passed_over.update(prefix + entry for entry in ignored)
    kept = set(paths)
    return [(path, member) for path, member in files if path in kept]


def member_name(member: zipfile.ZipInfo) -> str:
    """Return a member's name as its author saw it. The name may still lead outside the zip."""
    if member.flag_bits & _UTF8_NAME_FLAG:
        return member.filename
    raw_name = member.orig_filename.encode("cp437")
    raw_name = _unicode_path(member.extra, raw_name) or raw_name
    try:
        # macOS writes UTF-8 and does not say so.
        return raw_name.decode().partition("\0")[0]
    except UnicodeDecodeError:
        return member.filename


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes | None:
    """Find the UTF-8 name that some tools store among a member's extra fields."""
    while len(extra) >= 4:
        field_id, length = struct.unpack_from("<HH", extra)
        body = extra[4 : 4 + length]
        # The body is a version byte, the checksum of the name that it stands for, and the name.
        if field_id == _UNICODE_PATH_FIELD and body[1:5] == struct.pack("<I", zlib.crc32(raw_name)):
            return body[5:]
        extra = extra[4 + length :]
    return None


def _unix_mode(member: zipfile.ZipInfo) -> int:
    if member.create_system != _MADE_ON_UNIX:
        return 0
    return member.external_attr >> 16


def _fault(members: list[zipfile.ZipInfo], zip_size: int, budget: ReadBudget) -> str | None:
    """Say why the index alone rules out unpacking these members, if it does."""
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        return "is encrypted. Pack the files again without a password."
    packed = 0
    unpacked = 0
    for member in members:
        if member.compress_type not in SUPPORTED_METHODS:
            method = _method_name(member)
            return (
                f"is compressed with {method}, which is not supported. Pack it as an ordinary zip."
            )
        packed += member.compress_size
        unpacked += member.file_size
    if packed > zip_size:
        return "is damaged: its files overlap or are cut short. Pack the files again."
    if unpacked > max(RATIO_APPLIES_ABOVE, packed * budget.limits.ratio):
        return budget.past_the_ratio
    return None


def _method_name(member: zipfile.ZipInfo) -> str:
    if member.compress_type == _DEFLATE64:
        return "Deflate64"
    return f"method {member.compress_type}"


def _as_tree(
    members: Iterable[tuple[str, bytes, bool]], budget: ReadBudget, prefix: str
) -> dict[str, bytes]:
    """Collect the members. A link to another member becomes a copy of that member."""
    tree: dict[str, bytes] = {}
    links = {}
    for path, data, is_link in members:
        if not is_link:
            budget.add_file(tree, prefix + path, data)
        elif not is_ignored(posixpath.basename(path), folder=True):
            target = data.decode(errors="replace").replace("\\", "/")
            resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
            if not leads_outside(resolved) and not _is_absolute(target):
                links[prefix + path] = prefix + resolved
            elif not is_environment(posixpath.basename(path), ()):
                budget.refuse_link(prefix + path)
    for path, target in links.items():
        for _ in range(_LONGEST_CHAIN_OF_LINKS):
            target = target if target in tree else links.get(target, target)
        if target in tree:
            budget.count_file(path, len(tree[target]))
            budget.add_file(tree, path, tree[target])
    return tree


def _is_absolute(target: str) -> bool:
    return leads_outside(target) and not target.startswith("..")


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Read a member, but never past the size that the index gives, whatever it really holds.

    The caller checks that size against its own limit first.
    """
    if member.compress_type in _STREAMED_METHODS:
        with archive.open(member) as stream:
            data = stream.read(member.file_size + 1)
    elif member.compress_type in SUPPORTED_METHODS:
        data = _read_bzip2_or_lzma(archive, member)
    else:
        raise zipfile.BadZipFile(f"{member.filename} is compressed with {_method_name(member)}")
    if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} is not as the index describes it")
    return data


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, most_bytes: int) -> IO[bytes]:
    """Open a member as a stream. One that must be expanded at once may have `most_bytes`."""
    if member.compress_type in _STREAMED_METHODS:
        return archive.open(member)
    if member.file_size > most_bytes:
        raise zipfile.BadZipFile(f"{member.filename} is too large to read where it lies")
    return io.BytesIO(read_member(archive, member))


def _read_bzip2_or_lzma(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Fetch the packed bytes from zipfile and expand them here, where we can set a bound."""
    import bz2
    import lzma

    # zipfile hands over a stored member as it is, and checks no CRC if the member has none.
    stored = copy.copy(member)
    stored.compress_type = zipfile.ZIP_STORED
    stored.file_size = member.compress_size
    del stored.CRC
    most_packed = 2 * member.file_size + 1024  # Compression can enlarge data, but not this much.
    with archive.open(stored) as stream:
        packed = stream.read(min(member.compress_size, most_packed))
    if member.compress_type == zipfile.ZIP_BZIP2:
        return bz2.BZ2Decompressor().decompress(packed, member.file_size)
    # A zip has a version and the settings where an .lzma file has the settings and a size.
    settings = packed[4:9]
    unknown_size = b"\xff" * 8
    try:
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=_LZMA_MEMORY_LIMIT)
        return decompressor.decompress(settings + unknown_size + packed[9:], member.file_size)
    except lzma.LZMAError as error:
        raise zipfile.BadZipFile(error) from error
