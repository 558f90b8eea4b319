"""Where and how the grader writes: whole files or none, and a per-user cache."""

import contextlib
import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from grader.errors import GraderError


def write_files(contents: Mapping[Path, bytes | str]) -> None:
    """Write every file in full before any takes its name, so that a full disk changes nothing."""
    drafts: dict[Path, Path] = {}
    path = None
    try:
        for path, data in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".{secrets.token_hex(6)}.draft")
            drafts[path].write_bytes(
                data.encode(errors="replace") if isinstance(data, str) else data
            )
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise GraderError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def write_file(path: Path, data: bytes | str) -> None:
    """Write one file atomically. Text is stored as UTF-8."""
    write_files({path: data})


def cache_folder() -> Path:
    """The folder for what can be rebuilt. It may not exist yet, or be writable."""
    if chosen := os.environ.get("GRADER_CACHE"):
        return Path(chosen).absolute()
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(base or os.path.expanduser("~/.cache"), "grader").absolute()
