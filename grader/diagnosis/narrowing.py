"""Narrow a mistake down by putting the reference's code in place of the student's.

First comes a whole file, and then one function of that file. Whatever makes the most failed tests
pass holds the mistake. If nothing does so alone, there are two mistakes, and both are looked for.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from grader.diagnosis.cases import Case
from grader.diagnosis.coverage import Coverage
from grader.diagnosis.laboratory import Laboratory
from grader.languages.diagnosis import Edit, Function, Reading

_MOST_FUNCTIONS = 10


@dataclass(frozen=True)
class Scope:
    """A file or a function that was seen to hold a mistake."""

    file: str
    function: Function | None
    edits: tuple[Edit, ...]
    """They put the reference's version in its place."""
    mended: frozenset[Case] = frozenset()
    partners: tuple[Edit, ...] = ()
    """What else had to be replaced for those tests to pass, because of another mistake."""
    is_partial: bool = False
    """The whole file mends more tests. The function may only have got round the real mistake."""

    def suspects(self, functions: Sequence[Function], helpers: Collection[str]) -> list[Function]:
        """Return those that the reference's code has replaced, or has left unused.

        `helpers` are the files that the student has added.
        """
        found = [each for each in functions if each.file == self.file]
        if self.function:
            called = reachable(self.function, functions)
            found = [each for each in found if each in called or each.runs_on_loading]
        return found + [each for each in functions if each.file in helpers]


class Narrowing:
    """The experiments with the reference for one failed test, the `lead`."""

    def __init__(
        self,
        lab: Laboratory,
        reading: Reading,
        coverage: Coverage,
        lead: Case,
        failed: Sequence[Case],
    ) -> None:
        self._lab = lab
        self._reading = reading
        self._coverage = coverage
        self._lead = lead
        self._failed = failed

    def scope(
        self, files: Mapping[str, bytes], reference: Mapping[str, bytes], cleared: Collection[str]
    ) -> Scope | None:
        """`reference` has the files to try. Those that pass their own tests are `cleared`."""
        if not self._lab.is_open:
            return None
        candidates = []
        for file, data in reference.items():
            if file in files and files[file] != data:
                whole = Edit(file, 0, len(files[file]), data.decode(errors="replace"))
                candidates.append(Scope(file, None, (whole,)))
        candidates.sort(key=lambda each: (each.file in cleared, -self._suspicion_of(each.file)))
        if len(candidates) == 1:  # no run is needed to choose the file
            found = self._function_in(candidates[0].file, self._failed, ())
            # That the reference passes in place of all the work says nothing.
            if len(reference) == 1 or (found and len(found.mended) == len(self._failed)):
                return found
            return _narrower(self._best(candidates, self._failed, ()), found)
        in_file = self._best(candidates, self._failed, ())
        if in_file is None:
            return None
        mended = [case for case in self._failed if case in in_file.mended]
        return _narrower(in_file, self._function_in(in_file.file, mended, in_file.partners))

    def _function_in(
        self, file: str, failed: Sequence[Case], partners: tuple[Edit, ...]
    ) -> Scope | None:
        """Return the best function of a file or, if it was only a caller, the one that it calls."""
        candidates = self._functions_of(file, failed)
        found = self._best(candidates, failed, partners)
        if found is None or found.function is None:
            return None
        called = reachable(found.function, self._reading.functions)[1:]
        helpers = [each for each in candidates if each.function in called]
        mended = [case for case in failed if case in found.mended]
        helper = self._best(helpers, mended, found.partners)
        if helper is None or helper.function is None:
            return found
        # A private helper that mends only some of the tests holds one of several mistakes.
        is_stated = any(each.name == helper.function.name for each in self._reading.required)
        return found if is_stated and helper.mended != found.mended else helper

    def _suspicion_of(self, file: str) -> float:
        functions = [each for each in self._reading.functions if each.file == file]
        entered = [each for each in functions if self._may_have_entered(each)]
        return max((self._coverage.suspicion_of(each, self._failed) for each in entered), default=0)

    def _may_have_entered(self, function: Function) -> bool:
        coverage = self._coverage
        return not coverage.knows(self._lead) or coverage.entered(self._lead, function)

    def _functions_of(self, file: str, failed: Sequence[Case]) -> list[Scope]:
        """Return a file's candidates. Of two that are as suspect, the one called is first."""

        def rank(function: Function) -> tuple[float, int]:
            reached = reachable(function, self._reading.functions)
            suspicion = max(self._coverage.suspicion_of(each, failed) for each in reached)
            return -suspicion, len(reached)

        functions = []
        for each in self._reading.functions:
            if each.file == file and self._may_have_entered(each):
                functions.append(each)
        candidates = []
        for function in sorted(functions, key=rank):
            edits = self._reading.reference_version(function)
            if edits and self._lab.is_untouched(edits[:1]):
                candidates.append(Scope(file, function, edits))
        return candidates[:_MOST_FUNCTIONS]

    def _best(
        self, candidates: Sequence[Scope], failed: Sequence[Case], partners: tuple[Edit, ...]
    ) -> Scope | None:
        """Return the candidate that mends the lead and the most other tests."""
        best = None
        for candidate in candidates:
            if self._lab.mends([*partners, *candidate.edits], self._lead):
                tried = self._tried(candidate, failed, partners)
                if best is None or len(tried.mended) > len(best.mended):
                    best = tried
                if len(best.mended) == len(failed):
                    break
        if best is not None or len(candidates) < 2:
            return best

        def mend_together(scopes: Sequence[Scope]) -> bool:
            return self._lab.mends([*partners, *_edits_of(scopes)], self._lead)

        needed = _fewest(candidates, mend_together)
        if not needed:
            return None
        return self._tried(needed[0], failed, (*partners, *_edits_of(needed[1:])))

    def _tried(self, scope: Scope, failed: Sequence[Case], partners: tuple[Edit, ...]) -> Scope:
        others = [case for case in failed if case is not self._lead]
        mended = self._lab.passing([*partners, *scope.edits], others) | {self._lead}
        return Scope(scope.file, scope.function, scope.edits, mended, partners)


def _narrower(file: Scope | None, function: Scope | None) -> Scope | None:
    if file is None or function is None:
        return file or function
    return replace(function, is_partial=len(function.mended) < len(file.mended))


def _edits_of(scopes: Sequence[Scope]) -> list[Edit]:
    return [edit for scope in scopes for edit in scope.edits]


def _fewest(scopes: Sequence[Scope], suffice: Callable[[Sequence[Scope]], bool]) -> list[Scope]:
    """Return two scopes that suffice together. More suggest another design, not mistakes."""
    if not suffice(scopes):
        return []
    needed = list(scopes)
    for scope in reversed(scopes):
        rest = [each for each in needed if each is not scope]
        if len(rest) > 1 and suffice(rest):
            needed = rest
    return needed if len(needed) == 2 else []


def reachable(function: Function, functions: Sequence[Function]) -> list[Function]:
    """Return a function, and those of its file that it seems to call, directly or not."""
    found = [function]
    for caller in found:  # the list grows as more are reached
        for each in functions:
            if (
                each.file == function.file
                and each.own_name in caller.mentions
                and each not in found
            ):
                found.append(each)
    return found
