"""Decide which of the files handed in is each required file, or refuse to guess."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from grader.errors import InputError
from grader.files.decoding import decode_text
from grader.intake.name_matching import Match, match_files, resembles
from grader.languages.interface import language_named
from grader.rubric.model import Assignment
from grader.suggestions import listing

_SET_ASIDE = re.compile(
    r"(?:\A|/)(?:old|backups?|bak|archived?|bin|build|dist|out|target|venv)[ _-]?\d*/", re.I
)


@dataclass
class Picks:
    """The required files that were found."""

    chosen: dict[str, Match] = field(default_factory=dict)
    copies: set[str] = field(default_factory=set)
    """Paths that hold nothing new: they repeat a chosen file or the template's, or are blank."""
    notes: list[str] = field(default_factory=list)

    def wrapper_of(self, path: str) -> str:
        """The innermost folder that holds both this path and some of the work, with its slash."""
        roots = {match.root for match in self.chosen.values()}
        folders = (path[: index + 1] for index, letter in enumerate(path) if letter == "/")
        shared = (each for each in folders if any(root.startswith(each) for root in roots))
        return max(shared, key=len, default="")


def named_files(assignment: Assignment) -> list[str]:
    """Those that count under other spellings too. A `level-1.txt` is no copy of `level.txt`."""
    conventions = language_named(assignment.table.language).files
    return [*assignment.table.submit, *filter(conventions.is_source, assignment.provided)]


class Candidates:
    """The files of a tree that may be the assignment's required ones."""

    def __init__(self, tree: Mapping[str, bytes], assignment: Assignment) -> None:
        self._tree = tree
        self._assignment = assignment
        self._conventions = language_named(assignment.table.language).files
        namesakes = match_files(tree, named_files(assignment))
        claimed = {match.path for matches in namesakes.values() for match in matches}
        sent = [path for path in tree if path not in claimed and self._conventions.is_source(path)]
        asked = list(filter(self._conventions.is_source, assignment.table.submit))
        # With one source file asked for and one sent, any name will do.
        self._only_pair = (sent[0], asked[0]) if len(sent) == len(asked) == 1 else None
        self._matches = {}
        for wanted in assignment.table.submit:
            matches = namesakes.get(wanted, [])
            if not any(map(self._is_work, matches)):
                matches += (
                    Match(path, wanted)
                    for path in tree
                    if path not in claimed and self._is_in_disguise(path, wanted)
                )
                claimed.update(match.path for match in matches)
            if matches:
                self._matches[wanted] = matches

    def __bool__(self) -> bool:
        return bool(self._matches)

    @property
    def are_enough(self) -> bool:
        """Whether no required file is absent, and some are the student's work."""
        return len(self._matches) == len(self._assignment.table.submit) and bool(self._written())

    def add_to(self, fewer: "Candidates") -> bool:
        """Whether these have work for a file that `fewer` lack, or the only work there is."""
        return bool(self._written() - (fewer._matches.keys() if fewer._written() else set()))

    def _written(self) -> set[str]:
        return {wanted for wanted, each in self._matches.items() if any(map(self._is_work, each))}

    def pick(self, name: str) -> Picks:
        """Raise `InputError` if, for some file, two versions are both the student's work."""
        company = Counter(
            root for matches in self._matches.values() for root in {each.root for each in matches}
        )
        picks = Picks()
        disputes = []
        for wanted, matches in self._matches.items():
            matches = sorted(
                matches,
                key=lambda each: (each.misnamed, -company[each.root], len(each.path), each.path),
            )
            rivals, reasons = self._narrow(matches)
            versions: dict[str, str] = {}
            for rival in rivals:
                versions.setdefault(self._text(rival.path), rival.path)
            if len(versions) > 1:
                disputes.append(f"{listing(versions.values())} could each be `{wanted}`")
                continue
            chosen = picks.chosen[wanted] = rivals[0]
            passed_over: dict[str, list[str]] = {}
            for match in matches:
                if match != chosen:
                    same = self._text(match.path) in versions
                    if same or not self._is_work(match):
                        picks.copies.add(match.path)
                    reason = "the same text" if same else reasons[match]
                    passed_over.setdefault(reason, []).append(match.path)
            picks.notes += (
                f"`{chosen.path}` was graded, and not {listing(paths, 'or')} ({reason})."
                for reason, paths in passed_over.items()
            )
        if disputes:
            raise InputError(
                f"In {name}, {'; '.join(disputes)}. They differ, so nothing was graded. "
                "Keep only the version that should count."
            )
        return picks

    def _narrow(self, matches: list[Match]) -> tuple[list[Match], dict[Match, str]]:
        """Those that stay in the running, in order, and why each other one does not."""
        reasons: dict[Match, str] = {}

        def prefer(test: Callable[[Match], bool], reason: str) -> None:
            nonlocal matches
            if len(matches) > 1 and (kept := list(filter(test, matches))):
                reasons.update(dict.fromkeys(set(matches) - set(kept), reason))
                matches = kept

        prefer(self._is_work, "blank, or the untouched template")
        prefer(lambda each: each.in_place, "outside its package")
        # Only the folders in which they differ count: the whole may lie in one called `archive`.
        shared = posixpath.commonpath([posixpath.dirname(each.path) for each in matches])
        prefer(lambda each: not _SET_ASIDE.search(each.path[len(shared) :]), "a backup or a build")
        first = min(matches, key=lambda each: (each.misnamed, each.path.count("/")))
        if len(matches) > 1 and self._conventions.is_source(first.wanted):
            used = (
                self._conventions.uses(self._text(first.path))
                if not self._conventions.flat
                else set()
            )
            names = self._conventions.defines(self._assignment.template[first.wanted])

            def is_rival(match: Match) -> bool:
                folder, slash, _ = match.path.removeprefix(first.root).partition("/")
                if slash and folder in used:
                    return False
                return not names or bool(names & self._conventions.defines(self._tree[match.path]))

            prefer(lambda each: each == first or is_rival(each), "another module of that name")
        return matches, reasons

    def _text(self, path: str) -> str:
        return _comparable(self._tree[path])

    def _is_work(self, match: Match) -> bool:
        stub = self._assignment.template[match.wanted]
        text = self._text(match.path)
        # A template that is also the reference is a right answer, and no stub.
        solved = (self._assignment.reference or {}).get(match.wanted) == stub
        return bool(text) and (solved or text != _comparable(stub))

    def _is_in_disguise(self, path: str, wanted: str) -> bool:
        """It has a like name or no rival, and defines at least half of what the wanted does."""
        suffix = posixpath.splitext(path)[1].lower()
        if suffix not in (self._conventions.suffix, ".txt", ""):
            return False
        if not resembles(path, wanted) and (path, wanted) != self._only_pair:
            return False
        names = self._conventions.defines(self._assignment.template[wanted])
        shared = names & self._conventions.defines(self._tree[path])
        return self._conventions.is_source(wanted) and 0 < len(names) <= 2 * len(shared)


def _comparable(data: bytes) -> str:
    """Text without what an editor changes merely by saving it."""
    return "\n".join(line.rstrip() for line in decode_text(data)[0].rstrip().split("\n"))
