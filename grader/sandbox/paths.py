"""Works out what a child may read: the system's libraries and Python's, less whatever is hidden.

Runs in the zygote or, without one, in a child before any untrusted code. The supervisor uses the
small path tests too.
"""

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
    """The libraries and settings of the system that every child may read."""
    return _expand(_SYSTEM) + [
        path for path in os.environ.get("LD_LIBRARY_PATH", "").split(":") if _is_library(path)
    ]


def program_paths() -> list[str]:
    """What a program such as the JVM may read besides `system_paths`."""
    return _expand(_FOR_PROGRAMS)


def _expand(patterns: str) -> list[str]:
    """The existing paths that a list of paths and glob patterns stands for."""
    paths = []
    for pattern in patterns.split():
        if "*" in pattern:
            paths += glob.glob(pattern)
        else:
            paths.append(pattern)
    return list(filter(os.path.exists, paths))


def _is_library(path: str) -> bool:
    return os.path.isabs(path) and os.path.basename(path.rstrip("/")) in ("lib", "lib64")


def restrict_imports(hidden: Sequence[str]) -> list[str]:
    """Take course folders off `sys.path`, and return the paths that imports still need.

    An editable install puts a whole project on the path, with its history and its tests. Where
    that project holds something hidden, only its other packages can be imported.
    """
    libraries = _python_libraries()
    installed = [os.path.realpath(path) for path in libraries]
    kept = []
    packages: dict[str, str] = {}
    for entry in sys.path:
        real = os.path.realpath(entry)
        is_installed = any(within(real, library) for library in installed)
        if is_installed or (_is_apart(real, hidden) and not within(PACKAGE, real)):
            kept.append(entry)
        else:
            packages.update(_importable_packages(entry, hidden))
    sys.path[:] = kept
    sys.meta_path.append(_PackageFinder(packages))
    needed = [*libraries, *kept, *packages.values(), *_editable_installs(hidden), PACKAGE]
    return list(filter(os.path.exists, dict.fromkeys(needed)))


def _python_libraries() -> list[str]:
    """The folders of the standard library and of installed packages. Some may not exist."""
    libraries = []
    for prefix in (sys.base_prefix, sys.base_exec_prefix, sys.prefix):
        # A prefix itself may be the course folder, after `python -m venv .`.
        is_virtual_environment = prefix == sys.prefix and sys.prefix != sys.base_prefix
        if not is_virtual_environment:
            for name in ("lib", "lib64", "DLLs"):
                libraries.append(os.path.join(prefix, name))
    libraries += [*site.getsitepackages(), os.path.dirname(os.__file__)]
    if site.ENABLE_USER_SITE:
        libraries.append(site.getusersitepackages())
    return libraries


def _is_apart(path: str, hidden: Sequence[str]) -> bool:
    """Whether `path` neither lies in a hidden path nor contains one."""
    real = os.path.realpath(path)
    return not any(within(real, secret) or within(secret, real) for secret in hidden)


def _importable_packages(folder: str, hidden: Sequence[str]) -> dict[str, str]:
    """The packages in `folder` that are neither tests nor hidden: their paths, by name."""
    packages = {}
    for marker in glob.glob(os.path.join(glob.escape(folder), "*", "__init__.py")):
        package = os.path.dirname(marker)
        name = os.path.basename(package)
        if _is_apart(package, hidden) and name not in ("test", "tests"):
            packages[name] = package
    return packages


def _editable_installs(hidden: Sequence[str]) -> list[str]:
    """The editable installs that Setuptools serves through finder modules, not `sys.path`."""
    paths = []
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for stem in getattr(module, "MAPPING", {}).values():
                paths += [stem, f"{stem}.py"]
    return [path for path in paths if _is_apart(path, hidden)]


class _PackageFinder:
    """Finds packages whose parent folder the child may not list."""

    def __init__(self, packages: dict[str, str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._packages:
            return None
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, os.path.join(self._packages[name], "__init__.py"))


def exclude_paths(roots: Iterable[str], excluded: Sequence[str]) -> list[str]:
    """Return real paths that cover `roots`, but none of the `excluded` that lie in them.

    An allow-list cannot say "except", so a folder that contains an excluded path is replaced by
    its other entries. A root inside an excluded path stays: the nearer rule wins.
    """
    pieces: set[str] = set()
    for root in roots:
        pieces.update(_pieces(os.path.realpath(root), excluded))
    outermost: list[str] = []
    for piece in sorted(pieces, key=lambda path: path.split(os.sep)):
        if not outermost or not within(piece, outermost[-1]):
            outermost.append(piece)
    return outermost


def _pieces(path: str, excluded: Sequence[str]) -> Iterator[str]:
    """Yield the largest parts of `path` that contain nothing excluded."""
    inside = [other for other in excluded if within(other, path)]
    if not inside:
        yield path
    elif path not in inside:
        with contextlib.suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if not entry.is_symlink():
                    yield from _pieces(entry.path, inside)


def others_can_read(path: str, *, check_parents: bool) -> bool:
    """Whether a uid that owns nothing can read `path`, and if asked, can also get there."""
    mode = os.stat(path).st_mode
    needed = stat.S_IROTH | stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH
    return mode & needed == needed and (
        not check_parents or others_can_enter(os.path.dirname(path))
    )


def others_can_enter(folder: str) -> bool:
    """Whether a uid that owns nothing can pass through `folder` and all above it."""
    for path in {folder, os.path.realpath(folder)}:
        while path != os.path.dirname(path):
            if not os.stat(path).st_mode & stat.S_IXOTH:
                return False
            path = os.path.dirname(path)
    return True
