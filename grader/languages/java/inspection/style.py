"""Gather the facts about Java files that the shared style rules read, and run those rules."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from grader.inspection.facts import Conventions, DefinitionFacts, FileFacts, PrintFacts
from grader.inspection.style import check_style
from grader.languages.java.inspection import layout, naming
from grader.languages.java.inspection.source import CLASSES, CONSTRUCTOR, Node, Source
from grader.results import Finding
from grader.rubric.rules import Style

CONVENTIONS = Conventions(
    small_helper_files_need_comments=False,
    extra_placeholder_words=("method",),
    capital_letter_fields=True,
    free_misindented_lines=1,
    free_missing_spaces=2,
    alphabetical_advice=True,
)


def style_findings(
    sources: Mapping[str, Source],
    template: Mapping[str, Source],
    policy: Style,
    charged_names: Collection[str],
) -> list[Finding]:
    """Check each file that differs from the template. `charged_names` have a finding already."""
    free_names = set(charged_names)
    for template_file in template.values():
        for node in naming.declarations(template_file):
            free_names.add(node.name)
    findings = []
    for source in sources.values():
        original = template.get(source.file)
        if original is None or original.lines != source.lines:
            findings += check_style(_file_facts(source, original, policy), free_names, policy)
    return findings


def _file_facts(source: Source, original: Source | None, policy: Style) -> FileFacts:
    template_lines = set()
    template_definitions = None
    template_spacing = set()
    if original is not None:
        template_lines = set(original.lines)
        template_definitions = _definitions(original)
        for line, kind in layout.spacing_problems(original):
            template_spacing.add((original.lines[line - 1], kind))
    return FileFacts(
        file=source.file,
        lines=source.lines,
        has_comments=bool(source.comment_starts),
        definitions=_definitions(source),
        names=list(naming.declared_names(source)),
        miscased_names=list(naming.miscased_names(source)),
        misindented_lines=layout.misindented_lines(source, template_lines),
        spacing_problems=list(layout.spacing_problems(source)),
        long_lines=list(layout.long_lines(source, policy.line_length)),
        prints=list(_prints(source)),
        template_lines=template_lines,
        template_definitions=template_definitions,
        template_spacing=template_spacing,
        conventions=CONVENTIONS,
    )


def _prints(source: Source) -> Iterator[PrintFacts]:
    """Find the calls of `System.out.print` and its like."""
    for node in source.nodes:
        method = node.method
        is_call = node.role == "callee" and node.name in ("print", "println", "printf")
        if method and is_call and source.code.startswith("System.out.", node.start):
            returns_value = method.type not in ("", "void")
            yield PrintFacts(source.line_at(node.start), method.written_name, returns_value)


def _definitions(source: Source) -> list[DefinitionFacts]:
    public = _public_definitions(source)
    definitions = []
    for node in source.nodes:
        if node.kind == "METHOD" or node.kind in CLASSES:
            definition = DefinitionFacts(
                name=node.written_name,
                kind=_definition_kind(node),
                line=source.line_of(node),
                last_line=source.line_at(node.end - 1),
                statements=_count_statements(node),
                is_public=node in public,
                has_comment=_has_comment(source, node),
                is_enum=node.kind == "ENUM",
            )
            definitions.append(definition)
    return definitions


def _definition_kind(node: Node) -> Literal["class", "function", "constructor"]:
    if node.kind in CLASSES:
        return "class"
    if node.name == CONSTRUCTOR:
        return "constructor"
    return "function"


def _public_definitions(source: Source) -> set[Node]:
    """Return the top-level classes and their public methods."""
    public = set()
    for class_node in source.classes.values():
        public.add(class_node)
        for method in class_node.of_kind("METHOD"):
            # An override is explained where it is first declared.
            is_override = "@Override" in method.modifiers
            if method.access == "public" and method.name != "main" and not is_override:
                public.add(method)
    return public


def _count_statements(definition: Node) -> int:
    if definition.kind != "METHOD":
        return 0
    count = 0
    for body in definition.of_kind("BLOCK"):
        for node in body.walk():
            if node.role == "statement" and node.kind != "BLOCK":
                count += 1
    return count


def _has_comment(source: Source, node: Node) -> bool:
    """A method's comment is right above it or inside it. A class's is above its first member."""
    end = node.end
    if node.kind == "METHOD":
        start = node.start
        while source.code[start - 1].isspace():  # comments are blank in `code`
            start -= 1
    else:
        start = 0
        members = node.of_kind("VARIABLE", "METHOD")
        if members:
            end = members[0].start
    return bisect_left(source.comment_starts, start) != bisect_left(source.comment_starts, end)
