"""Unpack one zip into memory, trusting nothing that it says of itself."""

import copy
import posixpath
import stat
import struct
import zipfile
import zlib
from typing import IO

from grader.files.ignored import is_environment, is_ignored, without_ignored
from grader.files.size_limits import MB, Allowance, leads_outside

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_PATH_FIELD = 0x7075
_UNIX = 3
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_OTHER_ARCHIVES = {
    b"Rar!\x1a\x07": "RAR",
    b"7z\xbc\xaf\x27\x1c": "7z",
    b"\x1f\x8b\x08": "gzip",
    b"\xfd7zXZ\0": "xz",
    b"BZh91AY": "bzip2",
}
_OTHER_SUFFIXES = {".rar": "RAR", ".7z": "7z", ".tar": "tar", ".tgz": "tar", ".gz": "gzip"}
_DOCUMENTS = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".whl", ".npz")


def archive_kind(name: str, start: bytes) -> str | None:
    """`zip`, the name of another kind of archive, or None, from a file's name and first bytes."""
    suffix = posixpath.splitext(name)[1].lower()
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        return None if suffix in _DOCUMENTS else "zip"
    for mark, kind in _OTHER_ARCHIVES.items():
        if start.startswith(mark):
            return kind
    return "zip" if suffix == ".zip" else _OTHER_SUFFIXES.get(suffix)


def unpack(file: IO[bytes], allowance: Allowance, within: str = "") -> dict[str, bytes]:
    """The files of a zip, without litter. `within` is its own path, if it lies in a submission."""
    subject = f"holds `{within}`, which " if within else ""
    kind = archive_kind(within or allowance.name, file.read(8))
    if kind not in ("zip", None):
        allowance.refuse(f"{subject}is a {kind} archive, which is not supported. Hand in a zip.")
    # zipfile builds its whole index before it can be asked how long that is.
    file.seek(0)
    while block := file.read(MB):
        allowance.look_at(block.count(b"PK\1\2"))
    size = file.tell()
    try:
        with zipfile.ZipFile(file) as archive:
            members = _members(archive, allowance)
            prefix = f"{within}/" if within else ""
            for path, member in members:
                allowance.spend(prefix + path, member.file_size)
            if fault := _fault([member for _, member in members], size, allowance.limits.ratio):
                allowance.refuse(subject + fault)
            return _contents(archive, members, allowance, prefix)
    # zipfile lets out whatever its parsing of a damaged field happens to raise.
    except (
        zipfile.BadZipFile,
        zlib.error,
        struct.error,
        EOFError,
        OSError,
        OverflowError,
        RuntimeError,
        ValueError,
    ) as error:
        reason = str(error)[:200] or "it ends too soon"
        allowance.refuse(f"{subject}is damaged, or not a zip ({reason}). Pack the files again.")


def _members(archive: zipfile.ZipFile, allowance: Allowance) -> list[tuple[str, zipfile.ZipInfo]]:
    files = []
    for member in archive.infolist():
        name = _name(member)
        if name.strip("/\\"):  # Some services list the root.
            path = allowance.clean(name)
            if path != "." and not name.endswith(("/", "\\")) and not stat.S_ISDIR(_mode(member)):
                files.append((path, member))
    kept = set(without_ignored([path for path, _ in files]))
    return [(path, member) for path, member in files if path in kept]


def _name(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _UTF8_NAME:
        return member.filename
    raw = member.orig_filename.encode("cp437")
    extra = member.extra
    while len(extra) >= 4:
        field, length = struct.unpack_from("<HH", extra)
        body, extra = extra[4 : 4 + length], extra[4 + length :]
        if field == _UNICODE_PATH_FIELD and body[1:5] == struct.pack("<I", zlib.crc32(raw)):
            raw = body[5:] or raw
            break
    try:
        # macOS writes UTF-8 and does not say so.
        return raw.decode().partition("\0")[0]
    except UnicodeDecodeError:
        return member.filename


def _mode(member: zipfile.ZipInfo) -> int:
    return member.external_attr >> 16 if member.create_system == _UNIX else 0


def _fault(members: list[zipfile.ZipInfo], size: int, ratio: int) -> str | None:
    if any(member.flag_bits & _ENCRYPTED for member in members):
        return "is encrypted. Pack the files again without a password."
    if odd := [member.compress_type for member in members if member.compress_type not in _METHODS]:
        method = "Deflate64" if odd[0] == 9 else f"method {odd[0]}"
        return f"is compressed with {method}, which is not supported. Pack it as an ordinary zip."
    packed = sum(member.compress_size for member in members)
    if packed > size:
        return "is damaged: its files overlap or are cut short. Pack the files again."
    if sum(member.file_size for member in members) > max(10 * MB, packed * ratio):
        return (
            f"passes the limit on the compression ratio: it unpacks to over {ratio} times its "
            "size. Hand in only the files that were asked for."
        )
    return None


def _contents(
    archive: zipfile.ZipFile,
    members: list[tuple[str, zipfile.ZipInfo]],
    allowance: Allowance,
    prefix: str,
) -> dict[str, bytes]:
    tree: dict[str, bytes] = {}
    links = {}
    for path, member in members:
        data = _read(archive, member)
        if not stat.S_ISLNK(_mode(member)):
            allowance.keep(tree, prefix + path, data)
        elif not is_ignored(posixpath.basename(path), folder=True):
            target = data.decode(errors="replace").replace("\\", "/")
            resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
            if not leads_outside(resolved) and not _is_absolute(target):
                links[prefix + path] = prefix + resolved
            elif not is_environment(posixpath.basename(path), ()):
                allowance.refuse_link(prefix + path)
    for path, target in links.items():
        if target in tree:
            allowance.spend(path, len(tree[target]))
            allowance.keep(tree, path, tree[target])
    return tree


def _is_absolute(target: str) -> bool:
    return leads_outside(target) and not target.startswith("..")


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Never more than the size that was counted, whatever the stream really holds."""
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(member) as stream:
            data = stream.read(member.file_size + 1)
    else:
        data = _read_unusual(archive, member)
    if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} is not as the index describes it")
    return data


def _read_unusual(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """zipfile expands bzip2 and LZMA without a bound, so fetch the packed bytes from it."""
    import bz2
    import lzma

    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC
    with archive.open(stored) as stream:
        packed = stream.read(min(member.compress_size, 2 * member.file_size + 1024))
    if member.compress_type == zipfile.ZIP_BZIP2:
        return bz2.BZ2Decompressor().decompress(packed, member.file_size)
    try:
        # A zip has a version and the settings where an .lzma file has the settings and a size.
        return lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=128 * MB).decompress(
            packed[4:9] + b"\xff" * 8 + packed[9:], member.file_size
        )
    except lzma.LZMAError as error:
        raise zipfile.BadZipFile(error) from error
