"""How to start a clean interpreter: this Python, and nothing of this process's surroundings."""

import os
import site
import sys

# What the interpreter needs to start at all, and the time zone, which tests and child must share.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "TZ")
HOME_VARIABLES = ("HOME", "TMPDIR", *(("USERPROFILE", "TEMP", "TMP") if os.name == "nt" else ()))


def command(module: str, *arguments: object) -> list[str]:
    """Runs `main(*arguments)` of a module of this package."""
    boot = os.path.join(os.path.dirname(os.path.abspath(__file__)), "boot.py")
    return [sys.executable, "-B", "-X", "utf8", boot, module, *map(str, arguments)]


def environment() -> dict[str, str]:
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if site.ENABLE_USER_SITE:
        variables["PYTHONUSERBASE"] = site.getuserbase()
    else:
        variables["PYTHONNOUSERSITE"] = "1"
    return variables | {
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "USER": "student",
        "PYTHONHASHSEED": "0",
        # Each of these would reserve memory by the number of cores, and so vary by machine.
        "MALLOC_ARENA_MAX": "2",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
