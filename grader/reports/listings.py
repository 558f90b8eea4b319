"""The submission's source as a page shows it, with findings and failures at their lines."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup
from msgspec import Struct

from grader.notebook_script import is_cell_name
from grader.reports.causes import Cause
from grader.reports.highlighting import highlight
from grader.results import Comment, Correction, Finding, Marking, Results

_MAX_FILES = 60
_MAX_FILE_CHARACTERS = 150_000
_MAX_PAGE_CHARACTERS = 400_000
_MAX_PAGE_LINES = 10_000
_MAX_MARKS = 300


class Listing(Struct, frozen=True):
    """One source file on a page. A line with a finding, a cause or a comment is called marked."""

    id: str
    """The start of its lines' HTML IDs."""
    file: str
    origin: str
    """Where the file lay in what was handed in."""
    lines: tuple[Markup, ...]
    omitted: int
    """How many more lines the file has."""
    findings: dict[int, list[Finding]] = {}
    """By line."""
    causes: dict[int, list[tuple[int, Cause]]] = {}
    """By line, each with its number on the page."""
    comments: dict[int, list[Comment]] = {}
    """By their last line."""
    waivers: dict[int, list[Correction]] = {}
    """By line."""

    @property
    def blocks(self) -> Iterator[tuple[Markup, int]]:
        """Yield the HTML up to each marked line or the end, with the number of its last line.

        A loop over the lines in the template would take several times as long.
        """
        block = []
        for number, line in enumerate(self.lines, 1):
            is_marked = number in self.findings or number in self.causes or number in self.comments
            attribute = ' class="marked"' if is_marked else ""
            block.append(f'<pre id="{self.id}-{number}"{attribute}>{line}</pre>')
            if is_marked or number == len(self.lines):
                yield Markup("\n".join(block)), number
                block = []


class Listings:
    """As much of the source as a page can hold. Files with marked lines get room first."""

    def __init__(self, results: Results, causes: Sequence[Cause]) -> None:
        self.files = _fit_on_page(results, _marked_files_first(results, causes))
        self.omitted = len(results.sources) - len(self.files)
        for finding in results.findings[:_MAX_MARKS]:
            listing = self.files.get(finding.file)
            if listing:
                listing.findings.setdefault(finding.line, []).append(finding)
        for number, cause in enumerate(causes[:_MAX_MARKS], 1):
            listing = self.files.get(cause.file or "")
            if listing and cause.line:
                listing.causes.setdefault(cause.line, []).append((number, cause))
        if results.marking:
            self._add_marks(results.marking)

    def _add_marks(self, marking: Marking) -> None:
        for comment in marking.comments:
            listing = self.files.get(comment.file or "")
            if listing and comment.last_line:
                listing.comments.setdefault(comment.last_line, []).append(comment)
        for correction in marking.corrections:
            listing = self.files.get(correction.file or "")
            if listing and correction.line:
                listing.waivers.setdefault(correction.line, []).append(correction)

    def anchor(self, file: str | None, line: int | None) -> str | None:
        """Return the HTML ID of a line, if the page shows it."""
        listing = self.files.get(file or "")
        if listing and line and 0 < line <= len(listing.lines):
            return f"{listing.id}-{line}"
        return None


def _marked_files_first(results: Results, causes: Sequence[Cause]) -> list[str]:
    with_findings = {finding.file for finding in results.findings}
    with_causes = {cause.file for cause in causes}
    marked = with_findings | with_causes
    return sorted(results.sources, key=lambda file: file not in marked)


def _fit_on_page(results: Results, files: list[str]) -> dict[str, Listing]:
    """List each file in turn, cut to the room that the earlier ones have left."""
    listings = {}
    characters_left = _MAX_PAGE_CHARACTERS
    lines_left = _MAX_PAGE_LINES
    for index, file in enumerate(files[:_MAX_FILES]):
        source = results.sources[file]
        shown = source[: min(characters_left, _MAX_FILE_CHARACTERS)]
        shown = "\n".join(shown.split("\n", lines_left)[:lines_left])
        lines = highlight(file, shown) if shown else ()
        characters_left -= len(shown)
        lines_left = max(0, lines_left - len(lines))
        listings[file] = Listing(
            id=f"f{index}",
            file=file,
            origin=file if is_cell_name(file) else results.origins.get(file, file),
            lines=lines,
            omitted=_count_lines(source) - len(lines),
        )
    return listings


def _count_lines(source: str) -> int:
    if source and not source.endswith("\n"):
        return source.count("\n") + 1
    return source.count("\n")
