"""Name the function that holds a mistake, where no evidence names its line or its kind."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from grader.diagnosis.cases import Case, Explanation, function_at
from grader.diagnosis.coverage import Coverage, share_that_name
from grader.diagnosis.narrowing import Scope
from grader.languages.diagnosis import Function

_NAMED_IN_TESTS = 0.5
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
        if scope.function and (likeliest is None or suspects == [scope.function]):
            callees = ", or in a function that it calls" if len(suspects) > 1 else ""
            message = f"The mistake is in `{whole}`{callees}.\n{_WITH_A_CORRECT_ONE}"
            return self._at(scope.function, scope.mended, message)
        if likeliest is None:
            added = ", or in a file that you added for it" if helpers else ""
            message = f"The mistake is in `{whole}`{added}.\n{_WITH_A_CORRECT_ONE}"
            return Explanation(scope.file, None, message, "experiment", is_precise=False)
        shown = f"With a correct `{whole}`, the tests below pass."
        message = f"The mistake is probably in `{likeliest.name}`.\n{shown}"
        return self._at(likeliest, scope.mended, message)

    def by_lines(self, cleared: Collection[str]) -> Explanation | None:
        """Choose among all the files but those `cleared`."""
        coverage = self._coverage
        suspects = [each for each in self._functions if each.file not in cleared]
        likeliest = self._likeliest(suspects, self._failed)
        if likeliest is None:
            return None
        message = (
            f"The mistake is probably in `{likeliest.name}`.\n"
            "The tests below all run it, and few passing tests run the same lines."
        )

        def ran_it(case: Case) -> bool:
            return coverage.knows(case) and coverage.entered(case, likeliest)

        return replace(self._at(likeliest, self._failed, message), evidence="lines", fits=ran_it)

    def _likeliest(
        self, functions: Sequence[Function], failed: Collection[Case]
    ) -> Function | None:
        """Return the function with the most suspect lines, unless several files are as suspect."""
        coverage, lead = self._coverage, self._lead
        if not coverage.knows(lead):
            return None
        ranks = {}
        for function in functions:
            if coverage.entered(lead, function):
                weight = 1 + _NAMED_IN_TESTS * share_that_name(function, failed)
                ranks[function] = weight * coverage.suspicion_of(function, failed)
        best = [each for each, rank in ranks.items() if rank == max(ranks.values())]
        if len({each.file for each in best}) > 1:
            judged = lead.suite.judges
            best = [each for each in best if each.file in judged]
        if len({each.file for each in best}) != 1:
            return None

        def extent(function: Function) -> tuple[int, bool]:
            is_called_last = function_at([function], lead.failure.file, lead.failure.line)
            return len(coverage.most_suspect(function, failed)), bool(is_called_last)

        return max(best, key=extent)

    def _at(self, function: Function, failed: Collection[Case], message: str) -> Explanation:
        """Point at the function or, if there is one, at its branch that only failed tests take."""
        coverage = self._coverage
        line = function.line
        telling = coverage.most_suspect(function, failed)
        is_branch = telling and telling[0] != coverage.statements(function)[0]
        if is_branch and coverage.suspicion_of(function, failed) == 1:
            line = telling[0]
            message += " No other test runs this line."
        return Explanation(function.file, line, message, "experiment", is_precise=False)
