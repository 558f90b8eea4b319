"""Recognise ignored files: what systems, editors and tools leave among a person's work.

Ignored files are never read, and do not count towards a submission's size.
"""

import re
from collections.abc import Collection, Container

_IGNORED_FOLDER = re.compile(
    r"\.[\w.-]+"  # .git, .venv, .idea, .ipynb_checkpoints, .grader and their like
    r"|__MACOSX|__pycache__|__pypackages__|site-packages|dist-packages|node_modules|htmlcov"
    r"|maven-status|maven-archiver|surefire-reports"
    r"|nbproject|\$RECYCLE\.BIN|System Volume Information|.*\.(egg|dist)-info",
    re.IGNORECASE,
)
_IGNORED_FILE = re.compile(
    r"\._.*|\.DS_Store|Thumbs\.db|ehthumbs\.db|desktop\.ini|Icon\r|.*:Zone\.Identifier"
    r"|.*~|#.*#|\.#.*|~\$.*|\.~lock\..*|\.nfs\w+|.*\.(py[co]|sw[a-p]|bak|orig|tmp|\w+\.save)",
    re.IGNORECASE | re.DOTALL,
)
# Of the ignored entries, those that are known to hold nobody's work. A folder ends in a slash.
_TOOL_OUTPUT = re.compile(
    r"(?:\A|/)(?:"
    r"\.(?:git|github|gitlab|hg|svn|grader|idea|vs|vscode|settings|devcontainer|gradle|mvn)/"
    r"|\.(?:v?env|tox|nox|hypothesis|ipynb_checkpoints|\w+_cache)/"
    r"|\._[^/]*|\.DS_Store|(?:eh)?Thumbs\.db|desktop\.ini|Icon\r|[^/]*:Zone\.Identifier"
    r"|~\$[^/]*|\.~lock\.[^/]*|\.#[^/]*|\.nfs\w+"
    r")\Z",
    re.IGNORECASE,
)
_ENVIRONMENT_NAMES = ("venv", "virtualenv")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# Matches a path through one of the marks. Group 1 is the environment's folder, if not the root.
_MARKED_ENVIRONMENT = re.compile(
    rf"(.*/)?(?:{'|'.join(map(re.escape, _ENVIRONMENT_MARKS))})(?:/|\Z)"
)
_ENVIRONMENT_PARTS = re.compile(
    r"s?bin|scripts|lib(64|exec|rary)?|dlls|include|share|etc|man|ssl|compiler_compat|conda-meta"
    r"|.*-conda.*-linux-gnu|pyvenv\.cfg|cachedir\.tag",
    re.IGNORECASE,
)


def is_environment(name: str, entries: Container[str]) -> bool:
    """Whether the folder of this name, with these entries, is a virtual environment."""
    return name.lower() in _ENVIRONMENT_NAMES or any(mark in entries for mark in _ENVIRONMENT_MARKS)


def is_ignored(name: str, *, folder: bool, in_environment: bool = False) -> bool:
    """Whether to skip one entry of a folder.

    In a virtual environment only its own parts are skipped: beginners do save work in `venv/`.
    """
    if in_environment and _ENVIRONMENT_PARTS.fullmatch(name):
        return True
    pattern = _IGNORED_FOLDER if folder else _IGNORED_FILE
    return bool(pattern.fullmatch(name))


def is_tool_output(entry: str) -> bool:
    """Whether an ignored entry is known to hold nobody's work, unlike `.hw/` or `lab.py.bak`."""
    name = entry.removesuffix("/").rpartition("/")[2]
    if entry.endswith("/") and not name.startswith("."):
        return True  # It was ignored for having the very name that a tool gives it.
    return bool(_TOOL_OUTPUT.search(entry) or _ENVIRONMENT_PARTS.fullmatch(name))


def split_ignored(paths: Collection[str]) -> tuple[list[str], set[str]]:
    """Return the paths of a tree that are kept, and the ignored entries that hold the others.

    An entry that is a folder ends in a slash.
    """
    environments = set()
    for path in paths:
        marked = _MARKED_ENVIRONMENT.match(path)
        if marked:
            environments.add(marked[1] or "")
    kept = []
    ignored = set()
    for path in paths:
        entry = _ignored_entry(path, environments)
        if entry is None:
            kept.append(path)
        else:
            ignored.add(entry)
    return kept, ignored


def _ignored_entry(path: str, environments: Container[str]) -> str | None:
    """The path up to its first ignored part. Each of `environments` has its final slash."""
    start = 0
    parent_name = ""
    for name in path.split("/"):
        in_environment = path[:start] in environments or is_environment(parent_name, ())
        start += len(name) + 1
        is_folder = start <= len(path)
        if is_ignored(name, folder=is_folder, in_environment=in_environment):
            return path[:start]
        parent_name = name
    return None
