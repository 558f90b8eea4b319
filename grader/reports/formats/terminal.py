"""What `grade` and `check` print. Hidden tests stay hidden, because this can land in a CI log."""

from grader.reports.causes import Cause, find_causes, findings_come_first, second_tries
from grader.reports.console import Console
from grader.reports.explanations import evidence
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import Ledger, add_up
from grader.reports.wording import place, sandbox_warning, signed, worth
from grader.results import Results
from grader.text import clip, counted

_SUMMARY_ITEMS = 5
_EXPLAINED_CAUSES = 5
_LISTED = 50
_BAR = 12
_TONES = {"Expected": "green", "Actual": "red", "Hint": "cyan"}
_PROSE = ("Test", "Why", "Hint", "Also fails")


def print_summary(results: Results, *, reveal: bool = False) -> None:
    """For `grade`: the score, how it adds up, and the first few reasons for lost points."""
    results = for_student(results, reveal=reveal)
    console = Console()
    _opening(console, results)
    if results.score is not None:
        ledger = add_up(results)
        _ledger(console, ledger, "Score")
        if causes := find_causes(results):
            console.heading("Failed tests")
            _list_causes(console, causes, 0, _SUMMARY_ITEMS)
        _findings(console, results, _SUMMARY_ITEMS)
        console.gap()
        if ledger.hidden_loss:
            console.say(
                f"Hidden tests cost {worth(ledger.hidden_loss)}. The staff report says why."
            )
        for sentence, _ in second_tries(results):
            console.say(sentence, lead="Second try: ")
        _notes(console, results)
    console.flush()


def print_feedback(results: Results) -> None:
    """For `check`: what to fix, root cause first, in enough detail to fix it."""
    results = for_student(results)
    console = Console()
    _opening(console, results)
    if results.score is not None:
        causes = find_causes(results)
        if findings_first := findings_come_first(results, causes):
            _findings(console, results, _LISTED)
        _explain_causes(console, causes)
        if not findings_first:
            _findings(console, results, _LISTED)
        console.gap()
        if results.selection is None:
            _ledger(console, add_up(results), "So far" if results.withheld else "Score")
        _notes(console, results)
        _verdict(console, results, causes)
    console.flush()


def print_hidden_failures(results: Results) -> None:
    """For staff who have only a log to read."""
    console = Console()
    hidden = [
        test for suite in results.suites if suite.visibility == "hidden" for test in suite.tests
    ]
    for test in [test for test in hidden if test.outcome != "passed"][:_LISTED]:
        console.heading(f"Hidden test {clip(test.id, 300)}")
        for label, text in evidence(test):
            console.labelled("  ", label, text, _TONES.get(label, ""), prose=label in _PROSE)
    console.flush()


def _opening(console: Console, results: Results) -> None:
    names = (results.title or results.assignment, results.submission)
    console.say(": ".join(filter(None, names)), style="bold")
    if results.score is None:
        console.say(f"Ungraded, which is not a zero. {results.reason or ''}", style="yellow")
    for problem in results.problems[:_LISTED]:
        console.say(problem, lead="Problem: ", style="red")


def _ledger(console: Console, ledger: Ledger, total: str) -> None:
    console.gap()
    labels = min(40, max(len(label) for label in [total, *(row.label for row in ledger.rows)]))
    amounts = max(len(amount) for amount in [ledger.total, *(row.amount for row in ledger.rows)])
    labels = max(len(total), min(labels, console.width - amounts - 4))
    roomy = console.width >= labels + amounts + _BAR + 34

    def line(label: str, amount: str, rest: str, style: str) -> None:
        if len(label) > labels or "\n" in label:
            console.say(label, lead="  ", style=style)
            label = ""
        start = f"  {label:<{labels}}  {amount:>{amounts}}"
        if rest:
            console.say(rest, lead=f"{start}  ", lead_style=style)
        else:
            console.verbatim(start, style=style)

    for row in ledger.rows:
        if row.kind == "suite":
            bar = console.bar(row.points / row.maximum, _BAR) if row.maximum else " " * _BAR
            rest = f"{bar}  {row.detail}" if roomy else ""
            line(row.label, row.amount, rest, "red" if row.short else "green")
        else:
            wide = console.width >= labels + amounts + 30
            line(row.label, row.amount, row.detail if wide else "", "yellow")
    line(total, ledger.total, "", "bold")
    console.gap()
    if ledger.withheld:
        console.say(ledger.withheld)


def _explain_causes(console: Console, causes: list[Cause]) -> None:
    if not causes:
        return
    console.heading("What to fix, root cause first")
    explained = 0
    suspected: set[tuple[str | None, str | None]] = set()
    for index, cause in enumerate(causes):
        if explained == _EXPLAINED_CAUSES or index == _LISTED:
            console.gap()
            _list_causes(console, causes, index, _LISTED)
            console.say("Fix the first ones and check again, or choose a test with -k.")
            return
        # One slip can fail many suites of another file, and would push itself off the screen.
        echo = (cause.suspect, cause.failure.file)
        if cause.outcome == "unwritten" or (cause.suspect and echo in suspected):
            _list_cause(console, cause, index + 1)
        else:
            suspected.add(echo)
            _explain(console, cause, index + 1)
            explained += 1


def _explain(console: Console, cause: Cause, number: int) -> None:
    console.gap()
    _list_cause(console, cause, number, style="bold")
    indent = " " * len(f"{number:>2}. ")
    first = cause.tests[0]
    rows = [("Test", cause.example)] if cause.example else []
    rows += evidence(first, said=cause.headline)
    rows += [("Hint", hint) for hint in cause.hints[:3]]
    others = list(dict.fromkeys(test.title or test.function for test in cause.tests))[1:]
    if others and not cause.blocks:
        rest = [f"and {len(others) - 4} more"] if len(others) > 4 else []
        rows.append(("Also fails", "\n".join([*(clip(name, 200) for name in others[:4]), *rest])))
    for label, text in rows:
        console.labelled(indent, label, text, _TONES.get(label, ""), prose=label in _PROSE)
    if cause.advice:
        console.say(cause.advice, lead=indent, style="yellow")
    console.gap()


def _list_causes(console: Console, causes: list[Cause], start: int, count: int) -> None:
    for number, cause in enumerate(causes[start : start + count], start + 1):
        _list_cause(console, cause, number)
    if (rest := len(causes) - start - count) > 0:
        console.say(f"and {counted(rest, 'more cause')}", lead="    ")


def _list_cause(console: Console, cause: Cause, number: int, style: str = "") -> None:
    where = place(cause.failure.file, cause.failure.line)
    text = f"{where}  {cause.headline} ({cause.cost})".strip()
    console.say(text, lead=f"{number:>2}. ", style=style)


def _findings(console: Console, results: Results, count: int) -> None:
    if not results.findings:
        return
    console.heading("Rules to follow")
    for finding in sorted(results.findings, key=lambda each: -each.deduction)[:count]:
        where = place(finding.file, finding.line if finding.file in results.sources else None)
        price = signed(-finding.deduction) + (", capped" if finding.capped else "")
        console.say(f"{where}  {finding.message} ({finding.rule}, {price})", lead="  - ")
    if len(results.findings) > count:
        console.say(f"and {counted(len(results.findings) - count, 'more finding')}", lead="    ")


def _notes(console: Console, results: Results) -> None:
    for note in results.notes[:_LISTED]:
        console.say(note, lead="Note: ")
    if warning := sandbox_warning(results):
        console.say(warning, lead="Sandbox: ")


def _verdict(console: Console, results: Results, causes: list[Cause]) -> None:
    """The last line is the one that is sure to be on the screen."""
    console.gap()
    if results.problems:
        console.say(results.problems[0], lead="Start here: ", style="bold")
    elif findings_come_first(results, causes):
        finding = max(results.findings, key=lambda each: each.deduction)
        console.say(finding.message, lead="Start here: ", style="bold")
    elif causes:
        where = place(causes[0].failure.file, causes[0].failure.line)
        console.say(f"{where}  {causes[0].headline}".strip(), lead="Start here: ", style="bold")
    elif loss := add_up(results).hidden_loss:
        console.say(f"Hidden tests cost {worth(loss)}.", style="bold")
    else:
        passed = counted(sum(len(suite.tests) for suite in results.suites), "test")
        rules = ", and no rule is broken" if results.selection is None else ""
        console.say(f"{passed} passed{rules}.", style="green")
