"""A student's source as the marking page shows it, with all that was said about each line."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from grader.marks.marked_results import finding_keys
from grader.reports.highlighting import highlight
from grader.results import Comment, Finding, Results
from grader.text import clip

_MOST_LINES = 10_000
_MOST_FINDINGS = 300


@dataclass
class Notes:
    """What is shown under one line, or above the source."""

    diagnoses: list[str] = field(default_factory=list)
    findings: dict[str, Finding] = field(default_factory=dict)
    """By their keys."""
    comments: list[Comment] = field(default_factory=list)


class SourceFile(NamedTuple):
    name: str
    lines: tuple[Markup, ...]
    omitted: int
    """How many more lines it has."""
    notes: dict[int, Notes]
    commented: set[int]
    """The lines that a comment covers."""


class AnnotatedSource:
    """The files of one submission. Whatever has no line among them is in `general`.

    `mask` is applied to the source, to hide the student's name in it.
    """

    def __init__(self, results: Results, mask: Callable[[str], str]) -> None:
        self.general = Notes()
        self.files: dict[str, SourceFile] = {}
        room = _MOST_LINES
        for name, source in results.sources.items():
            lines = highlight(name, mask(source))
            shown = lines[:room]
            room -= len(shown)
            omitted = len(lines) - len(shown)
            self.files[name] = SourceFile(name, shown, omitted, defaultdict(Notes), set())

        for file, line, message in _diagnoses(results):
            self._notes_at(file, line).diagnoses.append(message)
        findings = results.findings[:_MOST_FINDINGS]
        for key, finding in zip(finding_keys(findings), findings, strict=True):
            self._notes_at(finding.file, finding.line).findings[key] = finding
        for comment in results.marking.comments if results.marking else ():
            notes = self._notes_at(comment.file, comment.last_line)
            notes.comments.append(comment)
            if notes is not self.general and comment.file and comment.line and comment.last_line:
                self.files[comment.file].commented.update(
                    range(comment.line, comment.last_line + 1)
                )

    def _notes_at(self, file: str | None, line: int | None) -> Notes:
        shown = self.files.get(file or "")
        if shown and line and 0 < line <= len(shown.lines):
            return shown.notes[line]
        return self.general


def _diagnoses(results: Results) -> list[tuple[str | None, int | None, str]]:
    """Each with its file and line. Results from before diagnoses have only their failures."""
    if results.diagnoses:
        return [(each.file, each.line, each.message) for each in results.diagnoses]
    first_at: dict[tuple[str, int], str] = {}
    for suite in results.suites:
        for test in suite.tests:
            failure = test.failure
            if test.outcome != "passed" and failure and failure.file and failure.line:
                message = f"Failed: {clip(test.title or test.id, 200)}"
                first_at.setdefault((failure.file, failure.line), message)
    return [(file, line, message) for (file, line), message in first_at.items()]
