"""Write files atomically, and locate the user's cache folder."""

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
            if isinstance(data, str):
                data = data.encode(errors="replace")
            drafts[path].write_bytes(data)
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
    """Return the folder for what can be rebuilt. It may not exist yet, or be writable."""
    chosen = os.environ.get("GRADER_CACHE")
    if chosen:
        return Path(chosen).absolute()
    import platformdirs  # Imported late, to keep it out of the start-up of every command.

    return platformdirs.user_cache_path("grader", appauthor=False).absolute()
