"""What the source, an exception or a trace shows for certain."""

import re
from collections.abc import Collection, Iterator, Mapping

from grader.diagnosis.cases import Case, Explanation, function_at
from grader.diagnosis.coverage import Coverage
from grader.inspection.structure import namesake
from grader.languages.diagnosis import Edit, Function, Reading, Slip
from grader.reports.causes import plain_message

_MISSING = r"has no |does not define|cannot find symbol|cannot import|does not override"
# What a test sees in place of a method that the language supplies itself.
_SUPPLIED = {
    "__str__": r"object at 0x|'object',? 'at'|'at',? 'object'",
    "__hash__": r"unhashable",
    "__lt__": r"not supported between",
    "__init__": r"takes no arguments",
    "toString": r"\w@[0-9a-f]{4}",
}


def missing_functions(reading: Reading, files: Mapping[str, bytes]) -> Iterator[Slip]:
    """Yield a slip for each function of the template that the submission lacks or misspells."""
    required = {(each.file, each.name) for each in reading.required}
    present = {(each.file, each.name) for each in reading.functions}
    for wanted in reading.required:
        is_constructor = wanted.name == f"{wanted.own_name}.{wanted.own_name}"  # Java supplies one
        if (wanted.file, wanted.name) in present or is_constructor:
            continue
        name = wanted.own_name
        owner = wanted.name.removesuffix(name)
        spelling = "_?".join(map(re.escape, name.replace("_", "")))  # suites use Python's names
        symptom = rf"(?is)({_MISSING}).*\b_*{spelling}_*\b|{_SUPPLIED.get(name, '(?!)')}"
        extras = {}
        for each in reading.functions:
            is_beside = each.file == wanted.file and each.name == owner + each.own_name
            if is_beside and (each.file, each.name) not in required:
                extras[each.own_name] = each
        found = namesake(name, list(extras))
        if found is None:
            message = f"`{wanted.name}` is missing.\nAdd it, as in the template."
            if owner:  # a test's own failure says as much of a function
                yield Slip(wanted.file, 0, message, (), symptom, is_declaration=True)
        else:
            message = f"`{found}` is misspelt: it must be named `{name}`.\nRename it."
            repair = _renaming(extras[found], name, files[wanted.file])
            yield Slip(wanted.file, extras[found].line, message, repair, symptom, True)


def is_silently_missing(slip: Slip) -> bool:
    """Whether it is about a missing method in whose place every object has a default one."""
    return bool(
        re.search(r"\.(__eq__|__hash__|__str__|equals|hashCode|toString)` is missing", slip.message)
    )


def _renaming(function: Function, name: str, source: bytes) -> tuple[Edit, ...]:
    uses = re.finditer(rb"\b%b(?=\s*\()" % re.escape(function.own_name.encode()), source)
    return tuple(Edit(function.file, use.start(), use.end(), name) for use in uses)


def clues(
    case: Case, reading: Reading, coverage: Coverage, own_files: Collection[str]
) -> Iterator[Explanation]:
    """Yield the places at which a test is known to have gone wrong, the most telling first.

    Each is a fact. But the mistake may lie elsewhere, in code that made a value which is used here.
    """
    failure = case.failure
    if case in coverage.stuck_at:
        file, line = coverage.stuck_at[case]
        message = (
            "This loop never ends, or takes far too long: the test was still going round it.\n"
            "Check that its condition can become false."
        )

        def is_stuck_here(other: Case) -> bool:
            is_like = other.result.outcome == case.result.outcome
            return is_like and coverage.stuck_at.get(other, (file, line)) == (file, line)

        yield Explanation(file, line, message, "fact", fits=is_stuck_here)
    for probe, kind in coverage.wrong_results.get(case, ()):
        gave = "None" if kind == "NoneType" else f"a value of type `{kind}`"

        def met_it(other: Case, met: object = (probe, kind)) -> bool:
            return met in coverage.wrong_results.get(other, ())

        message = probe.wrong_result.format(gave)
        yield Explanation(probe.file, probe.line, message, "fact", fits=met_it)
    explained = reading.explain(failure)
    message = explained.message if explained else plain_message(case.result)

    def ended_alike(other: Case) -> bool:
        return _ending(other, reading) == _ending(case, reading)

    for frame in reversed(failure.traceback):
        if frame.file in own_files:
            yield Explanation(frame.file, frame.line, message, "fact", fits=ended_alike)


def _ending(case: Case, reading: Reading) -> object:
    """Return a value that is equal for tests that the same line stopped in the same way."""
    if not case.failure.traceback:
        return None
    last = case.failure.traceback[-1]
    if case.result.outcome == "timeout" or "Recursion" in case.failure.message:
        return case.result.outcome, function_at(reading.functions, last.file, last.line)
    return case.result.outcome, last.file, last.line
