"""A summary in Markdown, for a CI job's page or a comment on a pull request."""

import re

from grader.reports.causes import Cause, find_causes, second_tries
from grader.reports.explanations import explain
from grader.reports.score_breakdown import ScoreBreakdown, add_up, findings_by_cost
from grader.reports.wording import failed_hidden_rules, name_of, place_of_finding, signed
from grader.results import Results
from grader.text import clip, counted, printable

# With these, a summary stays well under the 1 MiB above which GitHub drops it.
_MAX_CAUSES = 20
_MAX_ITEMS = 50
# A name in backticks, or else an address or a mention: GitHub links an address, and notifies
# whoever is named, unless it is set as code.
_SET_AS_CODE = re.compile(r"`([^`|<\\]+)`|((?:://|www\.|@)[^\s`|<\\]*)", re.IGNORECASE)
_MARKUP_CHARACTER = re.compile(r"[\\`*_\[\]|~$#!]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(results: Results) -> str:
    """Write the score, how it adds up, and what to fix."""
    title = _inline(results.title or results.assignment)
    problems = [f"**Problem:** {_inline(problem)}" for problem in results.problems[:_MAX_ITEMS]]
    if results.score is None:
        reason = f"This is not a zero. {_inline(results.reason or '')}"
        blocks = [f"## {title}: ungraded", reason, *problems]
    else:
        breakdown = add_up(results)
        blocks = [
            f"## {title}: {breakdown.total}",
            *problems,
            _score_table(breakdown),
            _inline(breakdown.withheld),
            *_cause_blocks(find_causes(results)),
            *_hidden_rule_blocks(results),
            *_finding_blocks(results),
        ]
        for second_try in second_tries(results):
            blocks.append(f"**Second try.** {_inline(second_try.sentence)}")
    for note in results.notes[:_MAX_ITEMS]:
        blocks.append(f"**Note:** {_inline(note)}")
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def _score_table(breakdown: ScoreBreakdown) -> str:
    lines = ["| Part | Result | Points |", "|---|---|--:|"]
    for row in breakdown.rows:
        lines.append(f"| {_inline(row.label)} | {_inline(row.detail)} | {row.amount} |")
    lines.append(f"| **Score** | | **{breakdown.total}** |")
    return "\n".join(lines)


def _cause_blocks(causes: list[Cause]) -> list[str]:
    if not causes:
        return []
    blocks = ["### What to fix"]
    for number, cause in enumerate(causes[:_MAX_CAUSES], 1):
        blocks.append(f"#### {number}. {_inline(cause.headline)}")
        cost = cause.cost
        if cause.location:
            cost += f", at `{cause.location}`"
        blocks.append(_inline(f"{cost}. {cause.advice or ''}"))
        if cause.outcome != "unwritten":
            first = cause.tests[0]
            name = clip(name_of(first), 300).replace("\n", " ")
            explanation = explain(first, headline=cause.headline)
            blocks.append(_code_block(f"Test:       {name}\n{explanation}"))
    if len(causes) > _MAX_CAUSES:
        blocks.append(f"Not shown: {counted(len(causes) - _MAX_CAUSES, 'more cause')}.")
    return blocks


def _hidden_rule_blocks(results: Results) -> list[str]:
    rules = failed_hidden_rules(results)
    if not rules:
        return []
    lines = [f"- {_inline(rule)}" for rule in rules[:_MAX_ITEMS]]
    if len(rules) > _MAX_ITEMS:
        lines.append(f"- and {len(rules) - _MAX_ITEMS} more")
    return ["### Hidden tests that failed", "\n".join(lines)]


def _finding_blocks(results: Results) -> list[str]:
    findings = findings_by_cost(results)
    if not findings:
        return []
    lines = ["| Where | What to change | Rule | Points |", "|---|---|---|--:|"]
    for finding in findings[:_MAX_ITEMS]:
        where = _inline(f"`{place_of_finding(finding, results)}`")
        points = signed(-finding.deduction)
        if finding.capped:
            points += " (capped)"
        lines.append(
            f"| {where} | {_inline(finding.message)} | {_inline(finding.rule)} | {points} |"
        )
    blocks = ["### Rules to follow", "\n".join(lines)]
    if len(findings) > _MAX_ITEMS:
        blocks.append(f"Not shown: {counted(len(findings) - _MAX_ITEMS, 'more finding')}.")
    return blocks


def _inline(text: str) -> str:
    """Make `text` one line in which nothing is markup, except plain names in backticks."""
    line = " ".join(printable(clip(text, 600)).split())
    pieces: list[str] = []
    position = 0
    for code in _SET_AS_CODE.finditer(line):
        between = _escaped(line[position : code.start()])
        if pieces and not between:
            # Two spans that touched would run their backticks together.
            between = " "
        pieces.append(f"{between}`{code[1] or code[2]}`")
        position = code.end()
    return "".join(pieces) + _escaped(line[position:])


def _escaped(text: str) -> str:
    return _MARKUP_CHARACTER.sub(r"\\\g<0>", text).translate(_ENTITIES)


def _code_block(text: str) -> str:
    """Fence `text` with more backticks than it holds in a row, so that it cannot end the block."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{text}\n{fence}"
