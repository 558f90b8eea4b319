"""Gather the facts about Python files that the shared style rules read, and run those rules."""

from collections import defaultdict
from collections.abc import Collection

from grader.inspection.facts import Conventions, FileFacts
from grader.inspection.findings import unreadable
from grader.inspection.style import check_style
from grader.languages.python.inspection import definitions, layout, linting, naming
from grader.languages.python.inspection.comments import explaining_lines
from grader.languages.python.inspection.linting import Lint
from grader.languages.python.inspection.prints import prints
from grader.languages.python.inspection.program import ParsedProgram
from grader.languages.python.inspection.source import Source
from grader.notebook_script import added_lines
from grader.results import Finding
from grader.rubric.rules import Style

MAX_BYTES = 200_000
"""A larger file is not checked for style."""
CONVENTIONS = Conventions(comment_words="a docstring or a comment", private_prefix="_")


def style_findings(
    sources: list[Source],
    template: ParsedProgram,
    submit: Collection[str],
    policy: Style,
    charged_names: Collection[str],
) -> list[Finding]:
    """Check each file that differs from the template. `charged_names` have a finding already."""
    findings = []
    small_sources = []
    for source in sources:
        if len(source.data) <= MAX_BYTES:
            small_sources.append(source)
        elif source.file in submit:  # a helper that large is a table of data, and has no style
            findings.append(unreadable(source.file, "style"))

    originals = template.read_all(sorted(template.own))
    untouched = {(original.file, original.data) for original in originals}
    changed = [source for source in small_sources if (source.file, source.data) not in untouched]
    lints = linting.lint(changed, policy.line_length)
    if lints is None:
        return [*findings, unreadable(small_sources[0].file, "style")]

    free_names = set(charged_names)
    for original in originals:
        free_names.update(original.bound, original.attributes)
    # A student who follows a template that is written in mixedCase is not at fault.
    check_case = not any(map(naming.uses_mixed_case, originals))
    lints_by_file = defaultdict(list)
    for lint in lints:
        lints_by_file[lint.file].append(lint)
    for source in changed:
        own_lints = lints_by_file[source.file]
        facts = _file_facts(source, template.read(source.file), own_lints, check_case=check_case)
        findings += check_style(facts, free_names, policy)
    return findings


def _file_facts(
    source: Source, original: Source | None, lints: list[Lint], *, check_case: bool
) -> FileFacts:
    template_lines = added_lines(source.lines)
    template_definitions = None
    template_spacing = set()
    if original is not None:
        template_lines.update(original.lines)
        template_definitions = definitions.definitions(original)
        for line, kind in layout.blank_line_problems(original):
            template_spacing.add((original.line(line), kind))
    miscased_names = []
    if check_case:
        miscased_names = [*linting.miscased_names(source, lints), *naming.mixed_case_fields(source)]
    misindented_lines = []
    # If the template's own indentation is uneven, the student cannot make it even.
    if original is None or not layout.misindented_lines(original):
        misindented_lines = layout.misindented_lines(source)
    return FileFacts(
        file=source.file,
        lines=source.lines,
        has_comments=bool(explaining_lines(source)),
        definitions=definitions.definitions(source),
        names=list(naming.declared_names(source)),
        miscased_names=miscased_names,
        misindented_lines=misindented_lines,
        spacing_problems=[
            *linting.spacing_problems(source, lints),
            *layout.blank_line_problems(source),
        ],
        long_lines=list(linting.long_lines(source, lints)),
        prints=list(prints(source)),
        template_lines=template_lines,
        template_definitions=template_definitions,
        template_spacing=template_spacing,
        conventions=CONVENTIONS,
    )
