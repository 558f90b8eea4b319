"""Turn bytes into text, however an editor saved them.

charset-normalizer finds the encodings in which the bytes can be read. This module holds the
project's one call of it, and prepares source text for grading.
"""

import codecs
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_UTF8 = ("ascii", "utf_8")
_WIDE_WITH_MARK = ("utf_16", "utf_32")
_WIDE_WITHOUT_MARK = ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")
# Latin-1 reads any bytes, so a comment in an unlisted code page does not spoil the code around it.
_USUAL_ENCODINGS = (*_UTF8, *_WIDE_WITH_MARK, *_WIDE_WITHOUT_MARK, "cp1252", "latin_1")

# The library's score for a reading in which one character in eight is unprintable.
_HIGH_CHAOS = 1.0

# As Python finds it: on the first line, or on the second after a comment or a blank.
_CODING_LINE = re.compile(
    r"\A(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)", re.ASCII
)
_CODING_LINE_BYTES = 4096
# ASCII text that codecs such as `punycode`, `utf-7` and `unicode_escape` would change.
_ASCII_PROBE = "a+b-c \\n \\u0041 ~{ .xn--9ca"
# Windows reads the five bytes that the code page leaves out as Latin-1 does.
_CP1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}


def decode(data: bytes, encodings: Sequence[str] | None = None) -> str:
    """Return the text of `data` without its byte-order mark. Line ends stay as they are.

    `encodings` limits the candidates, which by default are UTF-8, UTF-16, UTF-32, Windows-1252
    and Latin-1. Bytes that fit none of them are read as UTF-8, with U+FFFD for each fault.
    """
    return _read(data, encodings or _USUAL_ENCODINGS)[0]


def _read(data: bytes, encodings: Sequence[str]) -> "tuple[str, CharsetMatch | None]":
    """Return the text, and the library's match if there is one."""
    # Imported here because commands that read no file should not pay for it at start-up.
    from charset_normalizer import from_bytes

    # An editor may keep a UTF-8 mark and save in a code page, where the mark would become text.
    data = data.removeprefix(codecs.BOM_UTF8)
    matches = from_bytes(
        data,
        cp_isolation=list(encodings),
        # Source code may look like noise, so no reading is dropped for its looks.
        threshold=math.inf,
        # Otherwise `open(path, encoding="latin-1")` in a file would count as its own encoding.
        preemptive_behaviour=False,
    )
    match = min(matches, key=_rank, default=None)
    if match is None:
        return data.decode(errors="replace"), None
    return str(match), match


def _rank(match: "CharsetMatch") -> int:
    """Rank a reading, lowest first. Among equals, the library's own order holds.

    That order alone favours what looks like prose: it would read box drawing in UTF-8, or a
    short file in Windows-1252, as Chinese in UTF-16.
    """
    if match.chaos >= _HIGH_CHAOS and "\0" in str(match).rstrip("\0"):
        return 4  # UTF-16 or UTF-32 looks like this when it is read in narrower units.
    if match.encoding in _WIDE_WITHOUT_MARK:
        return 3
    if match.encoding == "latin_1":
        return 2
    return 0 if match.encoding in _UTF8 else 1


def decode_text(data: bytes) -> tuple[str, str | None]:
    """Return the text with LF line ends, and a note of any repairs, such as `read as UTF-16`.

    This never fails. The text can be saved as UTF-8: a coding line that would make Python read
    it otherwise is changed to say so.
    """
    declared = _declared_encoding(data)
    text, match = _read(data, [declared] if declared else _USUAL_ENCODINGS)
    repairs = []
    if data.startswith(codecs.BOM_UTF8) and match and match.encoding in _UTF8:
        repairs.append("byte-order mark removed")
    elif not (declared and data.isascii()) and (note := _encoding_note(match, declared)):
        repairs.append(note)
    text = text.lstrip("\ufeff")  # Some tools add a byte-order mark to a file that has one.
    if text.endswith(("\x1a", "\0")):
        text = text.rstrip("\x1a\0")
        repairs.append("end-of-file mark removed")
    if "\r" in text:
        line_end = "CRLF" if "\r\n" in text else "CR"
        repairs.append(f"{line_end} line ends changed to LF")
        text = _with_lf(text)
    coding_line = _CODING_LINE.match(text)
    if coding_line and coding_line[1].lower() not in ("utf-8", "utf8"):
        text = text[: coding_line.start(1)] + "utf-8" + text[coding_line.end(1) :]
        repairs.append("coding line changed to UTF-8")
    return text, ", ".join(repairs) or None


def _encoding_note(match: "CharsetMatch | None", declared: str | None) -> str | None:
    """Tell the student how the file was read, unless it is plain UTF-8."""
    if match is None:
        return "unreadable characters replaced"
    if match.encoding in _UTF8:
        return None
    if declared:
        return f"read as {declared}"
    if match.encoding.startswith("utf_16"):
        return "read as UTF-16"
    if match.encoding.startswith("utf_32"):
        return "read as UTF-32"
    return "read as Latin-1" if match.encoding == "latin_1" else "read as Windows-1252 (cp1252)"


def _declared_encoding(data: bytes) -> str | None:
    """Return the code page that a Python coding line names, if the bytes are valid in it.

    Python itself would obey that line, so the student saw this reading at home.
    """
    start = data[:_CODING_LINE_BYTES].decode("latin-1")
    coding_line = _CODING_LINE.match(_with_lf(start))
    if not coding_line:
        return None
    try:
        name = codecs.lookup(coding_line[1]).name
        keeps_ascii = _ASCII_PROBE.encode().decode(name) == _ASCII_PROBE
        data.decode(name)
    except (LookupError, ValueError):
        return None
    if name in ("ascii", "utf-8", "utf-8-sig") or not keeps_ascii:
        return None
    return name


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_name(data: bytes) -> str:
    """Return a file's name as text: UTF-8 if it is that, and else Windows-1252.

    A name is too short for detection, and must read the same wherever it is met.
    """
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1").translate(_CP1252)
