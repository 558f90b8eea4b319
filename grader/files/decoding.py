"""Read text however an editor saved it."""

import codecs
import re

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Which bytes in four are zero when the text is mostly ASCII.
_ZEROS = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
# As Python finds it: on the first line, or on the second after a comment or a blank.
_CODING_LINE = re.compile(
    r"\A(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)", re.ASCII
)
_PLAIN = "a+b-c \\n \\u0041 ~{ .xn--9ca"
# Windows reads the five bytes that the code page leaves out as Latin-1 does.
_CP1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}


def decode_text(data: bytes) -> tuple[str, str | None]:
    """The text with LF line ends, and what had to be repaired, such as `read as UTF-16`.

    Never fails. The text can be saved as UTF-8: a coding line that would make Python read it
    otherwise is changed to say so.
    """
    text, repair = _decode(data)
    repairs = [repair] if repair else []
    if text.startswith("\ufeff"):
        text = text.lstrip("\ufeff")
        repairs = repairs or ["byte-order mark removed"]
    if text.endswith(("\x1a", "\0")):
        text = text.rstrip("\x1a\0")
        repairs.append("end-of-file mark removed")
    if "\r" in text:
        repairs.append(f"{'CRLF' if chr(13) + chr(10) in text else 'CR'} line ends changed to LF")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    line = _CODING_LINE.match(text)
    if line and line[1].lower() not in ("utf-8", "utf8"):
        text = text[: line.start(1)] + "utf-8" + text[line.end(1) :]
        repairs.append("coding line changed to UTF-8")
    return text, ", ".join(repairs) or None


def decode_name(data: bytes) -> str:
    """UTF-8 if it is that, and else Windows-1252."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1").translate(_CP1252)


def _decode(data: bytes) -> tuple[str, str | None]:
    if wide := _wide_encoding(data):
        return data.decode(wide, "replace"), f"read as {wide[:6].upper()}"
    if declared := _declared_encoding(data):
        try:
            return data.decode(declared), None if data.isascii() else f"read as {declared}"
        except UnicodeError:
            pass
    try:
        return data.decode(), None
    except UnicodeDecodeError:
        # By line, because a file that two editors have saved may hold both encodings.
        body = data.removeprefix(codecs.BOM_UTF8)
        text = "".join(map(decode_name, body.splitlines(keepends=True)))
        return text, "read as Windows-1252 (cp1252)"


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    columns = [data[start:4096:4] for start in range(4)]
    for share in (0.5, 0.1):  # Comments in another script leave few zeros.
        first, second, third, fourth = (each.count(0) > len(each) * share for each in columns)
        if found := _ZEROS.get((first, second, third, fourth)):
            return found
    return None


def _declared_encoding(data: bytes) -> str | None:
    line = _CODING_LINE.match(
        data[:4096].decode("latin-1").replace("\r\n", "\n").replace("\r", "\n")
    )
    if not line:
        return None
    try:
        name = codecs.lookup(line[1]).name
        # No editor saves in a codec that changes ASCII, such as `punycode` or `unicode_escape`.
        usable = name != "utf-8" and _PLAIN.encode().decode(name) == _PLAIN
    except (LookupError, ValueError):
        return None
    return name if usable else None
