"""The style rules of all languages, and the code that turns their violations into findings.

To add a rule:

1. In `grader/rubric/rules.py`, add its name to `Style.RULES`, and give `Style` a key that turns it
   on. It must be off by default, or it would change the grades of existing rubrics.
2. Write a function here that takes a file's `FileFacts` and the rubric's `Style` table, and
   yields a `Violation` for each place that breaks the rule. Add it to `STYLE_RULES`.

`check_style` does the rest. It excuses the template's lines and names, and reports each rule at
most once for each file.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from grader.inspection.facts import DefinitionFacts, FileFacts, LetterCase, SpacingKind
from grader.inspection.naming import unclear_names
from grader.results import Finding
from grader.rubric.rules import Style
from grader.text import clip

SHORT_FUNCTION = 2
"""A function with at most this many statements explains itself."""
FREE_TRAILING_SPACES = 4
"""So many lines may end in spaces, because those are hard to see."""
FREE_MISSING_BLANK_LINES = 1
_MAX_LINES_LISTED = 8
_MAX_NAME_SHOWN = 60

_CASE_ADVICE: dict[LetterCase, str] = {
    "CapWords": "Write the class name {name} in CapWords, with no underscores.",
    "snake_case": "Write {name} in lower case, with underscores between the words.",
    "ClassName": "Write {name} as a `ClassName`.",
    "camelCase": "Write {name} as a `camelCaseName`.",
    "camelCase or CONSTANT": "Write {name} as a `CONSTANT_NAME` or a `camelCaseName`.",
}
_SPACING_ADVICE: dict[SpacingKind, str] = {
    "space-after-bracket": "Remove the space after the opening bracket.",
    "space-before-bracket": "Remove the space before the closing bracket.",
    "cramped-operator": "Put a space on each side of the operator, as in `total = 0`.",
    "cramped-comma": "Put a space after each comma.",
    "joined-statements": "Put each statement on a line of its own.",
    "trailing-space": "Remove the spaces at the end of the line.",
    "touching-definitions": "Put a blank line before this definition.",
    "touching-methods": "Put a blank line before this method.",
    "gap-before-statement": "Leave at most two blank lines before this one.",
    "gap": "Leave at most three blank lines in a row.",
}
_MISSING_SPACES = ("cramped-operator", "cramped-comma")
_MISSING_BLANK_LINES = ("touching-definitions", "touching-methods")
_ABOVE_THE_LINE = (*_MISSING_BLANK_LINES, "gap-before-statement", "gap")
_ABOUT_THE_CONSOLE = re.compile(
    r"(?<![a-z])(print|output|display|show|prompt|console|screen|stdout|system\.out)", re.IGNORECASE
)


class Violation(NamedTuple):
    """One place that breaks a style rule, and what the student should do there."""

    line: int
    advice: str
    counts_on_template_line: bool = False
    """The fault is above the line, or in the definition that it heads. So the violation counts
    even if the template has that line."""


def missing_comment(facts: FileFacts, policy: Style) -> Iterator[Violation]:
    """Public classes and functions need a comment, unless the template gives them none."""
    if _is_exempt_helper_file(facts):
        return
    needing = _definitions_needing_comments(facts)
    missing = [definition for definition in needing if not definition.has_comment]
    if facts.has_comments:
        # A student who writes comments may skip short functions, and as many others as have one.
        missing = [definition for definition in missing if not _is_short_function(definition)]
        if len(missing) <= sum(definition.has_comment for definition in facts.definitions):
            return
    for definition in missing:
        advice = f"Say what {quoted(definition.name)} is for, in {facts.conventions.comment_words}."
        yield Violation(definition.line, advice, counts_on_template_line=True)


def unclear_name(facts: FileFacts, policy: Style) -> Iterator[Violation]:
    """A name must say what it holds."""
    for name in unclear_names(facts.names, facts.conventions):
        yield Violation(name.line, f"Give {quoted(name.text)} a name that says what it is for.")


def naming_convention(facts: FileFacts, policy: Style) -> Iterator[Violation]:
    """A name must use capitals and underscores as its language does."""
    for name in facts.miscased_names:
        yield Violation(name.line, _CASE_ADVICE[name.expected].format(name=quoted(name.text)))


def indentation(facts: FileFacts, policy: Style) -> Iterator[Violation]:
    """All blocks must be indented by the same step."""
    if len(facts.misindented_lines) > facts.conventions.free_misindented_lines:
        for line in facts.misindented_lines:
            yield Violation(line, "Indent every block by the same step, such as four spaces.")


def white_space(facts: FileFacts, policy: Style) -> Iterator[Violation]:
    """Spaces and blank lines must be where a reader expects them. A few slips are free."""
    own = []
    for line, kind in facts.spacing_problems:
        if kind in _ABOVE_THE_LINE:
            is_given = (facts.line(line), kind) in facts.template_spacing
        else:
            is_given = facts.is_template_line(line)
        if not is_given:
            own.append((line, kind))
    allowances = {
        ("trailing-space",): FREE_TRAILING_SPACES,
        _MISSING_SPACES: facts.conventions.free_missing_spaces,
        _MISSING_BLANK_LINES: FREE_MISSING_BLANK_LINES,
    }
    free: set[str] = set()
    for kinds, allowance in allowances.items():
        if sum(kind in kinds for _, kind in own) <= allowance:
            free.update(kinds)
    for line, kind in own:
        if kind not in free:
            yield Violation(line, _SPACING_ADVICE[kind], counts_on_template_line=True)


def long_line(facts: FileFacts, policy: Style) -> Iterator[Violation]:
    """A line must fit in the rubric's `line_length`."""
    advice = f"Break this line: it is longer than {policy.line_length} characters."
    for line in facts.long_lines:
        yield Violation(line, advice)


def debug_print(facts: FileFacts, policy: Style) -> Iterator[Violation]:
    """A function should not print, unless the template's file speaks of printing."""
    if facts.template_definitions is None:
        return
    if any(map(_ABOUT_THE_CONSOLE.search, facts.template_lines)):
        return
    described = {each.name for each in facts.template_definitions if each.has_comment}
    for line, function, returns_value in facts.prints:
        is_meant_to_print = function == "main" or _ABOUT_THE_CONSOLE.search(function)
        if (returns_value or function in described) and not is_meant_to_print:
            advice = f"{quoted(function)} prints here. If that was for debugging, remove it."
            yield Violation(line, advice)


STYLE_RULES: dict[str, Callable[[FileFacts, Style], Iterable[Violation]]] = {
    "missing-comment": missing_comment,
    "unclear-name": unclear_name,
    "naming-convention": naming_convention,
    "indentation": indentation,
    "white-space": white_space,
    "long-line": long_line,
    "debug-print": debug_print,
}
"""Each rule, by the name that rubrics and findings use for it."""


def check_style(facts: FileFacts, free_names: Collection[str], policy: Style) -> list[Finding]:
    """Run every style rule on one file, and return one finding for each rule that it breaks.

    No rule sees the `free_names`: those of the template, and those with a structure finding.
    """
    facts = replace(
        facts,
        names=[name for name in facts.names if name.text not in free_names],
        miscased_names=[name for name in facts.miscased_names if name.text not in free_names],
    )
    findings = []
    for rule, find_violations in STYLE_RULES.items():
        advice_by_line: defaultdict[int, list[str]] = defaultdict(list)
        for violation in find_violations(facts, policy):
            if violation.counts_on_template_line or not facts.is_template_line(violation.line):
                advice_by_line[violation.line].append(violation.advice)
        if advice_by_line:
            findings.append(_finding(rule, facts, advice_by_line))
    return findings


def quoted(name: str) -> str:
    """Return a student's name as a message shows it: in backticks, and cut if it is very long."""
    return f"`{clip(name, _MAX_NAME_SHOWN)}`"


def _finding(rule: str, facts: FileFacts, advice_by_line: dict[int, list[str]]) -> Finding:
    """Give the advice for the first line, and list the other lines."""
    first_line, *other_lines = sorted(advice_by_line)
    advice = advice_by_line[first_line]
    if facts.conventions.alphabetical_advice:
        advice = sorted(advice)
    message = advice[0] + _see_also(other_lines)
    return Finding(rule=rule, category="style", file=facts.file, line=first_line, message=message)


def _see_also(lines: list[int]) -> str:
    if not lines:
        return ""
    if len(lines) == 1:
        return f" See also line {lines[0]}."
    listed = ", ".join(map(str, lines[:_MAX_LINES_LISTED]))
    if len(lines) > _MAX_LINES_LISTED:
        listed += f" and {len(lines) - _MAX_LINES_LISTED} more"
    return f" See also lines {listed}."


def _is_short_function(definition: DefinitionFacts) -> bool:
    return definition.kind != "class" and definition.statements <= SHORT_FUNCTION


def _is_exempt_helper_file(facts: FileFacts) -> bool:
    """A helper as small as a home-made `Comparable` explains itself."""
    if facts.conventions.small_helper_files_need_comments:
        return False
    if facts.template_definitions is not None:
        return False
    return all(definition.statements <= SHORT_FUNCTION for definition in facts.definitions)


def _definitions_needing_comments(facts: FileFacts) -> list[DefinitionFacts]:
    """Return the public definitions, but for tiny enums and those that the template leaves bare."""
    excused = set()
    for definition in facts.template_definitions or ():
        if definition.is_public and not definition.has_comment:
            excused.add(_template_key(definition))
    in_tiny_enums = _lines_of_tiny_enums(facts)
    needing = []
    for definition in facts.definitions:
        is_excused = _template_key(definition) in excused or definition.line in in_tiny_enums
        if definition.is_public and not is_excused:
            needing.append(definition)
    return needing


def _lines_of_tiny_enums(facts: FileFacts) -> set[int]:
    """An enum explains itself if it is only constants and short functions."""
    long_starts = sorted(
        each.line for each in facts.definitions if each.statements > SHORT_FUNCTION
    )
    lines: set[int] = set()
    for enum in facts.definitions:
        long_ones = bisect_right(long_starts, enum.last_line) - bisect_left(long_starts, enum.line)
        if enum.is_enum and not long_ones:
            lines.update(range(enum.line, enum.last_line + 1))
    return lines


def _template_key(definition: DefinitionFacts) -> str:
    """Definitions are matched with the template's by name, but a constructor is not its class."""
    if definition.kind == "constructor":
        return "<constructor>"
    return definition.name
