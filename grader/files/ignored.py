"""What systems, editors and tools leave among a person's files. It is never read or counted."""

import re
from collections.abc import Collection, Container

_FOLDER = re.compile(
    r"\.[\w.-]+"  # .git, .venv, .idea, .ipynb_checkpoints, .grader and their like
    r"|__MACOSX|__pycache__|__pypackages__|site-packages|dist-packages|node_modules|htmlcov"
    r"|maven-status|maven-archiver|surefire-reports"
    r"|nbproject|\$RECYCLE\.BIN|System Volume Information|.*\.(egg|dist)-info",
    re.IGNORECASE,
)
_FILE = re.compile(
    r"\._.*|\.DS_Store|Thumbs\.db|ehthumbs\.db|desktop\.ini|Icon\r|.*:Zone\.Identifier"
    r"|.*~|#.*#|\.#.*|~\$.*|\.~lock\..*|\.nfs\w+|.*\.(py[co]|sw[a-p]|bak|orig|tmp|\w+\.save)",
    re.IGNORECASE | re.DOTALL,
)
_ENVIRONMENT_NAMES = ("venv", "virtualenv")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MARKED = re.compile(rf"(.*/)?(?:{'|'.join(map(re.escape, _ENVIRONMENT_MARKS))})(?:/|\Z)")
_ENVIRONMENT_PARTS = re.compile(
    r"s?bin|scripts|lib(64|exec|rary)?|dlls|include|share|etc|man|ssl|compiler_compat|conda-meta"
    r"|.*-conda.*-linux-gnu|pyvenv\.cfg|cachedir\.tag",
    re.IGNORECASE,
)


def is_environment(name: str, entries: Container[str]) -> bool:
    """Whether the folder of this name, with these entries, is a virtual environment."""
    return name.lower() in _ENVIRONMENT_NAMES or any(mark in entries for mark in _ENVIRONMENT_MARKS)


def is_ignored(name: str, *, folder: bool, in_environment: bool = False) -> bool:
    """Whether to pass over one entry of a folder.

    Of an environment only its own parts are litter: beginners do save their work in `venv/`.
    """
    if in_environment and _ENVIRONMENT_PARTS.fullmatch(name):
        return True
    return bool((_FOLDER if folder else _FILE).fullmatch(name))


def without_ignored(paths: Collection[str]) -> list[str]:
    """Those paths of a tree that neither are litter nor lie in it."""
    marked = {found[1] or "" for path in paths if (found := _MARKED.match(path))}

    def is_kept(path: str) -> bool:
        start = 0
        above = ""
        for name in path.split("/"):
            inside = path[:start] in marked or is_environment(above, ())
            start += len(name) + 1
            if is_ignored(name, folder=start <= len(path), in_environment=inside):
                return False
            above = name
        return True

    return list(filter(is_kept, paths))
