"""How each language lays out a program's files, and which of them a program needs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from grader.files.decoding import decode_text

_QUOTED_NAME = re.compile(r"""(?<=["'/\\])[^"'/\\\n]+(?=["'/\\])""")


def may_name(source: str, path: str) -> bool:
    """Whether source could compute this path, as `f"{name}.txt"` or `"levels/" + name` can."""
    suffix, (top, slash, _) = re.escape(posixpath.splitext(path)[1]), path.partition("/")
    if slash:
        return bool(re.search(rf"""["'/]{re.escape(top)}["'/\\]""", source))
    return bool(suffix and re.search(rf"""(["'}}*]|%\w){suffix}["']""", source))


@dataclass(frozen=True, kw_only=True)
class FileConventions:
    """How one language names its source files, and how they refer to each other."""

    suffix: str
    """Of source files, with its dot."""
    flat: bool
    """Source is known by what it declares, not by its folder, and is graded in one folder."""
    definition: re.Pattern[str]
    """Finds the names that a file declares."""
    uses: Callable[[str], set[str]]
    """The names by which source may refer to other source."""
    reserved: frozenset[str] = frozenset()
    """Top-level names that a student's own file cannot take."""
    redirect: Callable[[str, str, Mapping[str, str]], str] | None = None
    """Mends source that refers to other source by file name, once files have moved."""

    def is_source(self, path: str) -> bool:
        return path.endswith(self.suffix)

    def defines(self, data: bytes) -> set[str]:
        return set(self.definition.findall(decode_text(data)[0]))

    def needed(self, program: Mapping[str, bytes], pool: Mapping[str, bytes]) -> set[str]:
        """The files of `pool` that the program imports or names, directly or through others.

        A package comes whole. Both are keyed by the paths under which they would be run.
        """
        if not pool:
            return set()
        modules: defaultdict[str, list[str]] = defaultdict(list)
        files: defaultdict[str, list[str]] = defaultdict(list)
        for path in pool:
            files[posixpath.basename(path)].append(path)
            for name in self._names(path, pool):
                modules[name].append(path)
        found = {
            member
            for path in program
            if "/" in path
            for member in modules.pop(path.partition("/")[0], ())
        }
        waiting = [data for path, data in program.items() if self.is_source(path)]
        waiting += (pool[path] for path in found if self.is_source(path))
        while waiting:
            text = decode_text(waiting.pop())[0]
            named = set(_QUOTED_NAME.findall(text))
            reached = [path for name in self.uses(text) for path in modules.pop(name, ())]
            # A file is named by a string, such as "data/words.txt" or `HERE / "data" / "a b.txt"`.
            for name in named:
                reached += (path for path in files.get(name, ()) if named >= set(path.split("/")))
            for path in set(reached) - found:
                found.add(path)
                if self.is_source(path):
                    waiting.append(pool[path])
        return found

    def _names(self, path: str, pool: Mapping[str, bytes]) -> Iterable[str]:
        if self.flat:
            if "/" in path or not self.is_source(path):
                return ()
            return {path.removesuffix(self.suffix), *self.defines(pool[path])}
        if "/" in path:
            return [path.partition("/")[0]]
        return [path.removesuffix(self.suffix)] if self.is_source(path) else ()
