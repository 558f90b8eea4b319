"""Comments, names and layout: at most one finding for each rule in each file."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from grader.languages.python.inspection.layout import odd_gaps, undocumented, uneven_indents
from grader.languages.python.inspection.linting import RULES, Lint, lint
from grader.languages.python.inspection.naming import (
    mixed_case_fields,
    unclear_names,
    uses_mixed_case,
)
from grader.languages.python.inspection.program import Program
from grader.languages.python.inspection.source import Source
from grader.results import Finding
from grader.rubric.rules import Style
from grader.text import clip

MAX_BYTES = 200_000
_TRAILING = 5  # lines that end in spaces before it matters: they are hard to see
_SHOWN = 8  # further lines that a message lists
_LOWER = "Write `{name}` in lower case, with underscores between the words."
_ADVICE = {
    "N801": "Write the class name `{name}` in CapWords, with no underscores.",
    **dict.fromkeys(("N802", "N803", "N806", "N815", "N816"), _LOWER),
    "E201": "Remove the space after the opening bracket.",
    "E202": "Remove the space before the closing bracket.",
    "E225": "Put a space on each side of the operator, as in `total = 0`.",
    "E231": "Put a space after each comma.",
    "E702": "Put each statement on a line of its own.",
    "W291": "Remove the spaces at the end of the line.",
    "E501": "Break this line: it is longer than {limit} characters.",
}

Fault = tuple[str, int, str]
"""A rule, a line and advice."""


def check_style(
    sources: list[Source], template: Program, policy: Style, charged: Collection[str]
) -> list[Finding] | None:
    """None if Ruff cannot cope with the files. `charged` names have a finding already."""
    originals = list(filter(None, map(template.read, sorted(template.own))))
    untouched = {(original.file, original.data) for original in originals}
    sources = [source for source in sources if (source.file, source.data) not in untouched]
    lints = lint(sources, policy.line_length)
    if lints is None:
        return None
    free = {*charged, *(name for each in originals for name in (*each.bound, *each.attributes))}
    # A student who follows the template's convention is not at fault.
    ignored = ("naming-convention",) if any(map(uses_mixed_case, originals)) else ()
    findings = []
    for source in sources:
        original = template.read(source.file)
        given = set(original.lines) if original else set()
        own_lints = [each for each in lints if each.file == source.file]
        faults: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for rule, line, advice in (
            *_lint_faults(source, own_lints, free, policy),
            *_own_faults(source, original, free),
        ):
            # A definition's line may be the template's, while the fault lies around it.
            if rule not in ignored and (
                rule == "missing-comment" or source.line(line) not in given
            ):
                faults[rule].setdefault(line, advice)
        findings += [_finding(source, rule, advice) for rule, advice in faults.items()]
    return findings


def _lint_faults(
    source: Source, lints: list[Lint], free: Collection[str], policy: Style
) -> Iterator[Fault]:
    lints = [each for each in lints if not _is_excused(source, each)]
    trailing = sum(each.code == "W291" for each in lints)
    for each in lints:
        name = ""
        if RULES[each.code] == "naming-convention":
            found = re.compile(r"\w+").search(source.line(each.line), each.column - 1)
            name = found[0] if found else ""
            # A constant inside a function is as well written in capitals.
            if name in free or (each.code == "N806" and name.isupper()):
                continue
        if each.code != "W291" or trailing >= _TRAILING:
            advice = _ADVICE[each.code].format(name=clip(name, 60), limit=policy.line_length)
            yield RULES[each.code], each.line, advice


def _is_excused(source: Source, lint: Lint) -> bool:
    """Ruff's rules are wider than the ones that students are told."""
    text = source.line(lint.line)[lint.column - 1 :]
    return (
        (lint.code == "E231" and not text.startswith(","))
        or (lint.code == "E225" and text.startswith("->"))
        # Editors end the `:param name: ` lines that they write with a space.
        or (lint.code == "W291" and lint.line in source.prose)
    )


def _own_faults(source: Source, original: Source | None, free: Collection[str]) -> Iterator[Fault]:
    for node in undocumented(source, original):
        advice = f"Say what `{clip(node.name, 60)}` is for, in a docstring or a comment."
        yield "missing-comment", node.lineno, advice
    for line, name in unclear_names(source, free):
        yield "unclear-name", line, f"Give `{clip(name, 60)}` a name that says what it is for."
    for line, name in mixed_case_fields(source, free):
        yield "naming-convention", line, _LOWER.format(name=clip(name, 60))
    if not original or not any(uneven_indents(original)):
        for line in uneven_indents(source):
            yield "indentation", line, "Indent every block by the same step, such as four spaces."
    for line, advice in odd_gaps(source):
        yield "white-space", line, advice


def _finding(source: Source, rule: str, advice: dict[int, str]) -> Finding:
    first, *others = sorted(advice)
    message = advice[first]
    if others:
        listed = ", ".join(map(str, others[:_SHOWN]))
        more = f" and {len(others) - _SHOWN} more" if len(others) > _SHOWN else ""
        message += f" See also line{'s' * (len(others) > 1)} {listed}{more}."
    return Finding(rule=rule, category="style", file=source.file, line=first, message=message)
