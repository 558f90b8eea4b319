"""Make a script fail, as it does at home, if it uses a submodule that nothing has imported.

After `import urllib`, `urllib.parse` exists here only because the grader has loaded it.
"""

import os
import re
import sys
from pathlib import Path

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_KEPT = frozenset(
    "_collections_abc _sitebuiltins abc codecs encodings genericpath io ntpath os posixpath site "
    "stat zipimport threading".split()
)
"""What every interpreter loads as it starts, and `threading`, which knows the main thread."""


def unload_library_if_relied_on(folder: str, imports: set[str]) -> None:
    """Unload the standard library if the source in `folder` may rely on what the grader loaded.

    One library may import another's submodule, so only importing them all anew tells. That is
    slow, so other programs keep what is loaded. So do those that use installed packages, which
    may not bear a second copy of the library.
    """
    if not imports <= sys.stdlib_module_names or not _uses_a_submodule_unimported(folder, imports):
        return
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        is_python = str(getattr(module, "__file__", "")).endswith(".py")
        is_machinery = name.startswith("importlib._bootstrap")
        if top in sys.stdlib_module_names and top not in _KEPT and is_python and not is_machinery:
            del sys.modules[name]


def _uses_a_submodule_unimported(folder: str, imports: set[str]) -> bool:
    packages = {name for name in imports if hasattr(sys.modules.get(name), "__path__")}
    if not packages:
        return False
    source = os.linesep.join(
        path.read_text("utf-8", "replace") for path in Path(folder).rglob("*.py") if path.is_file()
    )
    for name in list(sys.modules):
        is_used = "." in name and name.partition(".")[0] in packages and name in source
        if is_used and not re.search(rf"\b(import|from) +{re.escape(name)}\b", source):
            return True
    return False
