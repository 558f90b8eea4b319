"""Describe how a language lays out a program's files, and find those that a program needs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from grader.files.decoding import decode_text

# A part of a path in a string: text between quotes or slashes.
_QUOTED_NAME = re.compile(r"""(?<=["'/\\])[^"'/\\\n]+(?=["'/\\])""")


def may_name(source: str, path: str) -> bool:
    """Whether source could compute this path, as `f"{name}.txt"` or `"levels/" + name` can."""
    top, slash, _ = path.partition("/")
    if slash:
        return bool(re.search(rf"""["'/]{re.escape(top)}["'/\\]""", source))
    suffix = re.escape(posixpath.splitext(path)[1])
    return bool(suffix and re.search(rf"""(["'}}*]|%\w){suffix}["']""", source))


@dataclass(frozen=True, kw_only=True)
class FileConventions:
    """How one language names its source files, and how they refer to each other."""

    suffix: str
    """Of source files, with its dot."""
    flat: bool
    """Source is known by what it declares, not by its folder."""
    definition: re.Pattern[str]
    """Finds the names that a file declares."""
    uses: Callable[[str], set[str]]
    """The names by which source may refer to other source."""
    package: Callable[[str], str] = lambda source: ""
    """The package that source declares itself to be in, with dots between its parts."""
    may_load: Callable[[Mapping[str, bytes], Mapping[str, bytes]], set[str]] = lambda *_: set()
    """Given some source and a pool of files, those that it may load in a way that `uses` misses."""
    reserved: frozenset[str] = frozenset()
    """Top-level names that a student's own file cannot take."""
    redirect: Callable[[str, str, Mapping[str, str]], str] | None = None
    """Rewrites imports once files were renamed. It takes a file's source, its path, and the new
    module names by their old ones."""

    def is_source(self, path: str) -> bool:
        return path.endswith(self.suffix)

    def defines(self, data: bytes) -> set[str]:
        """Return the names that a source file declares."""
        return set(self.definition.findall(decode_text(data)[0]))

    def package_path(self, path: str, data: bytes) -> str:
        """Return where a source file belongs by its package, such as `shop/model/Cart.java`."""
        folder = self.package(decode_text(data)[0]).replace(".", "/")
        return posixpath.join(folder, posixpath.basename(path))

    def source_root(self, path: str, data: bytes) -> str:
        """Return the folder in which a file's packages begin, such as `src/main/java`."""
        package_path = self.package_path(path, data)
        if f"/{path}".endswith(f"/{package_path}"):
            return path.removesuffix(package_path).rstrip("/")
        return posixpath.dirname(path)

    def needed(self, program: Mapping[str, bytes], pool: Mapping[str, bytes]) -> set[str]:
        """Return the files of `pool` that the program imports or names, directly or through others.

        A package comes whole. Both mappings are keyed by the paths under which they would be run.
        """
        if not pool:
            return set()
        by_module: defaultdict[str, list[str]] = defaultdict(list)
        by_file_name: defaultdict[str, list[str]] = defaultdict(list)
        roots = {""}
        if self.flat:
            roots.update(
                self.source_root(*file) for file in program.items() if self.is_source(file[0])
            )
        for path in pool:
            by_file_name[posixpath.basename(path)].append(path)
            for name in self._module_names(path, pool, roots):
                by_module[name].append(path)

        found: set[str] = set()
        for path in program:
            package, slash, _ = path.partition("/")
            if slash and not self.flat:
                found.update(by_module.pop(package, ()))
        unread = [data for path, data in program.items() if self.is_source(path)]
        unread += [pool[path] for path in found if self.is_source(path)]
        while unread:
            text = decode_text(unread.pop())[0]
            reached = _files_named_in(text, by_file_name)
            for name in self.uses(text):
                reached.update(by_module.pop(name, ()))
            for path in reached - found:
                found.add(path)
                if self.is_source(path):
                    unread.append(pool[path])
        return found

    def _module_names(self, path: str, pool: Mapping[str, bytes], roots: set[str]) -> Iterable[str]:
        """Return the names by which other source would refer to this file or its package.

        `roots` are the folders in which the program's packages begin.
        """
        if self.flat:
            if not self.is_source(path) or self.source_root(path, pool[path]) not in roots:
                return ()
            return {posixpath.basename(path).removesuffix(self.suffix), *self.defines(pool[path])}
        if "/" in path:
            return [path.partition("/")[0]]
        if self.is_source(path):
            return [path.removesuffix(self.suffix)]
        return ()


def _files_named_in(source: str, by_file_name: Mapping[str, list[str]]) -> set[str]:
    """Find the files that strings name, as "data/words.txt" or `HERE / "data" / "a b.txt"` do."""
    quoted = set(_QUOTED_NAME.findall(source))
    named = set()
    for name in quoted:
        for path in by_file_name.get(name, ()):
            if quoted.issuperset(path.split("/")):
                named.add(path)
    return named
