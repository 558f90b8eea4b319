"""The command and the environment of a clean interpreter. Runs in the supervisor and the zygote.

The new process is this same Python, but inherits almost none of this process's environment.
"""

import os
import site
import sys

# What the interpreter needs to start at all, and the time zone, which tests and child must share.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "TZ")

HOME_VARIABLES: tuple[str, ...] = ("HOME", "TMPDIR")
"""The variables that point at a child's scratch folder."""
if os.name == "nt":
    HOME_VARIABLES += ("USERPROFILE", "TEMP", "TMP")


def command(module: str, *arguments: object) -> list[str]:
    """The command that calls `main(*arguments)` of `module`, a module of this package."""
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
