"""Write a zip whose bytes depend on nothing but its files."""

import io
import stat
import zipfile
from collections.abc import Mapping

_UNIX = 3  # The "made by" value under which a zip holds Unix permissions.
FIXED_TIME = (2020, 1, 1, 0, 0, 0)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip of the files. One that starts with `#!` is marked as executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name, date_time=FIXED_TIME)
            member.create_system = _UNIX
            mode = 0o755 if data.startswith(b"#!") else 0o644
            member.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
