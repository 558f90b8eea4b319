"""A summary in Markdown, for a CI job's page or a comment on a pull request."""

import re

from grader.reports.causes import Cause, find_causes, second_tries
from grader.reports.explanations import explain
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import Ledger, add_up
from grader.reports.wording import name_of, place, signed
from grader.results import Results
from grader.text import clip, counted, printable

# With these, a summary stays well under the 1 MiB above which GitHub drops it.
_CAUSES = 20
_ITEMS = 50
# GitHub links an address, and notifies whoever is named, unless it is set as code.
_CODE = re.compile(r"`([^`|<\\]+)`|((?:://|www\.|@)[^\s`|<\\]*)", re.IGNORECASE)
_ACTIVE = re.compile(r"[\\`*_\[\]|~$#!]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown_summary(results: Results, *, reveal: bool = False) -> str:
    """The score, how it adds up, and what to fix."""
    results = for_student(results, reveal=reveal)
    title = _text(results.title or results.assignment)
    problems = [f"**Problem:** {_text(problem)}" for problem in results.problems[:_ITEMS]]
    if results.score is None:
        reason = f"This is not a zero. {_text(results.reason or '')}"
        blocks = [f"## {title}: ungraded", reason, *problems]
    else:
        ledger = add_up(results)
        blocks = [f"## {title}: {ledger.total}", *problems, _table(ledger), _text(ledger.withheld)]
        blocks += _causes(find_causes(results)) + _findings(results)
        blocks += [f"**Second try.** {_text(sentence)}" for sentence, _ in second_tries(results)]
    blocks += [f"**Note:** {_text(note)}" for note in results.notes[:_ITEMS]]
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def _table(ledger: Ledger) -> str:
    rows = [f"| {_text(row.label)} | {_text(row.detail)} | {row.amount} |" for row in ledger.rows]
    total = f"| **Score** | | **{ledger.total}** |"
    return "\n".join(["| Part | Result | Points |", "|---|---|--:|", *rows, total])


def _causes(causes: list[Cause]) -> list[str]:
    blocks = ["### What to fix"] if causes else []
    for number, cause in enumerate(causes[:_CAUSES], 1):
        where = place(cause.failure.file, cause.failure.line)
        blocks.append(f"#### {number}. {_text(cause.headline)}")
        blocks.append(_text(f"{cause.cost}{where and f', at `{where}`'}. {cause.advice or ''}"))
        if cause.outcome != "unwritten":
            first = cause.tests[0]
            name = clip(name_of(first), 300).replace("\n", " ")
            blocks.append(_fenced(f"Test:       {name}\n{explain(first, said=cause.headline)}"))
    if len(causes) > _CAUSES:
        blocks.append(f"Not shown: {counted(len(causes) - _CAUSES, 'more cause')}.")
    return blocks


def _findings(results: Results) -> list[str]:
    if not results.findings:
        return []
    rows = ["| Where | What to change | Rule | Points |", "|---|---|---|--:|"]
    for finding in sorted(results.findings, key=lambda each: -each.deduction)[:_ITEMS]:
        where = place(finding.file, finding.line if finding.file in results.sources else None)
        price = signed(-finding.deduction) + (" (capped)" if finding.capped else "")
        cells = map(_text, (f"`{where}`", finding.message, finding.rule))
        rows.append(f"| {' | '.join(cells)} | {price} |")
    rest = len(results.findings) - _ITEMS
    more = f"Not shown: {counted(rest, 'more finding')}." if rest > 0 else ""
    return ["### Rules to follow", "\n".join(rows), more]


def _text(text: str) -> str:
    """One line in which nothing is markup, except plain names in backticks."""
    line = " ".join(printable(clip(text, 600)).split())
    pieces = []
    done = 0
    for code in _CODE.finditer(line):
        # Two spans that touched would run their backticks together.
        between = _escaped(line[done : code.start()]) or (" " if done else "")
        pieces.append(f"{between}`{code[1] or code[2]}`")
        done = code.end()
    return "".join(pieces) + _escaped(line[done:])


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text).translate(_ENTITIES)


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
