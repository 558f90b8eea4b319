"""Compare the methods and constructors of one Java class with the template's."""

from grader.inspection.structure import SAME_SPELLING, SIMILAR_SPELLING
from grader.languages.java.inspection.comparison import (
    ClassComparison,
    member_namesake,
    static_requirement,
)
from grader.languages.java.inspection.outline import Member
from grader.languages.java.inspection.types import Type


class MethodCheck:
    """Pairs each required method with one of the student's, and reports how they differ.

    Each of the student's methods is paired at most once, so a misnamed method is one finding,
    and not both a missing method and an extra one. Call `run` once.
    """

    def __init__(self, comparison: ClassComparison) -> None:
        self._comparison = comparison
        self._unpaired = comparison.candidates(comparison.found.methods, comparison.wanted.methods)

    def run(self) -> bool:
        """Report the differences. Return whether a required method is absent or still a stub."""
        comparison = self._comparison
        waiting = list(filter(_is_required, comparison.required(comparison.wanted.methods)))
        is_unfinished = False
        # The surest matches come first, so that a guess takes nothing that belongs to another.
        for match in (_same_signature, _takes_its_calls, _same_count, _same_name, _similar_name):
            for wanted in list(waiting):
                found = match(wanted, self._unpaired)
                if found is None:
                    continue
                if match is _similar_name and comparison.found.is_implicit(wanted):
                    continue
                self._unpaired.remove(found)
                waiting.remove(wanted)
                if wanted.node.is_stub and found.node.is_stub:
                    is_unfinished = True
                self._compare(wanted, found)
        for wanted in waiting:
            if not comparison.found.is_implicit(wanted):
                is_unfinished = True
                self._report_missing(wanted)
        if comparison.is_strict:
            self._report_extras()
        return is_unfinished

    def _compare(self, wanted: Member, found: Member) -> None:
        """Report the first difference, if there is one."""
        if found.name != wanted.name:
            rule = "missing-method"
            problem = f"must be named `{wanted.name}`"
        elif found.is_constructor != wanted.is_constructor:
            rule = "signature"
            problem = f"is no constructor, because of the word `{found.node.type}`"
        elif found.node.is_static != wanted.node.is_static:
            rule = "static"
            problem = static_requirement(wanted)
        elif self._comparison.uses_misnamed_class(found):
            return
        elif not _takes_its_calls(wanted, [found]):
            rule = "signature"
            problem = "takes other parameters than the template's"
        elif wanted.type.name != "void" and not found.type.is_a(wanted.type):
            rule = "signature"
            problem = f"returns `{found.node.type}`"
        elif wanted.node.access == "public" and found.node.access != "public":
            rule = "signature"
            problem = "must be public"
        else:
            return
        message = f"{self._comparison.name}'s `{found.name}` {problem}. Declare `{wanted}`."
        self._comparison.report(rule, found, message)

    def _report_missing(self, wanted: Member) -> None:
        comparison = self._comparison
        message = (
            f"{comparison.name} has no {_noun(wanted)} `{wanted}`. Add it, as in the template."
        )
        comparison.findings.add("missing-method", comparison.found.own.place, str(wanted), message)

    def _report_extras(self) -> None:
        for extra in self._unpaired:
            if extra.node.access == "public" and not self._comparison.allows(extra):
                message = (
                    f"{self._comparison.name} has an extra public {_noun(extra)} `{extra.name}`. "
                    "Make it private, or remove it."
                )
                self._comparison.report("extra-method", extra, message)


def _noun(method: Member) -> str:
    return "constructor" if method.is_constructor else "method"


def _is_required(method: Member) -> bool:
    """A private helper of the template may be dropped, and so may `main`."""
    is_enum_constructor = method.is_constructor and method.node.is_under("ENUM")
    return method.node.access != "private" and method.name != "main" and not is_enum_constructor


def _overloads(wanted: Member, methods: list[Member]) -> list[Member]:
    return [method for method in methods if method.node.name == wanted.node.name]


def _same_signature(wanted: Member, methods: list[Member]) -> Member | None:
    for method in _overloads(wanted, methods):
        if method.signature == wanted.signature:
            return method
    return None


def _takes_its_calls(wanted: Member, methods: list[Member]) -> Member | None:
    for method in _overloads(wanted, methods):
        same_count = len(method.parameters) == len(wanted.parameters)
        if same_count and all(map(Type.is_a, wanted.parameters, method.parameters)):
            return method
    return None


def _same_count(wanted: Member, methods: list[Member]) -> Member | None:
    for method in _overloads(wanted, methods):
        if len(method.parameters) == len(wanted.parameters):
            return method
    return None


def _same_name(wanted: Member, methods: list[Member]) -> Member | None:
    return next(iter(_overloads(wanted, methods)), None)


def _similar_name(wanted: Member, methods: list[Member]) -> Member | None:
    candidates = [each for each in methods if not each.is_constructor and _is_required(each)]
    # The only near miss of a constructor is a method such as `void Deck()`.
    cutoff = SAME_SPELLING if wanted.is_constructor else SIMILAR_SPELLING
    return member_namesake(wanted.name, candidates, cutoff)
