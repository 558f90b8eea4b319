"""Name the function that holds a mistake, where no evidence names its line or its kind."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from grader.diagnosis.cases import Case, Explanation
from grader.diagnosis.coverage import Coverage, Line
from grader.diagnosis.narrowing import Scope
from grader.languages.diagnosis import Function
from grader.suggestions import listing

_NAMED_IN_TESTS = 1.5
_AS_LIKELY = 0.9
_MOST_NAMED = 3
_WITH_A_CORRECT_ONE = "With a correct version of it, the tests below pass."


class Places:
    """Chooses among functions by the lines that tests ran. That is a guess, and says "probably"."""

    def __init__(
        self, functions: Sequence[Function], coverage: Coverage, lead: Case, failed: Sequence[Case]
    ) -> None:
        self._functions = functions
        self._coverage = coverage
        self._lead = lead
        self._failed = failed

    def by_scope(self, scope: Scope, helpers: Collection[str]) -> Explanation:
        """Go on from the file or function that an experiment has shown."""
        suspects = scope.suspects(self._functions, helpers)
        if self._coverage.knows(self._lead):
            suspects = [each for each in suspects if self._coverage.entered(self._lead, each)]
        whole = scope.function.name if scope.function else scope.file
        likeliest = self._likeliest(suspects, scope.mended)
        if scope.function and (not likeliest or suspects == [scope.function]):
            callees = ", or in a function that it calls" if len(suspects) > 1 else ""
            message = f"The mistake is in `{whole}`{callees}.\n{_WITH_A_CORRECT_ONE}"
            return self._at(scope.function, scope.mended, message)
        if likeliest:
            shown = f"With a correct `{whole}`, the tests below pass."
            return self._at(likeliest[0], scope.mended, f"{_guess(likeliest)}\n{shown}")
        files = list(dict.fromkeys([scope.file, *(each.file for each in suspects)]))
        message = f"The mistake is in {listing(files, 'or')}.\n{_WITH_A_CORRECT_ONE}"
        file = scope.file if len(files) == 1 else None
        return Explanation(file, None, message, "experiment", is_precise=False)

    def of_other_mistakes(self, scope: Scope, helpers: Collection[str]) -> set[Case]:
        """Return the failures in a scope that seem to have another mistake than the lead's.

        They are named after another function than the lead is, and neither runs the lines that
        mark the other's function.
        """
        coverage = self._coverage
        known = [case for case in scope.mended if coverage.knows(case)]
        named: dict[Function, list[Case]] = {}
        for function in scope.suspects(self._functions, helpers):
            named[function] = [each for each in known if coverage.share_that_name(function, [each])]
        marks: dict[Case, list[Line]] = {}
        # Of two functions that a test is named after, the more suspect comes last, and stands.
        for function in sorted(named, key=lambda each: coverage.suspicion_of(each, named[each])):
            lines = coverage.most_suspect(function, named[function])
            for case in named[function]:
                marks[case] = [(function.file, line) for line in lines]

        def avoids(case: Case, other: Case) -> bool:
            return other in marks and not any(coverage.ran(case, *line) for line in marks[other])

        return {case for case in marks if avoids(case, self._lead) and avoids(self._lead, case)}

    def by_lines(self, cleared: Collection[str]) -> Explanation | None:
        """Choose among all the files but those `cleared`."""
        coverage = self._coverage
        suspects = [each for each in self._functions if each.file not in cleared]
        likeliest = self._likeliest(suspects, self._failed)
        if not likeliest:
            return None
        shown = "This is a guess from the lines that the failed and the passed tests run."
        found = self._at(likeliest[0], self._failed, f"{_guess(likeliest)}\n{shown}")

        def ran_it(case: Case) -> bool:
            return coverage.knows(case) and coverage.entered(case, likeliest[0])

        return replace(found, evidence="lines", fits=ran_it)

    def _likeliest(self, functions: Sequence[Function], failed: Collection[Case]) -> list[Function]:
        """Return the few functions of one file that stand out, if any do, the likeliest first."""
        coverage, lead = self._coverage, self._lead
        if not coverage.knows(lead):
            return []
        ranks = {}
        for function in functions:
            if coverage.entered(lead, function):
                weight = 1 + _NAMED_IN_TESTS * coverage.share_that_name(function, failed)
                ranks[function] = weight * coverage.suspicion_of(function, failed)
        best = [each for each, rank in ranks.items() if rank >= _AS_LIKELY * max(ranks.values())]
        if len(best) > _MOST_NAMED or len({each.file for each in best}) > 1:
            best = [each for each in best if ranks[each] == max(ranks.values())]
        if len(best) > _MOST_NAMED or len({each.file for each in best}) > 1:
            return []
        # Of two that are as suspect, the one with more suspect lines has more room for a mistake.
        return sorted(
            best, key=lambda each: (-ranks[each], -len(coverage.most_suspect(each, failed)))
        )

    def _at(self, function: Function, failed: Collection[Case], message: str) -> Explanation:
        """Point at the function or, if there is one, at its branch that only failed tests take."""
        coverage = self._coverage
        line = function.line
        telling = coverage.most_suspect(function, failed)
        is_branch = telling and telling[0] != coverage.statements(function)[0]
        if is_branch and coverage.suspicion_of(function, failed) == 1:
            line = telling[0]
            message += " Only failed tests were seen to run this line."
        return Explanation(function.file, line, message, "experiment", is_precise=False)


def _guess(functions: Sequence[Function]) -> str:
    first, *others = [each.name for each in functions]
    or_else = f", or else in {listing(others, 'or')}" if others else ""
    return f"The mistake is probably in `{first}`{or_else}."
