"""What `grade` and `check` print. Hidden tests stay hidden, because this can land in a CI log."""

from grader.reports.causes import Cause, find_causes, findings_come_first, second_tries
from grader.reports.console import Console
from grader.reports.explanations import SCRIPT_LABEL, evidence
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import ScoreBreakdown, add_up, findings_by_cost
from grader.reports.wording import (
    failed_hidden_rules,
    place_of_finding,
    rule_and_deduction,
    sandbox_warning,
    worth,
)
from grader.results import Results
from grader.text import clip, counted

_MAX_SUMMARY_ITEMS = 5
_MAX_EXPLAINED_CAUSES = 5
_MAX_LISTED = 50
_MAX_OTHER_TESTS = 4

# The columns of the score table. A bar or a detail is shown only if it has its room.
_MAX_LABEL_WIDTH = 40
_MARGINS = 4
_BAR_WIDTH = 12
_ROOM_FOR_DETAIL = 26
_ROOM_FOR_BAR_AND_DETAIL = _BAR_WIDTH + 30

_COLOUR_BY_LABEL = {"Expected": "green", "Actual": "red", "Hint": "cyan"}
_PROSE_LABELS = ("Test", "Why", "Subtests", "Hint", "Also fails")


def print_summary(results: Results, *, reveal: bool = False) -> None:
    """Print for `grade`: the score, how it adds up, and the first few reasons for lost points."""
    results = for_student(results, reveal=reveal)
    console = Console()
    _add_title(console, results)
    if results.score is not None:
        breakdown = add_up(results)
        _add_score_table(console, breakdown, "Score")
        causes = find_causes(results)
        if causes:
            console.heading("Failed tests")
            _list_causes(console, causes, start=0, limit=_MAX_SUMMARY_ITEMS)
        _list_findings(console, results, _MAX_SUMMARY_ITEMS)
        console.gap()
        if breakdown.hidden_loss:
            loss = worth(breakdown.hidden_loss)
            console.say(f"Hidden tests cost {loss}. The staff report says why.")
        _list_hidden_rules(console, results)
        for second_try in second_tries(results):
            console.say(second_try.sentence, lead="Second try: ")
        _add_notes(console, results)
        # What that allows is left to the staff report, because a student may read this.
        shared = [suite.name for suite in results.suites if suite.can_be_forged]
        if shared:
            console.say(f"{', '.join(shared)}. See the staff report.", lead="Shared isolation: ")
    console.flush()


def print_feedback(results: Results) -> None:
    """Print for `check`: what to fix, root cause first, in enough detail to fix it."""
    results = for_student(results)
    console = Console()
    _add_title(console, results)
    if results.score is not None:
        causes = find_causes(results)
        if findings_come_first(results, causes):
            _list_findings(console, results, _MAX_LISTED)
            _explain_causes(console, causes)
        else:
            _explain_causes(console, causes)
            _list_findings(console, results, _MAX_LISTED)
        console.gap()
        if results.selection is None:
            _add_score_table(console, add_up(results), "So far" if results.withheld else "Score")
        _add_notes(console, results)
        _add_last_line(console, results, causes)
    console.flush()


def print_hidden_failures(results: Results) -> None:
    """Print the hidden tests that failed, for staff who have only a log to read."""
    failed = []
    for suite in results.suites:
        failed += [test for test in suite.tests if suite.hides(test) and test.outcome != "passed"]
    console = Console()
    for test in failed[:_MAX_LISTED]:
        console.heading(f"Hidden test {clip(test.id, 300)}")
        _add_labelled(console, "  ", evidence(test))
    console.flush()


def _add_title(console: Console, results: Results) -> None:
    """Add the title, and whatever is wrong with the submission as a whole."""
    names = (results.title or results.assignment, results.submission)
    console.say(": ".join(filter(None, names)), style="bold")
    if results.score is None:
        console.say(f"Ungraded, which is not a zero. {results.reason or ''}", style="yellow")
    for problem in results.problems[:_MAX_LISTED]:
        console.say(problem, lead="Problem: ", style="red")


def _add_score_table(console: Console, breakdown: ScoreBreakdown, total_label: str) -> None:
    label_width = len(total_label)
    amount_width = len(breakdown.total)
    for row in breakdown.rows:
        label_width = max(label_width, len(row.label))
        amount_width = max(amount_width, len(row.amount))
    room = console.width - amount_width - _MARGINS
    label_width = max(len(total_label), min(label_width, _MAX_LABEL_WIDTH, room))
    room -= label_width

    def add_row(label: str, amount: str, detail: str, style: str) -> None:
        if len(label) > label_width or "\n" in label:
            # A label that does not fit its column gets a line of its own.
            console.say(label, lead="  ", style=style)
            label = ""
        columns = f"  {label:<{label_width}}  {amount:>{amount_width}}"
        if detail:
            console.say(detail, lead=f"{columns}  ", lead_style=style)
        else:
            console.verbatim(columns, style=style)

    console.gap()
    for row in breakdown.rows:
        detail = ""
        if row.kind == "suite":
            colour = "red" if row.has_failures else "green"
            if room >= _ROOM_FOR_BAR_AND_DETAIL:
                detail = f"{_bar(console, row.points, row.maximum)}  {row.detail}"
        else:
            colour = "yellow"
            if room >= _ROOM_FOR_DETAIL:
                detail = row.detail
        add_row(row.label, row.amount, detail, colour)
    add_row(total_label, breakdown.total, "", "bold")
    console.gap()
    if breakdown.withheld:
        console.say(breakdown.withheld)


def _bar(console: Console, points: float, maximum: float) -> str:
    if not maximum:
        return " " * _BAR_WIDTH
    return console.bar(points / maximum, _BAR_WIDTH)


def _explain_causes(console: Console, causes: list[Cause]) -> None:
    """Explain the first few causes in full, and give each of the others one line."""
    if not causes:
        return
    console.heading("What to fix, root cause first")
    explained = 0
    for index, cause in enumerate(causes):
        if explained == _MAX_EXPLAINED_CAUSES or index == _MAX_LISTED:
            console.gap()
            _list_causes(console, causes, start=index, limit=_MAX_LISTED)
            console.say("Fix the first ones and check again, or choose a test with -k.")
            return
        if cause.outcome == "unwritten":
            _list_cause(console, cause, index + 1)
        else:
            _explain_cause(console, cause, index + 1)
            explained += 1


def _explain_cause(console: Console, cause: Cause, number: int) -> None:
    rows = []
    if cause.example:
        rows.append(("Test", cause.example))
    rows += evidence(cause.tests[0], headline=cause.headline)
    if cause.hint:
        rows.append(("Hint", cause.hint))
    other_tests = _other_tests(cause)
    if other_tests and not cause.is_blocking:
        rows.append(("Also fails", "\n".join(other_tests)))

    console.gap()
    _list_cause(console, cause, number, style="bold")
    indent = " " * len(_list_marker(number))
    if cause.advice:
        console.say(cause.advice, lead=indent, style="yellow")
    _add_labelled(console, indent, rows)
    console.gap()


def _other_tests(cause: Cause) -> list[str]:
    """Return lines that name the cause's test functions after the first."""
    names = list(dict.fromkeys(test.title or test.function for test in cause.tests))[1:]
    lines = [clip(name, 200) for name in names[:_MAX_OTHER_TESTS]]
    if len(names) > _MAX_OTHER_TESTS:
        lines.append(f"and {len(names) - _MAX_OTHER_TESTS} more")
    return lines


def _add_labelled(console: Console, indent: str, rows: list[tuple[str, str]]) -> None:
    for label, text in rows:
        if label == SCRIPT_LABEL:
            console.verbatim(f"{indent}{label}:")
            console.script(text)
            continue
        colour = _COLOUR_BY_LABEL.get(label, "")
        console.labelled(indent, label, text, colour, prose=label in _PROSE_LABELS)


def _list_causes(console: Console, causes: list[Cause], *, start: int, limit: int) -> None:
    end = start + limit
    for number, cause in enumerate(causes[start:end], start + 1):
        _list_cause(console, cause, number)
    if len(causes) > end:
        console.say(f"and {counted(len(causes) - end, 'more cause')}", lead="    ")


def _list_cause(console: Console, cause: Cause, number: int, style: str = "") -> None:
    text = f"{cause.location}  {cause.headline} ({cause.cost})".strip()
    console.say(text, lead=_list_marker(number), style=style)


def _list_marker(number: int) -> str:
    return f"{number:>2}. "


def _list_findings(console: Console, results: Results, limit: int) -> None:
    findings = findings_by_cost(results)
    if not findings:
        return
    console.heading("Rules to follow")
    for finding in findings[:limit]:
        where = place_of_finding(finding, results)
        console.say(f"{where}  {finding.message} ({rule_and_deduction(finding)})", lead="  - ")
    if len(findings) > limit:
        console.say(f"and {counted(len(findings) - limit, 'more finding')}", lead="    ")


def _list_hidden_rules(console: Console, results: Results) -> None:
    rules = failed_hidden_rules(results)
    for rule in rules[:_MAX_SUMMARY_ITEMS]:
        console.say(rule, lead="  - ")
    if len(rules) > _MAX_SUMMARY_ITEMS:
        console.say(f"and {len(rules) - _MAX_SUMMARY_ITEMS} more", lead="    ")


def _add_notes(console: Console, results: Results) -> None:
    for note in results.notes[:_MAX_LISTED]:
        console.say(note, lead="Note: ")
    warning = sandbox_warning(results)
    if warning:
        console.say(warning, lead="Sandbox: ")


def _add_last_line(console: Console, results: Results, causes: list[Cause]) -> None:
    """End with what matters most, because the last line is sure to be on the screen."""
    console.gap()
    first_fix = _first_thing_to_fix(results, causes)
    if first_fix is not None:
        console.say(first_fix, lead="Start here: ", style="bold")
        return
    hidden_loss = add_up(results).hidden_loss
    if hidden_loss:
        console.say(f"Hidden tests cost {worth(hidden_loss)}.", style="bold")
        return
    tests = counted(sum(len(suite.tests) for suite in results.suites), "test")
    if results.selection is None:
        console.say(f"{tests} passed, and no rule is broken.", style="green")
    else:
        console.say(f"{tests} passed.", style="green")


def _first_thing_to_fix(results: Results, causes: list[Cause]) -> str | None:
    if results.problems:
        return results.problems[0]
    if findings_come_first(results, causes):
        return findings_by_cost(results)[0].message
    if causes:
        return f"{causes[0].location}  {causes[0].headline}".strip()
    return None
