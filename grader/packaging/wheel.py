"""Build a wheel of this grader from the installed package, with no network and no build tool."""

import base64
import csv
import hashlib
import io
from importlib import metadata
from pathlib import Path

import grader
from grader.errors import InputError
from grader.files.zip_writer import zipped
from grader.rubric.paths import list_files

_TAG = "py3-none-any"
_WHEEL = f"Wheel-Version: 1.0\nGenerator: grader\nRoot-Is-Purelib: true\nTag: {_TAG}\n"


def wheel_name() -> str:
    return f"grader-{_distribution().version}-{_TAG}.whl"


def build_wheel() -> bytes:
    distribution = _distribution()
    info = f"grader-{distribution.version}.dist-info"
    package = list_files(Path(grader.__path__[0]))
    files = {f"grader/{name}": path.read_bytes() for name, path in package.items()}
    # The body is the repository's README, in which a course may have written anything.
    headers = (distribution.read_text("METADATA") or "").partition("\n\n")[0].rstrip()
    files[f"{info}/METADATA"] = f"{headers}\n".encode()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    licences = distribution.metadata.get_all("License-File") or []
    for name in ("entry_points.txt", *(f"licenses/{each}" for each in licences)):
        text = distribution.read_text(name)
        if text is not None:
            files[f"{info}/{name}"] = text.encode()
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")
    return zipped(files)


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    """The wheel's list of its files with their hashes and sizes. It lists itself without them."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for name, data in files.items():
        writer.writerow((name, _digest(data), len(data)))
    writer.writerow((own_name, "", ""))
    return text.getvalue().encode()


def _distribution() -> metadata.Distribution:
    try:
        return metadata.distribution("grader")
    except metadata.PackageNotFoundError:
        raise InputError(
            "This grader is not installed, so it cannot pack itself. Install it with pip, or give "
            "--grader-url."
        ) from None


def _digest(data: bytes) -> str:
    encoded = base64.urlsafe_b64encode(hashlib.sha256(data).digest())
    return f"sha256={encoded.decode().rstrip('=')}"
