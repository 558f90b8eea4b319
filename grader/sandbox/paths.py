"""What a child may read: the system's libraries and Python's, less whatever is hidden."""

import contextlib
import glob
import os
import site
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec

PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")

# Not all of /usr or /etc: courses live in /usr/src, and secrets in /etc.
_SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/local/lib64 /nix/store /gnu/store
    /usr/share/zoneinfo /usr/share/locale /usr/share/fonts /usr/share/dict /usr/share/terminfo
    /etc/ld.so.cache /etc/ld-musl-* /etc/alternatives /etc/localtime /etc/timezone /etc/fonts
    /etc/mime.types /etc/os-release /etc/nsswitch.conf /etc/passwd /etc/group /etc/python3*
    /etc/ssl/openssl.cnf /sys/devices/system/cpu /proc/cpuinfo /proc/meminfo
"""
_FOR_PROGRAMS = """
    /etc/java* /etc/crypto-policies /usr/share/crypto-policies /usr/share/java /usr/share/javazi*
    /sys/fs/cgroup /sys/kernel/mm /proc/cgroups /proc/stat /proc/sys/vm /proc/sys/kernel
"""


def within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it. Both have their links resolved."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def system_paths() -> list[str]:
    return _expand(_SYSTEM) + [
        path for path in os.environ.get("LD_LIBRARY_PATH", "").split(":") if _is_library(path)
    ]


def program_paths() -> list[str]:
    return _expand(_FOR_PROGRAMS)


def _expand(patterns: str) -> list[str]:
    found = (glob.glob(word) if "*" in word else [word] for word in patterns.split())
    return [path for paths in found for path in paths if os.path.exists(path)]


def _is_library(path: str) -> bool:
    return os.path.isabs(path) and os.path.basename(path.rstrip("/")) in ("lib", "lib64")


def settle_imports(hidden: Sequence[str]) -> list[str]:
    """Take course folders off `sys.path`, and return the paths that imports still need.

    An editable install puts a whole project on the path, with its history and its tests. Where
    that project holds something hidden, only its other packages can be imported.
    """
    # A prefix itself may be the course folder, after `python -m venv .`.
    libraries = [
        os.path.join(prefix, name)
        for prefix in (sys.base_prefix, sys.base_exec_prefix, sys.prefix)
        for name in ("lib", "lib64", "DLLs")
        if prefix != sys.prefix or sys.prefix == sys.base_prefix
    ]
    libraries += [*site.getsitepackages(), os.path.dirname(os.__file__)]
    if site.ENABLE_USER_SITE:
        libraries.append(site.getusersitepackages())
    installed = [os.path.realpath(path) for path in libraries]

    def is_clear(path: str) -> bool:
        real = os.path.realpath(path)
        return not any(within(real, secret) or within(secret, real) for secret in hidden)

    kept, packages = [], {}
    for entry in sys.path:
        real = os.path.realpath(entry)
        if any(within(real, library) for library in installed) or (
            is_clear(real) and not within(PACKAGE, real)
        ):
            kept.append(entry)
        else:
            for marker in glob.glob(os.path.join(glob.escape(entry), "*", "__init__.py")):
                package = os.path.dirname(marker)
                if is_clear(package) and os.path.basename(package) not in ("test", "tests"):
                    packages[os.path.basename(package)] = package
    sys.path[:] = kept
    sys.meta_path.append(_PackageFinder(packages))
    # Setuptools serves its editable installs through finder modules, not through the path.
    mapped = [
        path
        for name, module in list(sys.modules.items())
        if name.startswith("__editable__")
        for stem in getattr(module, "MAPPING", {}).values()
        for path in (stem, f"{stem}.py")
        if is_clear(path)
    ]
    needed = [*libraries, *kept, *packages.values(), *mapped, PACKAGE]
    return [path for path in dict.fromkeys(needed) if os.path.exists(path)]


class _PackageFinder:
    """Finds packages whose parent folder the child may not list."""

    def __init__(self, packages: dict[str, str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._packages:
            return None
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, os.path.join(self._packages[name], "__init__.py"))


def carve(roots: Iterable[str], holes: Sequence[str]) -> list[str]:
    """Real paths that cover `roots` but none of the `holes` that lie in them.

    A root inside a hole stays: the nearer rule wins.
    """
    pieces = {piece for root in roots for piece in _pieces(os.path.realpath(root), holes)}
    outermost: list[str] = []
    for piece in sorted(pieces, key=lambda path: path.split(os.sep)):
        if not outermost or not within(piece, outermost[-1]):
            outermost.append(piece)
    return outermost


def _pieces(path: str, holes: Sequence[str]) -> Iterator[str]:
    inside = [hole for hole in holes if within(hole, path)]
    if not inside:
        yield path
    elif path not in inside:
        with contextlib.suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if not entry.is_symlink():
                    yield from _pieces(entry.path, inside)


def open_to_others(path: str, *, by_its_parents: bool) -> bool:
    """Whether a uid that owns nothing can read `path`, and if asked, can also get there."""
    mode = os.stat(path).st_mode
    needed = 0o005 if stat.S_ISDIR(mode) else 0o004
    return mode & needed == needed and (not by_its_parents or passable(os.path.dirname(path)))


def passable(folder: str) -> bool:
    """Whether a uid that owns nothing can pass through `folder` and all above it."""
    for path in {folder, os.path.realpath(folder)}:
        while path != os.path.dirname(path):
            if not os.stat(path).st_mode & 0o001:
                return False
            path = os.path.dirname(path)
    return True
