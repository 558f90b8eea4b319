"""Decide which of the files handed in is each required file, or refuse to guess."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from grader.errors import InputError
from grader.files.decoding import decode_text
from grader.intake.name_matching import Match, match_files, resembles
from grader.intake.notebooks import notebooks_for
from grader.languages.interface import NotebookCode, language_named
from grader.notebook_script import is_notebook
from grader.rubric.model import Assignment
from grader.suggestions import listing

_BACKUP_OR_BUILD = re.compile(
    r"(?:\A|/)(?:old|backups?|bak|archived?|bin|build|dist|out|target|venv)[ _-]?\d*/", re.I
)
_COMMENT = re.compile(rb'(?:#|//)[^\r\n]*|""".*?(?:"""|\Z)|/\*.*?(?:\*/|\Z)', re.DOTALL)


@dataclass
class RequiredFiles:
    """The required files that were found in a tree, and what became of their other versions."""

    chosen: dict[str, Match] = field(default_factory=dict)
    """The file that is graded, by the name that the rubric asks for."""
    copies: set[str] = field(default_factory=set)
    """Paths that hold nothing new: they repeat a chosen file or the template's, or are blank."""
    notes: list[str] = field(default_factory=list)
    scripts: dict[str, bytes] = field(default_factory=dict)
    """The code of each chosen notebook, by its path."""

    def wrapper_of(self, path: str) -> str:
        """Return the innermost folder that holds both this path and some of the work.

        It ends in a slash, or is empty for the top of the tree.
        """
        roots = {match.root for match in self.chosen.values()}
        wrapper = ""
        for name in path.split("/")[:-1]:
            deeper = f"{wrapper}{name}/"
            if not any(root.startswith(deeper) for root in roots):
                break
            wrapper = deeper
        return wrapper


def named_files(assignment: Assignment) -> list[str]:
    """Return the files that are recognised under other spellings too.

    Provided data is not among them: a `level-1.txt` is no copy of `level.txt`.
    """
    conventions = language_named(assignment.table.language).files
    return [*assignment.table.submit, *filter(conventions.is_source, assignment.provided)]


class Candidates:
    """The files of a tree that may be the assignment's required ones.

    Making one only collects matches, so the reader can compare trees with more and fewer zips
    opened. `pick` then settles on one file for each. A path is a candidate for one file at most.
    """

    def __init__(self, tree: Mapping[str, bytes], assignment: Assignment) -> None:
        self._tree = tree
        self._notebooks: dict[str, NotebookCode] = {}
        self._passed_over: dict[str, list[Match]] = {}
        self._assignment = assignment
        self._conventions = language_named(assignment.table.language).files
        by_name = match_files(tree, named_files(assignment))
        claimed: set[str] = set()
        for matches in by_name.values():
            claimed.update(match.path for match in matches)
        self._only_pair = self._find_only_pair(claimed)
        self._matches: dict[str, list[Match]] = {}
        for wanted in assignment.table.submit:
            named = by_name.get(wanted, [])
            is_source = self._conventions.is_source(wanted)
            notebooks = [match for match in named if is_source and is_notebook(match.path)]
            matches = [match for match in named if match not in notebooks]
            if not any(map(self._is_work, matches)):
                for path in tree:
                    if path not in claimed and self._matches_by_content(path, wanted):
                        matches.append(Match(path, wanted))
                        claimed.add(path)
            if is_source:
                matches = self._source_or_notebooks(wanted, matches, notebooks, claimed)
            if matches:
                self._matches[wanted] = matches

    def _source_or_notebooks(
        self, wanted: str, sources: list[Match], named: list[Match], claimed: set[str]
    ) -> list[Match]:
        """Return the source files if one has the student's code, and else any notebooks that do."""
        if any(has_own_code(self._tree[each.path], wanted, self._assignment) for each in sources):
            self._passed_over[wanted] = named
            return sources
        asked = list(filter(self._conventions.is_source, self._assignment.table.submit))

        def fits(path: str, script: bytes) -> bool:
            may_be_it = path not in claimed and (len(asked) == 1 or resembles(path, wanted))
            return may_be_it and self._defines_enough(script, wanted)

        found = notebooks_for(wanted, named, self._tree, self._assignment, fits)
        if not found:
            return sources
        self._passed_over[wanted] = sources
        self._notebooks.update({match.path: code for match, code in found.items()})
        claimed.update(self._notebooks)
        return list(found)

    def _find_only_pair(self, claimed: set[str]) -> tuple[str, str] | None:
        """Pair the one source file sent with the one asked for: then any name will do."""
        is_source = self._conventions.is_source
        sent = [path for path in self._tree if path not in claimed and is_source(path)]
        asked = list(filter(is_source, self._assignment.table.submit))
        if len(sent) == len(asked) == 1:
            return sent[0], asked[0]
        return None

    def __bool__(self) -> bool:
        return bool(self._matches)

    @property
    def are_enough(self) -> bool:
        """Whether no required file is absent, and some are the student's work."""
        return len(self._matches) == len(self._assignment.table.submit) and bool(self._written())

    def improve_on(self, fewer: "Candidates") -> bool:
        """Whether these have work for a file that `fewer` lack, or the only work there is."""
        if fewer._written():
            return bool(self._written() - fewer._matches.keys())
        return bool(self._written())

    def _written(self) -> set[str]:
        """Return the required files for which some candidate is the student's work."""
        return {wanted for wanted, each in self._matches.items() if any(map(self._is_work, each))}

    def pick(self, name: str) -> RequiredFiles:
        """Choose one candidate for each required file. `name` is the submission's.

        Raise `InputError` if, for some file, two different versions are both the student's work.
        """
        files_in_root: Counter[str] = Counter()
        for matches in self._matches.values():
            files_in_root.update({match.root for match in matches})

        def preference(match: Match) -> tuple[bool, int, int, str]:
            return match.misnamed, -files_in_root[match.root], len(match.path), match.path

        required = RequiredFiles()
        disputes = []
        for wanted, matches in self._matches.items():
            shortlist = self._narrow(sorted(matches, key=preference))
            path_by_text: dict[str, str] = {}
            for match in shortlist.remaining:
                path_by_text.setdefault(self._text(match.path), match.path)
            if len(path_by_text) > 1:
                disputes.append(f"{listing(path_by_text.values())} could each be `{wanted}`")
            else:
                [text] = path_by_text
                self._record_choice(shortlist, text, required)
        if disputes:
            raise InputError(
                f"In {name}, {'; '.join(disputes)}. They differ, so nothing was graded. "
                "Keep only the version that should count."
            )
        return required

    def _record_choice(self, shortlist: "_Shortlist", text: str, required: RequiredFiles) -> None:
        """Choose the first remaining candidate, which holds `text`. Note why no other counts."""
        chosen = shortlist.remaining[0]
        required.chosen[chosen.wanted] = chosen
        paths_by_reason: dict[str, list[str]] = {}
        notebook = self._notebooks.get(chosen.path)
        if notebook:
            required.scripts[chosen.path] = notebook.script
            required.notes += notebook.notes
        for match in self._passed_over.get(chosen.wanted, ()):
            reason = "a notebook counts only if the source file has no code of your own"
            if notebook:
                required.copies.add(match.path)
                reason = "blank, or the template's code"
            paths_by_reason.setdefault(reason, []).append(match.path)
        for match in shortlist.candidates:
            if match == chosen:
                continue
            is_same = self._text(match.path) == text
            if is_same or not self._is_work(match):
                required.copies.add(match.path)
            reason = "the same text" if is_same else shortlist.reasons[match]
            paths_by_reason.setdefault(reason, []).append(match.path)
        for reason, paths in paths_by_reason.items():
            required.notes.append(
                f"`{chosen.path}` was graded, and not {listing(paths, 'or')} ({reason})."
            )

    def _narrow(self, matches: list[Match]) -> "_Shortlist":
        """Drop the candidates that are clearly not the version that the student meant."""
        shortlist = _Shortlist(matches)
        shortlist.prefer(self._is_work, "blank, or the untouched template")
        shortlist.prefer(lambda match: match.in_place, "outside its package")

        # Only the folders in which they differ count: the whole may lie in one called `archive`.
        folders = [posixpath.dirname(match.path) for match in shortlist.remaining]
        shared = posixpath.commonpath(folders)
        shortlist.prefer(
            lambda match: not _BACKUP_OR_BUILD.search(match.path[len(shared) :]),
            "a backup or a build",
        )

        main = min(shortlist.remaining, key=lambda match: (match.misnamed, match.path.count("/")))
        if len(shortlist.remaining) > 1 and self._conventions.is_source(main.wanted):
            self._drop_other_modules(shortlist, main)
        return shortlist

    def _drop_other_modules(self, shortlist: "_Shortlist", main: Match) -> None:
        """Drop files that share only their name with `main`.

        Such a file lies in a package that `main` imports, or defines none of the template's names.
        """
        imported: set[str] = set()
        if not self._conventions.flat:
            imported = self._conventions.uses(self._text(main.path))
        expected = self._conventions.defines(self._assignment.template[main.wanted])

        def is_a_version(match: Match) -> bool:
            if match == main:
                return True
            folder, slash, _ = match.path.removeprefix(main.root).partition("/")
            if slash and folder in imported:
                return False
            if not expected:
                return True
            return bool(expected & self._conventions.defines(self._data(match.path)))

        shortlist.prefer(is_a_version, "another module of that name")

    def _data(self, path: str) -> bytes:
        return self._notebooks[path].script if path in self._notebooks else self._tree[path]

    def _text(self, path: str) -> str:
        return _comparable(self._data(path))

    def _is_work(self, match: Match) -> bool:
        return is_work(self._data(match.path), match.wanted, self._assignment)

    def _matches_by_content(self, path: str, wanted: str) -> bool:
        """Whether a file under another name is the wanted one.

        It must have a similar name or be the only source sent, and define at least half of the
        names that the wanted file's template does.
        """
        suffix = posixpath.splitext(path)[1].lower()
        if suffix not in (self._conventions.suffix, ".txt", ""):
            return False
        if not resembles(path, wanted) and (path, wanted) != self._only_pair:
            return False
        return self._defines_enough(self._tree[path], wanted)

    def _defines_enough(self, data: bytes, wanted: str) -> bool:
        expected = self._conventions.defines(self._assignment.template[wanted])
        shared = expected & self._conventions.defines(data)
        return self._conventions.is_source(wanted) and 0 < len(expected) <= 2 * len(shared)


class _Shortlist:
    """The candidates for one required file, best first, as they are narrowed down."""

    def __init__(self, matches: list[Match]) -> None:
        self.candidates = matches
        self.remaining = matches
        self.reasons: dict[Match, str] = {}
        """Why each dropped candidate was dropped, in words for the student."""

    def prefer(self, test: Callable[[Match], bool], reason: str) -> None:
        """Drop the candidates that fail the test, unless that would leave none."""
        if len(self.remaining) < 2:
            return
        kept = list(filter(test, self.remaining))
        if kept:
            for match in set(self.remaining) - set(kept):
                self.reasons[match] = reason
            self.remaining = kept


def is_work(data: bytes, wanted: str, assignment: Assignment) -> bool:
    """Whether this version of a required file is neither blank nor the untouched template."""
    stub = assignment.template[wanted]
    text = _comparable(data)
    # A template that is also the reference is a right answer, and no stub.
    is_solved = (assignment.reference or {}).get(wanted) == stub
    return bool(text) and (is_solved or text != _comparable(stub))


def has_own_code(data: bytes, wanted: str, assignment: Assignment) -> bool:
    """Whether more was done to the template than, say, to put a name in its heading."""
    if not is_work(data, wanted, assignment):
        return False
    stub = _code_only(assignment.template[wanted])
    if _code_only(data) != stub:
        return True
    solution = (assignment.reference or {}).get(wanted)
    return solution is not None and _code_only(solution) == stub


def _code_only(data: bytes) -> bytes:
    return _COMMENT.sub(b"", data).translate(None, b" \t\r\n")


def _comparable(data: bytes) -> str:
    """Return the text without what an editor changes merely by saving it."""
    return "\n".join(line.rstrip() for line in decode_text(data)[0].rstrip().split("\n"))
