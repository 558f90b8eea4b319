"""The submission's source as a page shows it, with findings and failures at their lines."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup
from msgspec import Struct

from grader.reports.causes import Cause
from grader.reports.highlighting import highlight
from grader.results import Finding, Results

_FILES = 60
_FILE_CHARACTERS = 150_000
_PAGE_CHARACTERS = 400_000
_PAGE_LINES = 10_000
_MARKS = 300


class Listing(Struct, frozen=True):
    id: str
    file: str
    origin: str
    lines: tuple[Markup, ...]
    omitted: int
    """How many more lines the file has."""
    findings: dict[int, list[Finding]]
    causes: dict[int, list[tuple[int, Cause]]]
    """By line, each with its number on the page."""

    @property
    def runs(self) -> Iterator[tuple[Markup, int]]:
        """The lines as HTML, cut after each marked one, with the number of the last line.

        A loop in the template would take several times as long.
        """
        run = []
        for number, line in enumerate(self.lines, 1):
            marked = number in self.findings or number in self.causes
            attribute = ' class="marked"' if marked else ""
            run.append(f'<pre id="{self.id}-{number}"{attribute}>{line}</pre>')
            if marked or number == len(self.lines):
                yield Markup("\n".join(run)), number
                run = []


class Listings:
    """As much of the source as a page can hold. Files with something to show get room first."""

    def __init__(self, results: Results, causes: Sequence[Cause]) -> None:
        marked = {each.file for each in results.findings} | {each.failure.file for each in causes}
        self.files: dict[str, Listing] = {}
        characters, lines = _PAGE_CHARACTERS, _PAGE_LINES
        for file in sorted(results.sources, key=lambda file: file not in marked)[:_FILES]:
            source = results.sources[file]
            head = source[: min(characters, _FILE_CHARACTERS)]
            head = "\n".join(head.split("\n", lines)[:lines])
            shown = highlight(file, head) if head else ()
            characters, lines = characters - len(head), max(0, lines - len(shown))
            length = source.count("\n") + (source[-1:] not in ("", "\n"))
            origin = results.origins.get(file, file)
            self.files[file] = Listing(
                f"f{len(self.files)}", file, origin, shown, length - len(shown), {}, {}
            )
        self.omitted = len(results.sources) - len(self.files)
        for finding in results.findings[:_MARKS]:
            if listing := self.files.get(finding.file):
                listing.findings.setdefault(finding.line, []).append(finding)
        for number, cause in enumerate(causes[:_MARKS], 1):
            if (listing := self.files.get(cause.failure.file or "")) and cause.failure.line:
                listing.causes.setdefault(cause.failure.line, []).append((number, cause))

    def anchor(self, file: str | None, line: int | None) -> str | None:
        """The ID of a line on the page, if it is there."""
        listing = self.files.get(file or "")
        if listing and line and 0 < line <= len(listing.lines):
            return f"{listing.id}-{line}"
        return None
